"""The small file beside a text table that says which of its forms are our guesses.

It has a line of JSON for each guess, so that deleting that line accepts the guess.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags, parse_tags
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import list_lines
from onmt_studentforce.support.files import Readers, fingerprint, replacing
from onmt_studentforce.tables.cells import Cleared, Guess, Ours, clean
from onmt_studentforce.tables.signs import is_unknown

FORMAT = 1
_ABOUT = "Guesses by studentforce: lemma, tags, form, line, column. Delete a line to accept one."
Place = tuple[int, int | None]  # a line and a column


class Recorded(NamedTuple):
    """One guess."""

    lemma: str
    tags: str
    form: str
    line: int
    column: int  # from 1, in a wide sheet; else 0

    @classmethod
    def of(cls, row: Row, form: str) -> "Recorded":
        """The guess `form` for this row. A guessed lemma has no tags, and no lemma but itself."""
        column = (row.column or 0) + 1 if row.entry == row.line else 0
        tags = "" if row.is_headword else row.written_tags
        lemma = "" if row.lacks_lemma else clean(row.written_lemma)
        return cls(lemma, tags, clean(form), row.line, column)


class GuessRecord(NamedTuple):
    """The guesses in a table with words on `size` lines."""

    guesses: list[Recorded]
    size: int

    def locate(self, rows: Sequence[Row], name: str) -> dict[Place, Ours]:
        """The cells that still hold a guess, or were cleared, however the table has been edited.

        Raises:
            InputError: A guess is still in the table, but its cell cannot be told.
        """
        table, found = _Cells(rows, self), dict[Place, Ours]()
        # Those that have not moved come first, so that no other takes their cells.
        for guess in sorted(self.guesses, key=lambda guess: guess not in table.unmoved):
            if row := table.take(guess, name):
                found[row.line, row.column] = Guess(row.written_form)
            elif row := table.blank.get((guess.lemma, parse_tags(guess.tags))):
                earlier = found.get(place := (row.line, row.column), Ours("")).rejected
                found[place] = Cleared(row.written_form, None, [*earlier, guess.form])
        return found


class _Cells:
    """A table's rows, by all that a guess may still have in common with its own."""

    def __init__(self, rows: Sequence[Row], record: GuessRecord) -> None:
        self.unmoved: dict[Recorded, Row] = {}
        self.blank: dict[tuple[str, Tags], Row] = {}
        self._taken: set[Place] = set()
        self._holders: dict[tuple[str | None, Tags | None, str], list[Row]] = defaultdict(list)
        self._cells: dict[str, set[Tags]] = defaultdict(set)
        self._old_tags = {parse_tags(guess.tags) for guess in record.guesses}
        self._has_all_lines = len({row.line for row in rows}) >= record.size
        forms = {guess.form for guess in record.guesses}
        for row in rows:
            own = Recorded.of(row, row.written_form)
            self._cells[own.lemma].add(tags := parse_tags(own.tags))
            if is_unknown(own.form):
                self.blank[own.lemma, tags] = row
            elif own.form in forms:
                self.unmoved[own] = row
                for lemma in own.lemma, None:
                    self._holders[lemma, tags, own.form].append(row)
                    self._holders[lemma, None, own.form].append(row)

    def take(self, guess: Recorded, name: str) -> Row | None:
        """The row that holds this guess, or None if the guess is gone."""
        lemma, tags, form = guess.lemma, parse_tags(guess.tags), guess.form
        same = self._holders.get((lemma, tags, form), [])
        while same and (same[-1].line, same[-1].column) in self._taken:
            same.pop()
        row = self.unmoved.get(guess) or (same[-1] if same else None)
        if not row and tags not in self._cells.get(lemma, ()):
            row = self._edited(guess, tags, name)
        if row:
            self._taken.add((row.line, row.column))
        return row

    def _edited(self, guess: Recorded, tags: Tags, name: str) -> Row | None:
        """The row of a guess whose lemma or tags are no longer in the table as they were."""

        def holders(lemma: str | None, own: Tags | None) -> list[Row]:
            rows = self._holders.get((lemma, own, guess.form), [])
            return [row for row in rows if (row.line, row.column) not in self._taken]

        if cells := self._cells.get(guess.lemma):
            # A column of features may have come or gone.
            like = [x for x in cells if x and tags and ({*x} > {*tags} or {*x} < {*tags})]
            like = [x for x in like if x not in self._old_tags]
            rows = [row for x in like for row in holders(guess.lemma, x)]
            is_sure = len(like) == 1
            if not like:  # Or a heading has changed.
                rows = [row for row in holders(guess.lemma, None) if row.tags not in self._old_tags]
                columns = {Recorded.of(row, "").column for row in rows}
                is_sure = self._has_all_lines and columns == {guess.column}
        else:
            rows = holders(None, tags)
            is_sure = bool(rows) and self._has_all_lines
            rows = rows or holders(None, None)
        if len(rows) == 1 and is_sure:
            return rows[0]
        if rows or not cells and guess.lemma and guess.form in self._cells:
            lines = f", {list_lines([row.line for row in rows])}" if rows else ""
            raise InputError(
                f"{name}{lines}: {guess.form} may be our guess for {guess.lemma} {guess.tags}, but "
                f"the table has changed too much to tell. Undo that, or in {name}.guesses mend or "
                "delete that guess"
            )
        return None


def record_path(table: Path) -> Path:
    """Where the record of this table is kept."""
    return table.with_name(f"{table.name}.guesses")


def read_record(table: Path) -> GuessRecord | None:
    """The record beside this table, or None if it has none."""
    path = record_path(table)
    if not path.is_file():
        return None
    try:
        first, *rest = filter(bytes.strip, path.read_bytes().splitlines())
        header = json.loads(first)
        if header["format"] > FORMAT:
            raise InputError(f"{path} is from a later release: upgrade onmt-studentforce")
        guesses = [
            Recorded(clean(lemma), clean(tags), clean(form), int(line), int(column))
            for lemma, tags, form, line, column in map(json.loads, rest)
        ]
        return GuessRecord(guesses, header["rows"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, so the guesses in {table.name} cannot be told from its other "
            "forms: mend it, or delete it to accept them all"
        ) from None


@contextmanager
def recording(table: Path, readers: Readers) -> Iterator[Callable[[GuessRecord], None]]:
    """Around the writing of a table: yields what writes its record, before it takes its place.

    Until the block has succeeded the record has the old guesses too, so that it fits either table.
    With no guesses the record is then removed.
    """
    path, new = record_path(table), b""
    old = path.read_bytes() if path.is_file() else b""

    def store(content: bytes) -> None:
        if not content:
            path.unlink(missing_ok=True)
        elif not path.is_file() or path.read_bytes() != content:
            with replacing(path, readers=readers) as file:
                file.write(content)

    def write(record: GuessRecord) -> None:
        nonlocal new
        lines = [{"about": _ABOUT, "format": FORMAT, "rows": record.size}, *record.guesses]
        if record.guesses:
            new = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
            has = {*new.splitlines()}
            store(new + b"".join(x + b"\n" for x in old.splitlines()[1:] if x not in has))

    before = fingerprint(table)
    try:
        yield write
    except BaseException:
        if fingerprint(table) == before:
            store(old)
        raise
    store(new)
