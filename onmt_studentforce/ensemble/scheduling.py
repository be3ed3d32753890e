"""Runs the jobs of a model's networks, reports on them, and collects their results."""

from collections.abc import Callable, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path

from loky import BrokenProcessPool

from onmt_studentforce.ensemble.job import Job, train_member
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.model.storage.metadata import Member, NetworkRole
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Milestone, Progress
from onmt_studentforce.support.interface import option


def choose(jobs: Sequence[Job]) -> tuple[list[Member], dict[str, bytes]]:
    """Collect the best network of each slot, and their weights by checksum."""
    slots: dict[str, list[tuple[Member, bytes]]] = {}
    for job in jobs:
        slots.setdefault(job.slot, []).append(job.result())
    best = [max(own, key=lambda result: result[0].dev_accuracy) for own in slots.values()]
    return [member for member, _ in best], {member.sha256: weights for member, weights in best}


def run_jobs(
    jobs: Sequence[Job],
    workers: Workers,
    listen: Listener,
    publish: Callable[[Sequence[Job]], None] | None = None,
) -> None:
    """Run the jobs that are not done yet, and report the progress of all.

    `publish` gets the first stage's finished inflectors as they come, or else the best one so far.
    """
    steps, share = [job.settings.train_steps / (3 if job.after else 1) for job in jobs], 0.0
    quarters: dict[Path, int] = {}  # the last that was reported for each job
    published: list[object] = []

    def tick() -> None:
        nonlocal share
        statuses = [(job, job.status()) for job in jobs]
        share = sum(n * x.share for n, (_, x) in zip(steps, statuses, strict=True)) / sum(steps)
        listen(Progress(share))
        started = [(job, status) for job, status in statuses if status.accuracy is not None]
        for job, status in started:
            if (quarter := 4 if status.done else min(int(4 * status.share), 3)) > quarters.get(
                job.path, 0
            ):
                quarters[job.path] = quarter
                name = f"{job.name}, on all rows" if job.after else job.name
                listen(Milestone(name, status.share, status.accuracy if job.dev else None))
        usable = [(j, x) for j, x in started if j.role == NetworkRole.INFLECTOR and not j.after]
        leading = sorted(usable, key=lambda pair: pair[1].accuracy or 0)[-1:]
        chosen = [(job, status) for job, status in usable if status.done] or leading
        if publish and (state := [(job.name, status) for job, status in chosen]) != published:
            publish([job for job, _ in chosen])
            published[:] = state
        if sum(not status.done for _, status in statuses) == 1 < len(jobs):
            import_module("onmt_studentforce.nn.stored")  # A core is free, and scoring comes next.

    pending = [job for job in jobs if not job.status().done]
    try:
        with closing(workers.run(train_member, pending, tick, Job.is_ready)) as outcomes:
            for _, future in outcomes:
                future.result()
        tick()
    except BrokenProcessPool:
        raise InputError(
            "a training process was killed, perhaps for lack of memory: "
            f"the same command resumes, and {option('jobs', 1)} needs less"
        ) from None
    except KeyboardInterrupt:
        tick()
        raise
    finally:
        listen(Progress(share, is_over=True))
