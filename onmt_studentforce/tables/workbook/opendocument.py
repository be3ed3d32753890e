"""An OpenDocument spreadsheet as its .xlsx twin, with its values, merged cells and notes.

A row or a cell of an .ods file may stand for a million, so all are counted before any is repeated.
Calamine and odfpy repeat them first.
"""

import io
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import product
from typing import Any, NamedTuple

import xlsxwriter
from lxml import etree

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.limits import MAX_CELLS, MAX_REPEATED
from onmt_studentforce.tables.workbook.package import Element
from onmt_studentforce.tables.workbook.sheets import check_size, readable

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_MOST_LINES, _MOST_COLUMNS = 1 << 20, 1 << 14  # of an .xlsx sheet


class _Cell(NamedTuple):
    lines: range
    columns: range
    value: Any
    formula: str  # if its result is an error
    note: str
    span: tuple[int, int]  # further lines and columns that it covers


def from_ods(content: bytes, name: str) -> bytes:
    """The content of the .xlsx file. Fonts, colours and formulas are not carried over."""
    converted = io.BytesIO()
    with readable(name):
        check_size(archive := zipfile.ZipFile(io.BytesIO(content)), name)
        with archive.open("content.xml") as file:
            sheets = list(_sheets(file, name))
        options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
        with xlsxwriter.Workbook(converted, options) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})
            for title, is_hidden, cells in sheets:
                sheet = book.add_worksheet(title[:31])
                if is_hidden:
                    sheet.hide()
                else:  # The active sheet cannot be a hidden one.
                    sheet.activate()
                for cell in cells:
                    _write(sheet, cell)
    return converted.getvalue()


def _sheets(file: Any, name: str) -> Iterator[tuple[str, bool, list[_Cell]]]:
    """Each sheet's name, whether it is hidden, and its cells that hold anything."""
    hidden, cells, line, stored, size = set[str](), list[_Cell](), 0, 0, 0
    tags = f"{_STYLE}table-properties", f"{_TABLE}table-row", f"{_TABLE}table"
    for _, element in etree.iterparse(file, tag=tags, resolve_entities=False, huge_tree=True):
        if element.tag == tags[0] and element.get(f"{_TABLE}display") == "false":
            hidden.add(element.getparent().get(f"{_STYLE}name"))
        elif element.tag == tags[1]:
            lines = range(line, line := line + _number(element, "rows-repeated"))
            for cell in _row(element, lines):
                cells.append(cell)
                stored += 1
                size += len(lines) * (
                    len(cell.columns) + (cell.span[0] + 1) * (cell.span[1] + 1) - 1
                )
                is_far = line > _MOST_LINES or cell.columns.stop > _MOST_COLUMNS
                if is_far or size > min(MAX_CELLS, MAX_REPEATED + 10 * stored):
                    raise InputError(
                        f"{name}, line {lines.start + 1}: {size:,} filled cells reach to line "
                        f"{line:,}, past the limit. Has a cell been filled down or across?"
                    )
        elif element.tag == tags[2]:
            yield element.get(f"{_TABLE}name"), element.get(f"{_TABLE}style-name") in hidden, cells
            cells, line = [], 0
        element.clear()


def _number(element: Element, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _row(row: Element, lines: range) -> Iterator[_Cell]:
    column = 0
    for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        columns = range(column, column := column + _number(cell, "columns-repeated"))
        span = _number(cell, "rows-spanned") - 1, _number(cell, "columns-spanned") - 1
        note = "".join(map(_paragraphs, cell.iterfind(f"{_OFFICE}annotation")))
        is_error = cell.get(f"{_CALC}value-type") == "error"
        formula = cell.get(f"{_TABLE}formula", "").removeprefix("of:") if is_error else ""
        if cell.tag == f"{_TABLE}table-cell" and (
            (value := _value(cell)) != "" or note or any(span)
        ):
            yield _Cell(lines, columns, value, formula, note, span)


def _value(cell: Element) -> Any:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind in ("float", "percentage", "currency"):
        return float(cell.get(f"{_OFFICE}value"))
    if kind == "date":
        return datetime.fromisoformat(cell.get(f"{_OFFICE}date-value")).replace(tzinfo=None)
    if kind == "boolean":
        return cell.get(f"{_OFFICE}boolean-value") == "true"
    return _paragraphs(cell) or cell.get(f"{_OFFICE}string-value", "")


def _paragraphs(element: Element) -> str:
    return "\n".join(map(_text, element.iterfind(f"{_TEXT}p")))


def _text(element: Element) -> str:
    """A paragraph's text. Blanks, tabs and line breaks are elements in it."""
    blank = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(element.tag, "")
    inner = (_text(child) + (child.tail or "") for child in element)
    return (
        blank * min(int(element.get(f"{_TEXT}c", 1)), 100) + (element.text or "") + "".join(inner)
    )


def _write(sheet: Any, cell: _Cell) -> None:
    for line, column in product(cell.lines, cell.columns):
        if any(cell.span):
            sheet.merge_range(line, column, line + cell.span[0], column + cell.span[1], "")
        if cell.formula:
            sheet.write_formula(line, column, cell.formula, None, "#NAME?")
        elif cell.value != "":
            write = sheet.write_string if isinstance(cell.value, str) else sheet.write
            write(line, column, cell.value)
        if cell.note:
            sheet.write_comment(line, column, cell.note)
