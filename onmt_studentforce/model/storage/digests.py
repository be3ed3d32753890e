"""What formats 2 to 5 kept of a table, where its words cannot be recovered from that."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.paradigms.analogy import Pattern

_DIGITS = 12


def _digest(*parts: str) -> str:
    return hashlib.sha256("\t".join(parts).encode(errors="backslashreplace")).hexdigest()[:_DIGITS]


@dataclass(frozen=True)
class Digests:
    """A table's lemmas and cells as digests, with the forms that its networks miss."""

    digests: str = ""  # end to end
    forms: dict[str, list[str]] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # the table's sign, where no form exists
    shares: dict[str, list[float]] = field(default_factory=dict)  # of `forms` that were counted
    patterns: list[Pattern] = field(default_factory=list)
    lemmas: int = 0

    @cached_property
    def _seen(self) -> set[str]:
        return {self.digests[i : i + _DIGITS] for i in range(0, len(self.digests), _DIGITS)}

    def has(self, *parts: str) -> bool:
        """Whether the table had a form of this lemma, or of this lemma, a blank and these tags."""
        return bool(self.digests) and _digest(*parts) in self._seen

    def look_up(self, row: Row) -> dict[str, float] | None:
        """Look a cell up as `Lexicon` does. It has no forms where the networks' best is right."""
        if self.absent and (sign := self.absent.get(_digest(row.lemma, "", *row.tags))):
            return {sign: 1.0}
        if not self.has(row.lemma, "", *row.tags):
            return None
        forms = self.forms.get(cell := _digest(row.lemma, "", *row.tags), [])
        return dict(zip(forms, self.shares.get(cell, [1.0] * len(forms)), strict=True))
