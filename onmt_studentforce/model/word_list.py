"""A list of a language's words, as a source of candidates and as features of them."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from onmt_studentforce.support.iterate import chunks

Ranks = Mapping[str, str]  # by their rounded rank in frequency, the words, each on a line
_AT_ONCE = 64  # words that are compared with the list in one call


def ranks_of(counts: Mapping[str, float]) -> Ranks:
    """Group words by their rank, so that counts, shares and logarithms all say the same."""
    classes, rank = defaultdict[str, list[str]](list), 0
    for _, run in groupby(sorted(counts, key=lambda word: -counts[word]), counts.__getitem__):
        words = list(run)
        classes[str(round(2 ** (round(2 * math.log2(rank + len(words) / 2 + 1)) / 2)))] += words
        rank += len(words)
    return {rank: "\n".join(sorted(words)) for rank, words in classes.items()}


class WordList:
    """Words, in any letter case. Each index is built when it is first needed."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks

    @classmethod
    def of(cls, words: Collection[str]) -> "WordList":
        """Make a list of words that have no counts."""
        return cls(ranks_of(dict.fromkeys(words, 1)))

    def __bool__(self) -> bool:
        return bool(self._ranks)

    def __contains__(self, word: str) -> bool:
        return word.casefold() in self._commonness

    def commonness(self, word: str) -> float:
        """Give the logarithm of how much higher than the last a word ranks. It is 0 if unlisted."""
        return self._commonness.get(word.casefold(), 0)

    @cached_property
    def _commonness(self) -> dict[str, float]:
        found, ranks = dict[str, float](), sorted(map(int, self._ranks), reverse=True)
        for rank in ranks:
            words = self._ranks[str(rank)].casefold().split("\n")
            found |= dict.fromkeys(words, math.log(ranks[0] / rank))
        return found

    @cached_property
    def _by_length(self) -> dict[int, tuple[list[str], np.ndarray]]:
        """The words of each length, and their commonness."""
        words = defaultdict(list)
        for word in (word for text in self._ranks.values() for word in text.split("\n")):
            words[len(word)].append(word)
        return {n: (own, np.array([*map(self.commonness, own)])) for n, own in words.items()}

    def near(self, words: Sequence[str], most: int) -> dict[str, list[str]]:
        """Find for each word the `most` nearest in the list, and of those the commonest."""
        found: dict[str, list[tuple[float, str]]] = {word: [] for word in words}
        for length, same in groupby(sorted(found, key=len), len):
            reach = 1 + length // 4
            lengths = self._by_length.keys() & range(length - reach, length + reach + 1)
            for asked in chunks(same, _AT_ONCE):
                for listed, commonness in map(self._by_length.__getitem__, lengths):
                    scorer = Levenshtein.distance
                    distances = cdist(asked, listed, scorer=scorer, score_cutoff=reach, dtype="u1")
                    for word, own in zip(asked, distances, strict=True):
                        (close,) = np.nonzero(own <= reach)
                        costs = own[close] - commonness[close] / 5
                        found[word] += [
                            (costs[i], listed[close[i]]) for i in costs.argsort()[:most]
                        ]
        return {word: [x for _, x in sorted(own)[:most]] for word, own in found.items()}
