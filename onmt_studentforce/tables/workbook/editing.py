"""Writes cells into a workbook, and leaves all else in it as it is."""

import io
from bisect import bisect
from collections.abc import Iterable
from datetime import datetime

import xlsxwriter

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Guess, Number, Suspected
from onmt_studentforce.tables.workbook.notes import Place, our_notes, write_notes
from onmt_studentforce.tables.workbook.package import (
    Element,
    Package,
    add,
    add_text,
    address,
    numbered_rows,
    place,
)
from onmt_studentforce.tables.workbook.styles import SHADES, SUSPECT, Styles

NEW_SHEET = "Sheet1"
_LONGEST_TEXT = 32_767
_TEXT_FORMAT, _NUMBER_FORMAT = "49", "0"


def new_workbook(rows: Iterable[list[str]]) -> Package:
    """A workbook with one sheet, whose cells are all text."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same rows, the same file.
        sheet, as_text = book.add_worksheet(NEW_SHEET), book.add_format({"num_format": "@"})
        for line, cells in enumerate(rows):
            for column, text in enumerate(cells):
                if text and sheet.write_string(line, column, text, as_text):
                    raise InputError(f"line {line + 1} does not fit into a workbook: write TSV")
    return Package(content)


def write_cells(package: Package, name: str, cells: dict[Place, str], is_listed: bool) -> None:
    """Store each cell as text, unless it is a `Number`, and mark each `Guess` and `Suspected`.

    A mark on any other text is taken off, as is a shade whose note has been deleted. If the sheet
    has its guesses listed in a column, their notes only show them.
    """
    part = package.sheet(name)
    sheet, styles = package.edit(part), Styles(package)
    marked = our_notes(package, part)
    rows = dict(numbered_rows(sheet))
    lines = list(rows)
    for (line, column), text in sorted(cells.items()):
        if line not in rows:
            lines.insert(index := bisect(lines, line), line)
            rows[line] = add(sheet.find("{*}sheetData"), "row", index, r=line)
        cell = _cell(rows[line], line, column)
        if isinstance(text, Suspected):
            styles.apply(cell, SUSPECT, None)
            continue
        if (formula := cell.find("{*}f")) is not None:
            _release(sheet, cell, formula)
            package.remove(package.book, "calcChain")  # It lists the formulas, and is rebuilt.
        if len(text) > _LONGEST_TEXT:
            raise InputError(f"cell {address(line, column)} is too long for a workbook: write TSV")
        _set_text(cell, text)
        confidence = (text.confidence or 0) if isinstance(text, Guess) else -1
        shades = (shade for least, shade in SHADES if confidence >= least)
        number_format = _NUMBER_FORMAT if isinstance(text, Number) else _TEXT_FORMAT
        styles.apply(cell, next(shades, ""), number_format, (line, column) in marked)
    # A doubt holds for the sheet that was checked, so any later run takes it off.
    notes: dict[Place, Guess | Suspected | None] = {
        where: None for where, note in marked.items() if where in cells or not note
    }
    notes |= {where: x for where, x in cells.items() if isinstance(x, Guess | Suspected)}
    noted = {where for where, note in (marked | notes).items() if note is not None}
    for cell in filter(styles.is_shaded, sheet.iterfind("{*}sheetData/{*}row/{*}c")):
        if place(cell.get("r")) not in noted:
            styles.apply(cell, "", None)
    if notes:
        write_notes(package, part, notes, is_listed)
    for extent in sheet.iterfind("{*}dimension") if cells else []:
        ends = [
            *cells,
            *(
                place(row.findall("{*}c")[-1].get("r"))
                for row in rows.values()
                if row.find("{*}c") is not None
            ),
        ]
        extent.set("ref", f"A1:{address(*map(max, zip(*ends, strict=True)))}")
    for calculation in package.edit(package.book).iterfind("{*}calcPr"):
        calculation.set("fullCalcOnLoad", "1")  # Formulas may depend on the new cells.


def _cell(row: Element, line: int, column: int) -> Element:
    cells = row.findall("{*}c")
    index = bisect(cells, column, key=lambda cell: place(cell.get("r"))[1])
    if index and cells[index - 1].get("r") == address(line, column):
        return cells[index - 1]
    row.attrib.pop("spans", None)
    return add(
        row, "c", index, r=address(line, column), s=row.get("s") or _column_style(row, column)
    )


def _column_style(row: Element, column: int) -> str:
    """What an empty cell looked like."""
    columns = row.getparent().getparent().iterfind("{*}cols/{*}col")
    own = (c for c in columns if int(c.get("min")) <= column + 1 <= int(c.get("max")))
    return next((c.get("style", "0") for c in own), "0")


def _set_text(cell: Element, text: str) -> None:
    cell[:] = []
    cell.attrib.pop("t", None)
    if text and isinstance(text, Number):
        add(cell, "v").text = text
    elif text:
        cell.set("t", "inlineStr")
        add_text(add(cell, "is"), text)


def _release(sheet: Element, cell: Element, formula: Element) -> None:
    """Before a cell loses its formula, give each cell that shares it a copy of its own."""
    origin = cell.get("r")
    if formula.get("ref", origin) in (origin, f"{origin}:{origin}"):
        return
    if formula.get("t") != "shared":
        raise InputError(
            f"cell {origin} holds an array formula that fills other cells too: "
            "replace it by its values, or write a text file"
        )
    from openpyxl.formula.translate import Translator

    translator = Translator(f"={formula.text}", origin)
    for other in sheet.iterfind(
        f"{{*}}sheetData/{{*}}row/{{*}}c/{{*}}f[@si='{formula.get('si')}']"
    ):
        other.text = translator.translate_formula(other.getparent().get("r"))[1:]
        for name in "t", "si", "ref":
            other.attrib.pop(name, None)
