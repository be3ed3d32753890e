"""One small network learns a model's table, and its answers to made-up questions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.settings import TrainingSettings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.data.variables import COPY, fold_copy
from onmt_studentforce.ensemble.job import Job
from onmt_studentforce.ensemble.plan import VALIDATIONS, network_options
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.storage.metadata import Member, NetworkRole
from onmt_studentforce.portable.questions import Questioner
from onmt_studentforce.support.events import Listener, Progress
from onmt_studentforce.support.files import write_text
from onmt_studentforce.support.iterate import chunks

QUESTIONS = 20_000  # for a table of up to 1,000 rows
KEPT_BACK = 0.1  # of the answers, on which the export's confidence is fitted
EPOCHS = 9
MOST_WITH_FORMS = 4000  # questions that draw on their word's other forms, which is slow


class Answer(NamedTuple):
    """A made-up row with the model's form, and the model's confidence in it."""

    row: Row
    confidence: float


class Distillation:
    """A model, and the rows that its export is to learn."""

    def __init__(self, model: Pipeline, weights: Mapping[str, bytes], rows: Sequence[Row]) -> None:
        self.model, self.rows, self._weights = model, rows, weights

    def answers(self, path: Path, listen: Listener) -> list[Answer]:
        """Have the model answer made-up questions. A run can resume from those at `path`."""
        questions = self._questions()
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps(self._ask(questions, listen)))
        found = zip(questions, json.loads(path.read_bytes()), strict=True)
        return [Answer(row._replace(form=form), chance) for row, (form, chance) in found if form]

    def _questions(self) -> list[Row]:
        questioner, random = Questioner(self.rows, self.model.task.notation), Random(0)
        count = round(QUESTIONS * max(len(self.rows) / 1000, 1) ** 0.45)
        asked = (self.model.inventory.adopted(questioner.ask(random)) for _ in range(count))
        given = {row.key for row in self.rows}
        return [row for key, row in {row.key: row for row in asked}.items() if key not in given]

    def _ask(self, questions: list[Row], listen: Listener) -> list[tuple[str, float]]:
        model, found = self.model, dict[Row, tuple[str, float]]()
        known = [row for row in questions if model.lexicon.has_lemma(row.lemma)]
        slow = known[:MOST_WITH_FORMS] if model.task.has_paradigms else []
        for context, rows in (Context(), slow), (model.without_forms(), questions):
            for chunk in chunks([row for row in rows if row not in found], 4000):
                for row, prediction, doubts, kind in model.results(chunk, context=context):
                    # A doubted form teaches how to go on, but its confidence is no measurement.
                    form = prediction.form if kind else ""
                    found[row] = form, -1 if doubts else prediction.confidence
                listen(Progress(len(found) / len(questions)))
        listen(Progress(1, is_over=True))
        return [found[row] for row in questions]

    def job(self, name: str, answers: Sequence[Answer], folder: Path) -> Job:
        """Plan the export's training. It starts from the model's `edit` network, if it has one."""
        rows = self.learned(answers)
        if any(COPY in member.symbols["target"] for member in self.model.metadata.members):
            rows = [row._replace(form=fold_copy(row.lemma, row.form)) for row in rows]
        return self.student(name, self.model.task.pairs(rows), NetworkRole.INFLECTOR, folder)

    def learned(self, answers: Sequence[Answer]) -> list[Row]:
        """Put the table's rows, a few times over, beside the answers that are not kept back."""
        learned = [answer.row for answer in answers[round(KEPT_BACK * len(answers)) :]]
        repeats = min(max(len(learned) // len(self.rows) // 3, 1), 3)
        return [*self.rows] * repeats + learned

    def student(self, name: str, pairs: Sequence[Pair], role: NetworkRole, folder: Path) -> Job:
        """Plan the training of a network that starts from one of this `role`, if any fits."""
        corpus = Corpus.of(pairs)
        start = next(filter(_can_be_exported, self.model.metadata.having(role)), None)
        settings = self._settings(len(corpus.examples), start)
        if not pairs[0].tags:
            settings = replace(settings, model=replace(settings.model, tag_attention=False))
        job = Job(name, name, False, settings, corpus, [], folder)
        if not start:
            return job
        return replace(job, start=(replace(start, name=name, step=0), self._weights[start.sha256]))

    def _settings(self, examples: int, start: Member | None) -> TrainingSettings:
        """Choose the settings. The answers are many and consistent, so little is smoothed."""
        task, batch = self.model.task, 64 if examples < 100_000 else 128
        epochs = EPOCHS * min(QUESTIONS / examples, 1) ** 0.3 * (1 if start else 2)
        interval = max(round(epochs * examples / batch / VALIDATIONS), 30)
        usual = network_options(TrainingOptions(), task, "edit", len(self.rows), 0)
        settings = training_settings(
            usual
            | {
                "seed": 1,
                "batch_size": batch,
                "train_steps": VALIDATIONS * interval,
                "valid_steps": interval,
                "learning_rate": usual["learning_rate"] * 0.6,
                "start_decay_steps": 6 * interval,
                "decay_steps": interval,
                "weight_shrink": 0.05,
                "average_decay": 0.005,
                "dropout": [0.0],
                "made_up_rate": 0.0,
            }
        )
        return replace(settings, model=replace(start.settings, dropout=0)) if start else settings


def _can_be_exported(member: Member) -> bool:
    is_plain = member.settings.counter.mode == "n" and not member.backward
    return member.settings.kind == "edit" and is_plain
