"""The column `guessed`: set apart before a table's layout is found, and put back in writing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count, islice

from onmt_studentforce.tables.cells import Change, Record, Suspected, Written, clean
from onmt_studentforce.tables.files.grid import Grid, GuessColumn
from onmt_studentforce.tables.guesses.entries import (
    HEADINGS,
    STATE,
    as_label,
    read_entries,
    spelled,
    write_entries,
)
from onmt_studentforce.tables.layout.candidates import TITLE_ROWS

FORM, LEMMA = "form", "lemma"  # the labels of those columns, where they have no other
_STATE, _STATE_IN_A_FILE = re.compile(STATE), re.compile(rb"%|\((?:guess|accepted|unsure|rejected)")
_IN_A_LEXICON = re.compile(rf"(\s+#\s+{FORM}: .*{STATE})?[^\S\r\n]*(?=[\r\n]*\Z)")


def set_apart(grid: Grid) -> Grid:
    """The grid, with the cells of any column of our guesses moved to each record's `listed`."""
    if grid.guessed or not (found := _find(grid)):
        return grid
    column, width = found

    def records() -> Iterator[Record]:
        return (_without(record, column.place, width) for record in grid.records())

    note = "Our guesses are listed line by line."
    return replace(grid, records=records, guessed=column, notes=(*grid.notes, note))


def _find(grid: Grid) -> tuple[GuessColumn, int] | None:
    """The column, by its heading or else by its entries, and the cells of its heading's line."""
    headed = {
        i: record
        for record in reversed([*islice(grid.records(), 2 * TITLE_ROWS)])
        for i, cell in enumerate(record.cells)
        if clean(cell).casefold().partition(";")[0] in HEADINGS and record.filled() > 1
    }
    has_entries = not grid.dialect or _STATE_IN_A_FILE.search(grid.content.replace(b"\0", b""))
    entries, used = Counter[int](), set[int]()
    for record in grid.records() if has_entries or headed else ():
        used.update(i for i in headed if record.line > headed[i].line and record.cell(i).strip())
        if has_entries and _STATE.search("\t".join(record.cells)):
            entries.update(i for i in range(len(record.cells)) if _lists(record, i, i in headed))
    empty = [i for i in headed if i not in used and not _is_first_word(headed[i], i)]
    if not (ranked := sorted(entries, key=lambda i: (i not in headed, -entries[i])) + empty):
        return None
    heading = headed.get(ranked[0])
    return GuessColumn(ranked[0]), len(heading.cells) if heading else 0


def _is_first_word(record: Record, column: int) -> bool:
    """Whether `guessed` is the form of `guess` here, or stands first."""
    return not column or any(clean(cell).casefold() == "guess" for cell in record.cells)


def _lists(record: Record, column: int, is_headed: bool = False) -> bool:
    """Whether a cell has entries of ours, as against a note of the user's that looks like one."""
    if not _STATE.search(cell := record.cell(column)):
        return False
    forms = {*map(spelled, record.cells)}
    return any(is_headed or x.label == FORM or x.form in forms for x in read_entries(cell)[0])


def _without(record: Record, index: int, width: int) -> Record:
    cells, listed = list(record.cells), []
    has_entries = bool(_STATE.search("\t".join(cells)))
    # A line that is longer than the header has cells of its own there.
    is_long = 0 < width < len(cells) or record.cell(0).startswith("# ")
    for i in range(len(cells)) if has_entries else range(index, min(index + 1, len(cells))):
        if i == index and not is_long or _lists(record, i):
            listed.append(cells[i])
            cells[i] = ""
    cells = cells if any(cells[index:]) else cells[:index]
    return Record(record.line, cells, record.text, "; ".join(filter(None, listed)))


def labelled(headings: Mapping[int, str]) -> dict[int, str]:
    """A label for each of these columns, and no two alike."""
    labels, taken = {}, set[str]()
    for i, heading in headings.items():
        name = as_label(heading) or f"column {i + 1}"
        names = (f"{name} {n}" if n > 1 else name for n in count(1))
        labels[i] = next(name for name in names if name.casefold() not in taken)
        taken.add(labels[i].casefold())
    return labels


def put_back(grid: Grid, change: Change, as_lexicon: bool) -> Change:
    """A line's change, with the entries for its new cells in the column of our guesses."""
    assert grid.guessed
    (record, cells), (index, labels, line, heading) = change, grid.guessed
    marks = [record.cell(i) if isinstance(x, Suspected) else x for i, x in enumerate(cells)]
    (old, rest), text = read_entries(record.listed), write_entries(marks, labels)
    if record.line == line and heading or record.listed.casefold().startswith(HEADINGS):
        text = "; ".join(filter(None, [heading or record.listed.partition(";")[0], text]))
    elif not text and (rest or not old):  # such as a title, or a heading of the user's
        text = record.listed
    if as_lexicon:  # Its lines have no further columns, but may have a comment.
        comment = f" # {text}" if text else ""
        written = _IN_A_LEXICON.sub(lambda _: comment, record.text, 1)
        return (record._replace(text=written) if text != record.listed else record), cells
    if any(cells[index : index + 1]):  # A line with too many cells stays one.
        return record, [*cells, ""] if heading else cells
    is_row = len(cells) > 1 and record.line >= (line or 0) and not cells[0].startswith("# ")
    if not (text or record.listed or is_row):
        return change
    before = _with(record.cells, index, record.listed)
    if cells is record.cells and text == record.listed and not heading:
        return record._replace(cells=before), before
    own = record.listed if text == record.listed else Written(text)
    return record._replace(cells=before), _with(cells, index, own)


def _with(cells: list[str], index: int, cell: str) -> list[str]:
    return [*cells[:index], *[""] * (index - len(cells)), cell, *cells[index + 1 :]]
