"""Sheets that are arranged otherwise, seen as one with a row for each word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice, pairwise

from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.files.grid import Grid, View
from onmt_studentforce.tables.layout.evidence import alike, holds_tags, likeness
from onmt_studentforce.tables.layout.headers import names_a_lemma
from onmt_studentforce.tables.reading import ReadOptions

MOST_CELLS = 2000  # of a paradigm whose cells are rows
GLANCE = 300  # records that show whether each word has a table of its own
CLOSE = 0.3  # the likeness of a row of forms to the row of their words
Place = tuple[int, int]  # a line and a column


def rearranged(grid: Grid, options: ReadOptions) -> Grid:
    """The grid with a row for each word, which it may have already."""
    if options.columns or options.header is not None or grid.view or grid.from_python:
        return grid
    head = list(islice((r.cleaned() for r in grid.records() if any(r.cells)), GLANCE))
    if _has_words_on_top(head) and grid.most_records <= MOST_CELLS:
        return _turned(grid)
    if _tables(head):
        return _joined(grid) or grid
    return grid


def _viewed(grid: Grid, rows: dict[int, list[Place | str]], header: Record, note: str) -> Grid:
    """A grid of these rows, whose cells are those at some places, or fixed text."""
    source = {record.line: record for record in grid.records()}
    records = [
        Record(line, [x if isinstance(x, str) else source[x[0]].cell(x[1]) for x in cells])
        for line, cells in rows.items()
    ]
    places = {
        (line, i): x
        for line, own in rows.items()
        for i, x in enumerate(own)
        if not isinstance(x, str)
    }
    view, notes = View(grid, places, header), (*grid.notes, note)
    return replace(grid, records=lambda: records, most_records=len(records), view=view, notes=notes)


def _below_the_title(records: Sequence[Record]) -> Sequence[Record]:
    return records[next((i for i, r in enumerate(records) if r.filled() > 1), len(records)) :]


def _has_words_on_top(records: Sequence[Record]) -> bool:
    if len(records := _below_the_title(records)) < 3 or records[0].filled() < 4:
        return False
    (corner, *words), rows = records[0].cells, records[1:]
    headings = [record.cell(0) for record in rows]
    if len({*headings}) < len(headings) or not (names_a_lemma(corner) or holds_tags(headings)):
        return False
    if (
        holds_tags(words)
        or any(a and a == b[: len(a)] for a, b in combinations(words[:3], 2))
        and len(words) < 5
    ):
        return False
    close = [likeness(words, [r.cell(i + 1) for i in range(len(words))]) > CLOSE for r in rows]
    return sum(close) >= max(2, len(rows) / 3)


def _turned(grid: Grid) -> Grid:
    records = _below_the_title(
        [record for record in grid.records() if any(map(clean, record.cells))]
    )
    width = max(len(record.cells) for record in records)
    rows: dict[int, list[Place | str]] = {
        i + 1: [(r.line, i) for r in records] for i in range(width)
    }
    return _viewed(
        grid,
        rows,
        records[0],
        "Its words are across the top, so lines and columns trade places here.",
    )


def _tables(records: Sequence[Record]) -> list[tuple[Record, Record, list[Record]]]:
    """Each word's line, that of its columns' headings, and its rows. None, unless all agree."""
    counts = Counter(record.cell(0).casefold() for record in records if record.cell(0))
    most = max(counts.values(), default=0)
    usual = {label for label, count in counts.items() if count > 1 and 2 * count >= most}
    labels = {record.cell(0) for record in records if record.cell(0).casefold() in usual}
    starts = [i for i, r in enumerate(records) if r.cell(0) and r.cell(0) not in labels]
    tables = []
    for start, end in pairwise([*starts, len(records)]):
        word, rows = records[start], [r for r in records[start + 1 : end] if r.cell(0)]
        headings = next(
            (r for r in records[start:end] if any(r.cells[1:]) and r.cell(0) not in labels), word
        )
        if rows:
            tables.append((word, headings, rows))
        elif tables and end < len(records):
            return []
    columns = {tuple(x.casefold() for x in headings.cells[1:] if x) for _, headings, _ in tables}
    pairs = [(word.cell(0), x) for word, _, rows in tables for r in rows for x in r.cells[1:] if x]
    is_regular = len(usual) > 1 and len(tables) >= most > 1 and len(columns) == 1 and pairs
    return tables if is_regular and alike(*zip(*pairs, strict=True)) else []


def _joined(grid: Grid) -> Grid | None:
    records = [record.cleaned() for record in grid.records() if any(map(clean, record.cells))]
    if not (tables := _tables(records)):
        return None
    words: list[tuple[int, dict[str, Place]]] = []
    spellings: dict[str, str] = {}
    for word, headings, own in tables:
        columns = [i for i, cell in enumerate(headings.cells) if i and cell] or [1]
        named = {
            f"{r.cell(0)} {headings.cell(i)}".strip(): (r.line, i) for i in columns for r in own
        }
        cells = {spellings.setdefault(name.casefold(), name): at for name, at in named.items()}
        filled = {(r.line, i) for r in own for i, cell in enumerate(r.cells) if i and cell}
        if not filled <= {*cells.values()}:  # A form would be lost.
            return None
        words.append((word.line, cells))
    names = list(spellings.values())
    # A cell that a word's table has no row for is none of its paradigm.
    rows: dict[int, list[Place | str]] = {0: ["lemma", *names]}
    rows |= {line: [(line, 0), *(cells.get(name, "-") for name in names)] for line, cells in words}
    return _viewed(
        grid, rows, tables[0][1], "Each word has a table of its own, which is read as one row."
    )
