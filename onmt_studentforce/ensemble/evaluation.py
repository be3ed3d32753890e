"""What the dev rows decide: the networks' weights, the confidence and the scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from random import Random
from typing import NamedTuple

from onmt_studentforce.data.counts import Key
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.split import Split
from onmt_studentforce.model import confidence
from onmt_studentforce.model.attested import Attested, cell_digest
from onmt_studentforce.model.confidence import WITH_FORMS, RowKind, calibrate
from onmt_studentforce.model.inflector import Context, Inflector
from onmt_studentforce.model.paradigms.ranking import (
    USUAL_WEIGHTS,
    Contest,
    Judged,
    Weights,
    cross_fit,
    fit_weights,
    no_worse_than_the_lemma,
)
from onmt_studentforce.model.screening import AS_IT_IS
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.scoring.evaluation import judge
from onmt_studentforce.scoring.metrics import Scores

SAFE = 0.6  # A form with this much of the probability is first whatever the beam.


class Outcome(NamedTuple):
    """A dev row, and what a model that never saw it predicts."""

    row: Row
    kind: RowKind
    form: str
    probability: float
    is_guess: bool
    contest: Contest | None = None  # if the word's other forms had a say

    @property
    def is_right(self) -> bool:
        """Whether the prediction is one of the row's forms."""
        return self.form in self.row.forms


def inflector_of(metadata: Metadata, weights: Mapping[str, bytes]) -> Inflector:
    """`build_inflector`, with torch imported only now: until then, the workers need the cores."""
    from onmt_studentforce.nn.stored import build_inflector

    return build_inflector(metadata, weights)


def weighed(members: Sequence[Member], count: int) -> list[Member]:
    """The members with weights, which fall with their errors on `count` words.

    Ten imagined errors for everyone keep a small dev set from deciding much.
    """
    errors = {m.name: 10 + count * (1 - m.dev_accuracy / 100) for m in members if not m.reads_forms}
    least = min(errors.values())
    return [replace(m, weight=math.pow(least / errors.get(m.name, least), 3)) for m in members]


def evaluate_on_dev(
    metadata: Metadata, weights: Mapping[str, bytes], split: Split, sizes: Sequence[int] = ()
) -> list[Outcome]:
    """Predict each dev row from its lemma alone, and again from its word's other forms, if any.

    Of those, a word keeps only as many as one of the `sizes`, so that it is like the gaps to fill.
    A new word is given a third of its dev rows, and is asked for the rest.
    """
    model, random, has_lemma = (
        inflector_of(metadata, weights),
        Random(0),
        metadata.attested.has_lemma,
    )
    shown = {row for row in split.dev if not has_lemma(row.lemma) and random.random() < 1 / 3}
    known = model.known_forms([*split.train, *filter(shown.__contains__, split.dev)])
    for word, forms in known.words.items() if sizes else []:
        kept = random.sample(sorted(forms), min(len(forms), random.choice(sizes)))
        known.words[word] = {tags: forms[tags] for tags in kept}
    asked = [(row, model.question(row, True)) for row in split.dev]
    for row in split.dev:
        if row not in shown and known.of(row):
            question = model.question(row._replace(form=""), True, Context(known))
            asked += [(row, question)] if question.case else []
    answers, outcomes = model.answer([question for _, question in asked]), []
    for row, question in asked:
        found, kind, _ = question.ranking(answers)
        form, probability = next(iter(found.items()), ("", 0.0))
        is_guess, contest = kind is RowKind.GUESS, None
        if kind in WITH_FORMS and question.case:
            contest = question.case.contest(answers) if question.back == AS_IT_IS else None
        else:
            kind = RowKind.KNOWN if has_lemma(row.lemma) else RowKind.NEW
        outcomes.append(Outcome(row, kind, form, probability, is_guess, contest))
    return outcomes


