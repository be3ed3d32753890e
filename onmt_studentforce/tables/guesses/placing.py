"""Finds the cell that each entry of the column `guessed` means, whatever has been edited."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Cleared, Merged, Ours, Record, Unsure
from onmt_studentforce.tables.guesses.entries import Entry, read_entries, spelled
from onmt_studentforce.tables.signs import is_unknown

_FEW = 2  # entries whose forms may stand on other lines by chance


class Placing:
    """The column of each label, as the entries of all lines together show it.

    A label means the column of that heading, unless more of its forms stand in another. One that no
    heading has means the only new column that holds its forms. What is left open is `Unsure`.
    """

    def __init__(self, records: Iterable[Record], labels: Mapping[int, str], name: str) -> None:
        self._labels, self._name = labels, name
        votes: dict[str, Counter[int]] = defaultdict(Counter)
        sizes, strays = Counter[str](), set[tuple[str, str]]()
        for record in (record for record in records if record.listed):
            holders = self._holders(record)
            for entry in read_entries(record.listed)[0]:
                own = votes[label := entry.label.casefold()]
                if entry.kind is not Cleared:
                    sizes[label] += 1
                    own.update(_all_there(entry, holders))
                    strays |= set() if entry.form in holders else {(label, entry.form)}
        self.strays = strays if len(strays) > max(sizes.total() / 2, _FEW) else set()
        named = {label.casefold(): i for i, label in labels.items()}
        self._columns = {
            label: named[label]
            for label, own in votes.items()
            if label in named and own[named[label]] == max(own.values(), default=0)
        }
        self._new = labels.keys() - self._columns.values()
        for label in votes.keys() - named.keys():
            own = Counter({i: count for i, count in votes[label].items() if i in self._new})
            best = [i for i, count in own.items() if count == max(own.values())]
            if len(best) == 1 and 2 * own[best[0]] >= sizes[label]:
                self._columns[label] = best[0]

    def refuse_if_shifted(self, records: Iterable[Record]) -> None:
        """Refuse a table in which most entries have their forms on other lines."""
        cells = (
            (label.casefold(), spelled(record.cell(i)))
            for record in (records if self.strays else ())
            for i, label in self._labels.items()
        )
        if 2 * len(found := self.strays.intersection(cells)) > len(self.strays):
            raise InputError(
                f"{self._name}: the entries of our guesses, such as {min(found)[1]}, are no longer "
                "on the lines of their forms. Was the table sorted without that column? Undo that"
            )

    def _holders(self, record: Record) -> dict[str, list[int]]:
        """The columns in which each of a line's forms stands."""
        holders = defaultdict(list)
        for i in self._labels:
            if (cell := record.cell(i)) and not isinstance(cell, Merged):
                holders[spelled(cell)].append(i)
        return dict(holders)

    def marked(self, record: Record) -> Record:
        """The record, in which each cell that an entry means is `Ours`."""
        if not record.listed:
            return record
        (entries, rest), holders = read_entries(record.listed), self._holders(record)
        found: dict[int, Entry] = {}
        rejected: dict[int, list[str]] = defaultdict(list)
        open_columns = set[int]()
        for entry in entries:
            i, own = self._columns.get(entry.label.casefold()), holders.get(entry.form, [])
            is_blank = i is not None and is_unknown(record.cell(i))
            if i is not None and i in own and entry.kind is not Cleared:
                found[i] = entry
                continue
            if i is not None and (is_blank or entry.kind is Cleared):
                rejected[i].append(entry.form)
            elif ": " in entry.form and not own:  # What is left of two entries
                rest.append(f"{entry.label}: {entry.form}")
            if entry.kind is not Cleared:
                new = [k for k in own if k in self._new and i is None]
                open_columns.update(_all_there(entry, holders) or new)
        if rest and holders:
            raise InputError(
                f'{self._name}, line {record.line}: "{rest[0]}" stands among our guesses, and is '
                "no entry like `heading: form (90%)`. Move it to another column, and restore any "
                "entry that you do not accept"
            )
        found |= {i: Entry("", "", Unsure) for i in open_columns - found.keys()}
        found |= {i: Entry("", "", Cleared) for i in rejected if is_unknown(record.cell(i))}
        cells = record.cells + [""] * (max(found, default=0) + 1 - len(record.cells))
        for i, entry in found.items():
            cell: Ours = entry.kind(cells[i], entry.confidence, rejected.get(i, ()))
            cells[i] = cell
        return record._replace(cells=cells)


def _all_there(entry: Entry, holders: Mapping[str, list[int]]) -> list[int]:
    """The columns with an entry's form, unless they are fewer than when it was written."""
    own = holders.get(entry.form, [])
    return own if len(own) >= entry.equal else []
