"""`export`: from a model and its table to one ONNX file, and the program that runs it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any
from unicodedata import normalize

from onmt_studentforce.commands.preparation import unseen_rows
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.progress import Tracker
from onmt_studentforce.ensemble.scheduling import run_jobs
from onmt_studentforce.ensemble.split import Split, Trial, hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.model.attested import Attested
from onmt_studentforce.model.confidence import calibrate
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.model.storage.folder import INDEX, read_metadata, read_weights
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.portable.distillation import Teacher
from onmt_studentforce.portable.loading import MODEL, PROGRAM, open_export
from onmt_studentforce.portable.packing import Student
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Event, Listener, Notice, ignore
from onmt_studentforce.support.files import AnyPath, Readers, replacing
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.files.grid import Source
from onmt_studentforce.tables.reading import USERS_OPTIONS, ReadOptions
from onmt_studentforce.tables.table import Table, guided, read_table

WORK = ".exporting"
SHOWN = 5  # of the words that the file holds


@dataclass(frozen=True)
class Export(Event):
    """What `export` has written.

    Attributes:
        path: That of `model.onnx`.
        accuracy, model_accuracy: The export's and the model's, in percent.
        scored_rows: On how many rows, which neither has learned.
        from_trial: The model had learned all rows, so a pair that lacks some was scored instead.
        stored: The lemma, form and tags of each row of the table that the file holds as text.
    """

    path: Path
    accuracy: float
    model_accuracy: float
    scored_rows: int
    from_trial: bool
    stored: list[tuple[str, str, str]]

    def __str__(self) -> str:
        words = list(dict.fromkeys(lemma for lemma, _, _ in self.stored))
        listed = ", ".join(words[:SHOWN]) + f" and {len(words) - SHOWN} more" * bool(words[SHOWN:])
        held = f"the forms that its network misses: {len(self.stored)}, of {listed}"
        how = ", in a trial of both without them" if self.from_trial else ""
        return (
            f"On {self.scored_rows} rows that neither learned{how}, the export is right for "
            f"{self.accuracy:.1f}% and the model for {self.model_accuracy:.1f}%.\n"
            f"The export is {self.path}. As text, it holds the table's headings, letters and tags, "
            f"and {held if words else 'none of its words'}."
        )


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
        output: The folder for `model.onnx` and `inflector.py`.
        dev: Rows to score by, which the model has not learned. They spare the time of a trial.
        overwrite: Replace those two files if they exist.
        jobs: How many networks train at once. By default, one for each core.
        progress: Print how the tables were read, the progress and the result to standard error.
        **reading: `columns`, `encoding`, `sheet`, `header` and `letters`, as for `train`.

    Returns:
        The scores, and the rows that the file holds.

    Raises:
        InputError: The model, a table or the folder cannot be used. The message says why.
    """
    (reading,) = split_keywords("export", reading, USERS_OPTIONS)
    listen, folder, output = listener_for(progress), Path(folder), Path(output)
    metadata, options = read_metadata(folder), TrainingOptions(jobs=jobs)
    _check(folder, metadata, output, overwrite)
    weights = {member.sha256: read_weights(folder, member) for member in metadata.members}
    source = _read(table, metadata, ReadOptions(**reading), listen)
    rows, readers = by_cell(source.filled()), source.readers & Readers.of((folder / INDEX).stat())
    if metadata.attested.digests and 2 * sum(map(metadata.attested.has_cell, rows)) < len(rows):
        raise InputError(f"{source.name} is not the table that {folder} was trained on")
    split, needs_trial = hold_out(rows, source.name).split, metadata.learned_all
    if dev is not None:
        other = _read(dev, metadata, ReadOptions(**reading), listen)
        new = unseen_rows(other.filled(), other.name, rows, listen)
        if not (new := [row for row in by_cell(new) if not metadata.attested.has_cell(row)]):
            raise InputError(f"{other.name} has no rows that the model has not learned")
        split, needs_trial = Split(rows, new), False
    elif not needs_trial:  # It knows the held-out rows only by looking them up.
        metadata = replace(metadata, attested=Attested.of_lemmas(split.train), words=[])
    identity = [sorted(weights), *([(*row.key, *row.forms) for row in part] for part in split)]
    place, workers = Workplace(output / WORK, identity), Workers(jobs)
    if not output.exists():
        output.mkdir(parents=True)
        readers.restrict(output)
    with place.claimed(overwrite), workers:
        listen(Notice(f"{'Resuming' if place.resumes else 'Starting'} the export of {folder}."))
        teachers = {}
        if needs_trial:
            listen(Notice(f"For a trial, a model is trained without {len(split.dev)} rows."))
            stages = _trial(source, split, metadata, options)
            stages.workers, stages.listen = workers, listen
            learned = stages.learn(Trial(Split(stages.rows, split.dev)), place.runs / "trial")
            teachers["trial-student"] = Teacher(learned.metadata, learned.weights, split.train)
        teachers["student"] = Teacher(metadata, weights, rows if needs_trial else split.train)
        students = _distil(teachers, place.runs, workers, listen)
        scored = next(iter(teachers))
        ours = _verdicts(open_export(students[scored].pack([]).content, MODEL), split.dev)
        theirs = _verdicts(teachers[scored].model, split.dev)
        plain = [(r.prediction.confidence, right) for r, right in ours if not r.doubts]
        students["student"].calibrate(
            calibrate([p for p, _ in plain], [x for _, x in plain], (1.0, 0.0))
        )
        absent = [row for row in source.rows if row.absent and row.lemma]
        content, stored = students["student"].pack(rows + absent)
        program = files("onmt_studentforce.portable").joinpath(PROGRAM).read_bytes()
        for name, data in (PROGRAM, program), (MODEL, content):
            with replacing(output / name, overwrite, readers) as file:
                file.write(data)
    held = [(row.lemma, row.form or row.written_form, row.written_tags) for row in stored]
    first, second = (100 * fmean(right for _, right in each) for each in (ours, theirs))
    listen(done := Export(output / MODEL, first, second, len(split.dev), needs_trial, held))
    return done


