"""The networks of one model as jobs: making them, running them and collecting their results."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from loky import BrokenProcessPool

from onmt_studentforce.api.folder import Description, Member, write_folder
from onmt_studentforce.api.member import Job, Status, train_member
from onmt_studentforce.api.plan import Plan
from onmt_studentforce.api.progress import Progress
from onmt_studentforce.errors import InputError
from onmt_studentforce.options import training_settings
from onmt_studentforce.symbols.corpus import Corpus
from onmt_studentforce.symbols.form_pairs import FormPairs, Words
from onmt_studentforce.symbols.related import WithRelated, epoch_size
from onmt_studentforce.symbols.tokens import Pair
from onmt_studentforce.tasks.task import Task
from onmt_studentforce.workers import Workers

FROM_FORMS, RELATED = "from-forms", "related-"


class Lessons(NamedTuple):
    """What the networks learn."""

    rows: list[Pair]
    words: Words = ()  # If given, one more network goes from one of a word's forms to another.
    related: Sequence[Pair] = ()  # If given, a second ensemble learns these too.

    def corpora(self) -> Callable[[str, bool], Corpus]:
        """The corpus for a slot and a direction. Networks that learn the same share one."""

        @cache
        def usual(is_mixed: bool, backward: bool) -> Corpus:
            rows = _facing(self.rows, backward)
            return (
                WithRelated(rows, _facing(self.related, backward)) if is_mixed else Corpus.of(rows)
            )

        def corpus(slot: str, backward: bool) -> Corpus:
            if slot == FROM_FORMS:
                return FormPairs(self.rows, self.words)
            return usual(slot.startswith(RELATED), backward)

        return corpus


def first_jobs(
    plan: Plan, task: Task, folder: Path, lessons: Lessons, dev: list[Pair]
) -> list[Job]:
    rows, corpus = len(lessons.rows), lessons.corpora()
    members = plan.members(task, rows, len(dev))
    if lessons.words:
        single = replace(plan, model=plan.model or "edit", student_forcing=plan.one_share())
        members.insert(
            1, single.members(task, rows, 0)[0]._replace(name=FROM_FORMS, slot=FROM_FORMS)
        )
    if lessons.related:
        mixed = plan.members(task, epoch_size(rows, len(lessons.related)), len(dev))
        renamed = (m._replace(name=RELATED + m.name, slot=RELATED + m.slot) for m in mixed)
        members = [*members[:1], *renamed, *members[1:]]
    return [
        Job(
            name,
            slot,
            way,
            training_settings(options),
            corpus(slot, way),
            _facing(dev[:50] if slot == FROM_FORMS else dev, way),
            folder,
        )
        for name, slot, way, options in members
    ]


def second_jobs(first: Sequence[Job], folder: Path, lessons: Lessons) -> list[Job]:
    """Each slot's best network goes on with other rows, and no dev rows, for a third more steps."""
    corpus, jobs = lessons.corpora(), []
    for slot, job in {job.slot: job for job in first}.items():
        settings = replace(job.settings, train_steps=job.settings.train_steps // 3)
        rivals = [each for each in first if each.slot == slot]
        train = corpus(slot, job.backward)
        jobs.append(Job(slot, slot, job.backward, settings, train, [], folder, rivals))
    return jobs


def _facing(pairs: Sequence[Pair], backward: bool) -> list[Pair]:
    return [pair.reversed() for pair in pairs] if backward else list(pairs)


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

    def __init__(self, folder: Path, description: Description, jobs: list[Job]) -> None:
        self.folder, self.description, self.jobs = folder, description, jobs
        self._published: list[tuple[str, Status]] = []

    def __call__(self, statuses: Sequence[Status]) -> None:
        started = [
            pair
            for pair in zip(self.jobs, statuses, strict=False)  # Later jobs do not count.
            if pair[1].accuracy is not None and pair[0].slot != FROM_FORMS
        ]
        leading = sorted(started, key=lambda pair: pair[1].accuracy or 0)[-1:]
        chosen = [pair for pair in started if pair[1].done] or leading
        if (state := [(job.name, status) for job, status in chosen]) != self._published:
            members, weights = choose([job for job, _ in chosen])
            write_folder(self.folder, replace(self.description, members=members), weights)
            self._published = state


def run_jobs(
    jobs: list[Job],
    workers: Workers,
    display: Progress,
    publish: Callable[[Sequence[Status]], None] = lambda _: None,
) -> None:
    def tick() -> None:
        statuses = [job.status() for job in jobs]
        display.update(statuses)
        publish(statuses)

    pending = [job for job in jobs if not job.status().done]
    try:
        with closing(workers.run(train_member, pending, tick, Job.is_ready)) as outcomes:
            for _, future in outcomes:
                future.result()
    except BrokenProcessPool:
        raise InputError(
            "a training process was killed, perhaps for lack of memory: "
            "the same command resumes, and --jobs 1 needs less"
        ) from None
    except KeyboardInterrupt:
        tick()
        raise
    tick()
