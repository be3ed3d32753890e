"""`export`: from a model and its table to one ONNX file, and the programs that run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unicodedata import normalize

from onmt_studentforce.commands.preparation import unseen_rows
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.evaluation import pipeline_of
from onmt_studentforce.ensemble.scheduling import run_jobs
from onmt_studentforce.ensemble.split import Split, Trial, hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.lexicon import entries_of
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.model.storage.folder import INDEX, make_folder, read_metadata, read_weights
from onmt_studentforce.model.storage.metadata import Metadata, NetworkRole
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.portable.analysis import DistilledAnalyzer, analyses, analyzer_job
from onmt_studentforce.portable.distillation import Distillation
from onmt_studentforce.portable.loading import ANALYZER, MODEL, PROGRAMS, open_export
from onmt_studentforce.portable.packing import Distilled
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Event, Listener, Notice, ignore
from onmt_studentforce.support.files import AnyPath, Readers, refuse_folder, replacing
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.files.grid import Source
from onmt_studentforce.tables.reading import USERS_OPTIONS, ReadOptions
from onmt_studentforce.tables.table import Table, guided, read_table

WORK = ".exporting"
SHOWN = 5  # of the words that the file holds
Verdicts = list[tuple[Result, bool]]  # each with whether it is right


class Score(NamedTuple):
    """How many rows of one kind were scored, and the export's and the model's accuracy on them."""

    rows: int
    accuracy: float
    model_accuracy: float


class AnalysisScore(NamedTuple):
    """How many forms were scored, the accuracy of lemmas and analyses, and how many are stored."""

    forms: int
    lemma: float
    analysis: float
    stored: int


@dataclass(frozen=True)
class Export(Event):
    """What `export` has written.

    Attributes:
        path: That of `model.onnx`.
        accuracy, model_accuracy: The export's and the model's, in percent.
        scored_rows: On how many rows, which neither has learned.
        scores: Those three for "new lemmas" and for "new cells of known lemmas", where scored.
        from_trial: The model had learned all rows, so a pair that was trained in the same way
            without some was scored instead.
        stored: The lemma, form and tags of each row of the table that the file holds as text.
        analyses: If it analyzes too, its scores on the forms of those rows that are new.
    """

    path: Path
    accuracy: float
    model_accuracy: float
    scored_rows: int
    scores: dict[str, Score]
    from_trial: bool
    stored: list[tuple[str, str, str]]
    analyses: AnalysisScore | None = None

    def __str__(self) -> str:
        words = list(dict.fromkeys(lemma for lemma, _, _ in self.stored))
        listed = ", ".join(words[:SHOWN]) + f" and {len(words) - SHOWN} more" * bool(words[SHOWN:])
        held = f"the forms that its network misses: {len(self.stored)}, of {listed}"
        lines = [
            f"On {self.scored_rows} rows that neither learned, the export and the model score:"
        ]
        if self.from_trial:
            trial = f"A trial model, trained like yours but without {self.scored_rows} rows,"
            lines = [f"{trial} and its export score on those:"]
        lines += (
            f"  {kind} ({rows} rows): the export {ours:.1f}%, the model {theirs:.1f}%"
            for kind, (rows, ours, theirs) in self.scores.items()
        )
        if RowKind.NEW not in self.scores:
            lines.append(f"  {RowKind.NEW}: not scored. Give some with {option('dev')}.")
        lines.append(
            f"The export is {self.path}. As text, it holds the table's headings, letters and tags, "
            f"and {held if words else 'none of its words'}."
        )
        if own := self.analyses:
            scores = f"Of {own.forms} new forms, it gets {own.lemma:.1f}% of the lemmas right, and "
            scores += f"{own.analysis:.1f}% of the whole analyses. "
            lines.append(
                f"Its analyzer is {self.path.with_name(ANALYZER)}. {scores * bool(own.forms)}"
                f"As text, it holds {own.stored} forms: those that it misses, or are ambiguous."
            )
        return "\n".join(lines)


def export(
    folder: AnyPath,
    table: Source,
    output: AnyPath,
    *,
    dev: Source | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: bool | Listener = False,
    **reading: Any,
) -> Export:
    """Distil a model into one ONNX file. After an interruption the same call resumes.

    Args:
        folder: The model.
        table: The table that it was trained on.
        output: The folder for `model.onnx`, any `analyzer.onnx`, and the programs that run them.
        dev: Rows to score by, which the model has not learned. They spare the time of a trial.
        overwrite: Replace those files if they exist.
        jobs: How many networks train at once. By default, one for each core.
        progress: Print how the tables were read, the progress and the result to standard error.
        **reading: The keywords for reading that `train` lists.

    Returns:
        The scores, and the rows that the file holds.

    Raises:
        InputError: The model, a table or the folder cannot be used. The message says why.
    """
    (reading,) = split_keywords("export", reading, USERS_OPTIONS)
    listen, folder, output = listener_for(progress), Path(folder), Path(output)
    metadata = read_metadata(folder)
    _check(folder, metadata, output, overwrite)
    model = pipeline_of(metadata, weights := read_weights(folder, metadata))
    source = _read(table, metadata, ReadOptions(**reading), listen)
    rows, readers = by_cell(source.filled()), source.readers & Readers.of((folder / INDEX).stat())
    unknown = [row for row in rows if model.lexicon.look_up(row) is None]
    if model.lexicon.size and 2 * len(unknown) > len(rows):
        raise InputError(f"{source.name} is not the table that {folder} was trained on")
    held_out, needs_trial = hold_out(rows, source.name), metadata.learned_all
    split = _with_new_words(held_out) if needs_trial else held_out.split
    if dev is not None:
        other = _read(dev, metadata, ReadOptions(**reading), listen)
        new = unseen_rows(other.filled(), other.name, rows, listen)
        if not (new := [row for row in by_cell(new) if model.lexicon.look_up(row) is None]):
            raise InputError(f"{other.name} has no rows that the model has not learned")
        split, needs_trial = Split(rows, new), False
    elif not needs_trial:  # It knows the held-out rows only by looking them up.
        model = pipeline_of(
            replace(metadata, lexicon=entries_of(split.train), digests=None), weights
        )
    identity = [sorted(weights), *([(*row.key, *row.forms) for row in part] for part in split)]
    place, workers = Workplace(output / WORK, identity), Workers(jobs)
    make_folder(output, readers)
    with place.claimed(overwrite), workers:
        listen(Notice(f"{'Resuming' if place.resumes else 'Starting'} the export of {folder}."))
        work = {}
        if needs_trial:
            listen(Notice(f"For a trial, a model is trained without {len(split.dev)} rows."))
            stages = _trial(source, split, metadata)
            stages.workers, stages.listen, stages.words = workers, listen, metadata.words
            stages.analyzes = metadata.has_analyzer
            trial, own, _ = stages.learn(Trial(Split(stages.rows, split.dev)), place.runs / "trial")
            work["trial-export"] = Distillation(pipeline_of(trial, own), own, split.train)
        work["export"] = Distillation(model, weights, rows if needs_trial else split.train)
        distilled, analyzers = _distil(work, metadata.has_analyzer, place.runs, workers, listen)
        scored, analysed = next(iter(work)), None
        ours = _verdicts(open_export(distilled[scored].pack(split.train).content, MODEL), split.dev)
        theirs = _verdicts(work[scored].model, split.dev)
        distilled["export"].calibrate(ours)
        content, stored = distilled["export"].pack(source.rows)
        programs = {
            x: files("onmt_studentforce.portable").joinpath(x).read_bytes() for x in PROGRAMS
        }
        if analyzers:
            found = _analysed(analyzers[scored], work[scored].model, split)
            analyzers["export"].calibrate([(chance, is_right) for chance, _, is_right in found])
            programs[ANALYZER], kept = analyzers["export"].pack(source.filled())
            shares = (100 * fmean([x[i] for x in found] or [0]) for i in (1, 2))
            analysed = AnalysisScore(len(found), next(shares), next(shares), len(kept))
        elif overwrite and (output / MODEL).exists():  # It would be another model's.
            (output / ANALYZER).unlink(missing_ok=True)
        for name, data in (programs | {MODEL: content}).items():
            with replacing(output / name, overwrite, readers) as file:
                file.write(data)
    held = [(row.lemma, row.form, row.written_tags) for row in stored]
    (count, first, second), scores = _scores(split, ours, theirs)
    listen(
        done := Export(output / MODEL, first, second, count, scores, needs_trial, held, analysed)
    )
    return done


def _check(folder: Path, metadata: Metadata, output: Path, overwrite: bool) -> None:
    if not metadata.finished:
        raise InputError(f"the training of {folder} has not finished: run `train` again to resume")
    if not metadata.reading.has_lemmas:
        raise InputError(f"an export inflects lemmas, and the sheet of {folder} had none")
    refuse_folder(output, may_replace=True)
    if (output / INDEX).exists():
        raise InputError(f"{output} holds a model: the export needs a folder of its own")
    if (output / MODEL).exists() and not overwrite:
        raise InputError(
            f"{output / MODEL} exists: use {option('overwrite', True)}, or another folder"
        )


def _read(source: Source, metadata: Metadata, options: ReadOptions, listen: Listener) -> Table:
    """A table, read as the model's own was."""
    inventory = Inventory(metadata.tag_sets, metadata.reading)
    table = read_table(source, guided(options, metadata.reading, inventory.tags))
    listen(table.report())
    return replace(table, rows=inventory.adopt(table.rows))


