"""From a table's rows to a finished model, in stages."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell, form_shares
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tasks import choose_task
from onmt_studentforce.data.tasks.inflection import ENOUGH_ROWS, FEW_ROWS
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.ensemble.analysis import AnalyzerTraining
from onmt_studentforce.ensemble.evaluation import (
    Outcome,
    attest,
    evaluate_on_dev,
    ranked,
    scored,
    weighed,
)
from onmt_studentforce.ensemble.job import ENOUGH_DEV, Job
from onmt_studentforce.ensemble.progress import Tracker
from onmt_studentforce.ensemble.scheduling import (
    Publisher,
    choose,
    first_jobs,
    run_jobs,
    second_jobs,
    untuned,
)
from onmt_studentforce.ensemble.split import Split, Trial
from onmt_studentforce.ensemble.training_data import TrainingData
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.model.attested import Attested
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.paradigms.known_forms import KnownForms
from onmt_studentforce.model.paradigms.ranking import USUAL_WEIGHTS, Weights
from onmt_studentforce.model.paradigms.words import Paradigms, find_word_tags
from onmt_studentforce.model.shapes import Shapes
from onmt_studentforce.model.storage.metadata import Metadata, StoredWord
from onmt_studentforce.support.events import Listener, Notice, ignore
from onmt_studentforce.support.files import Readers
from onmt_studentforce.tables.table import Table

POWER = 0.5  # A form that every network thinks fair beats one that a single one is sure of.
SMALL_TABLE = 20_000  # Below this, the held-out rows are worth learning too.
MOST_NAMED, FEWEST_FORMS = 1000, 6  # words with a tag of their own, and the rows that one needs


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
        filled = table.filled()
        self.task = choose_task(filled, table.reading.notation, options.task)
        self.rows = by_cell(filled)
        listen(table.report(self.task.name))
        word_tags = find_word_tags(row for row in table.rows if not row.is_headword)
        self._blank = Metadata(
            reading=table.reading,
            task=self.task.name,
            tag_sets=[],
            word_tags=word_tags,
            spelling=Spelling.of((row.written_form for row in filled), table.spaced),
            letters=self.task.letters,
            power=POWER,
        )
        self.paradigms = Paradigms(Inventory.of(self.rows, table.reading), word_tags)
        self._reads_forms = not table.spaced and self._known_forms(self.rows).are_paradigms()
        self._related: list[Pair] = []
        self.analyzes = False  # whether the model is to have an analyzer

    def borrow(self, rows: Sequence[Row], readers: Readers) -> None:
        """Have a second ensemble learn these rows of another language too."""
        self._related, self.readers = self.task.pairs(rows), self.readers & readers

    @property
    def settings(self) -> str:
        """A digest of all that decides a training, but for the table."""
        values = repr(replace(self.options, jobs=None)), self._related, self.analyzes
        return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]

    def identity(self, splits: Sequence[Split]) -> object:
        """All that decides a training on these splits, as JSON."""
        parts = ([(*row.key, *row.forms) for row in part] for split in splits for part in split)
        return [self.settings, repr(self.task), *parts]

    def learn(self, trial: Trial, runs: Path, preview: Path | None = None) -> Learned:
        """Train, score and finish the model.

        Args:
            trial: Which rows are learned first, and which are scored.
            runs: The folder for checkpoints.
            preview: A folder that is to hold the best model so far, all the while.
        """
        split, folds, sizes = trial
        metadata = self.metadata(split.train)
        first, second = self.jobs(self.options, split, runs, self.data(split.train)), []
        if len(split.train) < len(self.rows) < SMALL_TABLE:
            self.listen(
                Notice(f"Each network is scored, and then learns all {len(self.rows)} rows.")
            )
            second = second_jobs(first, runs / "whole", self.data(self.rows))
        publisher = Publisher(preview, metadata, first, self.readers) if preview else None
        analysis = AnalyzerTraining(self.options, self.task, self.paradigms.inventory)
        if self.analyzes:
            analysis.plan(split, self.rows if second else [], runs)
        self._run([*first, *analysis.first, *second, *analysis.second], publisher)
        members, weights = choose(first)
        members = weighed(members, len(split.dev))
        metadata = replace(metadata, members=members, ranking=USUAL_WEIGHTS)
        ranking, outcomes = ranked(evaluate_on_dev(metadata, weights, split, sizes))
        if self.analyzes:
            self.listen(analysis.score(metadata, weights, split))
        if folds:
            outcomes = [o for o in outcomes if o.kind not in (RowKind.NEW, RowKind.NEW_GIVEN)]
            outcomes += self._new_lemmas_by_folds(folds, runs, ranking)
        if second:
            later, weights = choose(second)
            members = [
                replace(new, dev_accuracy=old.dev_accuracy, weight=old.weight)
                for old, new in zip(metadata.members, later, strict=True)
            ]
            metadata = replace(self.metadata(self.rows), members=members)
        metadata = self.finish(replace(scored(metadata, outcomes), ranking=ranking), weights)
        if self.analyzes:
            analyzer, own = analysis.finish(self.table.filled())
            metadata, weights = replace(metadata, analyzer=analyzer), weights | own
        learned_all = bool(second) or len(split.train) == len(self.rows)
        return Learned(replace(metadata, learned_all=learned_all), weights, outcomes)

    def finish(self, metadata: Metadata, weights: Mapping[str, bytes]) -> Metadata:
        """The metadata with all of the table's cells and words."""
        absent = [row for row in self.table.rows if row.absent and row.lemma]
        metadata = attest(metadata, weights, self.rows + absent, form_shares(self.table.filled()))
        return replace(metadata, words=self._stored_words(), finished=True)

    def _stored_words(self) -> list[StoredWord]:
        """The table's forms. Homonyms are left out, as a question cannot tell which it means."""
        known = self._known_forms(self.table.filled() if self.task.copies else [])
        written = self.paradigms.inventory.sets
        return [
            (word.lemma, {written[tags]: form for tags, form in forms.items()})
            for word, forms in known.words.items()
            if word.lemma and not known.is_homonym(Row(word.lemma, "", ()))
        ]

    def _new_lemmas_by_folds(
        self, folds: Sequence[Split], runs: Path, ranking: dict[str, Weights]
    ) -> list[Outcome]:
        self.listen(
            Notice(f"Lemmas are too few to hold out, so {len(folds)} folds score new ones.")
        )
        models = self.fold_models(replace(untuned(self.options), effort="quick"), folds, runs)
        return [
            outcome
            for fold, (metadata, weights) in zip(folds, models, strict=True)
            for outcome in evaluate_on_dev(replace(metadata, ranking=ranking), weights, fold)
        ]

    def fold_models(
        self, options: TrainingOptions, folds: Sequence[Split], runs: Path
    ) -> list[tuple[Metadata, dict[str, bytes]]]:
        """A model for each fold, with its weights.

        Its networks see too few dev rows to choose a checkpoint by, so the dev score stays fair.
        """
        work = []
        for i, fold in enumerate(folds, 1):
            jobs = self.jobs(
                options, fold._replace(dev=fold.dev[: ENOUGH_DEV // 4]), runs / "folds"
            )
            work.append([replace(job, name=f"fold-{i}-{job.name}") for job in jobs])
        self._run([job for jobs in work for job in jobs])
        return [
            (replace(self.metadata(fold.train), members=members), weights)
            for fold, (members, weights) in zip(folds, map(choose, work), strict=True)
        ]

    def _run(self, jobs: list[Job], publisher: Publisher | None = None) -> None:
        with closing(Tracker(jobs, self.listen)) as tracker:
            run_jobs(jobs, self.workers, tracker, publisher)

    def jobs(
        self, options: TrainingOptions, split: Split, runs: Path, data: TrainingData | None = None
    ) -> list[Job]:
        """The jobs of a first stage. Without `data`, they learn the split's rows and no more."""
        data = data or TrainingData(self.task.pairs(split.train))
        return first_jobs(
            options,
            self.task,
            runs,
            data,
            list(map(self.task.pair, self._named(split.dev, split.train))),
        )

    def data(self, rows: Sequence[Row]) -> TrainingData:
        """All that a model of these rows learns."""
        places = defaultdict(list)
        if self._reads_forms:
            for i, row in enumerate(each for each in rows for _ in each.forms):
                places[self.paradigms.word(row)].append(i)
        pairs = self.task.pairs(self._named(rows, rows))
        return TrainingData(pairs, list(places.values()), self._related)

    def _named(self, rows: Sequence[Row], trained: Sequence[Row]) -> list[Row]:
        """The rows, with a tag for each word of which training has enough to learn its habits."""
        if not self.task.copies or len(trained) < (FEW_ROWS if self._reads_forms else ENOUGH_ROWS):
            return list(rows)
        counts = Counter(self.paradigms.word(row).tag for row in trained)
        named = {tag for tag, count in counts.most_common(MOST_NAMED) if count >= FEWEST_FORMS}
        tags = (self.paradigms.word(row).tag for row in rows)
        return [
            row._replace(tags=(*row.tags, tag)) if tag in named else row
            for row, tag in zip(rows, tags, strict=True)
        ]

    def metadata(self, trained: Sequence[Row]) -> Metadata:
        """The metadata of a model of these rows, but for its networks, scores and forms."""
        tags = {tag for row in trained for tag in row.tags}
        known = {r.tags: r.written_tags for r in self.rows if r.tags and tags >= {*r.tags}}
        learned = replace(
            self._blank,
            tag_sets=[known[tag_set] for tag_set in sorted(known)],
            patterns=self._known_forms(trained).patterns(),
            lemmas=len({row.lemma for row in trained}),
            attested=Attested.of_lemmas(trained),
            shapes=Shapes.of(trained, self.task.notation.spaced_lemmas),
        )
        if not self.task.uses_graphones(len(self.rows)):
            return learned
        from onmt_studentforce.data.alignment.graphones import Graphones

        words = self.task.pairs(row._replace(tags=()) for row in trained)
        return replace(
            learned, graphones=asdict(Graphones.learn(words, self.task.known_form_bonus))
        )

    def _known_forms(self, rows: Sequence[Row]) -> KnownForms:
        return KnownForms(self.paradigms, (), rows)
