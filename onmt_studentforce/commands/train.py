"""`train`: from a table to a model folder."""

from pathlib import Path
from typing import Any

from onmt_studentforce.commands.inflector import Inflector
from onmt_studentforce.commands.load import load
from onmt_studentforce.commands.preparation import (
    KEYWORDS,
    TrainingStarted,
    add_other_tables,
    typed_options,
)
from onmt_studentforce.commands.scores import MISREAD, report_scores
from onmt_studentforce.commands.word_lists import Words, open_words, read_list
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.model.storage.folder import (
    INDEX,
    holds_finished_model,
    make_folder,
    write_folder,
)
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import AnyPath, refuse_folder
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.files.grid import Source
from onmt_studentforce.tables.table import read_table

WORK = ".training"


def train(
    table: Source,
    output: AnyPath,
    *,
    dev: Source | None = None,
    related: Source | None = None,
    words: Words | None = None,
    analyzer: bool = False,
    overwrite: bool = False,
    progress: bool | Listener = False,
    **options: Any,
) -> Inflector:
    """Train a model, and store it. After an interruption the same call resumes.

    Args:
        table: A path, or rows as tuples or dicts, with lemmas, forms and any tags.
        output: The folder for the model.
        dev: Rows to choose checkpoints and to score by. By default a tenth of `table`.
        related: Rows of another language, which a second ensemble learns too.
        words: A file of the language's words, perhaps with counts, or the words themselves.
        analyzer: Learn to go from a form back to its lemma and tags, too.
        overwrite: Use `output` even if it holds a model or other files.
        progress: Print how the tables were read, the progress and the scores to standard error.
        **options: The keywords below, which `fill` and `check` take too.

    Keyword Args:
        task: `inflection` or `pronunciation`. By default the table shows which.
        effort: `quick` for one network, `normal` for an ensemble, or `best` for a larger one.
        model: `pointer`, `hard` or `edit`, for one network of that kind.
        student_forcing: The share of students from 0 to 1, or `auto` to tune it on dev.
        counter: A counter mode, such as `s`. The default is `n`, for none.
        seed: The same seed gives the same model. The default is 1.
        jobs: How many networks train at once. By default, one for each core.
        columns: The role of each column, as in `lemma,form,tags`.
        encoding: That of text files. The default is UTF-8.
        sheet: The name of a workbook's sheet.
        header: The header's line, or 0 for none.
        letters: Those of the signs `/,;~-?` that are letters in the forms, or `none`.
        endings: Add a cell that holds only an ending, such as `-aan`, to its lemma.

    Returns:
        The model, as `load` would return it.

    Raises:
        InputError: A table, an option or the folder cannot be used. The message says why.
    """
    training, reading = typed_options(*split_keywords("train", options, *KEYWORDS))
    listen, folder = listener_for(progress), Path(output)
    stages = Stages(read_table(table, reading), training, listen)
    if analyzer and (not stages.task.copies or stages.table.spaced):
        cause = f"forms that keep their lemma's letters, and those of {stages.table.name} do not"
        raise InputError(f"{option('analyzer', True)} needs {cause}")
    if analyzer and not stages.task.has_lemmas:
        raise InputError(
            f"{option('analyzer', True)} needs lemmas, and {stages.table.name} has none"
        )
    stages.analyzes = analyzer
    if words is not None:
        grid = open_words(words, reading.encoding)
        stages.words, stages.readers = read_list(grid, listen), stages.readers & grid.readers
    trial = add_other_tables(stages, dev, related, reading)
    trial = trial or hold_out(stages.rows, stages.table.name)
    place = Workplace(folder / WORK, stages.identity([trial.split]))
    check_folder(folder, may_replace=overwrite or place.resumes)
    make_folder(folder, stages.readers)
    with place.claimed(overwrite), stages.workers:
        listen(TrainingStarted.of(stages, trial.split, place.resumes))
        # A finished model stays until the new one is finished too.
        learned = stages.learn(trial, place.runs, None if holds_finished_model(folder) else folder)
        write_folder(folder, learned.metadata, learned.weights, stages.readers)
    report_scores(learned, trial, listen, mistakes=5)
    if learned.metadata.seems_misread:
        listen(Notice(f"{MISREAD}."))
    listen(Notice(f"The model is in {folder}. It holds the table's words."))
    return load(folder)


def check_folder(folder: Path, may_replace: bool) -> None:
    """Refuse a folder that cannot take a model, or whose content would be lost."""
    if not may_replace and (folder / INDEX).exists():
        is_whole = holds_finished_model(folder)
        what = "a model" if is_whole else "an interrupted model of other data or options"
        advice = f"use {option('overwrite', True)}, or another folder"
        raise InputError(f"{folder} already holds {what}: {advice}")
    refuse_folder(folder, may_replace, WORK)
