"""Trains on the sheet's file, and checks it, in a process that leaves the page's own alone."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from onmt_studentforce.commands.check import check
from onmt_studentforce.commands.checking.suspects import Suspect
from onmt_studentforce.commands.fill import learn
from onmt_studentforce.commands.filling.keeping import KeptModel
from onmt_studentforce.commands.load import load_pipeline
from onmt_studentforce.commands.scores import MISREAD
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.ensemble.split import hold_out_like
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Event, Progress
from onmt_studentforce.support.interface import command_line
from onmt_studentforce.tables.reading import USERS_OPTIONS, ReadOptions
from onmt_studentforce.tables.table import Table, read_table

ROUND, QUIET = 5, 2.0  # A round begins after so many answers, or so many seconds without one.
_PREVIEWS = 20  # seconds between two looks at the best model so far
_NICENESS = 5


class _Work(NamedTuple):
    path: Path
    training: TrainingOptions
    reading: ReadOptions
    keep: Path | None
    cache: Path

    @property
    def model(self) -> Path:
        return self.keep or self.cache / "model"

    @property
    def folder(self) -> Path:
        """The folder for the progress, and for the best model so far."""
        return self.cache / "progress"

    def note(self, event: Event) -> None:
        if isinstance(event, Progress):
            (self.folder / "share").write_text(str(event.share))


@command_line()
def _learn(work: _Work) -> None:
    """One round of `fill --keep`, without the filling."""
    if hasattr(os, "nice"):  # An answer should never wait for a training.
        os.nice(max(os.getpriority(os.PRIO_PROCESS, os.getppid()) + _NICENESS - os.nice(0), 0))
    stages = Stages(table := read_table(work.path, work.reading), work.training, work.note)
    kept, gaps = KeptModel(work.model, stages, not work.keep), [x for x in table.rows if x.is_gap]
    with ExitStack() as run:
        metadata, weights, _ = kept.next_round() or learn(
            stages, hold_out_like(gaps, stages.rows, table.name), True, run, work.folder
        )
        if metadata.seems_misread:
            raise InputError(MISREAD)
        kept.store(metadata, weights)
    import_module("onmt_studentforce.nn.stored")  # Torch is to be ready for the next round.


@command_line()
def _check(work: _Work) -> list[Suspect]:
    reading = {name: getattr(work.reading, name) for name in USERS_OPTIONS}
    return check(work.path, progress=work.note, **asdict(work.training), **reading)


class _Stopped(Exception):
    pass


class Learner(threading.Thread):
    """Keeps a model up to date with a file.

    Attributes:
        activity: `training` until there is a model, and then `learning`, `checking` or nothing.
        share: How much of that is done, where it is known.
        problem: Why the last training or check failed.
        suspects: What the last check found, if there was one.
    """

    def __init__(
        self,
        table: Table,
        options: tuple[TrainingOptions, ReadOptions],
        keep: Path | None,
        deliver: Callable[[Pipeline], None],
    ) -> None:
        """`deliver` gets each new model, on this thread."""
        super().__init__(daemon=True)
        cache = Workplace.in_cache("serve", table.name, None).folder
        self._work, self._deliver = (
            _Work(Path(table.name), *options, keep, cache),
            deliver,
        )
        self._rows = table.rows
        self._workers, self._stopping = Workers(1), threading.Event()
        self._changes, self._changed_at, self._previewed_at = ROUND, 0.0, 0.0
        self.activity, self.share, self.problem = "training", 0.0, ""
        self.wants_check, self._has_model = False, False
        self.suspects: list[Suspect] | None = None

    def note_change(self) -> None:
        """Say that the file has changed."""
        self._changes, self._changed_at = self._changes + 1, time.monotonic()

    @property
    def is_behind(self) -> bool:
        """Whether the file has changes that the model is yet to learn."""
        return bool(self._changes) or self.activity in ("training", "learning")

    def stop(self) -> None:
        """End any training, which a later start resumes."""
        self._stopping.set()
        self.join(5)

    def run(self) -> None:
        with suppress(InputError):  # The last model guesses until the next is ready.
            model = load_pipeline(self._work.model)
            if model.lexicon.words_among(self._rows):
                self._deliver(model)
                self._has_model = True
        with suppress(_Stopped), self._workers:
            while not self._stopping.wait(0.1):
                is_quiet = time.monotonic() > self._changed_at + QUIET
                if self._changes >= ROUND or self._changes and is_quiet:
                    self._attempt("learning" if self._has_model else "training", self._round)
                elif self.wants_check:
                    self._attempt("checking", self._find_suspects)

    def _attempt(self, activity: str, step: Callable[[], None]) -> None:
        self.activity, self.share = activity, 0.0
        try:
            self._work.folder.mkdir(0o700, parents=True, exist_ok=True)
            step()
            self.problem = ""
        except _Stopped:
            raise
        except Exception as error:  # Whatever it is, people can go on answering.
            self.problem = str(error) if isinstance(error, InputError) else repr(error)
        finally:
            shutil.rmtree(self._work.folder, ignore_errors=True)
        self.activity = ""

    def _round(self) -> None:
        self._changes = 0
        self._run(_learn)
        self._deliver(load_pipeline(self._work.model))
        self._has_model = True

    def _find_suspects(self) -> None:
        try:
            self.suspects = self._run(_check)
        finally:
            self.wants_check = False

    def _run(self, function: Callable[[_Work], Any]) -> Any:
        ((_, future),) = self._workers.run(function, [self._work], self._look)
        return future.result()

    def _look(self) -> None:
        """Read the progress. During the first training, the best model so far makes the guesses."""
        if self._stopping.is_set():
            raise _Stopped
        with suppress(OSError, ValueError):  # There is nothing yet, or it is being replaced.
            self.share = float((self._work.folder / "share").read_text())
            is_due = time.monotonic() > self._previewed_at + _PREVIEWS
            if self.activity == "training" and is_due and self.share < 1:
                self._deliver(load_pipeline(self._work.folder))
                self._previewed_at = time.monotonic()
