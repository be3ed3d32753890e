"""Gathers the doubts about a table's rows, to report each once with all of its lines."""

from collections import defaultdict
from dataclasses import dataclass

from onmt_studentforce.model.doubts import Doubt, DoubtKind, Effect
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.support.events import Event, Listener, Notice, list_lines
from onmt_studentforce.support.interface import option

MOST_NOTICES = 50


@dataclass(frozen=True)
class Doubted(Event):
    """Some rows of a table share a doubt."""

    table: str
    lines: list[int]
    doubt: Doubt
    is_filled: bool
    is_left_out: bool = False  # With no form, they are not written at all.

    def __str__(self) -> str:
        if self.is_filled:
            is_low = self.doubt.has(Effect.LOWERS)
            outcome = "Guessed, at a low confidence" if is_low else "Guessed"
        else:
            outcome = "Left out" if self.is_left_out else "Left empty"
            if self.doubt.has(Effect.NEEDS_GUESS):
                outcome += f"; {option('guess', True)} fills it anyway"
            elif self.doubt.kind is DoubtKind.NO_CELL:
                outcome += f"; {option('paradigm', True)} gives all of its cells"
        return f"{self.table}, {list_lines(self.lines)}: {self.doubt.sentence()}. {outcome}."


class DoubtLog:
    """The doubts about one table."""

    def __init__(self, table: str, leaves_out: bool = False) -> None:
        self._table, self._leaves_out = table, leaves_out
        self._lines: dict[tuple[Doubt, bool], dict[int, None]] = defaultdict(dict)

    def add(self, result: Result) -> None:
        """Note a row's doubts. Of one with no form, only those that stood in the way count."""
        is_filled = bool(result.prediction.form)
        blocking = [doubt for doubt in result.doubts if doubt.has(Effect.BLOCKS)]
        blocking = blocking or [doubt for doubt in result.doubts if doubt.has(Effect.NEEDS_GUESS)]
        for doubt in result.doubts if is_filled else blocking:
            self._lines[doubt, is_filled][result.row.line] = None

    def report(self, listen: Listener) -> None:
        """Report each doubt, or the first of very many."""
        for (doubt, is_filled), lines in list(self._lines.items())[:MOST_NOTICES]:
            listen(Doubted(self._table, list(lines), doubt, is_filled, self._leaves_out))
        if len(self._lines) > MOST_NOTICES:
            listen(Notice(f"{self._table} has {len(self._lines) - MOST_NOTICES} more doubts."))