def _check(folder: Path, metadata: Metadata, output: Path, overwrite: bool) -> None:
    if not metadata.finished:
        raise InputError(f"the training of {folder} has not finished: run `train` again to resume")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file: the export needs a folder")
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


def _trial(table: Table, split: Split, like: Metadata, options: TrainingOptions) -> Stages:
    """The training of a model `like` this one, without the dev rows."""
    held, own = {row.key for row in split.dev}, [m for m in like.members if not m.reads_forms]
    options = replace(options, task=like.task, model=None if own[1:] else own[0].settings.kind)
    return Stages(
        replace(table, rows=[r for r in table.rows if r.key not in held]), options, ignore
    )


def _distil(
    teachers: dict[str, Teacher], runs: Path, workers: Workers, listen: Listener
) -> dict[str, Student]:
    listen(Notice("The model answers made-up questions, and a student learns from it."))
    answers = {name: x.answers(runs / f"{name}.json", listen) for name, x in teachers.items()}
    jobs = {name: x.job(name, answers[name], runs) for name, x in teachers.items()}
    with closing(Tracker([*jobs.values()], listen)) as tracker:
        run_jobs([*jobs.values()], workers, tracker)
    results = {name: result for name, job in jobs.items() if (result := job.result())}
    return {name: Student(x.model, *results[name], answers[name]) for name, x in teachers.items()}


def _verdicts(model: Inflector, rows: Sequence[Row]) -> list[tuple[Result, bool]]:
    """Each row's result, and whether it is right."""
    results = model.results([row._replace(form="") for row in rows], guess=True)
    forms = (normalize("NFC", result.prediction.form) for result in results)
    return [(x, form in row.forms) for x, form, row in zip(results, forms, rows, strict=True)]
