"""What a model remembers of its table: which lemmas and cells it had, and the forms it misses."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags

_DIGITS = 12


def _digest(*parts: str) -> str:
    text = "\t".join(parts).encode(errors="backslashreplace")
    return hashlib.sha256(text).hexdigest()[:_DIGITS]


def cell_digest(lemma: str, tags: Tags) -> str:
    """The key under which a cell is remembered."""
    return _digest(lemma, "", *tags)


@dataclass(frozen=True)
class Attested:
    """A table's cells, kept by digests, so that only the forms that must be are spelled out."""

    digests: str = ""  # of each lemma and each cell, end to end
    forms: dict[str, list[str]] = field(default_factory=dict)  # where the networks' are not right
    absent: dict[str, str] = field(default_factory=dict)  # the table's sign, where no form exists
    shares: dict[str, list[float]] = field(default_factory=dict)  # of `forms` that were counted

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Attested":
        """The lemmas and cells of these rows, without their forms."""
        digests, absent = set(), {}
        for row in rows:
            if row.form:
                digests |= {_digest(row.lemma), cell_digest(*row.key)}
            elif row.absent:
                absent[cell_digest(*row.key)] = row.written_form
        absent = {cell: sign for cell, sign in absent.items() if cell not in digests}
        return cls("".join(sorted(digests)), absent=absent)

    @classmethod
    def of_lemmas(cls, rows: Iterable[Row]) -> "Attested":
        """Only the lemmas of these rows, so that the networks answer for every cell."""
        return cls("".join(sorted({_digest(row.lemma) for row in rows})))

    @cached_property
    def _seen(self) -> set[str]:
        return {self.digests[i : i + _DIGITS] for i in range(0, len(self.digests), _DIGITS)}

    def has_lemma(self, lemma: str) -> bool:
        """Whether the table had a form of this lemma."""
        return _digest(lemma) in self._seen

    def has_cell(self, row: Row) -> bool:
        """Whether the table had a form for this row's lemma and tags."""
        return cell_digest(*row.key) in self._seen

    def look_up(self, row: Row) -> dict[str, float] | None:
        """A cell's forms and their confidences; none if the networks' best is right.

        Returns None if the table lacked the cell.
        """
        cell = cell_digest(*row.key)
        if cell in self.absent:
            return {self.absent[cell]: 1.0}
        if cell not in self._seen:
            return None
        forms = self.forms.get(cell, [])
        return dict(zip(forms, self.shares.get(cell, [1.0] * len(forms)), strict=True))
