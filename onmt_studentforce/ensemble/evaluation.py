"""What the held-out rows decide: the weights of networks and features, and the scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from random import Random
from typing import NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.split import Split, Trial
from onmt_studentforce.model.analysis.analyzer import Analyzer, by_lemma
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.confidence import RowKind, verdicts
from onmt_studentforce.model.loglinear import Example, Weights, cross_fit, fit, priors, rank
from onmt_studentforce.model.networks import Query
from onmt_studentforce.model.paradigms.candidates import OTHER, rank_forms
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.predictions import Ranking
from onmt_studentforce.model.storage.metadata import Member, Metadata, NetworkRole
from onmt_studentforce.scoring.evaluation import judge
from onmt_studentforce.scoring.metrics import Scores
from onmt_studentforce.support.events import Event

# How closely a model's weights keep to their priors.
PRECISION = {"forms": 100.0, "confidence": 25.0, "analyses": 30.0}
PRECISION |= dict.fromkeys(["analysis confidence", "lemma confidence"], 8.0)
GIVEN = RowKind.GIVEN, RowKind.NEW_GIVEN


class Outcome(NamedTuple):
    """A held-out row, and how a model that never saw it ranks its forms."""

    row: Row
    ranking: Ranking

    @property
    def form(self) -> str:
        """The prediction."""
        return next(iter(self.ranking.forms), "")

    @property
    def is_right(self) -> bool:
        """Whether the prediction is one of the row's forms."""
        return self.form in self.row.forms

    def ranked_by(self, weights: Weights) -> "Outcome":
        """Rank the candidates anew, if there are any."""
        forms = rank_forms(self.ranking.candidates, weights) or self.ranking.forms
        return self._replace(ranking=self.ranking._replace(forms=forms))


def pipeline_of(metadata: Metadata, weights: Mapping[str, bytes]) -> Pipeline:
    """Build a model. Torch is imported only now, as the workers have needed the cores so far."""
    from onmt_studentforce.nn.stored import build_pipeline

    return build_pipeline(metadata, weights)


def weighed(members: Sequence[Member], count: int) -> list[Member]:
    """Weigh the inflectors by their errors on `count` words.

    Ten imagined errors for everyone keep a small dev set from deciding much.
    """
    own = (member for member in members if member.role == NetworkRole.INFLECTOR)
    errors = {member.name: 10 + count * (1 - member.dev_accuracy / 100) for member in own}
    least = min(errors.values())
    return [replace(m, weight=math.pow(least / errors.get(m.name, least), 3)) for m in members]


def predict_held_out(model: Pipeline, split: Split, sizes: Sequence[int] = ()) -> list[Outcome]:
    """Predict each dev row from its lemma alone, and again from its word's other forms, if any.

    Of those, a word keeps only as many as one of the `sizes`, so that it is like the gaps to fill.
    A new word is given a third of its dev rows, and is asked for the rest.
    """
    random, word = Random(0), model.paradigms.word
    new = (row for row in split.dev if row.lemma and not model.lexicon.has_lemma(row.lemma))
    shown = {row: None for row in new if random.random() < 1 / 3}
    known = model.known_forms([*split.train, *shown])
    known.thin_out(sizes, random)
    with_forms = [row for row in split.dev if row not in shown and known.of(word(row))]

    def outcomes(rows: list[Row], context: Context) -> list[Outcome]:
        gaps = [row._replace(form="") for row in rows]
        return list(map(Outcome, rows, model.rankings(gaps, 1, True, context)))

    helped = [x for x in outcomes(with_forms, Context(known)) if x.ranking.kind in GIVEN]
    return outcomes([row for row in split.dev if row.lemma], model.without_forms()) + helped


def examples_to_rank(outcomes: Sequence[Outcome]) -> list[Example]:
    """Make an example of each outcome. The right form may be none of the candidates."""
    return [
        Example(x.candidates, {*row.forms} & x.candidates.keys() or [OTHER]) for row, x in outcomes
    ]


def fit_ranker(outcomes: Sequence[Outcome]) -> tuple[Weights, list[Outcome]]:
    """Fit the ranker's weights, and rank each outcome anew by weights fitted without it."""
    examples = examples_to_rank(outcomes)
    weights, without = cross_fit(examples, priors()["forms"], PRECISION["forms"])
    return weights, list(map(Outcome.ranked_by, outcomes, without))


@dataclass(frozen=True)
class ListTried(Event):
    """How many of some held-out rows were right with a list of words, and without it."""

    rows: int
    with_list: int
    without: int
    is_used: bool

    def __str__(self) -> str:
        counts = (
            f"{self.with_list} of {self.rows} held-out rows are right, and {self.without} without"
        )
        verdict = "" if self.is_used else " That is no clear gain, so forms are chosen without it."
        return f"With the list of words, {counts}.{verdict}"