def _with_new_words(trial: Trial) -> Split:
    """Where a table has so few lemmas that training scores them by folds, hold out half a fold."""
    if not trial.folds:
        return trial.split
    (train, dev), lemmas = trial.split, {*sorted({x.lemma for x in trial.folds[0].dev})[::2]}
    new = [row for row in train if row.lemma in lemmas]
    return Split([row for row in train if row.lemma not in lemmas], dev + new)


def _trial(table: Table, split: Split, like: Metadata) -> Stages:
    """Plan the training of a model `like` this one, without the dev rows."""
    held, (first, *others) = {row.key for row in split.dev}, like.having(NetworkRole.INFLECTOR)
    options = {name: value for name, value in like.options.items() if name != "related"}
    # Up to format 5, only its networks show how a model was trained.
    options = (options or {"model": None if others else first.settings.kind}) | {"task": like.task}
    rows = [row for row in table.rows if row.key not in held]
    return Stages(replace(table, rows=rows), TrainingOptions(**options), ignore)


def _distil(
    work: dict[str, Distillation], analyzes: bool, runs: Path, workers: Workers, listen: Listener
) -> tuple[dict[str, Distilled], dict[str, DistilledAnalyzer]]:
    learners = "two networks learn" if analyzes else "one network learns"
    listen(Notice(f"The model answers made-up questions, and {learners} from it."))
    answers = {name: x.answers(runs / f"{name}.json", listen) for name, x in work.items()}
    jobs = {name: x.job(name, answers[name], runs) for name, x in work.items()}
    of_forms = {
        name: analyses(x, answers[name], runs / f"{name}-analyses.json", listen)
        for name, x in work.items()
        if analyzes
    }
    back = {k: analyzer_job(f"{k}-analyzer", work[k], x, runs) for k, x in of_forms.items()}
    run_jobs([*back.values(), *jobs.values()], workers, listen)
    return (
        {k: Distilled(work[k].model, *job.result(), answers[k]) for k, job in jobs.items()},
        {
            k: DistilledAnalyzer(work[k].model, *job.result(), of_forms[k])
            for k, job in back.items()
        },
    )


