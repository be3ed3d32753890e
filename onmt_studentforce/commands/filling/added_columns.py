"""The columns that `predict` adds: a missing form column, confidences and next best forms."""

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Record, Written
from onmt_studentforce.tables.layout.ours import OUR_PREFIXES, our_headings
from onmt_studentforce.tables.reading import OURS, Reading, Role
from onmt_studentforce.tables.table import TableStream


class AddedColumns:
    """Our columns in one table. Those of an earlier run are reused, and none of the user's."""

    def __init__(self, table: TableStream, trained: Reading, n_best: int) -> None:
        self._reading = reading = table.reading
        taken = {column.name.casefold() for column in reading.columns}
        self._headings: dict[int, str] = {}
        self.form, self._moved_to = [*reading.find(Role.FORM, Role.CELL), table.width][0], None
        if self.form == table.width:  # It comes last, or after the lemma if training had it there.
            names = [
                *(trained.columns[i].name for i in trained.find(Role.FORM)),
                "form",
                "predicted",
            ]
            free = (name for name in names if name and name.casefold() not in taken)
            self._headings[self.form] = next(free, "model form")
            if (
                trained.roles[:2] == [Role.LEMMA, Role.FORM]
                and not table.header
                and table.grid.dialect
            ):
                self._moved_to = reading.find(Role.LEMMA, Role.ANALYSIS)[0] + 1
        self.ours = reading.find(*OURS)
        self.n_best = max(n_best, (len(self.ours) + 1) // 2)
        if 2 * self.n_best - 1 > len(self.ours):
            self._add(table, taken)

    def _add(self, table: TableStream, taken: set[str]) -> None:
        end = table.width + len(self._headings)
        # With a plain `confidence`, these would be the headings of the output of `analyze`.
        names = [column.name.casefold() for column in self._reading.columns]
        prefixes = OUR_PREFIXES[names == ["form", "lemma", "tags"] :]
        prefix = next(
            (p for p in prefixes if taken.isdisjoint(our_headings(self.n_best, p))), "our "
        )
        if self.ours:
            prefix = self._reading.columns[self.ours[0]].name.lower().removesuffix("confidence")
            if self.ours[-1] + 1 < end:
                raise InputError(f"{table.name}: to add more forms, move our columns to the end")
        for column, heading in enumerate(our_headings(self.n_best, prefix)[len(self.ours) :], end):
            self._headings[column] = heading
            self.ours.append(column)

    def blank(self, record: Record, is_row: bool) -> dict[int, str]:
        """The record's cells in the new columns, before any prediction."""
        if record.line in self._reading.header[-1:]:
            return {column: Written(heading) for column, heading in self._headings.items()}
        return dict.fromkeys(self._headings if is_row else [], "")

    def apply(self, record: Record, new: dict[int, str]) -> list[str]:
        """The record's cells with the `new` ones, by column."""
        cells = record.cells + [""] * (max(new) + 1 - len(record.cells))
        for column, text in new.items():
            cells[column] = text
        if self._moved_to is not None:
            cells.insert(self._moved_to, cells.pop(self.form))
        return cells
