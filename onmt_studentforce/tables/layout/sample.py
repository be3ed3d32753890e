"""What a table's columns hold, and how well one explains another, from a sample of its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import pairwise
from statistics import fmean, median_high

from rapidfuzz.distance import Levenshtein

from onmt_studentforce.data.tags import looks_like_tags, parse_tags
from onmt_studentforce.tables.annotations import resembles
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.layout.evidence import (
    ALIKE,
    NUMBER,
    has_few_values,
    holds_tag_sets,
    holds_tags,
    likeness,
    mostly,
    transpose,
)
from onmt_studentforce.tables.signs import is_mark, looks_spaced, with_endings

ANALYSIS = re.compile(r"(.[^+]*)((?:\+[^+\s]+)+)")  # Hund+N+Pl
RELATED = 0.35  # of the usual fit, from which a column counts as forms of the same words
ROWS, CELLS, PAIRS = 1000, 100, 40  # that are sampled: of a table, a column and two columns


class Kind(Enum):
    """What a column's cells are."""

    NOTHING = auto()
    NUMBERS = auto()
    TAGS = auto()
    ANALYSES = auto()
    PHONES = auto()
    WORDS = auto()


class Sample:
    """Some rows from all over a table. Each figure is computed once."""

    def __init__(self, records: Sequence[Record], width: int, known: frozenset[str]) -> None:
        self.step = 1 + max(len(records) - 1, 0) // ROWS
        rows = [record.cells for record in records[:: self.step]]
        self.cells, self.size, self.known = transpose(rows, width), len(rows), known
        self.words = [
            ["" if not x[:2].isalpha() and is_mark(x) else x for x in own] for own in self.cells
        ]
        self.kinds = list(map(self._kind, self.words))
        self.filled = [len(column) - column.count("") for column in self.words]
        self.sizes = [len({*column}) for column in self.words]  # in different cells
        self.fit, self.fits, self.few = cache(self._fit), cache(self._fits), cache(self._few)

        self.has_sets = cache(
            lambda i: self.kinds[i] is Kind.TAGS and holds_tag_sets(self.cells[i])
        )
        self.has_tags = cache(self._has_tags)
        self.anchors = [i for i, x in enumerate(self.kinds) if x in (Kind.WORDS, Kind.PHONES)]
        # The columns of tags or features, and the one whose words the others are most like
        self._anchor = max(
            self.anchors[:4], key=lambda i: sum(map(bool, self.fits(i).values())), default=0
        )
        self.has_alike_columns = bool(self.anchors) and any(self.fits(self._anchor).values())
        self.closed = [
            i for i, x in enumerate(self.kinds) if x is Kind.TAGS or self.few(self._anchor, i)
        ]

    def as_row(self, record: Record) -> float:
        """The points by which a record is one more row, and no header."""
        cells = {i: cell for i, cell in enumerate(record.cells) if cell and self.filled[i]}
        tags, word = [i for i in cells if i in self.closed], record.cell(self._anchor)
        points = 0.0
        for i in tags:
            seen = self.known.union(*map(parse_tags, {*self.cells[i]}))
            is_usual = not seen.isdisjoint(parse_tags(cells[i])) or looks_like_tags(cells[i])
            points += (
                (6 if self.kinds[i] is Kind.TAGS else 2)
                if is_usual
                else -1 - (bool(tags[1:]) or self.size > 10)
            )
        points += 4 * (not tags and any(self.known & {*parse_tags(x)} for x in cells.values()))
        others = [i for i in cells if i in self.anchors and i != self._anchor and i not in tags]
        forms = [x for i in others if (x := self._as_form(i, word, cells[i]))]
        if len(cells) > 2 and all(cell[0].isupper() for cell in cells.values()):
            points -= 2 * any(_case(cells[i]) not in map(_case, self.cells[i]) for i in cells)
        numbers = (cells[i] for i in cells if self.kinds[i] is Kind.NUMBERS)
        return points + fmean(forms or [0]) - 2 * (not all(map(NUMBER.fullmatch, numbers)))

    def _as_form(self, column: int, word: str, cell: str) -> float:
        if is_mark(cell) or with_endings(cell, word):
            return 3
        if self.kinds[column] is Kind.PHONES:
            return 3 if looks_spaced([cell]) else -3 * (len(cell) > 3 and cell.isalpha())
        letters = {*"".join(self.words[column]).lower()}
        is_numbered = any(map(str.isdigit, cell)) and not any(map(str.isdigit, letters))
        if (
            is_numbered
            and word[-1:].isdigit() != word[:1].isdigit()
            or all(map(looks_like_tags, (cell, word)))
        ):
            return -3
        if self.fits(self._anchor)[column] > RELATED:
            return 3 if word and resembles(cell, word) else -1
        return -3 * (letters.isdisjoint(cell.lower()) and self.size > 20 and len(cell) > 3)

    def _has_tags(self, column: int) -> bool:
        """Whether a column is empty or has tags, or at least a known one in every third cell."""
        known = sum(not self.known.isdisjoint(parse_tags(cell)) for cell in self.cells[column])
        return self.kinds[column] is Kind.TAGS or 3 * known >= self.filled[column]

    def _kind(self, column: list[str]) -> Kind:
        if not (column := list(filter(None, column))):
            return Kind.NOTHING
        whole, column = column, column[:: 1 + len(column) // CELLS]
        if mostly(column, NUMBER.fullmatch):
            return Kind.NUMBERS
        if mostly(column, _is_analysis) and not holds_tag_sets(column):
            return Kind.ANALYSES
        if holds_tags(column, self.known):
            return Kind.TAGS
        return Kind.PHONES if looks_spaced(whole) else Kind.WORDS

    def _few(self, lemma: int, column: int) -> bool:
        """Whether a column is shaped like a feature of these words, and not like their forms."""
        cells, lemmas = self.words[column], self.words[lemma]
        few = self.sizes[column] <= max(self.sizes[lemma] / 3, self.size / 4) + 1
        return few and has_few_values(cells, lemmas) and not self.fit(lemma, column)

    def _fit(self, source: int, target: int) -> float:
        """From 0 to 1: how alike two columns are, less for forms that the others do not predict.

        A form is predicted if each of its edits is one that some other word has too.
        """
        if self.kinds[target] in (Kind.NOTHING, Kind.NUMBERS) or source == target:
            return 0
        pairs = [x for x in zip(self.words[source], self.words[target], strict=True) if all(x)]
        pairs = pairs[:: 1 + len(pairs) // PAIRS]
        if self.kinds[source] is Kind.ANALYSES:
            pairs = [(a[0] + a[1:].partition("+")[0], b) for a, b in pairs]
        pairs = [(a, with_endings(b, a) or b) for a, b in pairs]
        if not pairs or (alike := likeness(*zip(*pairs, strict=True))) <= ALIKE:
            return 0
        words = Counter(edit for _, edit in {(a, x) for a, b in pairs for x in edits(a, b)})
        missed = sum(any(words[edit] == 1 for edit in edits(*pair)) for pair in pairs)
        return min(alike / 0.6, 1) * (1 - 0.7 * missed / (len(pairs) + 4))

    def _fits(self, lemma: int) -> dict[int, float]:
        """Each other column's fit to the lemmas or to their best forms, where a usual one has 1."""
        fits = {i: self.fit(lemma, i) for i in range(len(self.words)) if i != lemma}
        usual = median_high([fit for fit in fits.values() if fit] or [1])
        best = sorted((i for i in fits if fits[i] >= usual), key=lambda i: -self.filled[i])[:4]
        for i in (i for i in fits if fits[i] < 0.8 * usual):
            fits[i] = max([fits[i], *(x for k in best if (x := self.fit(k, i)) > 0.3)])
        return {i: fit / usual for i, fit in fits.items()}


def _case(cell: str) -> tuple[bool, bool]:
    return cell[:1].isupper(), cell.isupper()


def _is_analysis(cell: str) -> bool:
    match = ANALYSIS.fullmatch(cell)
    return bool(match and match[2] != match[2].lower() and not match[1].isupper())


@lru_cache(maxsize=1 << 15)
def edits(lemma: str, form: str) -> tuple[str, ...]:
    """What a form changes in its lemma, such as `a>ä` and `>er$`."""
    lemma, form, found = f"^{lemma}$", f"^{form}$", []
    for kept, following in pairwise(Levenshtein.editops(lemma, form).as_matching_blocks()):
        removed = lemma[kept.a + kept.size : following.a]
        added = form[kept.b + kept.size : following.b]
        if removed or added:
            start = "^" if kept.a + kept.size == 1 else ""
            end = "$" if following.a == len(lemma) - 1 else ""
            found.append(f"{start}{removed}>{added}{end}")
    return tuple(found)
