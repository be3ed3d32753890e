"""Reads a list of words: one a line, or a table's column that is headed as such."""

import re
from itertools import islice

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.tables.cells import Record, clean, tidy
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.layout.headers import names_a_lemma, plain

HEADER = ["form", "lemma", "tags", "confidence"]  # of what `analyze` prints
_TWO_WORDS = re.compile(r"[^\W\d].*[,;|].*\w|[,;|].*[^\W\d]")  # with a separator between them


def read_words(grid: Grid, heading: str, listen: Listener) -> dict[int, str]:
    """Return the words by their lines. `heading` is `form`, or for a dictionary `lemma`."""
    lines = {i: line.strip("\r\n") for i, line in enumerate(grid.lines() if grid.lines else [], 1)}
    is_plain = lines and not any("\t" in line.strip() for line in lines.values())
    # Commas and quotation marks are tokens of running text: `3,5` and `"` are no rows of cells.
    if is_plain and not any(map(_TWO_WORDS.search, islice(filter(_is_word, lines.values()), 1))):
        records = [Record(i, [line]) for i, line in lines.items()]
    else:
        records = list(grid.records())
    records = [x.cleaned() for x in records if x.filled() and _is_word(" ".join(x.cells))]
    if not records:
        raise InputError(f"{grid.name} is empty")
    is_wide, cells = any(record.filled() > 1 for record in records), records[0].cells
    # Alone on its line, any other heading may be a word.
    headed = [i for name in (heading, "word") for i, x in enumerate(cells) if plain(x) == name]
    if is_wide and heading == "lemma":
        headed += [i for i, cell in enumerate(cells) if names_a_lemma(cell)]
    elif is_wide and not headed:
        advice = "head the words `form`, or give one a line"
        raise InputError(f"{grid.name} has several columns: {advice}")
    column = next(iter(headed), 0)
    if (headed or is_wide) and not grid.from_python:
        header = f", below the header in line {records[0].line}" if headed else ""
        listen(Notice(f"Read {grid.name}: column {column + 1} has the words{header}."))
    return {x.line: clean(x.cell(column)) for x in records[bool(headed) :] if x.cell(column)}


def _is_word(line: str) -> bool:
    return bool(tidy(line)) and not line.startswith("# ")
