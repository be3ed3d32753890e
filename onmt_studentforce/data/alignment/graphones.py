"""A joint n-gram model (Bisani and Ney 2008) of graphones: letters, each with what it gives.

Its mistakes are unlike a network's, as it remembers long stretches of single words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from onmt_studentforce.config.settings import MOST_COSTED
from onmt_studentforce.data.alignment.costs import cheapest_alignment, learn_costs
from onmt_studentforce.data.vocabulary import CONTROLS, UNKNOWN, count_tokens
from onmt_studentforce.support.compiler import Array

ORDER = 7
WEIGHT = 0.6  # of its log-probability, beside the networks'
_EDGE, _UNSEEN, _FIRST = "\n", "?", 0x10000  # A graphone is one character, from `_FIRST` on.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
Form = tuple[str, ...]
Entries = Sequence[tuple[Sequence[str], Sequence[str]]]


class _Table(NamedTuple):
    keys: Array  # sorted
    values: Array

    def look_up(self, keys: Array, default: float) -> Array:
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], default)


@dataclass(frozen=True)
class Graphones:
    """A lexicon's entries, aligned. Only the costs are stored, and the rest is built from them."""

    symbols: list[str]  # numbered from CONTROLS on
    costs: list[list[int]]
    units: list[list[int]]  # each graphone's letter, and then the symbols that it gives
    words: str  # a line for each
    bonus: float = 0.0  # to the log-probability of a form that any of the words has

    @classmethod
    def of(cls, entries: Entries, bonus: float = 0.0, **stored: Any) -> "Graphones":
        """Align the entries by the symbols and costs that `learn_alignment` gave."""
        if "words" in stored:  # Up to format 5, a model stored them aligned.
            return cls(bonus=bonus, **stored)
        ids = {symbol: i for i, symbol in enumerate(stored["symbols"], CONTROLS)}
        costs, units = np.array(stored["costs"], np.int32), dict[tuple[int, ...], str]()
        encoded = (
            [tuple([ids.get(x, UNKNOWN) for x in side]) for side in word] for word in entries
        )
        lines = [
            "".join([units.setdefault(x, chr(_FIRST + len(units))) for x in _split(a, b, costs)])
            for a, b in dict.fromkeys(map(tuple, encoded))
        ]
        return cls(
            units=[*map(list, units)], words=_EDGE.join(sorted(lines)), bonus=bonus, **stored
        )

    def score(self, words: Entries) -> list[float]:
        """The logarithm of each word's joint probability with its form."""
        ids, units, costs = self._codes
        encoded = ([tuple([ids.get(x, UNKNOWN) for x in side]) for side in word] for word in words)
        lines = ["".join([units.get(x, _UNSEEN) for x in _split(a, b, costs)]) for a, b in encoded]
        chances = np.full(sum(map(len, lines)) + len(lines), 1 / (len(units) + 2))
        for (grams, contexts), (own, left) in zip(_keys(lines), self._tables, strict=True):
            chances = own.look_up(grams, 0) + left.look_up(contexts, 1) * chances
        starts = np.cumsum([0, *(len(line) + 1 for line in lines[:-1])])
        return np.add.reduceat(np.log(chances), starts).tolist()

    def rescore(
        self, words: Sequence[Sequence[str]], found: Sequence[Sequence[tuple[Form, float]]]
    ) -> list[list[tuple[Form, float]]]:
        """Each word's forms with new log-probabilities. Together they are as likely as before."""
        pairs = zip(words, found, strict=True)
        own = iter(self.score([(word, form) for word, forms in pairs for form, _ in forms]))
        rescored = []
        for forms in found:
            old = [score for _, score in forms]
            new = [x + WEIGHT * next(own) + self.bonus * (form in self._forms) for form, x in forms]
            shift = np.logaddexp.reduce(old) - np.logaddexp.reduce(new)
            rescored.append([(f, x + shift) for (f, _), x in zip(forms, new, strict=True)])
        return rescored

    @cached_property
    def _forms(self) -> set[Form]:
        given = [[self.symbols[i - CONTROLS] for i in unit[1:]] for unit in self.units]
        lines = self.words.split(_EDGE) if self.bonus else []
        return {tuple(x for unit in line for x in given[ord(unit) - _FIRST]) for line in lines}

    @cached_property
    def _codes(self) -> tuple[dict[str, int], dict[tuple[int, ...], str], Array]:
        ids = {symbol: i for i, symbol in enumerate(self.symbols, CONTROLS)}
        units = {tuple(unit): chr(i) for i, unit in enumerate(self.units, _FIRST)}
        return ids, units, np.array(self.costs, np.int32)

    @cached_property
    def _tables(self) -> list[tuple[_Table, _Table]]:
        """Modified Kneser-Ney (Chen and Goodman 1999): each order's shares, and what is left."""
        tables, kept = [], np.arange(len(self.words) + 1)
        for grams, contexts in reversed(_keys(self.words.split(_EDGE))):
            # Below the highest order, an n-gram counts once for each longer one that ends in it.
            keys, first, counts = np.unique(grams[kept], return_index=True, return_counts=True)
            kept = kept[first]
            n = np.bincount(counts, minlength=5)[1:5] + 1.0
            discounts = np.arange(1, 4) - np.arange(2, 5) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
            taken = discounts.clip(0.5, None)[counts.clip(max=3) - 1]
            before, which = np.unique(contexts[kept], return_inverse=True)
            totals = np.bincount(which, counts)
            own, left = (counts - taken) / totals[which], np.bincount(which, taken) / totals
            tables.append((_Table(keys, own.astype("f4")), _Table(before, left.astype("f4"))))
        return tables[::-1]


def learn_alignment(entries: Entries) -> dict[str, Any]:
    """Learn the costs by which the entries' letters are aligned with their phones."""
    symbols = list(count_tokens(side for word in entries for side in word))
    ids = {symbol: i for i, symbol in enumerate(symbols, CONTROLS)}
    read, written = ([tuple(ids[x] for x in word[i]) for word in entries] for i in (0, 1))
    costs = learn_costs(read, written, min(CONTROLS + len(symbols), MOST_COSTED))
    return {"symbols": symbols, "costs": costs.tolist()}


def _split(read: tuple[int, ...], written: tuple[int, ...], costs: Array) -> list[tuple[int, ...]]:
    """What is inserted goes with the letter before it, or at the start with no letter."""
    units: list[tuple[int, ...]] = []
    for letter, symbol in cheapest_alignment(read, written, costs):
        if letter is not None or not units:
            units.append((UNKNOWN if letter is None else letter,))
        if symbol is not None:
            units[-1] += (symbol,)
    return units


def _keys(lines: Sequence[str]) -> list[tuple[Array, Array]]:
    """For each order, hashes of the n-gram and of its context at each graphone and word's end."""
    text = "".join(" " * ORDER + line + _EDGE for line in lines)
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint64)
    (places,) = np.nonzero(codes != ord(" "))
    keys, contexts = [], np.zeros(len(places), np.uint64)
    for back in range(1, ORDER + 1):
        keys.append((contexts * _MIXER + codes[places], contexts))
        contexts = (contexts ^ contexts >> np.uint64(29)) * _MIXER + codes[places - back]
    return keys
