"""The networks of `--analyzer`: their jobs, and what held-out rows say of their analyses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.data.tokens import Pair, source_tokens
from onmt_studentforce.ensemble.evaluation import inflector_of
from onmt_studentforce.ensemble.job import Job
from onmt_studentforce.ensemble.plan import plan_networks
from onmt_studentforce.ensemble.scheduling import choose, untuned
from onmt_studentforce.ensemble.split import Split
from onmt_studentforce.ensemble.training_data import facing
from onmt_studentforce.model.analysis.analyzer import USUAL_WEIGHTS, Token
from onmt_studentforce.model.analysis.experience import count_analyses
from onmt_studentforce.model.confidence import calibrate
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.paradigms.ranking import cross_fit, fit_weights
from onmt_studentforce.model.storage.metadata import Metadata, StoredAnalyzer
from onmt_studentforce.support.events import Event

USUAL_CALIBRATION = 0.75, -0.4  # on the dev sets of the 2018 shared task
# Each network's name, kind and direction. The first writes a form's tags, and then its lemma.
NETWORKS = (
    ("tagger", "pointer", False),
    ("lemmas", "edit", False),
    ("lemmas-backward", "edit", True),
)


class AnalyzerTraining:
    """The analyzer's side of a model's training. It has no jobs until they are planned."""

    def __init__(self, options: TrainingOptions, task: Task, inventory: Inventory) -> None:
        self._jobs, self._inventory = partial(_jobs, options, task, inventory), inventory
        self.first, self.second, self._fitted = list[Job](), list[Job](), StoredAnalyzer([], {})

    def plan(self, split: Split, whole: list[Row], runs: Path) -> None:
        """Make the jobs that learn the split, and those that go on with any `whole` rows."""
        self.first = self._jobs(split, runs)
        later = self._jobs(Split(whole, []), runs / "whole") if whole else []
        self.second = [replace(b, after=[a]) for a, b in zip(self.first, later, strict=False)]

    def score(
        self, metadata: Metadata, weights: dict[str, bytes], split: Split
    ) -> "AnalysesScored":
        """Fit the ranking and the confidence, beside this model of the same split."""
        members, own = choose(self.first)
        analyzer = StoredAnalyzer(members, count_analyses(split.train, self._inventory))
        self._fitted, scores = _calibrated(
            replace(metadata, analyzer=analyzer), weights | own, split.dev
        )
        return scores

    def finish(self, rows: Sequence[Row]) -> tuple[StoredAnalyzer, dict[str, bytes]]:
        """The analyzer of all of the table's rows, and its networks' weights."""
        members, weights = choose(self.second or self.first)
        attested = count_analyses(rows, self._inventory)
        return replace(self._fitted, members=members, attested=attested), weights


def _jobs(
    options: TrainingOptions, task: Task, inventory: Inventory, split: Split, folder: Path
) -> list[Job]:
    """The jobs that learn the split's rows from the form to the lemma."""

    def pair(row: Row, form: str, kind: str) -> Pair:
        lemma, written = task.symbols(row.lemma), inventory.sets.get(row.tags, row.written_tags)
        if kind == "pointer":
            return Pair(task.target(form), source_tokens("", split_tags(written)) + lemma)
        return Pair(task.source(form, row.tags), lemma)

    jobs = []
    for i, (name, kind, backward) in enumerate(NETWORKS):
        single = replace(untuned(options), model=kind)
        (planned,) = plan_networks(single, task, len(split.train), len(split.dev))
        train, dev = (
            facing([pair(r, x, kind) for r in rows for x in r.forms], backward) for rows in split
        )
        corpus, own = Corpus.of(train), planned.options | {"seed": 100 * options.seed + 50 + i}
        alphabet = corpus.vocabulary.alphabet
        corpus.optional = {*range(alphabet.first_tag, alphabet.size)}
        job = Job(name, name, backward, training_settings(own), corpus, dev, folder)
        jobs.append(replace(job, follows_dev=planned.follows_dev))
    return jobs


@dataclass(frozen=True)
class AnalysesScored(Event):
    """The analyzer's dev scores, in percent."""

    lemma: float
    first: float
    among_five: float
    count: int

    def __str__(self) -> str:
        return (
            f"Dev analyses of {self.count} unseen forms: the first lemma is right for "
            f"{self.lemma:.1f}%, the first analysis for {self.first:.1f}%, and one of the first "
            f"five for {self.among_five:.1f}%."
        )


def _calibrated(
    metadata: Metadata, weights: Mapping[str, bytes], dev: Sequence[Row]
) -> tuple[StoredAnalyzer, AnalysesScored]:
    """The model's analyzer with the weights and the calibration that the dev rows give."""
    stored = metadata.analyzer
    assert stored
    right: dict[str, list[Row]] = {}
    for row in (row for row in dev if row.form not in stored.attested):
        right.setdefault(row.form, []).append(row)
    rows = [own[0] for own in right.values()]
    contests = inflector_of(metadata, weights).analyzer.contests([Token(r.form) for r in rows])
    trials = [(x, [row.key]) for x, row in zip(contests, rows, strict=True) if x.forms]
    ranking, ranked = cross_fit(trials, lambda own: fit_weights(own, USUAL_WEIGHTS, precision=30))
    pairs = [([*own], key) for own, (_, (key,)) in zip(ranked, trials, strict=True)]
    is_first = [own[0] == key for own, key in pairs]
    calibration = calibrate([max(own.values()) for own in ranked], is_first, USUAL_CALIBRATION)
    counts = [own[0][0] == key[0] for own, key in pairs], is_first, [k in x[:5] for x, k in pairs]
    lemma, first, five = (100 * sum(each) / max(len(rows), 1) for each in counts)
    scores = AnalysesScored(lemma, first, five, len(rows))
    return replace(stored, ranking=ranking, calibration=calibration), scores
