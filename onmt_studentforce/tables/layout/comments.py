"""Blank lines and comments, which no format needs to see."""

from itertools import islice, takewhile

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.layout.headers import TITLE_ROWS, is_header
from onmt_studentforce.tables.reading import Purpose, ReadOptions
from onmt_studentforce.tables.signs import looks_spaced


class Comments:
    """A `#` with no blank after it may begin a word, so it takes more to make a comment."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._from_python, self._options = grid.from_python, options
        self._lines: set[int] = set()
        filled = (r for r in islice(grid.records(), 1000) if not self.reason(r))
        head = [record.cleaned() for record in islice(filled, TITLE_ROWS + 20)]
        self._width = max((record.filled() for record in head), default=0)
        if not grid.from_python and self._width > 1:
            self._lines = self._on_top(head)

    def reason(self, record: Record) -> str:
        """`blank` or `comment`, or nothing if the record may hold a word."""
        if record.cells and record.cells[0].isalpha():
            return ""
        if not clean(record.cell(0)) and not any(map(clean, record.cells)):
            # From Python, each row to predict gets an answer.
            return "" if self._from_python and self._options.purpose is Purpose.FILL else "blank"
        first, *rest = record.cells
        if self._from_python or first[:1] not in "#`s":
            return ""
        is_marked = first.startswith(("# ", "```", "sep="))
        is_sentence = first.startswith("#") and " " in first and not any(rest)
        is_comment = is_marked and not any(map(looks_like_tags, rest)) or is_sentence
        return "comment" if is_comment or record.line in self._lines else ""

    def _on_top(self, head: list[Record]) -> set[int]:
        """The first lines, if only they begin with `#`, but for a header or a word."""
        top = list(takewhile(lambda record: record.cell(0).startswith("#"), head))
        rest = head[len(top) :]
        if 10 * sum(record.cell(0).startswith("#") for record in rest) >= len(rest):
            return set()
        full = [record for record in top if record.filled() == self._width]
        headers = [record for record in top if is_header(record.cells, self._options, False)]
        kept = headers[:1] or full[:1]
        return {r.line for r in top if r not in kept and not _is_word(r)}


def _is_word(record: Record) -> bool:
    word, *rest = record.cells
    return any(
        looks_like_tags(cell) or looks_spaced([cell]) or len(word) > 2 and word[1:3] in cell[:3]
        for cell in rest
    )
