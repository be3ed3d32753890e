"""What a kind of table has to supply."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from onmt_studentforce.data.rows import Notation
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.layout.detection import Layout
from onmt_studentforce.tables.parsing import Slot
from onmt_studentforce.tables.reading import Reading, ReadOptions


class NoWord(Exception):
    """A record rightly holds no word, as a comment does. The message is a word or two on why."""


class Format(ABC):
    """One table, in one format."""

    is_typed: ClassVar[bool] = True  # People type it, so a cell may hold a note or several forms.
    takes_columns: ClassVar[bool] = True  # Its standard allows one more.
    tolerance: ClassVar[float] = 0.02  # the share of bad rows that is skipped, not refused

    def __init__(self, layout: Layout, grid: Grid, options: ReadOptions) -> None:
        self.layout, self.grid, self.options = layout, grid, options
        header = tuple(record.line for record in layout.header)
        self.reading = Reading(layout.columns, bool(options.columns), grid.sheet, header)
        self.width = max(len(layout.columns), *(len(r.cells) for r in layout.header + layout.data))

    @classmethod
    def detect(cls, head: list[Record], grid: Grid, options: ReadOptions) -> Self | None:
        """The table, if it is in this format. `head` has its first records, cleaned."""
        return None

    @abstractmethod
    def slots(self, record: Record) -> list[Slot]:
        """A slot for each form that a record below the header gives or lacks.

        Raises:
            NoWord: The record is to be skipped.
            BadRow: The record cannot be read.
        """

    def notation(self) -> Notation | None:
        """How the format writes words, or None if the table's words have to show it."""
        return None
