"""The options that `train`, `fill` and `check` share, as keywords and as flags."""

from dataclasses import dataclass, field, replace
from typing import Any

from onmt_studentforce.config.settings import KINDS, CounterSettings, probability
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option

EFFORTS = ("quick", "normal", "best")
TASK_NAMES = ("inflection", "pronunciation")
TUNED_SHARES = (0.0, 0.1, 0.3, 0.5)  # the values of P that `auto` tries
_SEEDS = 10**7


def _flag(default: Any, help: str, **argument: Any) -> Any:
    """A field, with what `argparse` needs to know of it."""
    return field(default=default, metadata={"help": help, **argument})


@dataclass(frozen=True)
class TrainingOptions:
    """How a model is to be trained. Making one checks its values."""

    task: str | None = _flag(
        None, "whether forms keep their word's letters (default: found out)", choices=TASK_NAMES
    )
    effort: str = _flag("normal", "how many networks to train (default: normal)", choices=EFFORTS)
    model: str | None = _flag(
        None, "train one network of this kind (default: an ensemble)", choices=tuple(KINDS)
    )
    student_forcing: float | str | None = _flag(
        None, "the share of students, from 0 to 1, or auto to tune it on dev", metavar="P"
    )
    counter: str = _flag("n", "n, i, f, u or s, or with a size: 3s (default: n)", metavar="MODE")
    seed: int = _flag(1, "the same seed gives the same model (default: 1)", type=int, metavar="N")
    jobs: int | None = _flag(
        None, "networks trained at once (default: one per core)", type=int, metavar="N"
    )

    def __post_init__(self) -> None:
        for name, known in ("task", TASK_NAMES), ("effort", EFFORTS), ("model", KINDS):
            value = getattr(self, name)
            if value not in known and (value is not None or name == "effort"):
                raise InputError(f"unknown {name} {value!r}: use {', '.join(known)}")
        if not 0 <= self.seed < _SEEDS:
            raise InputError(f"{option('seed', self.seed)}: use a number from 0 to {_SEEDS - 1}")
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"{option('jobs', self.jobs)}: use a whole number above 0")
        CounterSettings.parse(self.counter)
        self.shares()

    @property
    def tunes_forcing(self) -> bool:
        """Whether each network is trained with several values of P."""
        return str(self.student_forcing).lower() == "auto"

    def untuned(self) -> "TrainingOptions":
        """Return the options for a network that is not worth tuning P for."""
        return replace(self, student_forcing=None) if self.tunes_forcing else self

    def shares(self) -> tuple[float | None, ...]:
        """The values of P to train with. None leaves it to the kind of network."""
        if self.tunes_forcing:
            return TUNED_SHARES
        try:
            return (None if self.student_forcing is None else probability(self.student_forcing),)
        except InputError as error:
            raise InputError(f"{option('student_forcing')}: {error}, or auto") from None
