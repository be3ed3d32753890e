"""A table's rows, gathered into words with glosses and paradigms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from onmt_studentforce.commands.publishing.layout import Label, Section, lay_out
from onmt_studentforce.data.rows import Origin, Row
from onmt_studentforce.data.tags import (
    Tags,
    looks_like_tags,
    name_of,
    normal_tag,
    parse_tags,
    split_tags,
    value_of,
)
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.paradigms.words import Paradigms, find_word_tags, pos_of
from onmt_studentforce.tables.cells import Accepted, Record, clean
from onmt_studentforce.tables.layout.headers import is_language, names_a_gloss, names_a_lemma, plain
from onmt_studentforce.tables.reading import Reading, Role
from onmt_studentforce.tables.table import Table

_CITED = {"NFIN"}, {"INF"}, {"NOM", "SG"}


class State(StrEnum):
    """What a cell holds."""

    GIVEN = "given"
    CONFIRMED = "confirmed"  # a guess that a person has said is right
    ACCEPTED = "accepted"  # a guess that was accepted for its confidence alone
    GUESS = "guess"
    ABSENT = "absent"
    GAP = "gap"
    NOTE = "note"  # a placeholder, or a form that the user doubts


class Form(NamedTuple):
    """One form of a word, in NFC, or the lack of one."""

    cell: int  # among its paradigm's labels, or `HEADWORD`
    text: str
    state: State
    confidence: float | None = None
    row: Row | None = None  # None for the lemma

    @property
    def is_guess(self) -> bool:
        """Whether no person stands behind it."""
        return self.state in (State.GUESS, State.ACCEPTED)


HEADWORD = -1


@dataclass
class Paradigm:
    """The cells of one part of speech, or of a wide sheet."""

    labels: list[Label] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)

    @property
    def is_alphabetical(self) -> bool:
        """Whether its cells seem to have been sorted by a program."""
        headings = [";".join(label) for label in self.labels if "." not in "".join(label)]
        return len(headings) > 3 and headings == sorted(headings)


@dataclass
class Entry:
    """One word."""

    headword: Form
    kind: str  # its part of speech, gender or class
    paradigm: int
    forms: list[Form] = field(default_factory=list)
    lines: dict[int, None] = field(default_factory=dict)
    gloss: str = ""
    name: str = ""  # in its link. No other word has it.


class Dictionary:
    """All that is published of a table."""

    def __init__(self, table: Table, records: Sequence[Record]) -> None:
        self.table, self._records = table, {record.line: record for record in records}
        self.entries: list[Entry] = []
        self.paradigms: list[Paradigm] = []
        self.glosses = _gloss_columns(table.reading)
        self._lemma = table.reading.first(Role.LEMMA)
        self._confidence = table.reading.first(Role.CONFIDENCE)
        self._shown = _tag_shower({row.written_tags for row in table.rows})
        if table.reading.find(Role.CELL):
            self._gather_wide()
        else:
            self._gather_long()
        self._lay_out()
        self._name_and_gloss()

    def _gather_wide(self) -> None:
        """Each line is a word, and each column a cell."""
        reading, entries = self.table.reading, dict[int, Entry]()
        lemma, headings = self._lemma, {i: reading.columns[i].name for i in reading.find(Role.CELL)}
        if lemma is not None and _is_a_cell(reading.columns[lemma].name, [*headings.values()]):
            headings = dict(sorted((headings | {lemma: reading.columns[lemma].name}).items()))
        labels = [split_tags(heading) for heading in headings.values()]
        parts = {pos_of(tuple(own)) for own in labels}
        pos = [*parts] if len(parts) == 1 and all(parts) else []
        self.paradigms.append(Paradigm([self._label(own, pos) for own in labels]))
        cells = {column: cell for cell, column in enumerate(headings)}
        for row in self.table.rows:
            if not (entry := entries.get(row.line)):
                own = row.written_tags.removesuffix(headings.get(row.column or 0, ""))
                entry = entries[row.line] = self._entry(row, [*pos, *split_tags(own)], 0)
            if row.is_headword:
                entry.headword = next(self.forms(row, HEADWORD))
            elif row.column in cells:
                entry.forms += self.forms(row, cells[row.column])
        if lemma is None or lemma in cells:
            self._cite(None if lemma is None else cells[lemma])

    def _cite(self, lemma: int | None) -> None:
        """The lemma is a cell too. One that only comes first from A to Z gives way to the usual.

        With no lemma, a word that lacks the usual cell is cited by its first given form.
        """
        paradigm = self.paradigms[0]
        usual = [i for i, x in enumerate(paradigm.labels) if {*map(normal_tag, x)} in _CITED]
        is_arbitrary = paradigm.is_alphabetical and not self.table.reading.chosen
        for entry in self.entries:
            if lemma is not None:
                entry.forms.append(entry.headword._replace(cell=lemma))
            given = [x for x in entry.forms if x.state is State.GIVEN]
            cited = [x for x in given if x.cell in usual] + given * (lemma is None)
            if cited and (is_arbitrary or lemma is None):
                entry.headword = cited[0]._replace(cell=HEADWORD)

    def _gather_long(self) -> None:
        """Rows are one word's if they agree in the lemma and in the tags that words own."""
        rows, entries = self.table.rows, dict[object, Entry]()
        paradigms = Paradigms(Inventory.of(rows, self.table.reading), find_word_tags(rows))
        numbers, cells = dict[str, int](), dict[tuple[str, Tags], int]()

        @cache
        def place(tags: Tags, written: str) -> tuple[Tags, list[str], int, int]:
            pos, parts = pos_of(tags), split_tags(written)
            own = (pos, *paradigms.lexical(tags))
            kind = [x for x in parts if normal_tag(x) in own or value_of(normal_tag(x)) == pos]
            if (number := numbers.setdefault(pos, len(numbers))) == len(self.paradigms):
                self.paradigms.append(Paradigm())
            labels = self.paradigms[number].labels
            if (cell := cells.setdefault((pos, paradigms.cell(tags)), len(labels))) == len(labels):
                labels.append(self._label(parts, kind))
            return own, kind, number, cell

        for row in rows:
            own, kind, number, cell = place(row.tags, row.written_tags)
            if not (entry := entries.get(key := (row.lemma, row.entry, own))):
                entry = entries[key] = self._entry(row, kind, number)
            entry.lines[row.line] = None
            entry.forms += self.forms(row, cell)

    def _entry(self, row: Row, kind: list[str], paradigm: int) -> Entry:
        headword = Form(HEADWORD, row.lemma, State.GIVEN if row.lemma else State.GAP)
        cell = self._records[row.line].cell(self._lemma)
        if isinstance(cell, Accepted) and cell.confidence is not None:
            headword = headword._replace(state=State.ACCEPTED, confidence=cell.confidence)
        # A class is named, as its number alone says nothing.
        shown = (x.replace("=", " ") if value_of(x).isdigit() else self._shown(x) for x in kind)
        self.entries.append(Entry(headword, ", ".join(shown), paradigm, lines={row.line: None}))
        return self.entries[-1]

    def _label(self, tags: list[str], without: list[str]) -> Label:
        return tuple(self._shown(tag) for tag in tags if tag not in without)

    def forms(self, row: Row, cell: int) -> Iterator[Form]:
        """What a row has in a cell: its forms, or one that says why it has none."""
        if row.origin is Origin.GIVEN:
            for text in row.forms:
                yield Form(cell, text, State.GIVEN, None, row)
            if not row.form:
                state = State.ABSENT if row.absent else State.NOTE if row.set_aside else State.GAP
                yield Form(cell, "", state, None, row)
        elif row.origin is Origin.ACCEPTED:
            state = State.CONFIRMED if row.confidence is None else State.ACCEPTED
            yield Form(cell, row.form, state, row.confidence, row)
        else:
            yield Form(cell, clean(row.written_form), State.GUESS, self._confidence_of(row), row)

    def _confidence_of(self, row: Row) -> float | None:
        """A guess's confidence, which `predict` gives in a column."""
        if row.confidence is not None:
            return row.confidence
        try:
            value = float(self._records[row.line].cell(self._confidence).replace(",", "."))
        except ValueError:
            return None
        return value if 0 <= value <= 1 else None

    def _lay_out(self) -> None:
        """The table's order of cells holds if it is one: words keep to it, and it is not A to Z."""
        is_wide = bool(self.table.reading.find(Role.CELL))
        orders: dict[int, list[bool]] = defaultdict(list)
        for entry in self.entries if not is_wide else []:
            if len(cells := [form.cell for form in entry.forms]) > 2:
                orders[entry.paradigm].append(cells == sorted(cells))
        for number, paradigm in enumerate(self.paradigms):
            is_kept = is_wide or sum(orders[number]) > 0.8 * len(orders[number])
            paradigm.sections = lay_out(paradigm.labels, is_kept and not paradigm.is_alphabetical)

    def _name_and_gloss(self) -> None:
        uses, names = Counter[str](), set[str]()
        for entry in self.entries:
            cells = (self._records[line].cell(i) for line in entry.lines for i in self.glosses)
            entry.gloss = "; ".join(dict.fromkeys(filter(None, map(clean, cells))))
            given = (form.text for form in entry.forms if form.state is State.GIVEN)
            stem = entry.headword.text if entry.headword.state is State.GIVEN else next(given, "?")
            while not entry.name or entry.name in names:
                uses[stem] += 1
                entry.name = stem if uses[stem] == 1 else f"{stem}~{uses[stem]}"
            names.add(entry.name)


