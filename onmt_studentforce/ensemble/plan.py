"""The one plan for training: which networks a model has, and the job that trains each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.presets import architecture, schedule
from onmt_studentforce.config.settings import CounterSettings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.related import epoch_size
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.ensemble.job import ENOUGH_DEV, Job
from onmt_studentforce.ensemble.training_set import TrainingSet
from onmt_studentforce.model.storage.metadata import Member, NetworkRole

VALIDATIONS = 10
FEWEST_DEV = 50  # rows that can tell whether a network still gains
RELATED = "related-"  # in front of the names of the networks that learn another language too
REINFLECTOR_STEPS = 1.5  # times the usual, as a table has far more pairs of forms than rows
ROUND_RATE = 0.3  # of the usual one
# How often the task's ensemble is trained, and whether with its directions turned round.
_OTHER_WAY = {"normal": [False], "best": [False, True]}
_LENGTH = {"quick": 0.5, "normal": 1, "best": 3}
Network = tuple[str, NetworkRole, str, bool, int]  # its name, role, kind, direction and seed
_ANALYZER: list[Network] = [
    ("tagger", NetworkRole.TAGGER, "pointer", False, 50),
    ("lemmas", NetworkRole.LEMMATIZER, "edit", False, 51),
    ("lemmas-backward", NetworkRole.LEMMATIZER, "edit", True, 52),
]


def network_options(
    options: TrainingOptions, task: Task, kind: str, rows: int, dev_rows: int
) -> dict[str, Any]:
    """Choose one network's options of `onmt_train`, for its usual number of steps."""
    own = architecture(kind) | schedule(kind, rows) | task.options(kind, rows)
    own |= {"decoder_type": kind, "counter": CounterSettings.parse(options.counter).name}
    own["valid_steps"] = round(own["train_steps"] * _LENGTH[options.effort] / VALIDATIONS)
    own["train_steps"] = own["valid_steps"] * VALIDATIONS
    own["early_stopping"] = VALIDATIONS // 2 if dev_rows >= ENOUGH_DEV else 0
    return own


def _size(name: str, data: TrainingSet) -> int:
    rows = len(data.rows)
    return epoch_size(rows, len(data.related)) if name.startswith(RELATED) else rows


def _inflectors(options: TrainingOptions, data: TrainingSet, prefix: str) -> Iterator[Network]:
    kinds = [(options.model or "edit", False)]
    if not options.model and options.effort != "quick":
        usual = data.task.ensemble(_size(prefix, data))
        kinds = [(kind, way != flip) for flip in _OTHER_WAY[options.effort] for kind, way in usual]
    for i, (kind, backward) in enumerate(kinds):
        name = f"{prefix}{i + 1}-{kind}" + "-backward" * backward
        yield name, NetworkRole.INFLECTOR, kind, backward, i


def first_jobs(
    options: TrainingOptions,
    data: TrainingSet,
    dev: list[Row],
    folder: Path,
    analyzer: bool = False,
) -> list[Job]:
    """Plan the jobs of the first stage, the slowest first."""
    first, *rest = _inflectors(options, data, "")
    networks = [first, *(_inflectors(options, data, RELATED) if data.related else ())]
    if data.task.has_paradigms and data.task.has_lemmas:
        networks.append(("from-forms", NetworkRole.REINFLECTOR, options.model or "edit", False, 0))
    jobs = []
    for slot, role, kind, backward, seed in *networks, *rest, *_ANALYZER * analyzer:
        rows = dev[:FEWEST_DEV] if role is NetworkRole.REINFLECTOR else dev
        own = network_options(options, data.task, kind, _size(slot, data), len(rows))
        reach = data.task.reach(_size(slot, data))
        if follows_dev := options.effort == "normal" and len(rows) > FEWEST_DEV and reach > 1:
            own["valid_steps"] *= 2
            own["train_steps"] = own["valid_steps"] * round(VALIDATIONS / 2 * reach)
        if role is NetworkRole.REINFLECTOR:
            own |= {x: round(REINFLECTOR_STEPS * own[x]) for x in ("train_steps", "valid_steps")}
        corpus = data.corpus(role, backward, slot.startswith(RELATED))
        pairs, own["seed"] = data.pairs(rows, role, backward), 100 * options.seed + seed
        shares = (options if role is NetworkRole.INFLECTOR else options.untuned()).shares()
        for share in shares:
            settings = training_settings(own if share is None else own | {"student_forcing": share})
            name = f"{slot}-P{share:g}" if shares[1:] else slot
            jobs.append(
                Job(name, slot, backward, settings, corpus, pairs, folder, role, follows_dev)
            )
    return jobs


def second_jobs(first: Sequence[Job], data: TrainingSet, folder: Path) -> list[Job]:
    """Plan the jobs in which each slot's best network learns other rows, for a third more steps."""
    jobs = []
    for slot, job in {job.slot: job for job in first}.items():
        corpus = data.corpus(job.role, job.backward, slot.startswith(RELATED))
        rivals = [each for each in first if each.slot == slot]
        jobs.append(
            Job(slot, slot, job.backward, job.settings, corpus, [], folder, job.role, after=rivals)
        )
    return jobs


def round_job(
    start: tuple[Member, bytes],
    options: TrainingOptions,
    data: TrainingSet,
    steps: int,
    folder: Path,
) -> Job:
    """Plan a job in which a finished network goes on with a changed table, for so many steps."""
    member, name = start[0], start[0].name
    own = network_options(options, data.task, member.settings.kind, _size(name, data), 0)
    own |= dict.fromkeys(["train_steps", "valid_steps"], member.step + steps)
    own |= {"learning_rate": ROUND_RATE * own["learning_rate"], "seed": options.seed}
    if member.student_forcing is not None:
        own["student_forcing"] = member.student_forcing
    corpus = data.corpus(member.role, member.backward, name.startswith(RELATED))
    settings = replace(training_settings(own), model=member.settings)
    return Job(name, name, member.backward, settings, corpus, [], folder, member.role, start=start)
