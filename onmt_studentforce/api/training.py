"""`train`: from a table to a model folder."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
from loky import BrokenProcessPool

from onmt_studentforce.api.folder import INDEX, Description, Member, write_folder
from onmt_studentforce.api.member import Job, Status, train_member
from onmt_studentforce.api.plan import Plan, hold_out
from onmt_studentforce.api.progress import Progress
from onmt_studentforce.data.corpus import write_corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.table import ReadOptions, Source, read_table
from onmt_studentforce.errors import InputError
from onmt_studentforce.files import write_text
from onmt_studentforce.workers import run_all

if TYPE_CHECKING:
    from onmt_studentforce.api.inflector import Inflector

WORK = ".training"


def train(
    table: Source,
    output: str | os.PathLike[str],
    *,
    dev: Source | None = None,
    seed: int = 1,
    model: str | None = None,
    student_forcing: float | str | None = None,
    counter: str = "n",
    effort: str = "normal",
    columns: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> "Inflector":
    """Train on a file or on rows, save the model in the folder `output`, and return it.

    The options are those of `studentforce train`. After an interruption the same call resumes.
    """
    plan = Plan.checked(model, effort, student_forcing, counter, seed)
    reading, folder = ReadOptions(columns, encoding), Path(output)
    source = read_table(table, reading)
    rows = source.filled()
    if dev is None:
        rows, dev_rows = hold_out(rows, source.name)
    else:
        dev_table = read_table(dev, source.guide(reading))
        dev_rows = dev_table.filled()
        if bool(dev_rows[0].tags) != bool(rows[0].tags):
            raise InputError(f"only one of {source.name} and {dev_table.name} has tags")
    # A tag set of the held-out rows is known too, unless it has a tag that training lacks.
    tags = {tag for row in rows for tag in row.tags}
    known = (
        row
        for row in (source.filled() if dev is None else rows)
        if row.tags and tags >= {*row.tags}
    )
    tag_sets = {row.tags: row.written_tags for row in known}
    description = Description(
        source.columns.roles, source.spaced, [tag_sets[t] for t in sorted(tag_sets)]
    )
    identity = json.dumps(
        [repr(plan), source.spaced, *([row[:3] for row in part] for part in (rows, dev_rows))]
    )

    with _working_in(folder, hashlib.sha256(identity.encode()).hexdigest(), overwrite) as resumed:
        work = _jobs(plan, folder / WORK, rows, dev_rows, source.spaced)
        with closing(Progress(work, progress)) as display:
            held = "held-out " * (dev is None)
            display.say(
                f"{'Resuming' if resumed else 'Training'} on {len(rows)} rows, "
                f"with {len(dev_rows)} {held}dev rows."
            )
            if blank := sum(not row.form for row in source.rows):
                display.say(f"{blank} rows of {source.name} have no form, and are left out.")
            _run(work, jobs, _Publisher(folder, description, work, display))
        from onmt_studentforce.api.finish import finish

        members, weights = _choose(work)
        inflector, evaluation = finish(replace(description, members=members), weights, dev_rows)
        write_folder(folder, inflector.description, weights)
    display.say(
        f"Dev accuracy: {evaluation.accuracy:.1f}% of {evaluation.count} words. "
        f"The model is in {folder}."
    )
    written = {row.key: row.written_tags for row in dev_rows}
    for lemma, row_tags, gold, predicted in evaluation.mistakes[:5]:
        display.say(
            f"  {lemma} {written[lemma, row_tags]}: predicted {predicted}, should be {gold}"
        )
    return inflector


@contextmanager
def _working_in(folder: Path, identity: str, overwrite: bool) -> Iterator[bool]:
    """Claim the folder, say whether this resumes, and clear up once training has succeeded."""
    work = folder / WORK
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: the model needs a folder")
    claim = work / "identity"
    resumed = claim.exists() and claim.read_text() == identity
    if not resumed and not overwrite:
        if (folder / INDEX).exists():
            what = "an interrupted model of other data or options" if claim.exists() else "a model"
            raise InputError(f"{folder} already holds {what}: use --overwrite, or another folder")
        if folder.exists() and any(path.name != WORK for path in folder.iterdir()):
            raise InputError(f"{folder} is not empty: use --overwrite, or another folder")
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(work / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another training is running in {folder}") from None
    with lock:
        if not resumed:
            shutil.rmtree(work / "runs", ignore_errors=True)
            write_text(claim, identity)
        yield resumed
    shutil.rmtree(work)


def _jobs(plan: Plan, work: Path, rows: list[Row], dev: list[Row], spaced: bool) -> list[Job]:
    members, configs = plan.members(len(rows), len(dev)), {}
    for backward in {member.backward for member in members}:
        folder = work / "runs" / ("backward" if backward else "forward")
        configs[backward] = write_corpus(
            folder, {"train": rows, "dev": dev}, spaced, True, backward
        )
    return [
        Job(name, slot, backward, configs[backward] | options, work / "runs" / name)
        for name, slot, backward, options in members
    ]


def _choose(jobs: Sequence[Job]) -> tuple[list[Member], dict[str, bytes]]:
    """The best job of each slot, and the weights by checksum."""
    best: dict[str, tuple[Member, bytes]] = {}
    for job in jobs:
        result = job.result()
        if result and (
            job.slot not in best or result[0].dev_accuracy > best[job.slot][0].dev_accuracy
        ):
            best[job.slot] = result
    return [member for member, _ in best.values()], {
        m.sha256: weights for m, weights in best.values()
    }


class _Publisher:
    """Keeps the folder usable: it holds the finished networks, or else the best one so far."""

    def __init__(
        self, folder: Path, description: Description, jobs: list[Job], display: Progress
    ) -> None:
        self.folder, self.description, self.jobs, self.display = folder, description, jobs, display
        self._published: list[tuple[str, Status]] = []

    def __call__(self) -> None:
        statuses = [job.status() for job in self.jobs]
        self.display.update(statuses)
        started = [
            pair for pair in zip(self.jobs, statuses, strict=True) if pair[1].accuracy is not None
        ]
        leading = sorted(started, key=lambda pair: pair[1].accuracy or 0)[-1:]
        chosen = [pair for pair in started if pair[1].done] or leading
        if (state := [(job.name, status) for job, status in chosen]) != self._published:
            members, weights = _choose([job for job, _ in chosen])
            write_folder(self.folder, replace(self.description, members=members), weights)
            self._published = state


def _run(jobs: list[Job], at_once: int | None, publish: _Publisher) -> None:
    pending = [job for job in jobs if not job.status().done]
    try:
        with closing(run_all(train_member, pending, at_once, publish)) as outcomes:
            for _, future in outcomes:
                future.result()
    except BrokenProcessPool:
        raise InputError(
            "a training process was killed, perhaps for lack of memory: "
            "the same command resumes, and --jobs 1 needs less"
        ) from None
    except KeyboardInterrupt:
        publish()
        raise
    publish()
