"""Tables as people save them, read into rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from onmt_studentforce.data.rows import Notation, Origin, Remark, RemarkKind, Row
from onmt_studentforce.data.tag_order import keep_apart
from onmt_studentforce.data.tags import parse_tags, value_of
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.events import Event, list_lines
from onmt_studentforce.support.files import ANYONE, Readers
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.limits import MAX_ROWS
from onmt_studentforce.support.process import collection_paused
from onmt_studentforce.tables.annotations import Annotations
from onmt_studentforce.tables.cells import (
    Accepted,
    Cleared,
    Guess,
    Ours,
    Record,
    Unsure,
    clean,
    tidy,
)
from onmt_studentforce.tables.files.grid import Grid, GuessColumn, Source, open_grid
from onmt_studentforce.tables.files.lexicon import Lexicon
from onmt_studentforce.tables.files.text import SAMPLE
from onmt_studentforce.tables.formats import detect
from onmt_studentforce.tables.formats.format import Format, NoWord
from onmt_studentforce.tables.guesses.column import FORM, LEMMA, labelled, set_apart
from onmt_studentforce.tables.guesses.entries import HEADINGS
from onmt_studentforce.tables.guesses.placing import Placing
from onmt_studentforce.tables.guesses.record import GuessRecord
from onmt_studentforce.tables.layout.arrangements import rearranged
from onmt_studentforce.tables.layout.candidates import TITLE_ROWS
from onmt_studentforce.tables.layout.comments import blank_or_comment
from onmt_studentforce.tables.parsing import BadRow, Slot, parse_row
from onmt_studentforce.tables.reading import (
    MOST_NAMELESS,
    Purpose,
    Reading,
    ReadOptions,
    Role,
    nameable,
)
from onmt_studentforce.tables.signs import (
    HYPHENS,
    SEPARATORS,
    find_letters,
    looks_spaced,
    with_endings,
)

MOST_REMARKS = 50  # that are shown
_SET_ASIDE = (
    RemarkKind.ENDING,
    RemarkKind.PLACEHOLDER,
    RemarkKind.DOUBTED,
    RemarkKind.UNCONFIRMED,
    RemarkKind.UNSURE,
)
_PLAIN_ROLES = {Role.LEMMA, Role.FORM, Role.TAGS}
_GLANCE = 50_000  # cells that show whether a table is too large
Remarks = dict[Remark, list[int]]  # each with its lines


@dataclass(frozen=True)
class TableRead(Event):
    """How a table was read, and what is odd in it."""

    name: str
    reading: Reading
    remarks: Remarks
    task: str = ""

    def lines(self) -> list[str]:
        """The event's text, line by line."""
        lines = self.reading.describe(self.name, self.task)
        gravest_first = sorted(self.remarks, key=lambda remark: [*RemarkKind].index(remark.kind))
        for remark in gravest_first[:MOST_REMARKS]:
            lines.append(f"{self.name}, {list_lines(self.remarks[remark])}: {remark}.")
        if len(self.remarks) > MOST_REMARKS:
            lines.append(f"{self.name} has {len(self.remarks) - MOST_REMARKS} more odd cells.")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())


