"""The one place that compares a row with what training showed, before any network is asked."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import combinations
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags, name_of, value_of
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.lexicon import Lexicon
from onmt_studentforce.model.paradigms.words import Paradigms, find_word_tags, pos_of
from onmt_studentforce.model.shapes import APOSTROPHES, CAPITAL_INSIDE, Shapes, marks_of

Value = TypeVar("Value")
BY_CHANCE = 0.01  # Gaps are no accident if they would all fall into one cell this seldom.


class Rewriting(NamedTuple):
    """A change of letter case and of apostrophes. The default changes nothing."""

    case: LetterCase | None = None
    apostrophes: tuple[str, str] = ("", "")  # those to replace, and the one to put
    dotless: bool = False

    def apply(self, word: str) -> str:
        """The word, rewritten."""
        for old in self.apostrophes[0]:
            word = word.replace(old, self.apostrophes[1])
        return in_case(word, self.case, self.dotless) if self.case else word

    def apply_to_keys(self, by_word: Mapping[str, Value]) -> dict[str, Value]:
        """Rewrite the words of an n-best list. Of those that become one, the first stays."""
        if self == AS_IT_IS:
            return dict(by_word)
        rewritten: dict[str, Value] = {}
        for word, value in by_word.items():
            rewritten.setdefault(self.apply(word), value)
        return rewritten


AS_IT_IS = Rewriting()


def tag_doubts(inventory: Inventory, written: str) -> list[Doubt]:
    """Every reason to distrust a prediction for these tags, taken one by one."""
    tags, ordered, unseen, lacking = inventory.read(written)
    doubts = [Doubt(DoubtKind.UNSEEN_TAG, _with_nearest(inventory, tag, tags)) for tag in unseen]
    if not unseen:
        doubts = [Doubt(DoubtKind.MISSING_FEATURE, name.lower()) for name in lacking]
    for a, b in combinations(ordered, 2):
        if (b, a) in inventory.precedes and (a, b) not in inventory.precedes:
            return [*doubts, Doubt(DoubtKind.TAG_ORDER, f"{b} before {a}")]
    return doubts


def _with_nearest(inventory: Inventory, tag: str, tags: Tags) -> str:
    def closeness(other: str) -> float:
        completes = tuple(sorted({*tags} - {tag} | {other})) in inventory.sets
        same_column = bool(name_of(tag)) and name_of(tag) == name_of(other)
        similarity = Indel.normalized_similarity(value_of(tag), value_of(other))
        return similarity + 0.3 * completes + same_column

    nearest = max(sorted(inventory.tags - {*tags}), key=closeness, default=None)
    return f"{tag} (the nearest is {nearest})" if nearest else tag


def never_given(rows: Sequence[Row]) -> set[Tags]:
    """The tag sets of a table's gaps that are blank for every word that could have them.

    Where words of another class or gender have the cell, the gaps must be too many for chance.
    """
    lexical = find_word_tags(row._replace(entry=0) for row in rows)

    def cell(tags: Tags) -> Tags:
        return tuple(tag for tag in tags if tag not in lexical.get(pos_of(tags), ()))

    given = {row.tags for row in rows if row.form}
    blank = Counter(row.tags for row in rows if row.is_gap and not row.is_headword)
    forms, cells = sum(bool(row.form) for row in rows), {*map(cell, given)}
    other_gaps = sum(count for tags, count in blank.items() if tags in given)
    share_of_gaps = (other_gaps + 1) / (other_gaps + forms + 2)
    return {
        tags
        for tags, count in blank.items()
        if tags not in given
        and (cell(tags) not in cells or count > 2 and share_of_gaps**count < BY_CHANCE)
    }


class Screen:
    """A model's memory of its table, asked about new rows."""

    def __init__(self, shapes: Shapes, lexicon: Lexicon, task: Task, paradigms: Paradigms) -> None:
        self._shapes, self._lexicon, self._task, self._paradigms = shapes, lexicon, task, paradigms
        self._tag_doubts: dict[str, list[Doubt]] = {}

    def as_in_training(self, row: Row) -> tuple[Row, Rewriting]:
        """The row with the tags, letter case and apostrophes of training, and the way back."""
        row = self._paradigms.inventory.adopted(row)
        word, there, back = row.lemma or row.form, AS_IT_IS, AS_IT_IS
        own, usual = case_of(word), self._shapes.cases.get(pos_of(row.tags))
        if own and usual and own not in usual and own is not LetterCase.MIXED:
            dotless = self._task.letters.dotless
            there, back = (Rewriting(LetterCase(c), dotless=dotless) for c in (usual[0], own))
        known = self._shapes.apostrophes
        if known and (new := "".join(c for c in word if c in APOSTROPHES and c not in known)):
            there = there._replace(apostrophes=(new, known[0]))
            back = back._replace(apostrophes=(known[0], new[0]))
        if there == AS_IT_IS or self._lexicon.has_lemma(row.lemma):
            return row, AS_IT_IS
        row = row._replace(lemma=there.apply(row.lemma))
        if self._task.copies:
            return row._replace(form=there.apply(row.form)), back
        return row, AS_IT_IS

    def of_tags(self, row: Row, never_given: Set[Tags]) -> list[Doubt]:
        """The doubts about a row's tags, alone and as a set."""
        if row.written_tags not in self._tag_doubts:
            self._tag_doubts[row.written_tags] = self._of_tags(row)
        doubts = self._tag_doubts[row.written_tags]
        if row.tags in never_given:
            return [Doubt(DoubtKind.NEVER_GIVEN, row.written_tags)]
        return doubts

    def _of_tags(self, row: Row) -> list[Doubt]:
        inventory = self._paradigms.inventory
        doubts = tag_doubts(inventory, row.written_tags)
        if not inventory.tags or row.tags in inventory.sets:
            return doubts
        if self._paradigms.names_no_cell(row.tags):
            return [Doubt(DoubtKind.NO_CELL)]
        if not doubts and self._shapes.has_all_cells:
            return [Doubt(DoubtKind.UNSEEN_CELL, row.written_tags)]
        return doubts

    def of_shape(self, word: str) -> list[Doubt]:
        """The doubts about the kinds of character in a word."""
        if self._shapes.marks is None:
            return []
        new = marks_of(word).difference(self._shapes.marks)
        if self._task.letters.caseless:
            new.discard(CAPITAL_INSIDE)
        rare = self._shapes.rare_marks
        return [
            Doubt(DoubtKind.RARE_SHAPE if mark in rare else DoubtKind.UNSEEN_SHAPE, mark)
            for mark in sorted(new)
        ]
