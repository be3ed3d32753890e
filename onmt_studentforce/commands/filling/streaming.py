"""A plain list of words on a pipe, in pieces, so that each is answered before the pipe ends."""

import os
import re
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from queue import Queue

from onmt_studentforce.commands.filling.new_rows import wants_rows
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.limits import MAX_LINE
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid, text_grid
from onmt_studentforce.tables.reading import ReadOptions, Role
from onmt_studentforce.tables.table import TableStream

BLOCK, MOST_BLOCKS = 1 << 16, 16  # bytes of one read, and reads that wait to be answered
_WORD = re.compile(rb"^[^#\s]", re.MULTILINE)
_CELLS = re.compile(rb"\t|\A\s*.*[,;|]")  # with tabs, or with separators in the first line


class Pipe:
    """Standard input, which a thread reads from now on."""

    def __init__(self) -> None:
        self._blocks, self._rest, self.has_ended = Queue[bytes](MOST_BLOCKS), b"", False
        threading.Thread(target=self._read, args=(sys.stdin.fileno(),), daemon=True).start()

    @staticmethod
    def is_open() -> bool:
        """Whether standard input is a pipe or a terminal, as against a file."""
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)

    def _read(self, descriptor: int) -> None:
        with suppress(OSError):  # A terminal that closes ends its input so.
            while block := os.read(descriptor, BLOCK):
                self._blocks.put(block)
        self._blocks.put(b"")

    def take(self) -> bytes:
        """The whole lines that have arrived. It waits for one with a word, or for the end."""
        lines = b""
        while not self.has_ended and not _WORD.search(lines):
            blocks = [self._blocks.get() for _ in range(max(self._blocks.qsize(), 1))]
            self.has_ended = not blocks[-1]
            text = b"".join([self._rest, *blocks])
            end = len(text) if self.has_ended else text.rfind(b"\n") + 1
            lines, self._rest = lines + text[:end], text[end:]
            if len(self._rest) > 4 * MAX_LINE:  # No character has more bytes.
                raise InputError(f"standard input has a line of over {MAX_LINE} characters")
        return lines

    def _whole(self, first: bytes) -> bytes:
        """The `first` lines, and all others up to the end."""
        parts = [first]
        while not self.has_ended:
            parts.append(self.take())
        return b"".join(parts)

    def word_lists(self, encoding: str) -> Iterator[tuple[int, Grid]]:
        """The pieces of a list of words, each after so many lines. Any other text comes whole."""
        options, first = ReadOptions(encoding=encoding), self.take()
        is_plain = "\n".encode(encoding) == b"\n" and not _CELLS.search(first)
        yield 0, _grid(first if is_plain else self._whole(first), options)
        line = first.count(b"\n")
        while _WORD.search(lines := self.take()):
            yield line, _grid(lines, options)
            line += lines.count(b"\n")

    def tables(self, options: ReadOptions, model: Pipeline) -> Iterator[TableStream]:
        """The pieces of a plain list, as they arrive. Any other table comes whole, at its end."""
        start = self.take()
        first = None if self.has_ended else _plain_list(start, options, model)
        if not first:
            yield TableStream(_grid(self._whole(start), options), options, whole=False)
            return
        yield first
        line = start.count(b"\n")
        options = replace(options, columns=",".join(first.reading.roles), header=0)
        while _WORD.search(lines := self.take()):
            table = TableStream(_grid(lines, options, line), options, whole=False)
            if table.width > first.width:
                wide = next(r.line for r in table.grid.records() if r.cells[first.width :])
                cause = "this has more cells than the list's first lines: give the table as a file"
                raise InputError(f"{table.name}, line {wide}: {cause}")
            yield table
            line += lines.count(b"\n")
        sys.stdout.buffer.write(lines)  # Blank lines and comments stay.


def _grid(content: bytes, options: ReadOptions, lines_before: int = 0) -> Grid:
    grid = text_grid(content, "standard input", options)

    def records() -> Iterator[Record]:
        return (record._replace(line=record.line + lines_before) for record in grid.records())

    return replace(grid, records=records) if lines_before else grid


def _plain_list(content: bytes, options: ReadOptions, model: Pipeline) -> TableStream | None:
    """The table, if it has only words and any tags, with no header."""
    with suppress(InputError):  # More lines may settle it.
        table = TableStream(_grid(content, options), options, whole=False)
        is_plain = not table.header and "\n".encode(options.encoding) == b"\n"
        if (
            is_plain
            and table.reading.roles == [Role.LEMMA, Role.TAGS][: 1 + bool(model.inventory.tags)]
        ):
            return None if wants_rows(model, table) else table
    return None
