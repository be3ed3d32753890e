"""Rows of cells, before any column has a meaning."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Self


class Record(NamedTuple):
    """One line of a text table, or one row of a sheet."""

    line: int
    cells: list[str]
    text: str = ""  # As it stands in a text file, with its line ending.
    listed: str = ""  # its cell of the column `guessed`, which is not among `cells`

    def cell(self, column: int | None) -> str:
        """The cell in a column, which is empty past the end, or for no column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def filled(self) -> int:
        """How many cells hold something of their own."""
        return sum(bool(cell) and not isinstance(cell, Merged) for cell in self.cells)

    def cleaned(self) -> "Record":
        """The record with each cell passed through `clean`. A clean line of text is itself."""
        if self.text and is_clean("\t".join(self.cells)):
            return self
        cells = [Merged(clean(c)) if isinstance(c, Merged) else clean(c) for c in self.cells]
        return Record(self.line, cells, listed=self.listed)


Change = tuple[Record, list[str]]  # A record and its new cells, of which ours are `Written`.


class Converted(str):
    """A cell that a spreadsheet has turned into a date, a truth value or an error."""


class Foreign(Converted):
    """A cell from Python that is not text. It has that value's `repr`."""


class Merged(str):
    """A cell that another one covers. It has that one's text, and cannot be written to."""


class Escaped(str):
    """A cell of a CSV file that had an apostrophe in front, to keep it from being run."""


class Styled(str):
    """A cell of a Markdown table. `markup` has it as it is written, with its blanks."""

    markup = ""


class Written(str):
    """A cell that we write."""


class Number(Written):
    """A confidence that we write, which a workbook stores as a number."""


class Ours(Written):
    """A cell that has an entry in the column `guessed`, or is to get one."""

    confidence: float | None
    rejected: tuple[str, ...]  # earlier guesses, which the user has cleared

    def __new__(
        cls, text: str, confidence: float | None = None, rejected: Iterable[str] = ()
    ) -> Self:
        cell = super().__new__(cls, text)
        cell.confidence, cell.rejected = confidence, tuple(dict.fromkeys(rejected))
        return cell


class Accepted(Ours):
    """A guess that is learned."""


class Unsure(Ours):
    """A form that may be a guess or the user's, after some edit."""


class Cleared(Ours):
    """A gap whose guesses were rejected."""


class Guess(Ours):
    """A guess, which is a gap when it is read."""

    runners_up: tuple[tuple[str, float], ...] = ()
    reason = ""


class Suspected(Written):
    """A cell of the user's that `check` doubts. A workbook marks it, and keeps its content."""

    expected = reason = ""


def tidy(cell: str) -> str:
    """The cell with no byte-order marks and no stray spaces. A no-break space in a word stays."""
    if not cell.isprintable():
        cell = cell.replace("\ufeff", "").strip().strip("\u200b")
    return re.sub("  +", " ", cell.strip()) if "  " in cell else cell.strip()


def clean(cell: str) -> str:
    """The cell, tidy and in NFC."""
    return tidy(cell) if cell.isascii() else unicodedata.normalize("NFC", tidy(cell))


def is_clean(cells: str) -> bool:
    """Whether these cells, with tabs between them, surely need no cleaning."""
    spaced = cells.replace("\t", " ")
    is_tidy = spaced.isprintable() and "  " not in spaced and spaced.strip() == spaced
    return is_tidy and unicodedata.is_normalized("NFC", cells)
