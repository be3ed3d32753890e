"""What a command reports while it works. It prints nothing itself: a listener does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_MOST_LINES = 8


class Event(ABC):
    """Something that has happened. Each layer defines the events of its own work."""

    @abstractmethod
    def __str__(self) -> str:
        """The event in words."""


Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a call that is to print nothing."""


@dataclass(frozen=True)
class Notice(Event):
    """Something that the user should know, and no program needs."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Progress(Event):
    """How much of a batch of training jobs is done, from 0 to 1."""

    share: float
    is_over: bool = False  # The batch has ended, whether or not it is done.

    def __str__(self) -> str:
        return f"{self.share:.0%}"


@dataclass(frozen=True)
class Milestone(Event):
    """One network has done another quarter of its steps."""

    network: str
    share: float
    dev_accuracy: float | None  # None if it has no dev rows

    def __str__(self) -> str:
        state = "done" if self.share == 1 else f"{self.share:.0%}"
        if self.dev_accuracy is None:
            return f"{self.network}: {state}"
        return f"{self.network}: {state}, dev accuracy {self.dev_accuracy:.1f}%"


def list_lines(lines: Sequence[int]) -> str:
    """`line 3`, or `lines 3, 5`, cut short if there are many."""
    listed = ", ".join(map(str, lines[:_MOST_LINES]))
    if len(lines) > _MOST_LINES:
        listed += f" and {len(lines) - _MOST_LINES} more"
    return f"lines {listed}" if len(lines) > 1 else f"line {listed}"
