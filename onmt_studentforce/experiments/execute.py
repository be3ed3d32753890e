"""Runs, from rows to their results. They need no file of the machine that asked for them."""

import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from onmt_studentforce.config.options import (
    OPTIONS,
    READ,
    SHAPE,
    check_effect,
    tag_prefix,
    training_settings,
)
from onmt_studentforce.config.settings import TrainingSettings
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tasks.inflection import Inflection
from onmt_studentforce.data.tokens import Pair, join_tokens
from onmt_studentforce.experiments.inputs import compounds
from onmt_studentforce.experiments.recipe import Run, spell
from onmt_studentforce.experiments.repeats import count_repeats
from onmt_studentforce.experiments.results import Result
from onmt_studentforce.experiments.sentences import Sentences
from onmt_studentforce.experiments.stock import Lines, StockRuns
from onmt_studentforce.scoring.edit_errors import find_edit_errors
from onmt_studentforce.scoring.evaluation import judge
from onmt_studentforce.scoring.metrics import Scores, score
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.table import Table

if TYPE_CHECKING:
    from onmt_studentforce.nn.models import Network

# Options of `onmt_train` that change nothing here. Each stage has a new optimiser anyway.
_IDLE = {
    *("report_every", "save_checkpoint_steps", "keep_checkpoint", "num_workers"),
    *("valid_batch_size", "attention_dropout", "reset_optim"),
}
_one_at_a_time = threading.Lock()  # Threads of one process would share torch's random draws.


Outcome = tuple[Result, dict[str, Any]] | str  # a result with its record's details, or an error


class Family(NamedTuple):
    """Runs that begin by training the same model, with their data, as they are sent to a worker."""

    runs: list[Run]
    data: list[Any]  # for train, dev and test: a table, or the source's and the target's lines
    models: Path | None  # where stock decoders' checkpoints are kept; None is only for the while

    @classmethod
    def of(cls, runs: Sequence[Run], data: list[Any], models: Path | None = None) -> "Family":
        return cls([replace(run, tables=()) for run in runs], data, models)


class Point(NamedTuple):
    """One validation."""

    step: int
    epoch: float
    scores: Scores


class Trained(NamedTuple):
    """One stage's best network, and all of its validations."""

    network: "Network"
    best: Point
    history: list[Point]


class Decoded(NamedTuple):
    """A run's outputs for its input, and its validations."""

    lines: Lines  # the tokens of each prediction
    best: Point
    history: list[Point]


class Tested(NamedTuple):
    """A run's predictions as text, and their scores."""

    predictions: list[str]
    scores: Any
    words: list[tuple[Any, Any]]  # gold and predicted
    overlap: dict[str, float]  # BLEU and chrF


def stage_settings(run: Run) -> list[TrainingSettings]:
    """A later stage keeps the network of the one before, and its options of ours."""
    settings: list[TrainingSettings] = []
    before: dict[str, Any] = {}
    for given in run.trained_stages:
        for name in given.keys() - READ - _IDLE:
            raise InputError(f"reproduce has no option {name}")
        if given.get("risk_samples") and not before:
            raise InputError("risk_samples needs a trained model: give the system a start")
        inherited = {*OPTIONS, "dropout", "dropout_steps"}
        options = {name: value for name, value in before.items() if name in inherited} | given
        if before:
            options |= {name: before.get(name) for name in SHAPE}
        check_effect(options, given)
        settings.append(training_settings(options | {"seed": run.seed}))
        before = options
    return settings


def _train(
    settings: TrainingSettings, corpus: Corpus, dev: list[Pair], start: "Network | None"
) -> Trained:
    from onmt_studentforce.training import Learner, Validation, fit, inherit, new_network, validate

    history: list[Point] = []
    bests: list[Trained] = []

    def note(validation: Validation) -> None:
        assert validation.scores
        history.append(Point(learner.step, validation.epoch, validation.scores))
        if validation.is_best:
            bests[:] = [Trained(deepcopy(learner.averaged), history[-1], history)]

    network = new_network(settings, corpus.vocabulary)
    if start:
        inherit(network, start.state_dict(), start.vocabulary)
    learner = Learner(settings, network)
    if start:
        note(validate(learner, dev))
    fit(settings, corpus, dev, note, learner)
    return bests[0]


class _Bench(ABC):
    """A family's data, and the models that have been trained on it."""

    def __init__(self, models: Path) -> None:
        self._models, self._trained = models, dict[tuple[TrainingSettings, ...], Trained]()

    @abstractmethod
    def pairs(self, split: str) -> list[Pair]:
        """The tokens of `train`, or of an input."""

    @abstractmethod
    def test(self, split: str, lines: Lines) -> Tested:
        """Score the outputs for an input."""

    @abstractmethod
    def dev_scores(self, lines: Lines) -> Scores:
        """Score the outputs of one validation."""

    def rank(self, lines: Lines) -> Any:
        """How good a stock decoder's checkpoint is, from its outputs for dev."""
        return self.dev_scores(lines).rank

    def decode(self, run: Run) -> Decoded:
        """Train what is not trained yet, and decode the run's input."""
        return self._run_stock(run) if run.is_stock else self._run_ours(run)

    def _run_ours(self, run: Run) -> Decoded:
        from onmt_studentforce.model.pooling import SearchSettings
        from onmt_studentforce.nn.groups import ensemble_of
        from onmt_studentforce.nn.runtime import small_network_mode

        if run.pieces:
            raise InputError("pieces needs decoder_type rnn or transformer")
        corpus = Corpus.of(self.pairs("train"), tag_prefix(run.stages[0]))
        stages, start = tuple(stage_settings(run)), None
        for done, settings in enumerate(stages, 1):
            if stages[:done] not in self._trained:
                self._trained[stages[:done]] = _train(settings, corpus, self.pairs("dev"), start)
            start = self._trained[stages[:done]].network
        network, best, history = self._trained[stages]
        with small_network_mode():
            sources = [pair.source for pair in self.pairs(run.input)]
            found = ensemble_of([network]).predict(sources, SearchSettings(run.beam_size))
        return Decoded([list(candidates[0].tokens) for candidates in found], best, history)

    @cached_property
    def _stock(self) -> StockRuns:
        return StockRuns(self.pairs("train"), self.pairs("dev"), self.rank, self._models)

    def _run_stock(self, run: Run) -> Decoded:
        model = self._stock.model([stage | {"seed": run.seed} for stage in run.trained_stages])
        search = {"beam_size": run.beam_size} | run.search
        lines = self._stock.decode(model.path, self.pairs(run.input), search)
        per_step = run.last_stage.get("batch_size", TrainingSettings.batch_size) / self._stock.rows
        history = {k: Point(k, k * per_step, self.dev_scores(dev)) for k, dev in model.dev.items()}
        return Decoded(lines, history[model.best_step], list(history.values()))


