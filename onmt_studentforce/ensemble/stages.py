"""From a table's rows to a finished model, in stages."""

import hashlib
import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tasks import choose_task
from onmt_studentforce.data.tasks.inflection import Inflection
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.ensemble import evaluation
from onmt_studentforce.ensemble.evaluation import Outcome, pipeline_of, predict_held_out
from onmt_studentforce.ensemble.job import ENOUGH_DEV, Job
from onmt_studentforce.ensemble.plan import first_jobs, second_jobs
from onmt_studentforce.ensemble.scheduling import choose, run_jobs
from onmt_studentforce.ensemble.split import Split, Trial
from onmt_studentforce.ensemble.training_set import TrainingSet
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.lexicon import entries_of
from onmt_studentforce.model.loglinear import Weights, priors
from onmt_studentforce.model.paradigms.words import Paradigms, find_word_tags
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.shapes import Shapes
from onmt_studentforce.model.storage.folder import write_folder
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.model.word_list import Ranks
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice, ignore
from onmt_studentforce.support.files import Readers
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.table import Table

POWER = 0.5  # A form that every network thinks fair beats one that a single one is sure of.
DOUBT = 0.05  # On the 2018 dev sets, sparing networks below this changes no form.
SMALL_TABLE = 20_000  # Below this, the held-out rows are worth learning too.


class Learned(NamedTuple):
    """A finished model, and how it did on each dev row."""

    metadata: Metadata
    weights: dict[str, bytes]  # each file's content, by its checksum
    outcomes: list[Outcome]


