"""The files that `predict` and `fill` are to write, checked before any work is done."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import AnyPath, Destination
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Guess, Merged
from onmt_studentforce.tables.files.grid import Source, is_workbook
from onmt_studentforce.tables.files.output import check_kind, edited_workbook
from onmt_studentforce.tables.guesses.record import record_path
from onmt_studentforce.tables.table import TableStream


class Outputs(NamedTuple):
    """Where the filled table and the list of guesses go."""

    table: Destination | None = None
    guesses: Destination | None = None
    source: Path | None = None  # the file that is read

    @classmethod
    def of(
        cls, source: Source, output: AnyPath | None, guesses: AnyPath | None, overwrite: bool
    ) -> "Outputs":
        """Call this before `source` is read, so that no later change to an output goes unseen."""
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        outputs = cls(Destination(output, overwrite) if output else None, None, path)
        return outputs._replace(guesses=outputs.another("guesses", guesses, overwrite))

    def another(self, what: str, name: AnyPath | None, overwrite: bool) -> Destination | None:
        """The file for a list of ours, which the option `what` names. It may be no other one."""
        if not name:
            return None
        check_kind(None, (listed := Destination(name, overwrite)).path)
        others = [self.source, *(each.path for each in (self.table, self.guesses) if each)]
        taken = (x.resolve() for p in others if p and p.name for x in (p, record_path(p)))
        if listed.path.resolve() in taken:
            raise InputError(f"{option(what, str(name))} needs a file of its own")
        return listed

    @property
    def is_workbook(self) -> bool:
        """Whether the table is written as a workbook."""
        return bool(self.table and is_workbook(self.table.path))

    @property
    def is_in_place(self) -> bool:
        """Whether the table is written over the file that it was read from."""
        paths = [self.source, self.table.path] if self.source and self.table else []
        return bool(paths) and all(map(Path.is_file, paths)) and paths[0].samefile(paths[1])

    def refuse_existing(self, *others: Destination | None) -> None:
        """Refuse now a file that could only be refused after training."""
        for each in filter(None, (self.table, self.guesses, *others)):
            if each.path.is_file() and each.path.stat().st_size and not each.overwrite:
                advice = f"use {option('overwrite', True)}, or another name"
                raise InputError(f"{each.path} exists: {advice}")

    def refuse_feedback(self) -> None:
        """Refuse to print into the very file that is read, as `predict x >> x` would."""
        with suppress(OSError):  # Either may be closed or missing, which is reported elsewhere.
            written = os.fstat(sys.stdout.fileno())
            is_piped = str(self.source) == "-"
            read = os.stat(sys.stdin.fileno() if is_piped else self.source or "")
            if not self.table and stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
                raise InputError(
                    "standard output is the very file that is read: "
                    f"use {option('output')}, or for a lexicon {option('append')}"
                )

    def rehearse(self, table: TableStream, lists: bool = False) -> None:
        """Refuse a workbook that cannot take guesses, by writing stand-ins into a copy of it.

        With `lists`, it is to get the column `guessed`.
        """
        if self.table:
            check_kind(table.grid, self.table.path)
        if not self.is_workbook:
            return
        changes = []
        for record, rows in table:
            cells = record.cells + [""] * (table.width - len(record.cells))
            for column in (row.column for row in rows if row.is_gap):
                if column is not None and not isinstance(cells[column], Merged):
                    cells[column] = Guess("?")
            changes.append((record, cells))
        edited_workbook(table.listing_guesses() if lists else table.grid, changes)
