"""Word accuracy, edit distance and loops."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat

from rapidfuzz.distance import LCSseq, Levenshtein

from onmt_studentforce.data.rows import BOUNDARY

Word = Sequence[Hashable]
_THRICE = re.compile(r"(.+)\1\1", re.DOTALL)


@dataclass(frozen=True)
class Scores:
    """The scores of `count` words. `accuracy` and `loop_rate` are percentages, the rest means."""

    accuracy: float
    edit_distance: float
    normalized_edit_distance: float
    loop_rate: float
    count: int

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better: accuracy, with ties broken by edit distance."""
        return self.accuracy, -self.edit_distance


def score(pairs: Iterable[tuple[Word, Word]], counts: Iterable[int] | None = None) -> Scores:
    """Score (gold, predicted) pairs. Each distance is normalised by its gold form's length."""
    count = right = edits = looping = 0
    normalized = 0.0
    for (gold, predicted), times in zip(pairs, counts or repeat(1), strict=False):
        distance = Levenshtein.distance(gold, predicted)
        count += times
        right += times * (distance == 0)
        edits += times * distance
        normalized += times * distance / max(len(gold), 1)
        looping += times * (distance > 0 and loops(predicted, gold))
    n = max(count, 1)
    return Scores(100 * right / n, edits / n, normalized / n, 100 * looping / n, count)


def morph_f1(pairs: Iterable[tuple[str, str]]) -> float:
    """In percent, as in the 2022 shared task: a word's right morphs are those shared in order."""
    shared = total = 0
    for pair in pairs:
        gold, predicted = (word.replace(BOUNDARY, " ").split() for word in pair)
        shared += LCSseq.similarity(gold, predicted)
        total += len(gold) + len(predicted)
    return 200 * shared / max(total, 1)


def loops(predicted: Word, gold: Word) -> bool:
    """Whether a unit repeats three or more times, over four or more symbols, unlike in `gold`."""
    codes: dict[Hashable, str] = {}
    text, truth = (
        "".join(codes.setdefault(symbol, chr(len(codes))) for symbol in word)
        for word in (predicted, gold)
    )
    if not _THRICE.search(text):
        return False
    for unit in range(1, len(text) // 3 + 1):
        periodic = 0  # How many symbols up to here equal the one a unit earlier.
        for end in range(unit + 1, len(text) + 1):
            periodic = periodic + 1 if text[end - 1] == text[end - 1 - unit] else 0
            if periodic >= 2 * unit:
                run = text[end - unit * (1 + periodic // unit) : end]
                if len(run) >= 4 and run not in truth:
                    return True
    return False


def runs_on(predicted: Word, gold: Word) -> bool:
    """Whether a prediction is over twice as long as `gold`."""
    return len(predicted) > 2 * len(gold)


def repeated_trigrams(word: Word) -> Counter[tuple[Hashable, Hashable, Hashable]]:
    """How often each run of three symbols comes again after its first time."""
    counts = Counter(zip(word, word[1:], word[2:], strict=False))
    return counts - Counter(counts.keys())
