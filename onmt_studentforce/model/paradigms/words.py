"""Words and their cells: which tags belong to a word, and which tag sets make its paradigm."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from onmt_studentforce.data.corpora.corpus import WORD
from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.tags import (
    PARTS_OF_SPEECH,
    Tags,
    name_of,
    normal_tag,
    part_of_speech,
    split_tags,
)
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option

LEMMA = ""  # the name of the lemma's own cell
WordTags = Mapping[str, Sequence[str]]  # by the part of speech, or "" for none
_CLASS = re.compile(r"(\w*CLASS|DECLENSION|CONJUGATION)=.*")
_GENDER = re.compile(r"GEN(DER)?=.*|MASC|FEM|NEUT|ANIM|INAN")


class Word(NamedTuple):
    """What the rows of one word have in common."""

    lemma: str
    entry: int
    pos: str
    tags: Tags  # its own, such as a noun's gender

    @property
    def tag(self) -> str:
        """The tag by which networks can know this word from all others."""
        return WORD + ";".join([self.lemma, self.pos, *self.tags])


def pos_of(tags: Tags) -> str:
    """The part of speech among the tags, or nothing."""
    return part_of_speech(tags) or ""


def find_word_tags(rows: Iterable[Row]) -> dict[str, list[str]]:
    """The tags that a word has in all of its rows or in none, as a noun has its gender."""
    words: dict[tuple[str, int, str], set[Tags]] = defaultdict(set)
    for row in rows:
        words[row.lemma, row.entry, pos_of(row.tags)].add(row.tags)
    some, always = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for (_, _, pos), sets in words.items():
        for tag, count in Counter(tag for tags in sets for tag in tags).items():
            some[pos, tag] += len(sets) - 1
            always[pos, tag] += len(sets) - 1 if count == len(sets) else 0
    steady = [key for key, count in sorted(some.items()) if always[key] >= 0.9 * count]
    shown = {(pos, tag) for pos, tag in steady if some[pos, tag] >= 8 or _is_usual(pos, tag)}
    features = {(pos, name_of(tag)) for pos, tag in shown if name_of(tag)}  # with their rare values
    found = defaultdict(list)
    for pos, tag in steady:
        if ((pos, tag) in shown or (pos, name_of(tag)) in features) and not pos_of((tag,)):
            found[pos].append(tag)
    return dict(found)


def _is_usual(pos: str, tag: str) -> bool:
    return bool(_CLASS.fullmatch(tag) or pos in ("N", "NOUN") and _GENDER.fullmatch(tag))


class Paradigms:
    """A table's tag sets, sorted into the paradigms of its parts of speech."""

    def __init__(self, inventory: Inventory, word_tags: WordTags) -> None:
        self.inventory, self._word_tags = inventory, word_tags
        self.name = cache(lambda tags: ";".join(self.cell(tags)))  # of the cell with these tags
        self._kind = cache(lambda tags: (pos_of(tags), self.lexical(tags)))
        self._sets: dict[str, list[Tags]] = defaultdict(list)
        for tags in inventory.sets:
            self._sets[pos_of(tags)].append(tags)

    def word(self, row: Row) -> Word:
        """The word that a row belongs to."""
        return Word(row.lemma, row.entry, *self._kind(row.tags))

    def group(self, rows: Iterable[Row]) -> dict[Word, dict[Tags, str]]:
        """Gather each word's forms. One that is unlike all of its word's others is left out."""
        words: dict[Word, dict[Tags, str]] = defaultdict(dict)
        for row in rows:
            if row.form and row.tags and not (row.remarks and row.remark(RemarkKind.LONE)):
                words[self.word(row)].setdefault(row.tags, row.form)
        return dict(words)

    def are_full(self, rows: Iterable[Row]) -> bool:
        """Whether a form's word mostly has several more, and a fair share of all cells."""
        words, cells = self.group(rows), defaultdict[str, set[Tags]](set)
        for word, forms in words.items():
            cells[word.pos].update(map(self.cell, forms))
        sizes = [(len(forms), len(cells[word.pos])) for word, forms in words.items()]
        in_paradigms = sum(size for size, whole in sizes if size >= max(3, 0.15 * whole))
        return 2 * in_paradigms > sum(size for size, _ in sizes)

    def by_cell(self, lemma: str, forms: Mapping[Tags, str]) -> dict[str, str]:
        """Key a word's forms, and its lemma if it has one, by the names of their cells."""
        own = {self.name(tags): form for tags, form in forms.items()}
        return own | {LEMMA: lemma} if lemma else own

    def lexical(self, tags: Tags) -> Tags:
        """The tags that are the word's own."""
        own = self._word_tags.get(pos_of(tags), ())
        return tuple(tag for tag in tags if tag in own)

    def cell(self, tags: Tags) -> Tags:
        """The tags that are not the word's own."""
        own = self._word_tags.get(pos_of(tags), ())
        return tuple(tag for tag in tags if tag not in own)

    def names_no_cell(self, tags: Tags) -> bool:
        """Whether these tags say only what kind of word it is, where training's say more."""
        own = [tag for tag in self.cell(tags) if tag not in PARTS_OF_SPEECH]
        return not own and (not tags or self.is_request(tags))

    def is_request(self, tags: Tags) -> bool:
        """Whether these only say which paradigm is wanted, as `V` and `N;FEM` do."""
        cell = {*self.cell(tags)} & self.inventory.tags
        cells = [{*self.cell(other)} for other in self.inventory.sets]
        return cell not in cells and any(cell <= other for other in cells)

    def tag_sets(self, written: str, whole: bool = False) -> list[str]:
        """The paradigm that these tags ask for, or with `whole` the one that this cell is in."""
        if not self._sets:
            raise InputError("this model was trained without tags, so it has no paradigms")
        tags, _, unseen, _ = self.inventory.read(written)
        pos, lexical = pos_of(tags), self.lexical(tags)
        is_cell = whole or not self.is_request(tags)
        wanted = set() if is_cell else {*tags} - {*lexical, *unseen}
        if not pos and (wanted or len(self._sets) == 1 or is_cell and "" in self._sets):
            sets = self._sets[""] if is_cell and "" in self._sets else list(self.inventory.sets)
        elif pos and pos in self._sets:
            sets, wanted = self._sets[pos], {tag for tag in wanted if not pos_of((tag,))}
        else:
            problem = (
                f"training saw no {pos or written}"
                if written
                else "a paradigm needs a part of speech"
            )
            known = ", ".join(filter(None, self._sets))
            raise InputError(f"{problem}: give one of {known} as the tags, or with {option('pos')}")
        cells: dict[Tags, list[Tags]] = defaultdict(list)
        for other in sets:
            if wanted <= {*other}:
                cells[self.cell(other)].append(other)
        own = [part for part in split_tags(written) if normal_tag(part) in unseen and not is_cell]
        found = (text for same in cells.values() for text in self._with_lexical(same, lexical))
        return [";".join([text, *own]) for text in found]

    def _with_lexical(self, sets: list[Tags], lexical: Tags) -> list[str]:
        """One cell's tag sets that have the word's tags. If none has, they replace their rivals."""
        written = self.inventory.sets
        if fitting := [written[tags] for tags in sets if {*lexical} <= {*tags}]:
            return fitting
        parts = split_tags(written[sets[0]])
        for tag in (tag for tag in lexical if tag not in sets[0]):
            beside = {other for tags in written if tag in tags for other in tags}
            rivals = {*self.lexical(sets[0])} - beside
            parts = [tag if normal_tag(part) in rivals else part for part in parts]
        return [";".join(parts)]
