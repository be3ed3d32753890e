"""A sheet's words, and the edits that people make to them."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from onmt_studentforce.commands.publishing.dictionary import (
    HEADWORD,
    Dictionary,
    Entry,
    Form,
    State,
)
from onmt_studentforce.commands.serving.saving import Lines, SheetFile
from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.limits import MAX_WORD
from onmt_studentforce.tables.cells import Accepted, Guess, Record, Written, clean
from onmt_studentforce.tables.formats.format import NoWord
from onmt_studentforce.tables.guesses.entries import STATE
from onmt_studentforce.tables.reading import ReadOptions, Role

_SETTLING = 0.3  # seconds for which another program's file has to stay as it is
_SAMPLE = 3000  # rows that show the table's spelling
_UNFIT = re.compile(rf"[\0-\x1f\x7f\ud800-\udfff]|{STATE}")


class Edit(NamedTuple):
    """What one cell is to hold. It names the cell in words, as lines and columns may move."""

    word: str  # its name
    about: str  # its kind and gloss, which tell it from a homonym that has taken that name
    label: str | None  # None for the headword
    seen: str  # what the editor saw there, if that was no guess
    state: State
    text: str = ""
    confidence: float | None = None


class Conflict(InputError):
    """A cell has changed since the editor saw it."""


def about(entry: Entry) -> str:
    """What an edit says of its word besides the name."""
    return f"{entry.kind}\t{entry.gloss}"


def whole_cells(entry: Entry) -> Iterator[Form]:
    """The headword, and one form for each cell of the file, with its variants and remarks."""
    last = None
    for form in entry.headword, *entry.forms:
        row = form.row
        if row and not form.is_guess and (row.variants or row.remarks and not row.is_gap):
            form = form._replace(text=clean(row.written_form))
        if not row or (id(row), form.cell) != last:
            yield form
        last = id(row), form.cell


def _seen(form: Form) -> str:
    return "" if form.state is State.GUESS else "-" if form.state is State.ABSENT else form.text


class Sheet:
    """The words of a file. An edit that cannot be saved waits, and is tried again.

    Attributes:
        words: By their names. An entry is replaced when it changes.
        waiting: The edits that are not in the file yet.
        problem: Why they are not, or why the file cannot be read.
        overruled: A sentence for each waiting edit whose cell has changed in the file.
    """

    def __init__(self, file: SheetFile, options: ReadOptions) -> None:
        self._options, self._unreadable = options, b"\0"
        self.waiting, self.problem, self.overruled = list[Edit](), "", list[str]()
        self._adopt(file)

    def _adopt(self, file: SheetFile) -> None:
        self.dictionary, rows = Dictionary(file.table, [*file.records.values()]), file.table.rows
        self.file, self.lines = file, dict[int, list[str]]()
        self.words = {entry.name: entry for entry in self.dictionary.entries}
        forms = [row.written_form or row.written_lemma for row in rows[:: 1 + len(rows) // _SAMPLE]]
        self._spell = Spelling.of(forms, file.table.spaced).write
        signs = Counter(row.written_form for row in rows if row.absent)
        self._no_form = max(signs, key=lambda sign: signs[sign], default="-")

    def synchronize(self) -> None:
        """Take in what another program has saved, and save what waits."""
        try:
            if (content := self.file.path.read_bytes()) == self._unreadable:
                return
            if content != self.file.content:
                time.sleep(_SETTLING)
                if self.file.path.read_bytes() != content:
                    raise InputError(f"another program is saving {self.file.path}")
                self._unreadable = content
                self._read_again()
            self._unreadable = b"\0"
            if self.waiting:
                self.file.save(self.lines)
            self.waiting, self.problem = [], ""
        except InputError as error:
            self.problem = str(error)
        except OSError as error:
            self.problem, self._unreadable = f"{self.file.path}: {error.strerror}", b"\0"

    def _read_again(self) -> None:
        self._adopt(SheetFile(self.file.path, self._options))
        waiting, self.waiting = self.waiting, []
        for edit in waiting:
            try:
                self._apply(edit)
            except InputError as error:
                answer = f"{edit.word}, {edit.label}: {edit.text or edit.state}"
                self.overruled.append(f"The answer “{answer}” was not saved. {error}")

    def edit(self, edits: Sequence[Edit]) -> list[Edit]:
        """Make all of these edits or none, and try to save them. Returns those that undo them.

        Raises:
            Conflict: A cell has changed since its editor saw it.
            InputError: A text is no form.
        """
        self.synchronize()
        if len(edits) == 1 and self._is_lemma(form := self._find(edits[0])):
            return [self._rename(edits[0], form)]
        before = dict(self.words), dict(self.lines), list(self.waiting)
        try:
            undoing = [self._apply(edit) for edit in edits]
        except InputError:
            self.words, self.lines, self.waiting = before
            raise
        self.synchronize()
        return undoing[::-1]

    def _find(self, edit: Edit) -> Form:
        if not (entry := self.words.get(edit.word)) or about(entry) != edit.about:
            raise Conflict(f"The word {edit.word} has been changed or removed meanwhile.")
        forms = [x for x in whole_cells(entry) if self.label(entry, x) == edit.label]
        # Two people who give the same answer do not contradict each other.
        answers = dict.fromkeys([State.GIVEN, State.CONFIRMED], clean(edit.text))
        for wanted in edit.seen, (answers | {State.ABSENT: "-"}).get(edit.state):
            for form in (form for form in forms if _seen(form) == wanted):
                return form
        theirs = f"now has “{_seen(forms[0])}”" if forms and _seen(forms[0]) else "has been cleared"
        raise Conflict(f"Someone else was quicker: this cell {theirs}.")

    def label(self, entry: Entry, form: Form) -> str | None:
        """The name of a form's cell."""
        labels = self.dictionary.paradigms[entry.paradigm].labels
        return None if form.cell == HEADWORD else " ".join(labels[form.cell])

    def _is_lemma(self, form: Form) -> bool:
        return not form.row or form.row.is_headword

    def _cell(self, edit: Edit) -> str:
        text = self._checked(edit.text)
        if edit.state is State.ABSENT:
            return Written(self._no_form)
        if not text or edit.state in (State.GIVEN, State.NOTE, State.GAP):
            return Written(text)
        if edit.state is State.GUESS:
            return Guess(text, edit.confidence)
        return Accepted(text, edit.confidence if edit.state is State.ACCEPTED else None)

    def _checked(self, text: str) -> str:
        if _UNFIT.search(text) or len(text) > 4 * MAX_WORD:
            raise InputError("This is too long, or has signs that a cell cannot take.")
        return self._spell(clean(text))

    def _rows(self, line: int, cells: list[str]) -> list[Row]:
        with suppress(NoWord):
            return self.file.stream.rows_of(Record(line, cells))
        raise InputError("With that, the line would no longer be read as a word.")

    def _apply(self, edit: Edit) -> Edit:
        form, entry = self._find(edit), self.words[edit.word]
        if not (old := form.row) or old.is_headword:
            raise InputError("A headword is changed by itself.")
        cells = self.file.with_cell(self.lines, old.line, old.column, self._cell(edit))
        rows = self._rows(old.line, cells)
        new = next((x for x in rows if x.column == old.column), None)
        if not new:  # A row with a fault has no column.
            faults = (x.remark(RemarkKind.FAULT) for x in rows)
            raise InputError(f"This cannot be read: {next(x.subject for x in faults if x)}.")
        new = new._replace(tags=old.tags)

        def renewed(forms: list[Form]) -> list[Form]:
            cell, at = next(((x.cell, i) for i, x in enumerate(forms) if x.row is old), (0, None))
            rest = [x for x in forms if x.row is not old]
            return (
                rest if at is None else [*rest[:at], *self.dictionary.forms(new, cell), *rest[at:]]
            )

        entry = replace(entry, headword=renewed([entry.headword])[0], forms=renewed(entry.forms))
        self.words[edit.word], self.lines[old.line] = entry, cells
        self.waiting.append(edit)
        return _undoing(edit, form, _seen(next(x for x in whole_cells(entry) if x.row is new)))

    def _restructure(self, lines: Lines) -> None:
        """Save a change that makes or unmakes a word, and read the file again."""
        if self.problem:
            raise InputError(f"This needs the file, but {self.problem}.")
        for line, cells in lines.items():
            for row in self._rows(line, cells) if cells else []:
                if (fault := row.remark(RemarkKind.FAULT)) and row.lemma == clean(
                    cells[self._lemma]
                ):
                    raise InputError(f"This cannot be read: {fault.subject}.")
        try:
            self.file.save(self.lines | {**lines})
        except OSError as error:
            raise InputError(f"{self.file.path}: {error.strerror}") from None
        try:
            self._read_again()
        except InputError:
            self.file.save(self.lines)
            raise

    @property
    def _lemma(self) -> int:
        reading = self.file.table.reading
        if reading.citation or (column := reading.first(Role.LEMMA)) is None:
            raise InputError("The words of this table can be changed only in its file.")
        return column

    def _rename(self, edit: Edit, form: Form) -> Edit:
        lines, cell = self.words[edit.word].lines, self._cell(edit)
        if edit.state is State.ABSENT or not cell and not self.file.table.reading.find(Role.CELL):
            raise InputError("A word needs a headword.")
        self._restructure({x: self.file.with_cell(self.lines, x, self._lemma, cell) for x in lines})
        new = next((x for x in self.words.values() if lines.keys() & x.lines.keys()), None)
        undoing = _undoing(edit, form, _seen(new.headword) if new else "")
        return undoing._replace(word=new.name) if new else undoing

    def add(self, headword: str, gloss: str, kind: str) -> str:
        """Add a word with the cells of the fullest word of its kind, and return its name."""
        self.synchronize()
        reading, records, names = self.file.table.reading, self.file.records, {*self.words}
        alike = [entry for entry in self.words.values() if entry.kind == kind]
        if self.file.stream.grid.view:
            raise InputError("In a sheet of this arrangement, a word has to be added in the file.")
        if not alike or not any(map(str.isalpha, headword)):
            raise InputError("A word needs a headword and a kind.")
        for entry in (entry for entry in alike if entry.headword.text == clean(headword)):
            if entry.gloss == clean(gloss) or not gloss or not reading.find(Role.CELL):
                raise InputError(f"The sheet has {entry.headword.text} already.")
        model = max(alike, key=lambda entry: len(entry.forms))
        own = dict.fromkeys(self.dictionary.glosses[:1], self._checked(gloss))
        own[self._lemma], tags = self._checked(headword), reading.find(Role.TAGS, Role.FEATURE)
        patterns = dict.fromkeys(
            tuple(str(records[line].cell(i)) * (i in tags) for i in range(len(reading.columns)))
            for line in model.lines
        )
        self._restructure(
            {
                line: [Written(own.get(i, cell)) for i, cell in enumerate(cells)]
                for line, cells in enumerate(patterns, max(records) + 1)
            }
        )
        return next((name for name in self.words if name not in names), "")

    def remove(self, name: str) -> None:
        """Undo the adding of a word, unless it has been given a form since."""
        self.synchronize()
        if not (entry := self.words.get(name)) or any(x.row and _seen(x) for x in entry.forms):
            raise Conflict(f"The word {name} has been changed meanwhile.")
        self._restructure({line: [] for line in entry.lines})


def _undoing(edit: Edit, old: Form, now: str) -> Edit:
    text = old.row.written_form if old.row and old.state is State.GAP else old.text
    return edit._replace(seen=now, state=old.state, text=text, confidence=old.confidence)