def ranked(outcomes: Sequence[Outcome]) -> tuple[dict[str, Weights], list[Outcome]]:
    """The ranking's weights for this model, and each outcome under weights fitted without it."""
    ranking, fair = {}, list(outcomes)
    for kind, usual in USUAL_WEIGHTS.items():
        trials = {
            i: (outcome.contest, outcome.row.forms)
            for i, outcome in enumerate(outcomes)
            if outcome.kind is kind and outcome.contest and outcome.contest.forms
        }
        ranking[kind], decided = cross_fit([*trials.values()], partial(_fitted, usual=usual))
        for i, forms in zip(trials, decided, strict=True):
            form, probability = next(iter(forms.items()))
            fair[i] = fair[i]._replace(form=form, probability=probability)
    return ranking, fair


def _fitted(trials: Sequence[Judged], usual: Weights) -> Weights:
    return no_worse_than_the_lemma(fit_weights(trials, usual), trials)


def scored(metadata: Metadata, outcomes: Sequence[Outcome]) -> Metadata:
    """The metadata with the scores and the calibration of each kind of row."""
    dev: dict[str, dict[str, float]] = {}
    for kind in RowKind.NEW, RowKind.KNOWN, *WITH_FORMS:
        if own := [outcome for outcome in outcomes if outcome.kind is kind]:
            predicted = [outcome.row._replace(form=outcome.form) for outcome in own]
            scores = judge([o.row for o in own], predicted, metadata.reading.notation.spaced)
            dev[kind] = {field.name: getattr(scores, field.name) for field in fields(Scores)}
            dev[kind]["copy_accuracy"] = (
                100 * sum(o.row.lemma in o.row.forms for o in own) / len(own)
            )

    def fit(kind: RowKind, usual: confidence.Calibration) -> confidence.Calibration:
        own = evidence_for(kind, outcomes)
        return calibrate([o.probability for o in own], [o.is_right for o in own], usual)

    usual, is_few = confidence.USUAL, len(outcomes) < confidence.FEW_DEV_ROWS
    if sum(not member.reads_forms for member in metadata.members) > 1:
        usual = confidence.USUAL_FOR_FEW_ROWS if is_few else confidence.USUAL_FOR_ENSEMBLES
    calibration: dict[str, confidence.Calibration] = {RowKind.NEW: fit(RowKind.NEW, usual)}
    calibration[RowKind.KNOWN] = fit(RowKind.KNOWN, calibration[RowKind.NEW])
    usual = for_new = confidence.USUAL_FOR_FEW_GIVEN if is_few else confidence.USUAL_FOR_GIVEN
    if any(member.reads_forms for member in metadata.members):
        usual, for_new = confidence.USUAL_FOR_PARADIGMS, confidence.USUAL_FOR_GIVEN
    calibration[RowKind.GIVEN] = fit(RowKind.GIVEN, usual)
    calibration[RowKind.NEW_GIVEN] = fit(RowKind.NEW_GIVEN, for_new)
    calibration[RowKind.GUESS] = fit(RowKind.GUESS, confidence.USUAL_FOR_GUESSES)
    return replace(metadata, dev=dev, calibration=calibration)


def evidence_for(kind: RowKind, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes that show how well rows of this kind are predicted."""
    return [o for o in outcomes if (RowKind.GUESS if o.is_guess else o.kind) is kind]


def attest(
    metadata: Metadata,
    weights: Mapping[str, bytes],
    rows: Sequence[Row],
    shares: Mapping[Key, Mapping[str, float]],
) -> Metadata:
    """The metadata with the table's cells, and the forms that the networks miss or nearly miss."""
    filled, forms, counted = [row for row in rows if row.form], {}, {}
    # Attested cells are to be asked of the networks just as they are here.
    model = inflector_of(replace(metadata, attested=Attested.of(rows)), weights)
    questions = [model.question(row, guess=True) for row in filled]
    answers = model.answer(questions)
    for row, question in zip(filled, questions, strict=True):
        found = answers[question.queries[0]] if question.queries else {}
        best, probability = next(iter(found.items()), ("", 0.0))
        if best not in row.forms or probability < SAFE or row.variants:
            forms[cell_digest(*row.key)] = list(row.forms)
        if row.key in shares:
            counted[cell_digest(*row.key)] = [round(shares[row.key][x], 4) for x in row.forms]
    return replace(metadata, attested=replace(model.metadata.attested, forms=forms, shares=counted))