@dataclass(frozen=True)
class Table:
    """A table's rows, all in memory."""

    name: str
    rows: list[Row]
    reading: Reading
    remarks: Remarks = field(default_factory=dict)
    readers: Readers = ANYONE  # of its file

    @property
    def spaced(self) -> bool:
        """Whether its forms are phones."""
        return self.reading.notation.spaced

    def report(self, task: str = "") -> TableRead:
        """The event that says how it was read."""
        return TableRead(self.name, self.reading, self.remarks, task)

    def guide(self, options: ReadOptions) -> ReadOptions:
        """Options for reading another table of the same kind."""
        return guided(options, self.reading, {tag for row in self.rows for tag in row.tags})

    def filled(self) -> list[Row]:
        """The rows that can be learned or scored. It is an error if there are none."""
        rows = [row for row in self.rows if row.form]
        rows = [row for row in rows if not row.lacks_lemma] if self.reading.has_lemmas else rows
        if not rows:
            causes = [f" ({list_lines(at)}: {remark})" for remark, at in self.remarks.items()]
            if any(row.guessed and row.is_gap for row in self.rows):
                causes.insert(0, " but our guesses")
            raise InputError(
                f"{self.name} has no forms{''.join(causes[:1])}: "
                "it needs a lemma and a form in each row"
            )
        return rows

    def complete(self) -> list[Row]:
        """As `filled`, but it is an error if any form is missing."""
        rows = self.filled()
        for row in self.rows:
            if row.is_gap:
                raise InputError(f"{self.name}, line {row.line}: the form is missing")
        return rows


def guided(options: ReadOptions, like: Reading, tags: Iterable[str]) -> ReadOptions:
    """Options for reading a table like one that had this reading and these tags."""
    known = frozenset(name for tag in tags for name in (tag, value_of(tag).rstrip("'")))
    return replace(options, like=like, known_tags=known)


