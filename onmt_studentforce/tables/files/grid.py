"""A file, standard input or rows from Python, as records that can be read more than once."""

import io
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from onmt_studentforce.data.tags import tag_text
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.files import ANYONE, Readers
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Foreign, Record
from onmt_studentforce.tables.files import toolbox
from onmt_studentforce.tables.files.lexicon import NOTE
from onmt_studentforce.tables.files.text import (
    Dialect,
    find_dialect,
    name_of,
    open_bytes,
    read_lines,
    refuse_other_kinds,
)
from onmt_studentforce.tables.guesses.record import GuessRecord, read_record
from onmt_studentforce.tables.layout.evidence import alike, holds_tags, transpose
from onmt_studentforce.tables.layout.headers import said
from onmt_studentforce.tables.reading import Purpose, ReadOptions, Role, parse_roles
from onmt_studentforce.tables.signs import looks_spaced

if TYPE_CHECKING:
    from onmt_studentforce.tables.workbook.package import Package

Source = str | os.PathLike[str] | Iterable[Any]


class View(NamedTuple):
    """Where the cells of a rearranged grid stand in its file."""

    source: "Grid"
    places: dict[tuple[int, int], tuple[int, int]]  # by the line and the column
    header: Record  # the line of the file that names its columns


class GuessColumn(NamedTuple):
    """The column of a file that lists our guesses."""

    place: int
    labels: Mapping[int, str] = {}  # what its entries call the other columns
    line: int | None = None  # of the header
    heading: str = ""  # if the column is yet to be added


@dataclass(frozen=True)
class Grid:
    """A table's cells, as they were when it was opened.

    It has a `dialect` if it is text, a `package` if it is a workbook, and else neither.
    """

    name: str
    records: Callable[[], Iterable[Record]]
    most_records: int
    dialect: Dialect | None = None
    package: "Package | None" = None
    sheet: str = ""
    notes: tuple[str, ...] = ()
    lines: Callable[[], Iterator[str]] | None = None  # of text, as they stand
    content: bytes = b""  # of its file
    readers: Readers = ANYONE
    record: GuessRecord | None = None  # the one beside a text file
    has_notes: bool = False  # that mark guesses
    guessed: GuessColumn | None = None
    view: View | None = None  # if its records are not those of its file
    roles: dict[int, Role] | None = None  # of a sheet that we have made of a dictionary

    @property
    def marks_guesses(self) -> bool:
        """Whether our guesses can be told from its other forms."""
        return bool(self.guessed or self.record or self.has_notes)

    def mapped(self, change: Callable[[Record], Record]) -> "Grid":
        """The grid with this change to each record of its file."""
        if not self.view:
            return replace(self, records=lambda: map(change, self.records()))
        view = self.view._replace(source=self.view.source.mapped(change))
        source, places = {record.line: record for record in view.source.records()}, view.places

        def cell(record: Record, i: int) -> str:
            place = places.get((record.line, i))
            return source[place[0]].cell(place[1]) if place else record.cells[i]

        records = [
            Record(r.line, [cell(r, i) for i in range(len(r.cells))]) for r in self.records()
        ]
        return replace(self, records=lambda: records, view=view)

    @property
    def has_shades(self) -> bool:
        """Whether it is a workbook that we have shaded cells in."""
        from onmt_studentforce.tables.workbook.styles import has_shades

        return bool(self.package and has_shades(self.package))

    def place(self, line: int, column: int) -> tuple[int, int]:
        """A cell's line and column in the file."""
        return self.view.places.get((line, column), (line, column)) if self.view else (line, column)

    @property
    def from_python(self) -> bool:
        """Whether the cells are rows from Python, and no file's."""
        return not self.dialect and not self.package


def is_workbook(path: str | os.PathLike[str]) -> bool:
    """Whether a name is that of a workbook. One that cannot be written is refused."""
    if (suffix := Path(path).suffix.lower()) in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} is not supported: use .xlsx or .csv")
    return suffix in (".xlsx", ".xlsm")


def open_grid(source: Source, options: ReadOptions) -> Grid:
    """Read a path, `-` for standard input, or rows as sequences or mappings, once and for all."""
    if not isinstance(source, str | os.PathLike):
        records = list(_from_python(source))
        return Grid("the rows", lambda: records, len(records))
    path, name = Path(source), name_of(Path(source))
    is_ods = path.suffix.lower() == ".ods"
    is_sheet = is_ods or is_workbook(path)
    with open_bytes(path) as file:
        content, readers = file.read(), Readers.of(os.fstat(file.fileno()))
    if is_sheet:
        return replace(
            _open_sheet(content, name, options, is_ods), content=content, readers=readers
        )
    record = read_record(path) if str(path) != "-" else None
    grid = text_grid(content, name, options)
    return replace(grid, readers=readers, record=record)


