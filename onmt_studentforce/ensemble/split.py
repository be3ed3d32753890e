"""Which rows a model learns, and which it is scored on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from onmt_studentforce.data.counts import Key
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option

MOST_HELD_OUT = 1000
FOLDS = 4


class Split(NamedTuple):
    """The rows to learn, and the rows to score."""

    train: list[Row]
    dev: list[Row]


class Trial(NamedTuple):
    """How a model is scored."""

    split: Split
    folds: Sequence[Split] = ()  # of whole lemmas
    sizes: Sequence[int] = ()  # how many of a word's other forms a dev row may draw on


def hold_out(rows: list[Row], name: str) -> Trial:
    """Hold out whole lemmas, and single cells of others. Too few lemmas are scored by folds.

    This depends on neither the seed nor the order of the rows, so dev scores are comparable.
    """
    if len(rows) < 2:
        raise InputError(
            f"{name} has too few rows to hold one out: add rows, or give {option('dev')}"
        )
    if rows[0].lacks_lemma:
        return _hold_out_spare(rows, rows, name)
    random, cells = Random(0), defaultdict(list)
    for row in sorted(rows, key=lambda row: row.key):
        cells[row.lemma].append(row.key)
    lemmas = random.sample(list(cells), len(cells))
    spare = [key for keys in cells.values() for key in random.sample(keys, len(keys) - 1)]
    budget = min(max(len(rows) // 10, 1), MOST_HELD_OUT)
    for_cells, held, count = round(budget * len(spare) / len(rows) / 2), list[Key](), 0
    while len(held) < budget - for_cells:
        held += cells[lemmas[count]]
        count += 1
    folds = []
    if count < (20 if len(rows) >= 3 * len(lemmas) else 5) and len(lemmas) > 1:
        parts = ({*lemmas[i::FOLDS]} for i in range(min(FOLDS, len(lemmas))))
        folds = [
            _split(rows, [key for lemma in sorted(part) for key in cells[lemma]]) for part in parts
        ]
        folds = [
            Split(train, random.sample(dev, min(len(dev), MOST_HELD_OUT // FOLDS)))
            for train, dev in folds
        ]
    if len(spare) >= budget and (folds or len(lemmas) == 1):
        held, for_cells = [], budget
    spare = sorted({*spare} - {*held})
    return Trial(_split(rows, held + random.sample(spare, min(for_cells, len(spare)))), folds)


def hold_out_like(gaps: Sequence[Row], rows: list[Row], name: str) -> Trial:
    """Hold out cells as hard as the gaps: mostly of words with gaps, and with as few forms."""
    if rows[0].lacks_lemma:
        return _hold_out_spare(gaps, rows, name)
    usual, held = hold_out(rows, name), _spare(gaps, rows, 7, {})
    given = Counter(row.lemma for row in rows)
    sizes = [given[row.lemma] for row in gaps if given[row.lemma]]
    has_new_words = 10 * len(sizes) < 9 * len(gaps)
    if not held or has_new_words and not usual.folds:
        return usual._replace(sizes=sizes)
    return Trial(_split(rows, held), usual.folds if has_new_words else (), sizes)


def _spare(gaps: Sequence[Row], rows: list[Row], parts: int, urge: Mapping[Tags, int]) -> list[Key]:
    """Choose one of so many `parts` of the cells. Each word keeps half of its own.

    A tag set is chosen so many times as readily as its `urge` says.
    """
    given, missing = Counter(row.name for row in rows), Counter(row.name for row in gaps)
    random = Random(0)

    def lot(row: Row) -> float:
        return random.expovariate(0.1 + missing[row.name] / given[row.name]) / urge.get(row.tags, 1)

    left, uses, held = given.copy(), Counter(t for row in rows for t in row.tags), list[Key]()
    for row in sorted(sorted(rows, key=lambda row: row.key), key=lot):
        is_spare = 2 * (left[row.name] - 1) >= given[row.name] and all(
            uses[t] > 1 for t in row.tags
        )
        if is_spare and len(held) < min(max(len(rows) // parts, 1), MOST_HELD_OUT):
            left[row.name] -= 1
            uses.subtract(row.tags)
            held.append(row.key)
    return held


def _hold_out_spare(gaps: Sequence[Row], rows: list[Row], name: str) -> Trial:
    """Hold out cells of words with no lemma. Each may cost its word's only pair, so only few."""
    given = Counter(row.name for row in rows)
    blank, filled = (Counter(row.tags for row in own) for own in (gaps, rows))
    # Where only common forms are given, most gaps are in columns that have few.
    usual = 2 * len(gaps) / len(rows)
    urge = {tags: max(int(blank[tags] / count / (usual or 1)), 1) for tags, count in filled.items()}
    held = _spare(gaps, [row for row in rows if given[row.name] > 1], 8, urge)
    split = _split(rows, held)
    if not held or len({row.name for row in split.train}) == len(split.train):
        raise InputError(f"{name} has too few words with two forms to hold one out: add forms")
    return Trial(split, (), [given[row.name] for row in gaps if given[row.name]])


def cell_folds(rows: list[Row], name: str) -> list[Split]:
    """Folds that hold out every row once, with each word's and cell's rows spread over all."""
    if len(rows) < 2 * FOLDS:
        raise InputError(f"{name} has too few forms to check one by the others")
    random, parts = Random(0), [list[Key]() for _ in range(FOLDS)]
    counts = [Counter[object]() for _ in parts]
    for row in random.sample(sorted(rows, key=lambda row: row.key), len(rows)):
        i = min(
            range(FOLDS), key=lambda i: (counts[i][row.name] + counts[i][row.tags], len(parts[i]))
        )
        parts[i].append(row.key)
        counts[i].update(row.key)
    return [_split(rows, part) for part in parts]


def _split(rows: list[Row], held: Sequence[Key]) -> Split:
    keys = {*held}
    dev = sorted((row for row in rows if row.key in keys), key=lambda row: row.key)
    return Split([row for row in rows if row.key not in keys], dev)
