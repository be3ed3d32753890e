"""Typed, frozen settings: all that the tensor code knows of the user's options."""

import re
from dataclasses import dataclass

from onmt_studentforce.errors import InputError

KINDS = ("pointer", "hard", "edit")
EFFORTS = ("quick", "normal", "best")
MAX_COUNTER_SIZE = 1024


@dataclass(frozen=True)
class CounterSettings:
    """A counter mode of Shcherbakov et al. (2020), with the hinge's gamma and s."""

    mode: str = "n"
    size: int = 1
    gamma: float = 50.0
    step: float = 0.05

    @classmethod
    def parse(cls, text: str, gamma: float = gamma, step: float = step) -> "CounterSettings":
        """Read a mode such as `s` or `3s`."""
        match = re.fullmatch(r"([0-9]{0,9})([nifus])", text.strip().lower())
        if not match or not 1 <= int(match[1] or 1) <= MAX_COUNTER_SIZE:
            raise InputError(
                f"unknown counter mode {text!r}: use n, i, f, u or s, with an optional size "
                f"from 1 to {MAX_COUNTER_SIZE} in front, as in 3s"
            )
        return cls(match[2], 1 if match[2] == "n" else int(match[1] or 1), gamma, step)

    @property
    def name(self) -> str:
        return self.mode if self.size == 1 else f"{self.size}{self.mode}"

    @property
    def has_output(self) -> bool:
        return self.mode in "fus"

    @property
    def has_input(self) -> bool:
        return self.mode in "ifs"

    @property
    def has_hinge(self) -> bool:
        return self.mode in "us"

    @property
    def feeds_back(self) -> bool:
        return self.mode in "fs"


@dataclass(frozen=True)
class ModelSettings:
    """The shape of one network."""

    kind: str
    embedding: int
    hidden: int
    encoder_layers: int = 1
    decoder_layers: int = 1
    bidirectional: bool = True
    dropout: float = 0.0
    share_embeddings: bool = False
    reuse_attention: bool = False
    copy_gate: bool = True
    counter: CounterSettings = CounterSettings()


def probability(text: str | float) -> float:
    """Read a share, from 0 to 1."""
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a number from 0 to 1")