def text_grid(content: bytes, name: str, options: ReadOptions) -> Grid:
    """The cells of a text."""

    def lines() -> Iterator[str]:
        return read_lines(io.BytesIO(content), options.encoding, name)

    refuse_other_kinds(content, name)
    if toolbox.is_dictionary(lines()):
        records, roles, notes = toolbox.as_sheet(lines())
        sheet = Grid(name, lambda: records, len(records), Dialect(), notes=notes, content=content)
        return replace(sheet, roles=roles)
    dialect, split = find_dialect(lines(), name, _fewest_entries(options))
    notes = (NOTE,) if dialect.lexicon else ()
    if options.sheet:
        notes = f"It is no workbook, so {option('sheet')} is unused.", *notes
    return Grid(
        name=name,
        records=lambda: split(lines()),
        most_records=content.count(dialect.newline[-1].encode()) + 1,
        dialect=dialect,
        notes=notes,
        lines=lines,
        content=content,
    )


def _fewest_entries(options: ReadOptions) -> int:
    """How many lines with phones make a lexicon of a list of words. 0 if none can."""
    if options.columns and sorted(parse_roles(options.columns)) != [Role.FORM, Role.LEMMA]:
        return 0
    if not options.like:
        return 10
    return 3 * (options.like.notation.spaced or options.like.notation.spaced_lemmas)


def _open_sheet(content: bytes, name: str, options: ReadOptions, is_ods: bool) -> Grid:
    from onmt_studentforce.tables.workbook.opendocument import from_ods
    from onmt_studentforce.tables.workbook.sheets import Workbook

    if not content:
        raise InputError(f"{name} is empty")
    book = Workbook(from_ods(content, name) if is_ods else content, name)
    wanted = [s for s in book.sheets if s.casefold() == (options.sheet or "").casefold()]
    is_second_table = options.like is not None and options.purpose is not Purpose.FILL
    if options.sheet and not wanted and not (is_second_table and len(book.visible) == 1):
        raise InputError(f'{name} has no sheet "{options.sheet}", only {_listed(book.sheets)}')
    read = {sheet: book.records(sheet) for sheet in wanted or book.visible}
    filled = [sheet for sheet, records in read.items() if any(r.filled() for r in records)]
    if not filled:
        raise InputError(f"{name} is empty")
    likely = [sheet for sheet in filled if _may_be_the_table(read[sheet], options)] or filled
    if len(likely) > 1:
        advice = f"name one with {option('sheet')}"
        raise NeedsOption(f"{name}: {_listed(likely)} could each be the table: {advice}")
    sheet, records = likely[0], read[likely[0]]
    others = [other for other in book.sheets if other != sheet]
    return Grid(
        name=name,
        records=lambda: records,
        most_records=len(records),
        package=book.package,
        sheet=sheet,
        notes=(f"Unused sheets: {_listed(others)}.",) if others else (),
        has_notes=book.marks_guesses(sheet),
    )


def _listed(sheets: list[str]) -> str:
    return ", ".join(f'"{sheet}"' for sheet in sheets)


def _may_be_the_table(records: list[Record], options: ReadOptions) -> bool:
    rows = [record.cleaned().cells for record in records[:200] if record.filled()]
    if any(names[Role.LEMMA] for row in rows[:30] for names in said(row, options)):
        return True
    columns = [column for column in transpose(rows) if any(column)][:12]
    return any(holds_tags(c, options.known_tags) or looks_spaced(c) for c in columns[1:]) or any(
        alike(a, b) for a, b in combinations(columns, 2)
    )


def _from_python(rows: Iterable[Any]) -> Iterator[Record]:
    """Mappings have their keys as a header, in line 0."""
    rows = [
        {role: getattr(row, role) for role in ("lemma", "form", "tags")}
        if is_dataclass(row)
        else row
        for row in rows
    ]
    keys = list(dict.fromkeys(key for row in rows if isinstance(row, Mapping) for key in row))
    if keys:
        yield Record(0, list(map(str, keys)))
    for number, row in enumerate(rows, 1):
        values = [row.get(key) for key in keys] if isinstance(row, Mapping) else row
        cells = []
        for cell in [row] if isinstance(row, str) else values:
            if isinstance(cell, list | tuple | set | frozenset | Mapping):
                cell = tag_text(cell)
            if cell is None or isinstance(cell, float) and math.isnan(cell):
                cells.append("")
            else:
                cells.append(str(cell) if isinstance(cell, str | int) else Foreign(repr(cell)))
        yield Record(number, cells)
