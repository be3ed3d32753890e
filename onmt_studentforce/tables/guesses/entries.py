"""The text of one cell of the column `guessed`: `gen pl: amicorum (93%); dat sg: ...`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onmt_studentforce.tables.cells import Accepted, Cleared, Guess, Ours, Unsure, clean

HEADINGS = "guessed", "model guessed"  # The second, if the user has a column of the first name.
_KINDS: dict[str, type[Ours]] = {
    "accepted": Accepted,
    "unsure": Unsure,
    "rejected": Cleared,
    "guess": Guess,
}
_WORDS = {kind: word for word, kind in _KINDS.items()}
# The brackets that end an entry. They say so if its line had the form more than once.
STATE = rf"\((?:(\d+)\s?%(?:,\s(accepted))?|({'|'.join(_KINDS)}))(?:,\s1\sof\s(\d+))?\)"
_ENTRY = re.compile(rf"(.+?): (.+) {STATE}")
_END = re.compile(rf"{STATE}[;,\s]*|;\s+|\n")


class Entry(NamedTuple):
    """One form of ours."""

    label: str
    form: str
    kind: type[Ours] = Guess
    confidence: float | None = None
    equal: int = 1  # cells of its line that had this form when the entry was written

    def __str__(self) -> str:
        state = [] if self.confidence is None else [f"{min(self.confidence, 0.99):.0%}"]
        state += [_WORDS[self.kind]] if self.kind is not Guess or not state else []
        state += [f"1 of {self.equal}"] if self.equal > 1 else []
        return f"{self.label}: {self.form} ({', '.join(state)})"


def spelled(text: str) -> str:
    """A form as an entry has it, without the signs that end an entry."""
    return " ".join(clean(text).split()).replace("; ", ";")


def as_label(heading: str) -> str:
    """A heading as an entry has it."""
    return spelled(heading).replace(": ", " ").rstrip(":")


def read_entries(cell: str) -> tuple[list[Entry], list[str]]:
    """A cell's entries, and any other text in it but for the column's heading."""
    entries, rest, start = [], [], 0
    for end in [*(match.end() for match in _END.finditer(cell)), len(cell)]:
        piece, start = " ".join(clean(cell[start:end]).split()).strip(";, "), end
        if match := _ENTRY.fullmatch(piece):
            label, form, percent, accepted, word, equal = match.groups()
            kind = _KINDS[accepted or word or "guess"]
            confidence = int(percent) / 100 if percent else None
            entries.append(Entry(label, spelled(form), kind, confidence, int(equal or 1)))
        elif piece and piece.casefold() not in HEADINGS:
            rest.append(piece)
    return entries, rest


def write_entries(cells: Sequence[str], labels: Mapping[int, str]) -> str:
    """The entries for those of a line's cells that are `Ours`. `labels` name its columns."""
    ours = [(i, cell) for i, cell in enumerate(cells) if isinstance(cell, Ours) and i in labels]
    counts = Counter(spelled(cells[i]) for i in labels if ours and i < len(cells))
    entries = []
    for i, cell in ours:
        if not isinstance(cell, Cleared):
            form = spelled(cell)
            entries.append(Entry(labels[i], form, type(cell), cell.confidence, counts[form]))
        entries += [Entry(labels[i], spelled(form), Cleared) for form in cell.rejected]
    return "; ".join(map(str, entries))
