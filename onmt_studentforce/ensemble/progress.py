"""Turns the statuses of training jobs into events."""

from collections.abc import Sequence
from pathlib import Path

from onmt_studentforce.ensemble.job import Job, Status
from onmt_studentforce.support.events import Listener, Milestone, Progress


class Tracker:
    """Follows one batch of jobs."""

    def __init__(self, jobs: Sequence[Job], listen: Listener) -> None:
        self._jobs, self._listen, self._share = jobs, listen, 0.0
        self._quarters: dict[Path, int] = {}  # the last that was reported for each job

    def update(self, statuses: Sequence[Status]) -> None:
        """Report the share of all steps that is done, and each job that has passed a quarter."""
        steps = [job.settings.train_steps / (3 if job.after else 1) for job in self._jobs]
        self._share = sum(n * s.share for n, s in zip(steps, statuses, strict=True)) / sum(steps)
        self._listen(Progress(self._share))
        for job, (share, accuracy, done, _) in zip(self._jobs, statuses, strict=True):
            quarter = 4 if done else min(int(4 * share), 3)
            if accuracy is not None and quarter > self._quarters.get(job.path, 0):
                self._quarters[job.path] = quarter
                name = f"{job.name}, on all rows" if job.after else job.name
                self._listen(Milestone(name, share, accuracy if job.dev else None))

    def close(self) -> None:
        """Report that the batch has ended."""
        self._listen(Progress(self._share, is_over=True))