def _gloss_columns(reading: Reading) -> list[int]:
    """Beside a `gloss`, a `translation` may be an example's, so only the surest kind is taken."""
    names = {i: reading.columns[i].name for i in reading.find(Role.UNUSED)}
    kinds = (lambda name: plain(name).endswith(("gloss", "glosses"))), names_a_gloss, is_language
    return next(filter(None, ([i for i in names if fits(names[i])] for fits in kinds)), [])


def _is_a_cell(heading: str, cells: list[str]) -> bool:
    """Whether the lemma's heading is one such as `nom sg`."""
    shares_a_tag = any({*parse_tags(heading)} & {*parse_tags(cell)} for cell in cells)
    is_named = names_a_lemma(heading) or plain(heading) in map(plain, cells)
    return not is_named and (shares_a_tag or looks_like_tags(heading))


def _tag_shower(tag_sets: set[str]) -> Callable[[str], str]:
    """Shows `tense=past` as `past`, unless the value says too little without its feature."""
    tags = {tag for written in tag_sets for tag in split_tags(written)}
    uses = Counter(map(value_of, tags))

    def shown(tag: str) -> str:
        value = value_of(tag)
        is_plain = uses[value] < 2 and value.lower() not in ("yes", "no", "true", "false", "y", "n")
        is_gender = name_of(tag).lower() == "gender"
        return value if is_plain or is_gender else tag.replace("=", " ")

    return shown
