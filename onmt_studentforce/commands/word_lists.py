"""Reads a list of words: one a line, perhaps with a count, or a table's column of them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from onmt_studentforce.model.word_list import Ranks, ranks_of
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import AnyPath
from onmt_studentforce.support.limits import MAX_ROWS, MAX_WORD
from onmt_studentforce.tables.cells import Record, clean, tidy
from onmt_studentforce.tables.files.grid import Grid, open_grid
from onmt_studentforce.tables.layout.evidence import as_count, mostly
from onmt_studentforce.tables.layout.headers import names_a_lemma, plain
from onmt_studentforce.tables.reading import ReadOptions

Words = AnyPath | Iterable[str]
HEADER = ["form", "lemma", "tags", "confidence", "lemma confidence"]  # of what `analyze` prints
_TWO_WORDS = re.compile(r"[^\W\d].*[,;|].*\w|[,;|].*[^\W\d]")  # with a separator between them
_NUMBER = re.compile(r"\d[\d.,]*([eE][-+]?\d+)?")
_COUNTED = (  # lines with a blank between the word and its count
    re.compile(rf"(?P<word>.+) (?P<count>{_NUMBER.pattern})"),
    re.compile(rf"(?P<count>{_NUMBER.pattern}) (?P<word>.+)"),
)


def open_words(words: Words, encoding: str) -> Grid:
    """Open a file of words, or words from Python."""
    source = words if isinstance(words, str | os.PathLike) else [{"word": x} for x in words]
    return open_grid(source, ReadOptions(encoding=encoding))


def read_forms(grid: Grid, listen: Listener) -> dict[int, str]:
    """Return the words to analyze, by their lines."""
    records, column = _find(grid, "form", listen)
    return {x.line: clean(x.cell(column)) for x in records if x.cell(column)}


def further_forms(grid: Grid, before: int) -> dict[int, str]:
    """Return the words of a plain list that goes on after so many lines."""
    lines = enumerate(grid.lines() if grid.lines else [], before + 1)
    words = {line: clean(text) for line, text in lines if _is_word(text)}
    for line in (line for line, word in words.items() if "\t" in word):
        raise InputError(f"{grid.name}, line {line}: this has several cells, and no line above had")
    return words


def read_list(grid: Grid, listen: Listener) -> Ranks:
    """Read a dictionary or a list of words, which may have a count before or after each."""
    if grid.most_records > 2 * MAX_ROWS:
        raise InputError(f"{grid.name} is over the limit of {2 * MAX_ROWS} lines")
    records, column = _find(grid, "lemma", listen)
    words = [record.cell(column) for record in records]
    if pattern := next((x for x in _COUNTED if mostly(words, x.fullmatch)), None):
        records, column = [_apart(record, column, pattern) for record in records], 0
    others = (i for i in range(len(records[0].cells) if records else 0) if i != column)
    numbers = [i for i in others if mostly([x.cell(i) for x in records], _NUMBER.fullmatch)]
    counts, place = defaultdict[str, float](float), numbers[-1] if numbers else None
    # Beside any number that is not whole, 1.234 is none either.
    cells = filter(_NUMBER.fullmatch, (record.cell(place) for record in records))
    are_whole = all(as_count(cell) is not None for cell in cells)
    for record in (record for record in records if 0 < len(record.cell(column)) <= MAX_WORD):
        cell = record.cell(place)
        try:
            count = are_whole and as_count(cell) or float(cell.replace(",", ".") or 0)
        except ValueError:
            raise InputError(f"{grid.name}, line {record.line}: {cell} is no count") from None
        counts[" ".join(record.cell(column).split())] += count
    if not counts:
        raise InputError(f"{grid.name} has no words")
    listen(Notice(f"{grid.name} lists {len(counts)} words, with{'out' * (not numbers)} counts."))
    return ranks_of(counts)


def _apart(record: Record, column: int, pattern: re.Pattern[str]) -> Record:
    """Split a line such as `house 120` into its word and its count."""
    match = pattern.fullmatch(text := record.cell(column))
    return Record(record.line, [match["word"], match["count"]] if match else [text, ""])


def _find(grid: Grid, heading: str, listen: Listener) -> tuple[list[Record], int]:
    """Find the records with words, and their column. `heading` is `form` or `lemma`."""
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
    is_numbered = is_wide and mostly([record.cell(0) for record in records], _NUMBER.fullmatch)
    column = next(iter(headed), int(is_numbered))
    if (headed or is_wide) and not grid.from_python:
        header = f", below the header in line {records[0].line}" if headed else ""
        listen(Notice(f"Read {grid.name}: column {column + 1} has the words{header}."))
    return records[bool(headed) :], column


def _is_word(line: str) -> bool:
    return bool(tidy(line)) and not line.startswith("# ")