class _Tables(_Bench):
    def __init__(self, models: Path, train: Table, dev: Table, test: Table) -> None:
        super().__init__(models)
        self._spaced, self._task = train.spaced, Inflection(Notation(train.spaced))
        self._tables = {"train": train.filled(), "dev": dev.filled(), "test": test.complete()}

    def _rows(self, split: str) -> Sequence[Row]:
        if short := {"long": "test", "long-dev": "dev"}.get(split):
            return compounds(self._tables[short], self._tables["train"])
        return self._tables[split]

    def pairs(self, split: str) -> list[Pair]:
        rows = self._rows(split)
        return self._task.pairs(rows) if split == "train" else list(map(self._task.pair, rows))

    def dev_scores(self, lines: Lines) -> Scores:
        return score(zip((pair.target for pair in self.pairs("dev")), lines, strict=True))

    def test(self, split: str, lines: Lines) -> Tested:
        rows, forms = self._rows(split), [join_tokens(line, self._spaced) for line in lines]
        predicted = [row._replace(form=form) for row, form in zip(rows, forms, strict=True)]
        judged = judge(rows, predicted, self._spaced)
        return Tested(forms, judged, [(word.gold, word.predicted) for word in judged.words], {})


class _Sentences(_Bench):
    def __init__(self, models: Path, files: Sequence[list[str]], pieces: int) -> None:
        super().__init__(models)
        self._text = Sentences(files, pieces)

    def pairs(self, split: str) -> list[Pair]:
        return self._text.pairs(split)

    def dev_scores(self, lines: Lines) -> Scores:
        return score(self._text.words("dev", lines))

    def rank(self, lines: Lines) -> float:
        return self._text.overlap("dev", lines)["chrf"]

    def test(self, split: str, lines: Lines) -> Tested:
        words = self._text.words(split, lines)
        return Tested(self._text.join(lines), score(words), words, self._text.overlap(split, lines))


def execute(family: Family) -> list[Outcome]:
    """Train and test each run. One that fails does not stop the others."""
    outcomes: list[Outcome] = []
    with _one_at_a_time, tempfile.TemporaryDirectory() as spare:
        models, pieces = family.models or Path(spare), family.runs[0].pieces
        bench = _Sentences(models, family.data, pieces) if pieces else _Tables(models, *family.data)
        for run in family.runs:
            try:
                outcomes.append(_measure(run, bench))
            except (Exception, SystemExit) as error:
                outcomes.append(describe(error))
    return outcomes


def describe(error: BaseException) -> str:
    """An error as the outcome of a run."""
    return f"{type(error).__name__}: {error}"


def _measure(run: Run, bench: _Bench) -> Outcome:
    start = time.time()
    lines, best, history = bench.decode(run)
    forms, test, words, overlap = bench.test(run.input, lines)
    insertions, deletions = find_edit_errors([] if run.pieces else words)
    asked = {"input": run.input, "search": spell(run.search)}
    more: dict[str, Any] = overlap | (asked | count_repeats(words) if run.search else {})
    result = Result(
        system=run.system,
        language=run.language,
        size=run.size,
        student_forcing="" if run.student_forcing is None else f"{run.student_forcing:g}",
        counter=run.counter,
        added=spell(run.added),
        seed=run.seed,
        dev_accuracy=round(best.scores.accuracy, 3),
        dev_edit_distance=round(best.scores.edit_distance, 4),
        accuracy=round(test.accuracy, 3),
        edit_distance=round(test.edit_distance, 4),
        normalized_edit_distance=round(test.normalized_edit_distance, 4),
        loop_rate=round(test.loop_rate, 3),
        best_step=best.step,
        last_step=history[-1].step,
        insertions=insertions.count,
        inserted_symbols=insertions.symbols,
        insertion_example=insertions.example,
        deletions=deletions.count,
        deleted_symbols=deletions.symbols,
        deletion_example=deletions.example,
        dev_loop_rates=" ".join(f"{v.epoch:g}:{v.scores.loop_rate:.3g}" for v in history),
        changes=run.changes,
        settings=run.settings,
        data=run.data,
        key=run.key,
        **more,
    )
    details = {
        "stages": run.stages,
        "seconds": round(time.time() - start, 1),
        "dev_accuracies": [[v.step, v.scores.accuracy] for v in history],
        "predictions": forms,
    }
    return result, details
