"""Which networks a model has, and with which options each is trained."""

from typing import Any, NamedTuple

from onmt_studentforce.config.presets import architecture, schedule
from onmt_studentforce.config.settings import CounterSettings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.ensemble.job import ENOUGH_DEV

VALIDATIONS = 10
FEWEST_DEV = 50  # rows that can tell whether a network still gains
# How often the task's ensemble is trained, and whether with its directions turned round.
_OTHER_WAY = {"normal": [False], "best": [False, True]}
_LENGTH = {"quick": 0.5, "normal": 1, "best": 3}


class Planned(NamedTuple):
    """One network to train. Of those that share a `slot`, the best on dev is kept."""

    name: str
    slot: str
    backward: bool
    options: dict[str, Any]  # of `onmt_train`
    follows_dev: bool = False  # It stops before its last step once dev shows no more gain.


def plan_networks(options: TrainingOptions, task: Task, rows: int, dev_rows: int) -> list[Planned]:
    """The networks for a training on so many rows."""
    networks = [(options.model or "edit", False)]
    if not options.model and options.effort != "quick":
        flips = _OTHER_WAY[options.effort]
        networks = [(kind, way != flip) for flip in flips for kind, way in task.ensemble(rows)]
    planned = []
    follows_dev = options.effort == "normal" and dev_rows > FEWEST_DEV and task.reach(rows) > 1
    for i, (kind, backward) in enumerate(networks):
        slot = f"{i + 1}-{kind}-backward" if backward else f"{i + 1}-{kind}"
        own = network_options(options, task, kind, rows, dev_rows)
        own["seed"] = 100 * options.seed + i
        if follows_dev:
            own["valid_steps"] *= 2
            own["train_steps"] = own["valid_steps"] * round(VALIDATIONS / 2 * task.reach(rows))
        for share in options.shares():
            forcing = {} if share is None else {"student_forcing": share}
            name = f"{slot}-P{share:g}" if options.tunes_forcing else slot
            planned.append(Planned(name, slot, backward, own | forcing, follows_dev))
    return planned


def network_options(
    options: TrainingOptions, task: Task, kind: str, rows: int, dev_rows: int
) -> dict[str, Any]:
    """One network's options of `onmt_train`, for its usual number of steps."""
    length = _LENGTH[options.effort]
    own = architecture(kind) | schedule(kind, rows) | task.options(kind, rows)
    own |= {"decoder_type": kind, "counter": CounterSettings.parse(options.counter).name}
    own["valid_steps"] = round(own["train_steps"] * length / VALIDATIONS)
    own["train_steps"] = own["valid_steps"] * VALIDATIONS
    own["early_stopping"] = VALIDATIONS // 2 if dev_rows >= ENOUGH_DEV else 0
    return own
