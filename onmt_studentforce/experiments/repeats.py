"""What a run's record keeps of each output, so that loops can be compared line by line."""

import base64
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from onmt_studentforce.experiments.results import Result
from onmt_studentforce.scoring.metrics import Word, loops, repeated_trigrams, runs_on

_LONGEST = 255  # A length is stored as one byte.


def count_repeats(pairs: Sequence[tuple[Word, Word]]) -> dict[str, Any]:
    """The fields of a `Result`, from (gold, predicted) pairs.

    `loops` has `line:length` for each output that loops, with the length from which it does.
    `own_repeats` counts the references' repeated trigrams, and `kept_repeats` those in the outputs.
    """
    own = [(repeated_trigrams(gold), repeated_trigrams(predicted)) for gold, predicted in pairs]
    lengths = [len(predicted) for _, predicted in pairs]
    return {
        "length_ratio": round(sum(lengths) / sum(len(gold) for gold, _ in pairs), 4),
        "own_repeats": sum(gold.total() for gold, _ in own),
        "kept_repeats": sum((gold & predicted).total() for gold, predicted in own),
        "loops": " ".join(
            f"{line}:{_onset(predicted, gold)}"
            for line, (gold, predicted) in enumerate(pairs)
            if loops(predicted, gold)
        ),
        "runs_on": " ".join(str(i) for i, (gold, out) in enumerate(pairs) if runs_on(out, gold)),
        "lengths": base64.b64encode(bytes(min(n, _LONGEST) for n in lengths)).decode(),
    }


def _onset(predicted: Word, gold: Word) -> int:
    return bisect_left(range(len(predicted)), True, key=lambda n: loops(predicted[:n], gold))


class Outputs(NamedTuple):
    """A run's outputs, as arrays with a place for each line."""

    lengths: np.ndarray
    onsets: np.ndarray  # the length from which an output loops, or infinity
    runs_on: np.ndarray

    @classmethod
    def of(cls, result: Result) -> "Outputs":
        lengths = np.frombuffer(base64.b64decode(result.lengths), np.uint8)
        onsets, too_long = np.full(len(lengths), np.inf), np.zeros(len(lengths), bool)
        for line, onset in (map(int, entry.split(":")) for entry in result.loops.split()):
            onsets[line] = onset
        too_long[list(map(int, result.runs_on.split()))] = True
        return cls(lengths, onsets, too_long)

    def loops(self, other: "Outputs | None" = None) -> np.ndarray:
        """Which outputs loop, or still do when each is cut to the length of the `other` run's."""
        return self.onsets <= other.lengths if other else np.isfinite(self.onsets)