def _analysed(
    analyzer: DistilledAnalyzer, model: Pipeline, split: Split
) -> list[tuple[float, bool, bool]]:
    """For each new form of dev: the confidence, and whether the lemma and the whole are right."""
    known, read = {form for row in split.train for form in row.forms}, model.inventory.read
    rows = [row for row in split.dev if row.form not in known]
    found = standalone.Analyzer(analyzer.pack(split.train).content).analyze(x.form for x in rows)
    keys = [(normalize("NFC", x.lemma), read(x.tags).tags) for x in found]
    both = zip(found, keys, rows, strict=True)
    return [(x.confidence, key[0] == row.lemma, key == row.key) for x, key, row in both]


def _scores(split: Split, ours: Verdicts, theirs: Verdicts) -> tuple[Score, dict[str, Score]]:
    """Score the export and the model on all dev rows, and on each kind of them."""
    known = {row.lemma for row in split.train}
    both = [(x.row.lemma in known, a, b) for (x, a), (_, b) in zip(ours, theirs, strict=True)]

    def score(rows: Sequence[tuple[bool, bool, bool]]) -> Score:
        return Score(len(rows), 100 * fmean(x[1] for x in rows), 100 * fmean(x[2] for x in rows))

    kinds = {RowKind.NEW: [x for x in both if not x[0]], RowKind.KNOWN: [x for x in both if x[0]]}
    return score(both), {str(kind): score(own) for kind, own in kinds.items() if own}


def _verdicts(model: Pipeline, rows: Sequence[Row]) -> Verdicts:
    """Predict each row, and say whether that is right."""
    results = model.results([row._replace(form="") for row in rows], guess=True)
    return [(x, x.prediction.form in row.forms) for x, row in zip(results, rows, strict=True)]
