"""The file of a served sheet: as it was read, and written again with some lines changed."""

import io
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import Destination, Readers
from onmt_studentforce.tables.cells import Change, Merged, Ours, Record, Written
from onmt_studentforce.tables.files.grid import Grid, open_grid
from onmt_studentforce.tables.files.output import write_table
from onmt_studentforce.tables.guesses.record import recording
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import TableStream

Lines = Mapping[int, list[str]]  # The new cells of some lines. A line with none is removed.


class _Replacement(Destination):
    """A file that is replaced only while it has the content that we know of."""

    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__(path, overwrite=True)
        self.content = content
        if path.read_bytes() != content:
            raise InputError(f"{path} has just been changed by another program")
        if not path.stat().st_mode & 0o222:  # The system would let an administrator write it.
            raise InputError(f"{path} is read-only")
        # Only Windows keeps us from a file that a spreadsheet would later save over our work.
        for lock in path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#"):
            if lock.exists():
                raise InputError(
                    f"{path} is open in a spreadsheet: close it, or delete {lock.name}"
                )

    @contextmanager
    def open(self, readers: Readers) -> Iterator[BinaryIO]:
        yield (buffer := io.BytesIO())
        with super().open(readers) as file:
            file.write(buffer.getvalue())
        self.content = buffer.getvalue()


class SheetFile:
    """One reading of a file. Each save writes that, with all changes since.

    Attributes:
        content: What the file holds, unless another program has changed it.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self._encoding = path, options.encoding
        self.workbook_name = path.name if path.suffix.lower() == ".xlsm" else f"{path.stem}.xlsx"
        self.stream = TableStream(open_grid(path, options), options)
        self.table, self._grid = self.stream.read(), self.stream.grid
        self.records = {record.line: record for record in self._grid.records()}
        self.content, self._listing = self._grid.content, self.stream.listing_guesses()
        if not self._listing.guessed:
            raise InputError(f"{path} has no place to mark answers: save its words as a sheet")

    def with_cell(self, lines: Lines, line: int, column: int | None, cell: str) -> list[str]:
        """A line's cells, as `lines` or else the file has them, with one replaced."""
        cells = list(lines.get(line, self.records[line].cells))
        if column is None:
            raise InputError(f"Line {line} has a fault, which has to be mended in the file.")
        cells += [""] * (column + 1 - len(cells))
        if isinstance(cells[column], Merged):
            raise InputError("This cell is merged with another in the file.")
        return [*cells[:column], cell, *cells[column + 1 :]]

    def save(self, lines: Lines) -> None:
        """Write the file, whole or not at all.

        Raises:
            InputError, OSError: It cannot be written, or another program has changed it.
        """
        output, grid = _Replacement(self.path, self.content), self._grid_for(lines)
        with recording(self.path, grid.readers) if grid.record else nullcontext():
            write_table(grid, self._changes(lines, as_text=True), output, self._encoding)
        self.content = output.content

    def as_workbook(self, lines: Lines) -> bytes:
        """A workbook that has the table with these changes."""
        return self._written(self.workbook_name, self._grid_for(lines), self._changes(lines))

    def can_be_written_back(self) -> bool:
        """Whether the file would stay in its format."""
        if self._grid.package:
            return self.path.suffix.lower() != ".ods"
        if self.table.reading.lexicon or self._grid.roles:
            return False
        bare = replace(self._grid, guessed=None)
        return self._written(self.path.name, bare, self._changes({})) == self.content

    def _grid_for(self, lines: Lines) -> Grid:
        is_marked = any(isinstance(cell, Ours) for cells in lines.values() for cell in cells)
        return self._listing if is_marked or self._grid.marks_guesses else self._grid

    def _written(self, name: str, grid: Grid, changes: Iterator[Change]) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            write_table(grid, changes, Destination(path := Path(folder, name)), self._encoding)
            return path.read_bytes()

    def _changes(self, lines: Lines, as_text: bool = False) -> Iterator[Change]:
        grid, added = self._grid, sorted(lines.keys() - self.records.keys())
        # A line that has its entries already is copied, which is far quicker than listing them.
        is_copied = as_text and grid.guessed and not grid.view
        for line, record in self.records.items():
            if added and grid.dialect and not record.text.endswith(("\n", "\r")):
                record = record._replace(text=record.text + grid.dialect.newline)
            if line not in lines:
                record = Record(line, [], record.text) if is_copied and record.text else record
                yield record, record.cells
            elif lines[line] or grid.package:
                yield record, lines[line] or [Written("") for _ in record.cells]
        yield from ((Record(line, []), lines[line]) for line in added)


def open_writable(path: Path, options: ReadOptions, listen: Listener) -> SheetFile:
    """The table's own file, or else a workbook beside it, which is made if there is none."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file, and answers need one to be saved in")
    if (file := SheetFile(path, options)).can_be_written_back():
        return file
    beside = Destination(path.with_suffix(".xlsx"))
    if not beside.path.exists():
        with beside.open(file.table.readers) as output:
            output.write(file.as_workbook({}))
    listen(Notice(f"{path} cannot be written in its format, so the work goes on in {beside.path}."))
    return SheetFile(beside.path, options)
