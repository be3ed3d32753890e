"""One small network learns a model's table, and that model's answers to made-up questions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple
from unicodedata import normalize

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.settings import TrainingSettings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.evaluation import inflector_of
from onmt_studentforce.ensemble.job import Job
from onmt_studentforce.ensemble.plan import VALIDATIONS, network_options
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.portable.questions import Questioner
from onmt_studentforce.support.events import Listener, Progress
from onmt_studentforce.support.files import write_text
from onmt_studentforce.support.iterate import chunks

QUESTIONS = 20_000  # for a table of up to 1,000 rows
KEPT_BACK = 0.1  # of the answers, on which the student's confidence is fitted
EPOCHS = 9
MOST_WITH_FORMS = 4000  # questions that draw on their word's other forms, which is slow


class Answer(NamedTuple):
    """A made-up row with the teacher's form, and the teacher's confidence in it."""

    row: Row
    confidence: float


class Teacher:
    """A model, and the rows that its student is to learn."""

    def __init__(
        self, metadata: Metadata, weights: Mapping[str, bytes], rows: Sequence[Row]
    ) -> None:
        self.model, self.rows, self._weights = inflector_of(metadata, weights), rows, weights

    def answers(self, path: Path, listen: Listener) -> list[Answer]:
        """The answers to made-up questions. They are kept at `path`, so that a run can resume."""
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
        metadata, found = self.model.metadata, dict[Row, tuple[str, float]]()
        known = [row for row in questions if metadata.attested.has_lemma(row.lemma)]
        slow = known[:MOST_WITH_FORMS] if any(m.reads_forms for m in metadata.members) else []
        plain = inflector_of(replace(metadata, words=[]), self._weights)
        for model, rows in (self.model, slow), (plain, questions):
            for chunk in chunks([row for row in rows if row not in found], 4000):
                for row, prediction, doubts, kind in model.results(chunk):
                    # A doubted form teaches how to go on, but its confidence is no measurement.
                    form = normalize("NFC", prediction.form) if kind else ""
                    found[row] = form, -1 if doubts else prediction.confidence
                listen(Progress(len(found) / len(questions)))
        listen(Progress(1, is_over=True))
        return [found[row] for row in questions]

    def job(self, name: str, answers: Sequence[Answer], folder: Path) -> Job:
        """The student's training. It starts from the teacher's `edit` network, if it has one."""
        learned = [answer.row for answer in answers[round(KEPT_BACK * len(answers)) :]]
        repeats = min(max(len(learned) // len(self.rows) // 3, 1), 3)
        corpus = Corpus.of(self.model.task.pairs([*self.rows] * repeats + learned))
        start = next(filter(_can_be_exported, self.model.metadata.members), None)
        settings = self._settings(len(corpus.examples), start)
        job = Job(name, name, False, settings, corpus, [], folder)
        return replace(job, start=(start, self._weights[start.sha256])) if start else job

    def _settings(self, examples: int, start: Member | None) -> TrainingSettings:
        """The answers are many and agree with each other, so little has to be smoothed out."""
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
    is_plain = member.settings.counter.mode == "n" and not (member.backward or member.reads_forms)
    return member.settings.kind == "edit" and is_plain