class Stages:
    """The training of one table's model."""

    def __init__(self, table: Table, options: TrainingOptions, listen: Listener = ignore) -> None:
        self.table, self.options, self.listen = table, options, listen
        self.workers, self.readers = Workers(options.jobs), table.readers
        self.rows, has_lemmas = by_cell(filled := table.filled()), table.reading.has_lemmas
        if not has_lemmas and len({row.entry for row in filled}) == len(filled):
            raise InputError(
                f"{table.name} has no lemmas, and no word has two forms, "
                "so nothing shows how one cell follows from another"
            )
        if not has_lemmas and options.task not in (None, Inflection.name):
            raise InputError(f"{option('task', options.task)} needs a column of words")
        # Beside those with lemmas, such words are never held out.
        self._nameless = [x for x in table.rows if has_lemmas and x.lacks_lemma and x.form]
        self._word_tags = find_word_tags(row for row in table.rows if not row.is_headword)
        self.paradigms = Paradigms(Inventory.of(self.rows, table.reading), self._word_tags)
        self.task = replace(
            choose_task(filled, table.reading.notation, options.task),
            has_paradigms=not has_lemmas or not table.spaced and self.paradigms.are_full(self.rows),
            has_lemmas=has_lemmas,
        )
        self._spelling = Spelling.of((row.written_form for row in filled), table.spaced)
        self.related: list[Pair] = []
        self.words: Ranks = {}
        self.analyzes = False  # whether the model is to have an analyzer
        listen(table.report(self.task.name))

    def borrow(self, rows: Sequence[Row], readers: Readers) -> None:
        """Have a second ensemble learn these rows of another language too."""
        self.related, self.readers = self.task.pairs(rows), self.readers & readers

    @property
    def settings(self) -> dict[str, object]:
        """All that decides a training, but for the table."""
        related = hashlib.sha256(json.dumps(self.related).encode()).hexdigest()[:16]
        return asdict(replace(self.options, jobs=None)) | {"related": related * bool(self.related)}

    def identity(self, splits: Sequence[Split]) -> object:
        """Return all that decides a training on these splits, as JSON."""
        own = [self._nameless, *(part for split in splits for part in split)]
        parts = ([(*row.key, *row.forms) for row in part] for part in own)
        return [self.settings, self.analyzes, repr(self.task), *parts]

    def training_set(self, rows: Sequence[Row], tokens: Set[str] | None = None) -> TrainingSet:
        """Return all that a model of these rows learns."""
        return TrainingSet(
            [*rows, *self._nameless], self.task, self.paradigms, self.related, tokens
        )

    def learn(self, trial: Trial, runs: Path, preview: Path | None = None) -> Learned:
        """Train, score and finish the model.

        Args:
            trial: Which rows are learned first, and which are scored.
            runs: The folder for checkpoints.
            preview: A folder that is to hold the best model so far, all the while.
        """
        split, metadata, second = trial.split, self.metadata(trial.split), []
        first = first_jobs(
            self.options, self.training_set(split.train), split.dev, runs, self.analyzes
        )
        if len(split.train) < len(self.rows) < SMALL_TABLE:
            self.listen(
                Notice(f"Each network is scored, and then learns all {len(self.rows)} rows.")
            )
            second = second_jobs(first, self.training_set(self.rows), runs / "whole")

        def publish(jobs: Sequence[Job]) -> None:
            members, weights = choose(jobs)
            write_folder(preview or runs, replace(metadata, members=members), weights, self.readers)

        run_jobs(first + second, self.workers, self.listen, publish if preview else None)
        members, weights = choose(first)
        members = evaluation.weighed(members, len(split.dev))
        features, dev, outcomes = self._score(
            replace(metadata, members=members), weights, trial, runs
        )
        if second:
            later, weights = choose(second)
            members = [replace(x, weight=old.weight) for old, x in zip(members, later, strict=True)]
        learned_all = bool(second) or len(split.train) == len(self.rows)
        whole = replace(self.metadata(), members=members, features=features, dev=dev)
        words = self.words if self.analyzes or "list: listed" in features["forms"] else {}
        whole = replace(whole, finished=True, learned_all=learned_all, words=words)
        return Learned(whole, weights, outcomes)

    def _score(
        self, metadata: Metadata, weights: Mapping[str, bytes], trial: Trial, runs: Path
    ) -> tuple[dict[str, Weights], dict[str, dict[str, float]], list[Outcome]]:
        """Fit the features' weights on the held-out rows, and score those."""
        model = pipeline_of(metadata, weights)
        if self.words:
            model, plain = pipeline_of(replace(metadata, words=self.words), weights), model
            ranker, outcomes, tried = evaluation.fit_with_list(model, plain, trial)
            self.listen(tried)
        else:
            ranker, outcomes = evaluation.fit_ranker(
                predict_held_out(model, trial.split, trial.sizes)
            )
        if trial.folds:
            self.listen(
                Notice(
                    f"Lemmas are too few to hold out, so {len(trial.folds)} folds score new ones."
                )
            )
            outcomes = [x for x in outcomes if x.ranking.kind in (RowKind.KNOWN, RowKind.GIVEN)]
            quick = replace(self.options.untuned(), effort="quick")
            for fold, own in zip(
                trial.folds, self.fold_models(quick, trial.folds, runs), strict=True
            ):
                outcomes += predict_held_out(own, fold)
        examples = evaluation.examples_to_calibrate(outcomes)
        features = {"forms": ranker} | evaluation.fit_confidence("confidence", examples)
        dev = evaluation.dev_scores(outcomes, self.table.spaced)
        if self.analyzes:
            fitted, dev["analyses"] = evaluation.fit_analyzer(model, trial.split.dev)
            features |= fitted
        return features, dev, outcomes

    def fold_models(
        self, options: TrainingOptions, folds: Sequence[Split], runs: Path
    ) -> list[Pipeline]:
        """Train a model for each fold. To be quick, it learns only to inflect lemmas.

        Its networks see too few dev rows to choose a checkpoint by, so the dev score stays fair.
        """
        task, work = replace(self.task, has_paradigms=not self.task.has_lemmas), []
        for i, (train, dev) in enumerate(folds, 1):
            data = TrainingSet(train, task, self.paradigms, tokens=frozenset())
            jobs = first_jobs(options, data, dev[: ENOUGH_DEV // 4], runs / "folds")
            work.append([replace(job, name=f"fold-{i}-{job.name}") for job in jobs])
        run_jobs([job for jobs in work for job in jobs], self.workers, self.listen)
        return [
            pipeline_of(replace(self.metadata(fold), members=members), weights)
            for fold, (members, weights) in zip(folds, map(choose, work), strict=True)
        ]

    def metadata(self, split: Split | None = None) -> Metadata:
        """Describe a model of the table, or of a split's training rows, but for its networks."""
        trained, graphones = split.train if split else self.rows, None
        tags, rows = {tag for row in trained for tag in row.tags}, self.table.rows
        if split:  # The gaps would name the held-out words as headwords.
            keys = {row.key for row in (*trained, *self._nameless)}
            rows = [row for row in rows if row.key in keys]
        known = {r.tags: r.written_tags for r in self.rows if r.tags and tags >= {*r.tags}}
        if self.task.uses_graphones(len(self.rows)):
            from onmt_studentforce.data.alignment.graphones import learn_alignment

            words = self.task.pairs(row._replace(tags=()) for row in trained)
            graphones = learn_alignment(words) | {"bonus": self.task.known_form_bonus}
        return Metadata(
            reading=self.table.reading,
            task=self.task.name,
            tag_sets=[known[tag_set] for tag_set in sorted(known)],
            word_tags=self._word_tags,
            spelling=self._spelling,
            letters=self.task.letters,
            shapes=Shapes.of(trained, self.task.notation.spaced_lemmas),
            options=self.settings,
            power=POWER,
            doubt=DOUBT * (self.task.copies and not graphones),
            graphones=graphones,
            features={name: priors()[name] for name in ("forms", "confidence")},
            lexicon=entries_of(rows),
        )
