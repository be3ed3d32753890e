"""Tables as people save them, read into rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from onmt_studentforce.data.columns import (
    Ambiguous,
    Columns,
    from_content,
    from_header,
    is_unknown_header,
)
from onmt_studentforce.data.grid import (
    SAMPLE,
    Dialect,
    Record,
    is_workbook,
    name_of,
    read_lines,
    split_lines,
)
from onmt_studentforce.data.rows import Row, clean, looks_spaced, make_row
from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.errors import InputError
from onmt_studentforce.limits import MAX_ROWS

Source = str | os.PathLike[str] | Iterable[Any]
_TITLE_ROWS = 30  # A header is looked for among this many filled rows.


@dataclass(frozen=True)
class ReadOptions:
    """`columns` is the user's word. `fallback` is used where the content leaves them ambiguous."""

    columns: str | Sequence[str] | None = None
    encoding: str = "utf-8"
    fallback: Columns | None = None
    known_tags: frozenset[str] = frozenset()  # recognised as tags, whatever they look like
    needs_tags: bool = True  # in each row, if the table has a column for them


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]
    columns: Columns
    spaced: bool

    def guide(self, options: ReadOptions) -> ReadOptions:
        """Options for reading another table of the same kind."""
        tags = frozenset(tag for row in self.rows for tag in row.tags)
        return replace(options, fallback=self.columns, known_tags=tags)

    def filled(self) -> list[Row]:
        """The rows that have a form."""
        rows = [row for row in self.rows if row.form]
        if not rows:
            raise InputError(f"{self.name} has no forms: it needs a lemma and a form in each row")
        return rows

    def complete(self) -> list[Row]:
        """All rows, which must have a form."""
        self.filled()
        for row in self.rows:
            if not row.form:
                raise InputError(f"{self.name}, line {row.line}: the form is missing")
        return self.rows


