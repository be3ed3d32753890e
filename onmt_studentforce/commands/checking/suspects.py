"""The forms that a model which never saw them finds unlikely."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.split import Split
from onmt_studentforce.model.inflector import Context, Inflector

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


def examine(model: Inflector, split: Split) -> list[Found]:
    """Judge each form of the dev rows, in the light of the rows that the model has learned."""
    known, write = model.known_forms(split.train), model.spelling(split.dev).write
    rows = [row._replace(form=form, variants=()) for row in split.dev for form in row.forms]
    questions = [model.question(row._replace(form=""), True, Context(known)) for row in rows]
    answers = model.answer(questions)
    read = [model.screen.as_in_training(row)[0].form for row in rows]
    pairs = [(q, form) for form, each in zip(read, questions, strict=True) for q in each.queries]
    unfound = [(query, form) for query, form in dict.fromkeys(pairs) if form not in answers[query]]
    scores = dict(zip(unfound, model.networks.score(unfound), strict=True))
    right = {(row.key, form) for row in split.dev for form in row.forms}
    suspects = []
    for row, form, question in zip(rows, read, questions, strict=True):
        if not question.queries:
            continue
        own = {q: {form: scores.get((q, form), 0)} | answers[q] for q in question.queries}
        forms, given = question.ranking(own).forms, question.back.apply(form)
        expected = max(forms, key=forms.__getitem__)
        if (row.key, expected) in right or forms[given] >= LISTED * forms[expected]:
            continue
        suspect = Suspect(
            lemma=row.written_lemma,
            form=write(row.form),
            tags=row.written_tags,
            expected=write(expected),
            suspicion=round(_suspicion(given, forms, len(known.of(row)) > 1), 1),
            line=row.line,
            note="; ".join(doubt.sentence("no other row has") for doubt in question.doubts),
            reason=question.reason(expected),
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
    return math.log((sum(others) + 1e-30) / (forms[given] + IRREGULAR[has_others]))
