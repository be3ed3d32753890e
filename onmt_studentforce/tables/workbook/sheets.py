"""Reads the sheets of an .xlsx file, with every cell as text."""

import io
import re
import zipfile
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.limits import MAX_CELLS, MAX_ROWS, MAX_WORKBOOK
from onmt_studentforce.tables.cells import Cleared, Converted, Guess, Merged, Record
from onmt_studentforce.tables.signs import is_unknown
from onmt_studentforce.tables.workbook.notes import guessed_forms
from onmt_studentforce.tables.workbook.package import Package, numbered_rows, place

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )??r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ADDRESS = re.compile(rb'(<(?:\w+:)?(?:c|row) (?:[^>]*? )??r="[A-Z]*)(\d+)')
_SPARSEST = 20  # cells for each filled one, in a sheet of over MAX_ROWS cells
_SHORTEST_CELL = len("<c><v>1</v></c>")
_LONGEST_GAP = 20  # empty rows that are kept as records


@contextmanager
def readable(name: str | Path) -> Iterator[None]:
    """Turn any error in reading or editing this workbook into a plain one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The zip and XML readers raise errors of many kinds.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{name} is damaged, locked or no .xlsx workbook: {cause}") from None


class Workbook:
    """An open .xlsx file."""

    def __init__(self, content: bytes, name: str) -> None:
        self._name = name
        with readable(name):
            check_size(zipfile.ZipFile(io.BytesIO(content)), name)
            self.package = Package(io.BytesIO(content))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def marks_guesses(self, sheet: str) -> bool:
        """Whether a sheet has any note of ours."""
        return bool(guessed_forms(self.package, self.package.sheet(sheet)))

    def records(self, sheet: str) -> list[Record]:
        """A sheet's rows. Long runs of empty ones are left out."""
        with readable(self._name):
            part = self.package.sheet(sheet)
            book, lines = self._without_long_gaps(part, sheet)
            read = book.get_sheet_by_name(sheet, load_merged_cells=True)
            values = read.to_python(skip_empty_area=False, preserve_errors=True)
            rows = {line: list(map(_text, row)) for line, row in zip(lines, values, strict=False)}

            def put(line: int, column: int, text: str) -> None:
                row = rows.setdefault(line, [])
                row.extend([""] * (column + 1 - len(row)))
                row[column] = text

            def get(line: int, column: int) -> str:
                return Record(line, rows.get(line, [])).cell(column)

            for where, text in self._formulas_without_results(part):
                put(*where, text)
            for where, form in guessed_forms(self.package, part).items():
                if get(*where) == form:
                    put(*where, form)
                elif is_unknown(get(*where)):
                    put(*where, Cleared(get(*where), None, [form]))
            present, width = sorted(rows), max(map(len, rows.values()), default=0)
            for (top, left), (bottom, right) in read.merged_cell_ranges or []:
                text = get(top + 1, left)
                for line in present[bisect(present, top) : bisect(present, bottom + 1)]:
                    for column in range(left + (line == top + 1), min(right + 1, width)):
                        put(line, column, Merged("" if isinstance(text, Guess) else text))
        return [Record(line, rows[line]) for line in present]

    def _without_long_gaps(self, part: str, sheet: str) -> tuple[Any, Iterable[int]]:
        """A reader for the sheet, and the true line of each row that it will give.

        Calamine holds every cell up to the last. So rows that lie far apart are moved up for it.
        """
        xml = self.package.parts[part]
        cells = _FILLED_CELL.findall(xml)
        filled = sorted({int(line) for _, line in cells})
        width = max((place(f"{x.decode()}1")[1] + 1 for x in {x for x, _ in cells}), default=0)
        lines = [
            line
            for before, last in pairwise([0, *filled])
            for line in range(before + 1 if last - before <= _LONGEST_GAP else last, last + 1)
        ]
        if len(lines) * width > MAX_ROWS + _SPARSEST * len(cells):
            raise InputError(
                f'{self._name}, sheet "{sheet}": {len(cells):,} cells are spread over {len(lines)} '
                f"rows of {width} columns, past the limit. Is a cell filled far from the table?"
            )
        if not filled or len(lines) == filled[-1]:
            return self._book, count(1)
        compact, content = self.package.copy(), io.BytesIO()
        compact.parts[part] = _ADDRESS.sub(
            lambda match: match[1] + b"%d" % max(bisect(lines, int(match[2])), 1), xml
        )
        compact.save(content, zipfile.ZIP_STORED)
        return CalamineWorkbook.from_filelike(io.BytesIO(content.getvalue())), lines

    def _formulas_without_results(self, part: str) -> Iterator[tuple[tuple[int, int], str]]:
        """A spreadsheet takes =ka for a formula, and turns -ing into =-ing."""
        if not re.search(rb"<(\w+:)?f[ >]", self.package.parts[part]):
            return
        for _, row in numbered_rows(self.package.read(part)):
            for cell in row.iterfind("{*}c[{*}f]"):
                if cell.get("t") == "e" or not cell.findtext("{*}v") and cell.get("t") != "str":
                    typed = f"={cell.findtext('{*}f')}"
                    is_word = re.fullmatch(r"=[-+]?[^\W\d]+\s*", typed)
                    text = re.sub(r"^=(?=[-+])", "", typed) if is_word else Converted(typed)
                    yield place(cell.get("r")), text


def check_size(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a workbook past the limits, without holding it unpacked."""
    size, cells = sum(part.file_size for part in archive.infolist()), 0
    if size > MAX_WORKBOOK:
        raise InputError(f"{name} is over the limit of {MAX_WORKBOOK:,} bytes, unpacked")
    for part in archive.infolist() if size > _SHORTEST_CELL * MAX_CELLS else []:
        with archive.open(part) as file:
            while chunk := file.read(1 << 22):
                cells += chunk.count(b"</c>") + chunk.count(b":c>")
                if cells > MAX_CELLS:
                    raise InputError(f"{name} is over the limit of {MAX_CELLS:,} filled cells")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return Converted(str(value).upper())
    if isinstance(value, int | float):
        return f"{value:.15g}"
    return Converted(value.value if isinstance(value, CellError) else value)