class TableStream:
    """A table that is read once, from the top. Its first rows decide the layout."""

    def __init__(
        self, name: str, dialect: Dialect, records: Iterator[Record], options: ReadOptions
    ) -> None:
        self.name, self.dialect, self._options = name, dialect, options
        head, filled = [], list[Record]()
        for record in records:
            head.append(record)
            cells = [clean(cell) for cell in record.cells]
            if any(cells) and not _is_comment(cells):
                filled.append(Record(record.line, cells))
            if len(filled) == SAMPLE:
                break
        if not filled:
            raise InputError(f"{name} is empty")
        self._records = chain(head, records)
        self.header: Record | None = None
        data = self._find_layout(filled)
        if not data:
            raise InputError(f"{name} has a header but no rows")
        self._first_line = data[0].line
        self.width = max(
            len(self.columns.roles), *(len(r.cells) for r in (self.header or data[0], *data))
        )
        self._tagged = any(any(r.cells[i : i + 1]) for r in data for i in self.columns.tags)
        form = self.columns.form
        self.spaced = form is not None and looks_spaced(
            ["".join(r.cells[form : form + 1]) for r in data]
        )

    def _find_layout(self, filled: list[Record]) -> list[Record]:
        """Set `header` and `columns`, and return the records below the title and the header."""
        given = Columns.parse(self._options.columns) if self._options.columns else None
        narrow = sum(sum(map(bool, r.cells)) == 1 for r in filled) > len(filled) / 2
        for i, record in enumerate(filled[:_TITLE_ROWS]):
            try:
                named = from_header(record.cells, self.name, alone=narrow and i == 0)
            except Ambiguous:
                if not given:
                    raise
                named = given
            if named:
                self.header, data = record, filled[i + 1 :]
                self.columns = given or self._complete(named, data)
                return data
            if not _is_title(record.cells) and (narrow or any(map(looks_like_tags, record.cells))):
                break
        titles = 0
        while not narrow and titles + 1 < len(filled) and _is_title(filled[titles].cells):
            titles += 1
        data = filled[titles:]
        try:
            self.columns = given or from_content(
                [r.cells for r in data], self.name, self._options.known_tags
            )
        except Ambiguous:
            roles = self._options.fallback.roles if self._options.fallback else []
            width = max(len(record.cells) for record in data)
            if width < len(roles):
                roles = [role for role in roles if role != "form"]
            if not 0 < len(roles) <= width:
                raise
            self.columns = Columns.parse(roles)
        if is_unknown_header(data[0].cells, [r.cells for r in data[1:]], self.columns):
            self.header = data.pop(0)
        elif not self.columns.tags:  # Here a lone word is a row that lacks its form.
            data = [r for r in filled[:titles] if " " not in "".join(r.cells)] + data
        return data

    def _complete(self, named: Columns, data: list[Record]) -> Columns:
        """Roles that the header gives no known name are looked for in the content."""
        assert self.header
        spare = [
            i
            for i, role in enumerate(
                (named.roles + ["-"] * len(self.header.cells))[: len(self.header.cells)]
            )
            if role == "-"
        ]
        cells = {i: [r.cells[i] for r in data if i < len(r.cells) and r.cells[i]] for i in spare}
        tags = [i for i in spare if sum(map(looks_like_tags, cells[i])) > 0.6 * len(cells[i])]
        if not named.tags:
            named = replace(named, tags=tuple(tags))
            unexplained = [
                i for i in spare if i not in tags and 1 < len(set(cells[i])) <= len(cells[i]) / 2
            ]
            keys = {
                tuple(r.cells[i] for i in (named.lemma, *tags) if i < len(r.cells)) for r in data
            }
            if unexplained and len(keys) < 0.9 * len(data):
                raise Ambiguous(self.name, f"column {unexplained[0] + 1} may hold tags")
        return named

    def __iter__(self) -> Iterator[tuple[Record, Row | None]]:
        """Every record, with its row if it is one: titles, headers and blank lines are not."""
        columns, header = self.columns, self.header.cells if self.header else None
        for record in self._records:
            cells = record.cells
            if record.line < self._first_line or not clean("".join(cells)) or _is_comment(cells):
                yield record, None
                continue
            if header and cells[0].strip() == header[0] and [clean(c) for c in cells] == header:
                yield record, None
                continue
            limit = len(header) if header else self.width
            if len(cells) > limit and clean("".join(cells[limit:])):
                raise InputError(
                    f"{self.name}, line {record.line}: {len(cells)} cells where the table has "
                    f"{limit} columns; a cell that holds {self.dialect.delimiter!r} needs quotes"
                )
            cells = cells + [""] * (self.width - len(cells))
            form = "" if columns.form is None else cells[columns.form]
            tags = (
                cells[columns.tags[0]]
                if len(columns.tags) == 1
                else ";".join(filter(None, (cells[i] for i in columns.tags)))
            )
            row = make_row(cells[columns.lemma], form, tags, self.name, record.line, self.spaced)
            if self._tagged and not row.tags and self._options.needs_tags:
                raise InputError(f"{self.name}, line {record.line}: the tags are missing")
            yield record, row

    def read(self) -> Table:
        rows = list(islice((row for _, row in self if row), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise InputError(
                f"{self.name}, line {rows[-1].line}: over the limit of {MAX_ROWS} rows"
            )
        return Table(self.name, rows, self.columns, self.spaced)


def _is_comment(cells: Sequence[str]) -> bool:
    return (
        bool(cells)
        and cells[0].startswith(("# ", "```"))
        and not any(map(looks_like_tags, cells[1:]))
    )


def _is_title(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) == 1


def open_table(source: Source, options: ReadOptions, name: str | None = None) -> TableStream:
    """`source` is a path, `-` for standard input, or rows as sequences or mappings."""
    if not isinstance(source, str | os.PathLike):
        return TableStream("the rows", Dialect(), _from_python(source), options)
    path = Path(source)
    if is_workbook(path):
        from onmt_studentforce.data.workbook import read_workbook

        return TableStream(str(path), Dialect(), read_workbook(path), options)
    name = name or name_of(path)
    return TableStream(name, *split_lines(read_lines(path, options.encoding, name), name), options)


def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    return open_table(source, options or ReadOptions()).read()


def _from_python(rows: Iterable[Any]) -> Iterator[Record]:
    keys: list[str] = []
    for number, row in enumerate(rows, 1):
        if is_dataclass(row):  # Predictions.
            row = {role: getattr(row, role) for role in ("lemma", "form", "tags")}
        if isinstance(row, Mapping):
            if not keys:
                keys = list(row)
                yield Record(0, keys)
            row = [row.get(key, "") for key in keys]
        cells = [row] if isinstance(row, str) else ["" if cell is None else cell for cell in row]
        cells = [";".join(cell) if isinstance(cell, list | tuple) else cell for cell in cells]
        for cell in cells:
            if not isinstance(cell, str | int):
                raise InputError(f"the rows, line {number}: {cell!r} is not text")
        yield Record(number, list(map(str, cells)))