def fit_with_list(
    model: Pipeline, plain: Pipeline, trial: Trial
) -> tuple[Weights, list[Outcome], ListTried]:
    """Fit the ranker with the model's list of words and without, and keep the better.

    Few rows are held out of a respelling, where lists are known to help. So there it takes a loss.
    """
    (weights, own), (others, without) = (
        fit_ranker(predict_held_out(x, trial.split, trial.sizes)) for x in (model, plain)
    )
    right, before = (sum(x.is_right for x in outcomes) for outcomes in (own, without))
    changed = sum(a.is_right != b.is_right for a, b in zip(own, without, strict=True))
    is_used = right - before > math.sqrt(changed) * (-1 if model.task.respells else 1)
    tried = ListTried(len(own), right, before, is_used)
    if is_used:
        return weights, own, tried
    return {k: x for k, x in others.items() if not k.startswith("list")}, without, tried


def examples_to_calibrate(outcomes: Sequence[Outcome]) -> list[Example]:
    """Make an example of each outcome that has a form."""
    own = (x for x in outcomes if x.form and x.ranking.kind)
    return verdicts((x.ranking.forms[x.form], x.ranking.traits, x.is_right) for x in own)


def fit_confidence(name: str, examples: Sequence[Example]) -> dict[str, Weights]:
    """Fit the calibration of this name."""
    return {name: fit(examples, priors()[name], PRECISION[name])}


def dev_scores(outcomes: Sequence[Outcome], spaced: bool) -> dict[str, dict[str, float]]:
    """Score each kind of row, beside what copying the lemma would score."""
    dev: dict[str, dict[str, float]] = {}
    for kind in RowKind:
        if own := [outcome for outcome in outcomes if outcome.ranking.kind is kind]:
            scores = judge([x.row for x in own], [x.row._replace(form=x.form) for x in own], spaced)
            dev[kind] = {field.name: getattr(scores, field.name) for field in fields(Scores)}
            copies = sum(x.row.lemma in x.row.forms for x in own)
            dev[kind]["copy_accuracy"] = 100 * copies / len(own)
    return dev


def analyses_to_rank(analyzer: Analyzer, dev: Sequence[Row]) -> dict[Row, Example]:
    """Make an example of each form that training lacks."""
    rows = {row.form: row for row in reversed(dev) if row.form not in analyzer.statistics.analyses}
    candidates = analyzer.finder.candidates([*map(Token, rows)], analyzer.listed)
    found = zip(rows.values(), candidates, strict=True)
    return {row: Example(own, [row.key]) for row, own in found}


def analyses_to_calibrate(
    analyzer: Analyzer, ranked: Mapping[Row, Mapping[Query, float]]
) -> dict[str, list[Example]]:
    """Make an example of each row's best analysis, and one of its best lemma."""
    analyses, lemmas = [], []
    for row, own in ranked.items():
        if own:
            (lemma, tags), p = next(iter(own.items()))
            best, q = next(iter(by_lemma(own).items()))
            traits = partial(analyzer.traits, row.form, listed=analyzer.listed)
            analyses.append((p, traits(lemma), (lemma, tags) == row.key))
            lemmas.append((q, traits(best), best == row.lemma))
    return {"analysis confidence": verdicts(analyses), "lemma confidence": verdicts(lemmas)}


def fit_analyzer(
    model: Pipeline, dev: Sequence[Row]
) -> tuple[dict[str, Weights], dict[str, float]]:
    """Fit the analyzer's ranker and calibration. Returns their weights, and its scores."""
    examples = analyses_to_rank(analyzer := Analyzer(model), dev)
    weights, without = cross_fit([*examples.values()], priors()["analyses"], PRECISION["analyses"])
    ranked = {
        row: rank(examples[row].candidates, w) for row, w in zip(examples, without, strict=True)
    }
    right = {
        "lemma": sum(row.lemma in [x for x, _ in own][:1] for row, own in ranked.items()),
        "first": sum(row.key in [*own][:1] for row, own in ranked.items()),
        "among_five": sum(row.key in [*own][:5] for row, own in ranked.items()),
    }
    scores = {name: 100 * n / max(len(ranked), 1) for name, n in right.items()}
    fitted = {"analyses": weights}
    for name, own in analyses_to_calibrate(analyzer, ranked).items():
        fitted |= fit_confidence(name, own)
    return fitted, scores | {"count": len(ranked)}
