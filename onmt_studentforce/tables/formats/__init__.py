"""The kinds of table. Each says how to recognise one, and which rows a record of it holds.

A new format is one file here, with a subclass of `Format`, and its name in `FORMATS`.
"""

from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.format import Format
from onmt_studentforce.tables.formats.lexicon import LexiconFormat
from onmt_studentforce.tables.formats.long import LongTable
from onmt_studentforce.tables.formats.paralex import Paralex
from onmt_studentforce.tables.formats.treebank import Treebank
from onmt_studentforce.tables.formats.wide import WideSheet
from onmt_studentforce.tables.layout.detection import find_layout
from onmt_studentforce.tables.reading import ReadOptions, Role

FORMATS: tuple[type[Format], ...] = (Treebank, LexiconFormat, Paralex)  # each with a standard


def detect(head: list[Record], grid: Grid, options: ReadOptions) -> Format:
    """The table in the first format that knows it, or else in the layout that fits it best."""
    for kind in FORMATS:
        if found := kind.detect(head, grid, options):
            return found
    layout = find_layout(head, grid, options, grid.roles)
    is_wide = any(column.role is Role.CELL for column in layout.columns)
    return (WideSheet if is_wide else LongTable)(layout, grid, options)
