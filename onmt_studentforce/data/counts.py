"""Repeated rows and counts as evidence: one row for each cell, with its commonest form first."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags

Key = tuple[str, Tags]
REPEATS = 0.05  # A table is running text if this share of its rows repeat another.


def _counts(rows: Sequence[Row]) -> dict[Key, Counter[str]]:
    counts: dict[Key, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for form in row.forms:
            counts[row.key][form] += row.occurrences
    return counts


def by_cell(rows: Sequence[Row]) -> list[Row]:
    """One row for each lemma and tags, with all of their forms, the commonest first."""
    first: dict[Key, Row] = {}
    for row in rows:
        first.setdefault(row.key, row)
    if len(first) == len(rows):
        return list(rows)
    merged = []
    for key, counts in _counts(rows).items():
        form, *variants = (form for form, _ in counts.most_common())
        merged.append(first[key]._replace(form=form, variants=tuple(variants)))
    return merged
