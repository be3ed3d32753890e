"""Whether a column says anything of how words inflect: a permutation test on edit rules.

If a column is grammar, the words that share one of its values change their lemmas more alike than
those of a shuffled column, so that each helps to predict the others' forms.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onmt_studentforce.tables.layout.sample import edits

MOST_UNITS, MOST_FORMS, MOST_PAIRS = 1000, 8000, 30_000  # that are sampled from a large table
SHUFFLES, BATCH = 5000, 100
PLAIN_LEAD = 10  # standard deviations above the shuffled columns, after which shuffling stops


class Observation(NamedTuple):
    """One form, with the value that the column in question has for it."""

    lemma: str
    form: str
    cell: Hashable  # Only forms of one cell are compared.
    value: str


def chance_of(observations: Iterable[Observation]) -> float:
    """The p-value: how often a shuffled column groups the words' edit rules as well.

    A word's rows with one value are shuffled as a unit, since they are no separate evidence.
    """
    words: dict[str, dict[Hashable, Observation]] = defaultdict(dict)
    for each in observations:
        words[each.lemma].setdefault((each.cell, each.form), each)
    units: dict[tuple[str, str], list[Observation]] = defaultdict(list)
    room, most_of_a_word = MOST_FORMS, MOST_FORMS // min(len(words) or 1, 100)
    for lemma in Random(0).sample(sorted(words), len(words)):
        own = words[lemma].values() if room > 0 and len(units) < MOST_UNITS else ()
        for each in sorted(own, key=lambda x: repr(x.cell))[:most_of_a_word]:
            units[lemma, each.value].append(each)
            room -= 1
    _, values = np.unique([value for _, value in units], return_inverse=True)
    likeness = np.triu(_likeness(units), 1)
    first, second = likeness.nonzero()
    strongest = np.argsort(-abs(likeness[first, second]), kind="stable")[:MOST_PAIRS]
    first, second = first[strongest], second[strongest]
    weights, random, scores = likeness[first, second], np.random.default_rng(0), np.zeros(0)
    observed, as_good = (values[first] == values[second]) @ weights, 0
    while len(scores) < SHUFFLES and as_good <= 50:
        shuffled = random.permuted(np.tile(values.astype(np.int16), (BATCH, 1)), axis=1)
        scores = np.append(scores, (shuffled[:, first] == shuffled[:, second]) @ weights)
        as_good = int((scores >= observed - 1e-6).sum())
        if not as_good and observed > scores.mean() + PLAIN_LEAD * scores.std():
            return 1 / (SHUFFLES + 1)
    return (as_good + 1) / (len(scores) + 1)


def _likeness(units: dict[tuple[str, str], list[Observation]]) -> NDArray[np.float64]:
    """(U, U) How many more traits two units share than is usual in their cells; 0 in one word."""
    cells: dict[Hashable, list[tuple[int, set[str]]]] = defaultdict(list)
    for unit, own in enumerate(units.values()):
        for each in own:  # Its traits: the rule, each edit, and the pairs of letters that it adds
            rule = edits(each.lemma, each.form)
            added = ("^" * edit.startswith("^") + edit.rpartition(">")[2] for edit in rule)
            pieces = (a + b for text in added for a, b in pairwise(text))
            cells[each.cell].append((unit, {f"={' '.join(rule)}", *rule, *pieces}))
    likeness = np.zeros((len(units), len(units)))
    for forms in cells.values():
        counts = Counter(trait for _, traits in forms for trait in traits)
        shared = {trait: i for i, trait in enumerate(t for t in sorted(counts) if counts[t] > 1)}
        members, places = np.unique([unit for unit, _ in forms], return_inverse=True)
        sums = np.zeros((len(members), len(shared)))
        for place, (_, traits) in zip(places, forms, strict=True):
            sums[place, [shared[trait] for trait in traits if trait in shared]] += 1
        surplus = sums - np.bincount(places)[:, None] * sums.sum(0) / len(forms)
        likeness[np.ix_(members, members)] += surplus @ surplus.T
    _, words = np.unique([lemma for lemma, _ in units], return_inverse=True)
    return np.where(words[:, None] == words, 0, likeness).round(9)
