"""The forms that a model which never saw them finds unlikely."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.ensemble.split import Split
from onmt_studentforce.model.pipeline import Context, Pipeline

# The chance that a slip gives one certain wrong letter, or one certain far-off form.
SLIP, STRAY = 1e-2, 1e-5
# The chance of an irregular form that the model rules out, without and with its word's others.
IRREGULAR = 1e-6, 1e-12
LISTED = 0.02  # A form is listed if it has under this share of the expected one's probability.


@dataclass(frozen=True)
class Suspect:
    """A given form that may be wrong.

    Attributes:
        lemma, form, tags, line: The cell, as the table has it.
        expected: The form that a model which never saw the cell finds likeliest.
        suspicion: The log-odds that a slip explains the form, and not the language.
        note: Such as that no other row has one of its tags.
        cell: Its address in a spreadsheet, such as `C7`.
        reason: What the expected form follows.
    """

    lemma: str
    form: str
    tags: str
    expected: str
    suspicion: float
    line: int
    note: str = ""
    cell: str = ""
    reason: str = ""


class Found(NamedTuple):
    """A suspect, and the row whose line and column it is at."""

    row: Row
    suspect: Suspect


def examine(model: Pipeline, split: Split) -> list[Found]:
    """Judge each form of the dev rows, in the light of the rows that the model has learned."""
    context = Context(model.known_forms(split.train))
    write = Spelling.of(row.written_form for row in split.dev).write
    rows = [row._replace(form=form, variants=()) for row in split.dev for form in row.forms]
    right, suspects = {(row.key, row.form) for row in rows}, []
    for row, ranking in zip(rows, model.rankings(rows, 1, True, context, judges=True), strict=True):
        forms, expected = ranking.forms, next(iter(ranking.forms), row.form)
        if (row.key, expected) in right or forms.get(row.form, 0) >= LISTED * forms[expected]:
            continue
        suspect = Suspect(
            lemma=row.written_lemma,
            form=write(row.form),
            tags=row.written_tags,
            expected=write(expected),
            suspicion=round(_suspicion(row.form, forms, bool(ranking.candidates)), 1),
            line=row.line,
            note="; ".join(doubt.sentence("no other row has") for doubt in ranking.doubts),
            reason=ranking.reason,
        )
        suspects.append(Found(row, suspect))
    return suspects


def _suspicion(given: str, forms: dict[str, float], has_others: bool) -> float:
    """The logarithm of the odds that the `given` form is a slip for one of the other `forms`."""
    others = (
        p * max(SLIP ** OSA.distance(form, given), STRAY)
        for form, p in forms.items()
        if form != given
    )
    return math.log((sum(others) + 1e-30) / (forms.get(given, 0) + IRREGULAR[has_others]))