class TableStream:
    """A table that is gone through from the top, as often as needed."""

    def __init__(self, grid: Grid, options: ReadOptions, whole: bool = True) -> None:
        """With `whole`, all rows decide the layout and have a limit. Else the first decide."""
        is_marked, grid = bool(grid.guessed), rearranged(set_apart(grid), options)
        self.grid, self.name, self._options = grid, grid.name, options
        self._no_word = partial(blank_or_comment, purpose=options.purpose, typed=grid.from_python)
        self._records: list[Record] | None = None
        self._found: dict[int, tuple[Record, list[Slot]]] = {}  # by line, from the first look
        if whole:
            self._refuse_too_many_rows()
            self._records = list(islice(grid.records(), 2 * MAX_ROWS))
            self._records = self._records if len(self._records) < 2 * MAX_ROWS else None
        self._format = self._detect([*islice(self._words(), MAX_ROWS + 100 if whole else SAMPLE)])
        layout, self.width = self._format.layout, self._format.width
        self.header, self.remarks = layout.header, Remarks()
        self._notes = (*grid.notes, *layout.notes, *self._format.reading.notes)
        self._confidence = self._format.reading.first(Role.CONFIDENCE)
        self._annotations: Annotations | None = None
        self._adds_endings = options.endings or bool(options.like and options.like.endings)
        self.reading = self._study(replace(self._format.reading, endings=self._adds_endings))
        if grid.guessed and not grid.view:
            self.width = max(self.width, grid.guessed.place + 1)
        if grid.guessed and not is_marked:
            self._mark_listed(grid.guessed)
        if grid.record:
            self._mark_recorded(grid.record)

    def _mark_recorded(self, record: GuessRecord) -> None:
        found = record.locate(list(self._recordable_rows()), self.name)
        lines = {line for line, _ in found}

        def marked(record: Record) -> Record:
            cells = record.cells + [""] * (self.width - len(record.cells))
            new = [found.get((record.line, i), cell) for i, cell in enumerate(cells)]
            return record._replace(cells=new)

        records = [marked(x) if x.line in lines else x for x in self._all_records()]
        self._regrid(replace(self.grid, records=lambda: records))

    def _mark_listed(self, column: GuessColumn) -> None:
        column, source = self._named(column), self.grid.view.source if self.grid.view else self.grid
        first = 0 if self.grid.view else self._format.layout.data[0].line
        placing = Placing(source.records(), column.labels, self.name)
        placing.refuse_if_shifted(source.records())
        grid = self.grid.mapped(lambda x: placing.marked(x) if x.line >= first else x)
        self._regrid(replace(grid, guessed=column))

    def _regrid(self, grid: Grid) -> None:
        """Go on with a grid that has the same cells, and ours marked."""
        self.grid, self._records = grid, self._records and list(grid.records())
        self._format = type(self._format)(self._format.layout, grid, self._options)
        self._found.clear()

    def _named(self, column: GuessColumn) -> GuessColumn:
        """The column of guesses, with the labels of the columns that may hold one."""
        if view := self.grid.view:
            width = max(len(record.cells) for record in view.source.records())
            headings = {i: view.header.cell(i) for i in range(1, width)}
            line: int | None = view.header.line
        else:
            columns, line = self.reading.columns, max(self.reading.header, default=None)
            is_wide, is_named = bool(self.reading.find(Role.CELL)), line is not None
            headings = {i: LEMMA for i in self.reading.find(Role.LEMMA) if is_wide}
            for i, (role, name) in enumerate(columns):
                if role is Role.FORM:
                    headings[i] = name if is_named and name else FORM
                elif role in (Role.CELL, Role.VARIANT, Role.UNUSED):
                    headings[i] = name
        headings.pop(column.place, None)
        return column._replace(labels=labelled(headings), line=line)

    def listing_guesses(self) -> Grid:
        """The grid to write the table by, if it is to have the column `guessed`."""
        if self.grid.guessed or not self._format.takes_columns:
            return self.grid
        if view := self.grid.view:
            records, names = list(view.source.records()), view.header.cells
        else:
            names = [column.name for column in self.reading.columns]
            sound = (r for r, rows in self if rows and not rows[0].remark(RemarkKind.FAULT))
            used = [name for role, name in self.reading.columns if role is not Role.UNUSED]
            records = [*self.header, *sound, Record(0, used)]
        place = max(len(record.cells) for record in records)
        heading = HEADINGS[HEADINGS[0] in map(str.casefold, names)]
        return replace(self.grid, guessed=self._named(GuessColumn(place, heading=heading)))

    def _all_records(self) -> Iterable[Record]:
        return self._records or self.grid.records()

    def _words(self) -> Iterator[Record]:
        return (r.cleaned() for r in self._all_records() if not self._no_word(r))

    def _detect(self, head: list[Record]) -> Format:
        """A sample is enough for a long table that has only lemmas, forms and tags."""
        if not head:
            raise InputError(f"{self.name} is empty")
        if len(head) > 5 * SAMPLE and (width := max(len(record.cells) for record in head)) <= 3:
            with suppress(InputError):
                found = self._detect(head[:SAMPLE] + head[SAMPLE :: len(head) // SAMPLE])
                if found.width == width and {*found.reading.roles} <= _PLAIN_ROLES:
                    data = head[head.index(found.layout.data[0]) :]
                    return type(found)(found.layout._replace(data=data), self.grid, self._options)
        return detect(head, self.grid, self._options)

    def _refuse_too_many_rows(self) -> None:
        """Tell from a glance at the top how many rows a record has, before all are studied."""
        first = list(islice(self._words(), 50))
        width = max((len(record.cells) for record in first), default=1)
        if self.grid.most_records * width <= MAX_ROWS:
            return
        try:
            glance = self._detect([*islice(self._words(), max(_GLANCE // width, 50))])
            cells = len(glance.reading.find(Role.CELL)) or 1
        except InputError:  # More rows may settle it.
            cells = 1
        if self.grid.most_records * cells > MAX_ROWS:
            records = (record for record in self.grid.records() if any(record.cells))
            for record in islice(records, MAX_ROWS // cells + TITLE_ROWS, None):
                raise _too_many_rows(self.name, record.line)

    def _study(self, reading: Reading) -> Reading:
        """Complete the reading with what the words of the deciding rows show."""
        options, dialect = self._options, self.grid.dialect
        notation = self._format.notation()
        if self._format.is_typed:
            slots = [slot for record in self._format.layout.data for slot in self._slots(record)]
            if options.purpose is not Purpose.PREDICTED:
                is_new = not options.like or options.purpose is Purpose.GOLD
                keeps_stems = options.like.keeps_stems if options.like and not is_new else None
                self._annotations = Annotations(slots, options.letters or "", keeps_stems)
                reading = replace(reading, keeps_stems=self._annotations.keeps_stems)
                slots = list(map(self._annotations.apply, slots))
            notation = notation or self._notation_of(slots)
        assert notation
        if options.like and options.purpose is not Purpose.GOLD:
            like = options.like.notation
            notation = notation._replace(spaced=like.spaced, spaced_lemmas=like.spaced_lemmas)
        if options.letters is not None:
            letters = "" if options.letters == "none" else options.letters
            notation = notation._replace(letters=letters, certain=True)
        if not dialect:
            return replace(reading, notation=notation)
        lexicon = dialect.lexicon
        is_plain = not dialect.is_csv and not dialect.quote_all and not self.header
        has_phones = notation.spaced or notation.spaced_lemmas
        if is_plain and has_phones and sorted(reading.roles) == [Role.FORM, Role.LEMMA]:
            lexicon = lexicon or Lexicon()  # as WikiPron writes one
        lexicon = lexicon._replace(newline=dialect.newline) if lexicon else None
        return replace(reading, notation=notation, lexicon=lexicon)

    def _slots(self, record: Record) -> list[Slot]:
        try:
            slots = self._format.slots(record)
        except (NoWord, BadRow):
            return []
        self._found[record.line] = record, slots
        return [self._whole(slot) if slot.form[:1] in HYPHENS else slot for slot in slots]

    def _whole(self, slot: Slot) -> Slot:
        """The slot, with an ending in its cell added to the lemma or else set aside."""
        is_letter = "-" in (self._options.letters or "") and not self._adds_endings
        if (
            is_letter
            or slot.form[1:2] == " "
            or not (form := with_endings(clean(slot.form), clean(slot.lemma)))
        ):
            return slot
        if self._adds_endings:
            return slot._replace(form=form)
        remark = Remark(RemarkKind.ENDING, option("endings", True))
        return slot._replace(form="", remarks=(*slot.remarks, remark))

    def _notation_of(self, slots: list[Slot]) -> Notation:
        options = self._options
        like = options.like.notation if options.like else Notation()
        letters, certain = like.letters, like.certain
        if not certain and options.purpose is not Purpose.PREDICTED:
            found = find_letters((slot.lemma, slot.form) for slot in slots)
            letters = "".join(sorted({*found, *letters}))
        untagged = not self._format.reading.find(Role.TAGS, Role.FEATURE, Role.CELL)
        spaced = looks_spaced([slot.form for slot in slots], untagged)
        spaced_lemmas = looks_spaced([slot.lemma for slot in slots], untagged)
        reads_phones = spaced_lemmas if self._format.reading.has_lemmas else spaced
        return Notation(spaced, letters, certain, reads_phones)

    def _recordable_rows(self) -> Iterator[Row]:
        """The rows as they stand, and the lemmas' cells as `Recorded.of` has a guessed lemma."""
        lemma = self.reading.first(Role.LEMMA) if self.reading.find(Role.CELL) else None
        for _, rows in self:
            yield from rows
            if rows and lemma is not None and not rows[0].is_headword:
                own = rows[0]._replace(written_form=rows[0].written_lemma, column=lemma)
                yield own._replace(is_headword=True)

    def __iter__(self) -> Iterator[tuple[Record, list[Row]]]:
        """Every record, with its rows. A pass to the end completes `reading` and `remarks`."""
        skipped: dict[str, list[int]] = defaultdict(list)
        remarks: dict[Remark, dict[int, None]] = defaultdict(dict)
        faults: list[tuple[int, BadRow]] = []
        counts, width, size, nameless = Counter[str](), self.width, 0, 0
        is_scored = self._options.purpose is Purpose.PREDICTED
        for record in self._all_records():
            try:
                rows = self._rows(record, faults)
            except NoWord as reason:
                if record.line:
                    skipped[str(reason)].append(record.line)
                rows = []
            for row in rows:
                if row.remarks or row.variants or row.guessed or not row.form:
                    counts[_tally(row._replace(guessed=False) if is_scored else row)] += 1
                    nameless += row.lacks_lemma
                    for remark in row.remarks:
                        remarks[remark][row.line] = None
            size += len(rows)
            if len(record.cells) > width:
                width = len(record.cells)
            yield record, rows
        self._refuse_many_faults(faults, size, nameless, remarks)
        self.width, self.remarks = width, {remark: list(at) for remark, at in remarks.items()}
        self.reading = replace(self.reading, skipped=dict(skipped), notes=self._all_notes(counts))

    def rows_of(self, record: Record) -> list[Row]:
        """The rows of one record that has been edited. A bad one is set aside.

        Raises:
            NoWord: The record holds no word.
        """
        return self._rows(record, [])

    def _rows(self, record: Record, faults: list[tuple[int, BadRow]]) -> list[Row]:
        """The record's rows. A bad one is set aside, and its cause is added to `faults`."""
        studied, slots = self._found.get(record.line, (None, []))
        is_known = studied is record  # It needed no cleaning, and is no title or comment.
        if (self.header or not is_known) and (reason := self._reason_to_skip(record)):
            raise NoWord(reason)
        try:
            slots = slots if is_known else self._format.slots(record)
        except BadRow as fault:
            lemma = record.cell(self.reading.first(Role.LEMMA, Role.ANALYSIS))
            faults.append((record.line, fault))
            return [_set_aside(Slot(lemma, "", ""), record.line, fault)]
        rows = []
        for slot in slots:
            try:
                row = self._row(slot, record)
                rows.append(self._with_variants(row, slot, record) if slot.variants else row)
            except BadRow as fault:
                faults.append((record.line, fault))
                rows.append(_set_aside(slot, record.line, fault))
        return rows

    def _row(self, slot: Slot, record: Record) -> Row:
        purpose, cell, mark = self._options.purpose, slot.form, record.cell(slot.column)
        doubt = Remark(RemarkKind.UNSURE, clean(cell)) if isinstance(mark, Unsure) else None
        # Where guesses are marked, a confidence beside any other form is left over from one.
        is_scored = self._confidence is not None and not self.grid.marks_guesses
        if is_scored and record.cell(self._confidence).strip() and cell.strip():
            doubt = Remark(RemarkKind.UNCONFIRMED)
        if purpose is Purpose.PREDICTED:
            pass
        elif doubt:
            slot = slot._replace(form="", remarks=(*slot.remarks, doubt))
        elif isinstance(mark, Guess):
            slot = slot._replace(form="")
        elif self._annotations and not isinstance(mark, Accepted):
            slot = self._annotations.apply(
                self._whole(slot) if cell and cell.lstrip()[:1] in HYPHENS else slot
            )
        is_strict = purpose in (Purpose.LEARN, Purpose.GOLD)
        row = parse_row(slot, record.line, self.reading.notation, is_strict)
        if isinstance(mark, Ours):
            row = row._replace(confidence=mark.confidence, rejected=mark.rejected)
        elif not doubt and not row.remarks:
            return row
        guessed = bool(doubt) or isinstance(mark, Ours) and not isinstance(mark, Cleared)
        set_aside = any(map(row.remark, _SET_ASIDE))
        return row._replace(guessed=guessed, set_aside=set_aside, written_form=tidy(cell))

    def _with_variants(self, row: Row, slot: Slot, record: Record) -> Row:
        """The row with the forms that stand in further columns."""
        slots = (slot._replace(form=record.cell(i), column=i, remarks=()) for i in slot.variants)
        others = [self._row(other, record) for other in slots if other.form]
        forms = [*dict.fromkeys(form for each in (row, *others) for form in each.forms)]
        row = row._replace(remarks=tuple(x for each in (row, *others) for x in each.remarks))
        if forms and not row.form:
            row = row._replace(guessed=False, set_aside=False, absent=False)
        return row._replace(form=forms[0], variants=tuple(forms[1:])) if forms else row

    def _reason_to_skip(self, record: Record) -> str:
        if record.line in self.reading.header:
            return "header"
        if reason := self._no_word(record):
            return reason
        if record.line < self._format.layout.data[0].line:
            return "title"
        for header in self.header if not self.grid.from_python else []:
            if record.cell(0).strip() == header.cell(0) and record.cleaned().cells == header.cells:
                return "header"
        return ""

    def _refuse_many_faults(
        self,
        faults: list[tuple[int, BadRow]],
        size: int,
        nameless: int,
        remarks: dict[Remark, dict[int, None]],
    ) -> None:
        """A few bad rows are slips. Many mean that the table is misread."""
        if self._options.purpose is Purpose.FILL:
            if self.grid.from_python:  # Each prediction has its own doubts.
                return
        elif nameless > MOST_NAMELESS * size and self.reading.has_lemmas:
            line = next(iter(remarks[Remark(RemarkKind.NO_LEMMA)]))
            roles = (Role.CELL if x is Role.LEMMA else x for x in nameable(self.reading.roles))
            advice = (
                f". If it is one cell among the others, pass {option('columns', ','.join(roles))}"
            )
            advice *= bool(self.reading.find(Role.CELL))
            raise InputError(
                f"{self.name}, line {line}: the lemma is missing, as in many rows{advice}"
            )
        if len(faults) > self._format.tolerance * size:
            line, fault = faults[0]
            kind = NeedsOption if isinstance(fault, NeedsOption) else InputError
            raise kind(f"{self.name}, line {line}: {fault}")

    def _all_notes(self, counts: Counter[str]) -> tuple[str, ...]:
        notes, like = list(self._notes), self._options.like
        if tally := ", ".join(f"{count} {what}" for what, count in counts.items() if what):
            notes.append(f"Of the cells, {tally}.")
        if self._format.is_typed and not (like and like.lexicon):
            letters = self.reading.notation.letters
            notes += [f'"{sign}" is a letter.' for sign in SEPARATORS if sign in letters]
        return tuple(notes)

    def report(self) -> TableRead:
        """The event that says how the table was read, once it has been gone through."""
        return TableRead(self.name, self.reading, self.remarks)

    def read(self) -> Table:
        """All rows, with tags that merge no cells."""
        rows = list(islice((row for _, rows in self for row in rows), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise _too_many_rows(self.name, rows[-1].line)
        if not rows:
            raise InputError(f"{self.name} has no words")
        rows, order = keep_apart(rows, self.name)
        notes = [f"The order of {', '.join(group)} in the tags is kept." for group in order]
        reading = replace(self.reading, order=order, notes=(*self.reading.notes, *notes))
        return Table(self.name, rows, reading, self.remarks, self.grid.readers)


def _set_aside(slot: Slot, line: int, fault: BadRow) -> Row:
    lemma, tags = clean(slot.lemma), clean(slot.tags)
    row = Row(lemma, "", parse_tags(tags), tags, line, written_lemma=lemma)
    return row._replace(set_aside=True, remarks=(Remark(RemarkKind.FAULT, str(fault)),))


def _tally(row: Row) -> str:
    """What a reading's notes count this row as, if anything."""
    if row.is_gap:
        return "hold a guess of ours, and are gaps" if row.guessed else "lack their form"
    if row.origin is Origin.ACCEPTED:
        return "hold a guess that is accepted"
    if row.absent:
        return "say that no form exists"
    return "list several forms" if row.variants else ""


def _too_many_rows(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: over the limit of {MAX_ROWS} rows or cells")


@collection_paused()
def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    """Read a file, standard input (`-`) or rows from Python."""
    options = options or ReadOptions()
    return TableStream(open_grid(source, options), options).read()
