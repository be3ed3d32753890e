"""The networks of one model as jobs: making them, running them and collecting their results."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from loky import BrokenProcessPool

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.related import epoch_size
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.ensemble.job import Job, Status, train_member
from onmt_studentforce.ensemble.plan import Planned, plan_networks
from onmt_studentforce.ensemble.progress import Tracker
from onmt_studentforce.ensemble.training_data import Diet, TrainingData, facing
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.model.storage.folder import write_folder
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import Readers
from onmt_studentforce.support.interface import option

FROM_FORMS, RELATED = "from-forms", "related-"  # in the names of networks
READER_STEPS = 1.5  # times the usual, as a table has far more pairs of forms than rows


def untuned(options: TrainingOptions) -> TrainingOptions:
    """The options for a network that is not worth tuning P for."""
    return replace(options, student_forcing=None) if options.tunes_forcing else options


def first_jobs(
    options: TrainingOptions, task: Task, folder: Path, data: TrainingData, dev: list[Pair]
) -> list[Job]:
    """The jobs of the first stage, the slowest first."""
    rows, corpus = len(data.rows), data.corpora()
    task = replace(task, has_paradigms=bool(data.words))

    def job(planned: Planned, diet: Diet, dev: list[Pair]) -> Job:
        name, slot, backward, own, follows_dev = planned
        train, dev = corpus(diet, backward), facing(dev, backward)
        settings = training_settings(own)
        return Job(name, slot, backward, settings, train, dev, folder, (), diet, follows_dev)

    first, *rest = (
        job(x, Diet.OWN_ROWS, dev) for x in plan_networks(options, task, rows, len(dev))
    )
    extra = []
    if data.related:
        for x in plan_networks(options, task, epoch_size(rows, len(data.related)), len(dev)):
            renamed = x._replace(name=RELATED + x.name, slot=RELATED + x.slot)
            extra.append(job(renamed, Diet.WITH_RELATED, dev))
    if data.words:
        single = replace(untuned(options), model=options.model or "edit")
        (planned,) = plan_networks(single, task, rows, 0)
        longer = {
            key: round(READER_STEPS * planned.options[key])
            for key in ("train_steps", "valid_steps")
        }
        renamed = Planned(FROM_FORMS, FROM_FORMS, False, planned.options | longer)
        extra.append(job(renamed, Diet.FORM_PAIRS, dev[:50]))
    return [first, *extra, *rest]


def second_jobs(first: Sequence[Job], folder: Path, data: TrainingData) -> list[Job]:
    """Jobs in which each slot's best network learns other rows, for a third more steps."""
    corpus, jobs = data.corpora(), []
    for slot, job in {job.slot: job for job in first}.items():
        rivals = [each for each in first if each.slot == slot]
        train = corpus(job.diet, job.backward)
        jobs.append(
            replace(
                job, name=slot, train=train, dev=[], folder=folder, after=rivals, follows_dev=False
            )
        )
    return jobs


def choose(jobs: Sequence[Job]) -> tuple[list[Member], dict[str, bytes]]:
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


class Publisher:
    """Keeps the folder usable: it holds the finished networks, or else the best one so far."""

    def __init__(self, folder: Path, metadata: Metadata, jobs: list[Job], readers: Readers) -> None:
        self.folder, self.metadata, self.jobs, self._readers = folder, metadata, jobs, readers
        self._published: list[tuple[str, Status]] = []

    def __call__(self, statuses: Sequence[Status]) -> None:
        started = [
            pair
            for pair in zip(self.jobs, statuses, strict=False)  # Later jobs do not count.
            if pair[1].accuracy is not None and pair[0].diet is not Diet.FORM_PAIRS
        ]
        leading = sorted(started, key=lambda pair: pair[1].accuracy or 0)[-1:]
        chosen = [pair for pair in started if pair[1].done] or leading
        if (state := [(job.name, status) for job, status in chosen]) != self._published:
            members, weights = choose([job for job, _ in chosen])
            write_folder(
                self.folder, replace(self.metadata, members=members), weights, self._readers
            )
            self._published = state


def run_jobs(
    jobs: list[Job], workers: Workers, tracker: Tracker, publish: Publisher | None = None
) -> None:
    """Run the jobs that are not done yet, and report on all of them meanwhile."""

    def tick() -> None:
        statuses = [job.status() for job in jobs]
        tracker.update(statuses)
        if publish:
            publish(statuses)
        if sum(not status.done for status in statuses) == 1 < len(jobs):
            import_module("onmt_studentforce.nn.stored")  # A core is free, and scoring comes next.

    pending = [job for job in jobs if not job.status().done]
    try:
        with closing(workers.run(train_member, pending, tick, Job.is_ready)) as outcomes:
            for _, future in outcomes:
                future.result()
    except BrokenProcessPool:
        raise InputError(
            "a training process was killed, perhaps for lack of memory: "
            f"the same command resumes, and {option('jobs', 1)} needs less"
        ) from None
    except KeyboardInterrupt:
        tick()
        raise
    tick()
