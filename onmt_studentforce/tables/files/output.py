"""Writes a table whose cells have changed, as it came in or as the output's name asks."""

import codecs
import io
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import ANYONE, Destination, Readers
from onmt_studentforce.tables.cells import (
    Change,
    Escaped,
    Guess,
    Number,
    Ours,
    Record,
    Suspected,
    Written,
)
from onmt_studentforce.tables.files import markdown
from onmt_studentforce.tables.files.grid import Grid, View, is_workbook
from onmt_studentforce.tables.files.text import BOM, Dialect, for_spreadsheet
from onmt_studentforce.tables.guesses.column import put_back


def check_kind(grid: Grid | None, output: Path) -> None:
    """Refuse a name that asks for a kind of file which this grid cannot be written as."""
    is_table = output.suffix.lower() in (".csv", ".tsv", ".xlsx")
    if grid and grid.roles and not is_table and (output.is_file() or not output.exists()):
        raise InputError(f"{output}: a dictionary is written as a new .xlsx, .csv or .tsv sheet")
    suffix = Path(grid.name).suffix.lower() if grid and grid.package else ".xlsx"
    suffix = suffix.replace(".ods", ".xlsx")
    if is_workbook(output) and output.suffix.lower() != suffix:
        raise InputError(f"{output}: this workbook must be written as {suffix}")


def write_rows(
    rows: list[list[str]], output: Destination | None = None, readers: Readers = ANYONE
) -> None:
    """Write a table of our own."""
    records = [Record(line, cells) for line, cells in enumerate(rows, 1)]
    grid = Grid("the rows", lambda: records, len(records), readers=readers)
    write_table(grid, ((record, record.cells) for record in records), output, "utf-8")


def write_table(
    grid: Grid,
    changes: Iterable[Change],
    output: Destination | None,
    encoding: str,
    same_rows: bool = True,
) -> None:
    """Write to `output`, or to standard output. With the `same_rows`, a workbook is edited."""
    if not output:
        _write_text(sys.stdout.buffer, changes, grid, grid.dialect or Dialect(), False, encoding)
        return
    with output.open(grid.readers) as file:
        if is_workbook(output.path):
            file.write(edited_workbook(grid, list(changes), same_rows))
            return
        dialect, suffix = grid.dialect or Dialect(), output.path.suffix.lower()
        if suffix == ".csv" and not dialect.is_csv:
            # Without the byte-order mark, Excel misreads UTF-8.
            is_for_excel = bool(grid.package) and codecs.lookup(encoding).name == "utf-8"
            bom = dialect.bom or is_for_excel
            dialect = Dialect(",", dialect.newline, dialect.quote_all, bom, is_csv=True)
        elif suffix == ".tsv" and (dialect.is_csv or dialect.is_markdown):
            dialect = Dialect(newline=dialect.newline, bom=dialect.bom)
        _write_text(file, changes, grid, dialect, suffix == ".csv", encoding)


def _in_its_file(
    grid: Grid, changes: Iterable[Change], as_lexicon: bool = False
) -> Iterable[Change]:
    """The changes to a grid, as changes to the records of its file."""
    if grid.view:
        changes = _turned_back(grid.view, changes)
    return (put_back(grid, change, as_lexicon) for change in changes) if grid.guessed else changes


def _turned_back(view: View, changes: Iterable[Change]) -> list[Change]:
    records = {record.line: record for record in view.source.records()}
    changed: dict[int, list[str]] = {}
    for record, cells in changes:
        for i, text in enumerate(cells):
            is_new = text is not record.cell(i) or isinstance(text, Ours)
            if is_new and (place := view.places.get((record.line, i))):
                own = changed.setdefault(place[0], list(records[place[0]].cells))
                own += [""] * (place[1] + 1 - len(own))
                own[place[1]] = text
    return [(record, changed.get(line, record.cells)) for line, record in records.items()]


def write_verbatim(
    changes: Iterable[Change], output: Destination | None, readers: Readers, encoding: str
) -> None:
    """Write lines of tab-separated cells that know no quoting, each with its own line ending."""
    lines = ("\t".join(new) + old.text[len(old.text.rstrip("\r\n")) :] for old, new in changes)
    try:
        content = "".join(lines).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(f"{encoding} has no {error.object[error.start]!r}: use UTF-8") from None
    with output.open(readers) if output else nullcontext(sys.stdout.buffer) as file:
        file.write(content)


def edited_workbook(grid: Grid, changes: list[Change], same_rows: bool = True) -> bytes:
    """The content of a workbook with these changes. The grid stays as it is."""
    from onmt_studentforce.tables.workbook.editing import NEW_SHEET, new_workbook, write_cells
    from onmt_studentforce.tables.workbook.notes import our_notes
    from onmt_studentforce.tables.workbook.sheets import readable
    from onmt_studentforce.tables.workbook.styles import has_shades

    cells, content = {}, io.BytesIO()
    changes = list(_in_its_file(grid, changes))
    with readable(grid.name):
        if grid.package and same_rows:
            package, sheet = grid.package.copy(), grid.sheet
            marked = {at for at, note in our_notes(package, package.sheet(sheet)).items() if note}
            for record, new in changes:
                for i, text in enumerate(new):
                    old = record.cell(i)
                    is_ours = isinstance(text, Written) and text is not old and bool(text or old)
                    is_corrected = (record.line, i) in marked and not isinstance(text, Guess)
                    # A guess whose note the user has typed over or deleted is shown anew.
                    is_unshown = isinstance(text, Guess) and (record.line, i) not in marked
                    if is_ours or is_corrected or is_unshown:
                        cells[record.line, i] = text
        else:
            package, sheet = new_workbook(new for _, new in changes), NEW_SHEET
            for line, (_, new) in enumerate(changes, 1):
                cells |= {
                    (line, i): x
                    for i, x in enumerate(new)
                    if isinstance(x, Guess | Number | Suspected)
                }
        if cells or has_shades(package):
            write_cells(package, sheet, cells, is_listed=bool(grid.guessed))
        package.save(content)
    return content.getvalue()


def _write_text(
    file: BinaryIO,
    changes: Iterable[Change],
    grid: Grid,
    dialect: Dialect,
    guard: bool,
    encoding: str,
) -> None:
    """Write text. With `guard`, no cell that is new to this format can be run by a spreadsheet."""
    encode, is_same = codecs.getincrementalencoder(encoding)().encode, dialect == grid.dialect

    def text_of(cell: str) -> str:
        if is_same and isinstance(cell, Escaped):
            return f"'{cell}"
        return (
            for_spreadsheet(cell) if guard and (isinstance(cell, Written) or not is_same) else cell
        )

    file.write(encode(BOM * dialect.bom))
    width = 0  # of the line above
    for record, cells in _in_its_file(grid, changes, is_same and bool(dialect.lexicon)):
        is_kept = is_same and cells is record.cells and record.text
        if cells[:1] and isinstance(cells[0], markdown.Rule):
            text = markdown.rule(record.text, width) if is_same else ""
        else:
            text = record.text if is_kept else dialect.format(list(map(text_of, cells)))
        width = len(cells)
        try:
            file.write(encode(text))
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise InputError(
                f"line {record.line}: {encoding} has no {character!r}: save the table as UTF-8"
            ) from None
