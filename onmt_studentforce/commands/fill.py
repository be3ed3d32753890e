"""`fill`: trains on a table's given cells, and fills its gaps."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from onmt_studentforce.commands.filling.asking import most_worth_asking
from onmt_studentforce.commands.filling.classes import InflectionClass, class_rows, find_classes
from onmt_studentforce.commands.filling.filler import Filler, FillOptions
from onmt_studentforce.commands.filling.keeping import KeptModel
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.preparation import (
    KEYWORDS,
    TrainingStarted,
    add_other_tables,
    typed_options,
)
from onmt_studentforce.commands.scores import MISREAD, report_scores
from onmt_studentforce.ensemble.evaluation import pipeline_of
from onmt_studentforce.ensemble.split import Trial, hold_out_like
from onmt_studentforce.ensemble.stages import Learned, Stages
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.model.predictions import Prediction
from onmt_studentforce.model.screening import never_given
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Event, Listener, Notice
from onmt_studentforce.support.files import AnyPath
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.files.output import write_rows
from onmt_studentforce.tables.table import TableStream


@dataclass(frozen=True)
class Completion(Event):
    """What `fill` has made of a table.

    Attributes:
        predictions: One for each gap, in the table's order.
        expected_accuracy: The share of the filled ones that should be right, in percent.
        to_ask: The cells that are most worth asking a speaker for.
        classes: The groups of words that inflect alike, if `classes` asked for them.
    """

    predictions: list[Prediction]
    expected_accuracy: float
    to_ask: list[Prediction]
    classes: Sequence[InflectionClass] = ()

    def __str__(self) -> str:
        filled = sum(bool(prediction.form) for prediction in self.predictions)
        lines = [f"Filled {filled} of {len(self.predictions)} gaps."]
        if filled:
            lines[0] += f" About {self.expected_accuracy:.0f}% of these guesses should be right."
        lines += ["The cells most worth asking a speaker for:"] if self.to_ask else []
        for cell in self.to_ask:
            guess = f": {cell.form}? ({cell.confidence:.0%})" if cell.form else ""
            lines.append(f"  {cell.lemma or 'a word with no lemma'}, {cell.tags}{guess}")
        return "\n".join(lines)


def fill(
    table: Source,
    output: AnyPath | None = None,
    *,
    guess: bool = False,
    guesses: AnyPath | None = None,
    keep: AnyPath | None = None,
    classes: AnyPath | None = None,
    accept: float | None = None,
    overwrite: bool = False,
    dev: Source | None = None,
    related: Source | None = None,
    progress: bool | Listener = False,
    **options: Any,
) -> Completion:
    """Train on a table's forms, and predict the missing ones. The same call resumes.

    Args:
        table: A path, or rows as tuples or dicts.
        output: A text file or workbook for the filled table. By default nothing is written.
        guess: Fill also the cells that nothing in the table shows, and with a poor model too.
        guesses: A file for a list of the guesses, least certain first.
        keep: A folder for the model. A later round goes on from it, and is quick.
        classes: A file for the groups of words that inflect alike.
        accept: Mark the guesses with at least this confidence, from 0 to 1, as accepted.
        overwrite: Replace those files if they exist, and a model of another table.
        dev: Rows to choose checkpoints and to score by. By default some cells of `table`.
        related: Rows of another language, which a second ensemble learns too.
        progress: Print how the table was read, the progress and the result to standard error.
        **options: The keywords for training and for reading that `train` lists.

    Returns:
        The predictions, the accuracy to expect of them, and the cells to ask a speaker for.

    Raises:
        InputError: The table has no gaps or cannot be read, a file cannot be written or has
            changed meanwhile, or the model does no better than copying the lemma.
    """
    training, reading = typed_options(*split_keywords("fill", options, *KEYWORDS))
    listen, outputs = listener_for(progress), Outputs.of(table, output, guesses, overwrite)
    listed = outputs.another("classes", classes, overwrite)
    outputs.refuse_existing(listed)
    if accept is not None and not 0 <= accept <= 1:
        raise InputError(f"{option('accept', accept)}: give a confidence from 0 to 1, such as 0.95")
    stream = TableStream(open_grid(table, reading), reading)
    stages = Stages(source := stream.read(), training, listen)
    gaps = [row for row in source.rows if row.is_gap]
    if not gaps and not (keep or classes or outputs.is_workbook and stream.grid.has_shades):
        raise InputError(f"{source.name} has no gaps to fill")
    if classes and not stages.task.has_lemmas:
        raise InputError(f"{option('classes')} groups lemmas, and {source.name} has none")
    outputs.rehearse(stream, lists=True)
    trial = add_other_tables(stages, dev, related, reading)
    trial = trial or hold_out_like(gaps, stages.rows, source.name)
    kept = KeptModel(Path(keep), stages, overwrite) if keep else None
    with ExitStack() as training_run:  # Its checkpoints stay until the outputs are written.
        learned = kept.next_round() if kept else None
        metadata, weights, _ = learned or learn(stages, trial, overwrite, training_run)
        if metadata.seems_misread and not guess:
            raise InputError(f"{MISREAD}. Nothing is written; {option('guess', True)} fills anyway")
        model, level = (
            pipeline_of(metadata, weights),
            math.inf if accept is None else accept,
        )
        filler = Filler(
            model,
            stream,
            FillOptions(guess=guess, accept=level, lists=True),
            outputs,
            never_given(source.rows),
        )
        results = filler.write(reading.encoding, listen, stages.readers, keep=True)
        if kept:
            kept.store(metadata, weights)
    predictions = [result.prediction for result in results]
    expected = 100 * fmean([p.confidence for p in predictions if p.form] or [0])
    found = find_classes(source.rows, results, stages.paradigms) if listed else []
    if listed:
        write_rows(class_rows(found), listed, stages.readers)
    open_cells = [r for r in results if not r.prediction.form or r.prediction.confidence < level]
    completion = Completion(predictions, expected, most_worth_asking(open_cells), found)
    listen(completion)
    if accept is not None:
        accepted = len(predictions) - len(open_cells)
        listen(Notice(f"{accepted} guesses are accepted, and will be learned."))
    filler.report_marks(listen)
    if kept:
        listen(Notice(f"The model is in {keep}. It holds the table's words."))
    return completion


def learn(
    stages: Stages, trial: Trial, overwrite: bool, run: ExitStack, preview: Path | None = None
) -> Learned:
    """Train afresh, or resume. The checkpoints go when the `run` has ended well."""
    identity = stages.identity([trial.split, *trial.folds])
    place = Workplace.in_cache("fill", stages.table.name, identity)
    run.enter_context(place.claimed(overwrite))
    stages.listen(TrainingStarted.of(stages, trial.split, place.resumes))
    with stages.workers:
        learned = stages.learn(trial, place.runs, preview)
    report_scores(learned, trial, stages.listen, mistakes=0)
    return learned
