"""A trained model, ready to predict."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from onmt_studentforce.api.confidence import GIVEN, GUESS, KNOWN, NEW, confidences
from onmt_studentforce.api.folder import Description, read_description, read_weights
from onmt_studentforce.api.networks import Forms, Networks
from onmt_studentforce.errors import InputError
from onmt_studentforce.limits import MAX_N_BEST
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.rows import Row, make_row
from onmt_studentforce.tables.sources import Source
from onmt_studentforce.tables.spelling import Spelling
from onmt_studentforce.tables.table import guided, read_table
from onmt_studentforce.tables.tags import AnyTags, tag_text
from onmt_studentforce.tasks import TASKS
from onmt_studentforce.tasks.inventory import Inventory
from onmt_studentforce.tasks.known_forms import Case, KnownForms, Query
from onmt_studentforce.tasks.paradigms import Paradigms

NO_ANSWER = "the model finds no form that ends"


@dataclass(frozen=True)
class Prediction:
    """`confidence` estimates the chance, from 0 to 1, that `form` is right.

    `form` is empty if there are `doubts`, unless a guess was asked for and could be made.
    """

    lemma: str
    form: str
    tags: str
    confidence: float
    alternatives: tuple[tuple[str, float], ...] = ()  # the next best forms, with confidences
    unseen_tags: tuple[str, ...] = ()  # that training never saw
    doubts: tuple[str, ...] = ()  # each a sentence, such as that a tag or letter is unseen


class Ranking(NamedTuple):
    """One row's forms, before they are calibrated. An attested one has no `kind`."""

    forms: Forms
    kind: str | None
    doubts: tuple[str, ...] = ()


class Question(NamedTuple):
    """One row, before the networks are asked."""

    kind: str
    doubts: tuple[str, ...]
    queries: list[Query]
    attested: list[str] | None = None  # empty if the networks' best form is
    case: Case | None = None

    def ranking(self, answers: Mapping[Query, Forms]) -> Ranking:
        forms = answers[self.queries[0]] if self.queries else {}
        forms = self.case.decide(answers) if self.case else forms
        if self.attested is not None:
            sure = dict.fromkeys(self.attested or list(forms)[:1], 1.0)
            return Ranking(sure | {form: 0.0 for form in forms if form not in sure}, None)
        return Ranking(
            forms, self.kind, self.doubts + (NO_ANSWER,) * bool(self.queries and not forms)
        )


def load(folder: str | os.PathLike[str]) -> "Inflector":
    """Load a folder from `train`. This runs no pickle, and does not import OpenNMT-py."""
    description = read_description(Path(folder))
    weights = {member.sha256: read_weights(Path(folder), member) for member in description.members}
    return Inflector(description, weights)


class Inflector:
    """Made by `train` or `load`."""

    def __init__(self, description: Description, weights: Mapping[str, bytes]) -> None:
        self.description = description
        self.task = TASKS[description.task](
            description.reading.notation, description.letters, bool(description.tag_sets)
        )
        self.networks = Networks(
            self.task,
            [m for m in description.members if not m.reads_forms],
            weights,
            description.power,
            description.graphones,
        )
        readers = [member for member in description.members if member.reads_forms]
        self._reader = Networks(self.task, readers, weights) if readers else self.networks
        self.inventory = Inventory(description.tag_sets, description.reading)
        self.paradigms = Paradigms(self.inventory, description.word_tags)

    @property
    def dev_accuracy(self) -> float | None:
        """In percent, on new lemmas if any were scored; None if training was interrupted."""
        return next((scores["accuracy"] for scores in self.description.dev.values()), None)

    def inflect(self, lemma: str, tags: AnyTags = "", *, guess: bool = False) -> str:
        """One word's form. Without `guess`, a tag or letter that training never saw is an error."""
        (prediction,) = self._predict_word(lemma, [tag_text(tags)], 1, guess)
        if not prediction.form:
            advice = (
                "" if guess or NO_ANSWER in prediction.doubts else "; guess=True predicts anyway"
            )
            raise InputError(f"{lemma}: {'; '.join(prediction.doubts)}{advice}")
        return prediction.form

    def predict(
        self, table: Source, *, n_best: int = 1, guess: bool = False, **reading: Any
    ) -> list[Prediction]:
        """A prediction for every row of a file, or of rows such as `[("walk", "V;PST")]`."""
        if not isinstance(table, str | os.PathLike) and not (table := list(table)):
            return []
        read = read_table(table, self.read_options(**reading))
        spelling, known = self.spelling(read.rows), self.known_forms(read.rows)
        return self.predict_rows(read.rows, n_best, read.name, guess, spelling, known)

    def paradigm(
        self, lemma: str, pos: AnyTags = "", *, n_best: int = 1, guess: bool = False
    ) -> list[Prediction]:
        """The lemma's form for every tag set that training saw with the tags `pos`, as `N;FEM`."""
        return self._predict_word(lemma, self.paradigms.tag_sets(tag_text(pos)), n_best, guess)

    def _predict_word(
        self, lemma: str, sets: list[str], n_best: int, guess: bool
    ) -> list[Prediction]:
        rows = [make_row(lemma, "", tags, "the word", 1, self.task.notation) for tags in sets]
        return self.predict_rows(rows, n_best, "the word", guess, self.spelling(rows[:1]))

    def read_options(self, **reading: Any) -> ReadOptions:
        options = ReadOptions(**reading, purpose="fill")
        return guided(options, self.description.reading, self.inventory.tags)

    def spelling(self, rows: Iterable[Row]) -> Spelling:
        """As these rows spell their forms, or else their lemmas, or else as training did."""
        words = [(row.written_form, row.written_lemma) for row in rows]
        forms, lemmas = (Spelling.of(word[i] for word in words) for i in (0, 1))
        return forms.before(lemmas).before(self.description.spelling)

    def known_forms(self, rows: Iterable[Row]) -> KnownForms:
        """The model's patterns are joined by those of the rows' words that training lacked."""
        description = self.description
        useful = (self.inventory.adopted(row) for row in rows if description.lemmas)
        known = KnownForms(self.paradigms, description.patterns, useful, description.lemmas)
        known.consulted += known.patterns(least=1, but=description.attested.has_lemma)
        return known

    def check(self, rows: Iterable[Row], name: str) -> None:
        for row in rows:
            if self.inventory.tags and not self.inventory.read(row.written_tags)[0]:
                raise InputError(
                    f"{name}, line {row.line}: the tags are missing, and this model needs them "
                    "(if they are there, name the columns with --columns)"
                )

    def predict_rows(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        name: str = "the word",
        guess: bool = False,
        spelling: Spelling | None = None,
        known: KnownForms | None = None,
    ) -> list[Prediction]:
        """The forms are in NFC without a `spelling`. Only gaps draw on the `known` forms."""
        if not 1 <= n_best <= MAX_N_BEST:
            raise InputError(f"--n-best takes 1 to {MAX_N_BEST} forms, not {n_best}")
        self.check(rows, name)
        write, fits = (spelling or Spelling()).write, self.description.calibration
        predictions = []
        for row, (forms, kind, doubts) in zip(
            rows, self.rank(rows, n_best, guess, known), strict=True
        ):
            chances = list(forms.values())[:n_best]
            if kind and forms:
                chances = confidences(chances, fits.get(kind) or fits.get(NEW) or (1, 0))
            best, *others = list(zip(map(write, forms), chances, strict=False)) or [("", 0.0)]
            unseen = self.inventory.read(row.written_tags)[1]
            rest = row.written_tags, best[1], tuple(others), unseen, doubts
            predictions.append(Prediction(row.lemma, best[0], *rest))
        return predictions

    def rank(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        guess: bool = True,
        known: KnownForms | None = None,
    ) -> list[Ranking]:
        questions = [self.question(row, guess, known) for row in rows]
        answers = self.answer(questions, n_best)
        return [question.ranking(answers) for question in questions]

    def answer(self, questions: Sequence[Question], n_best: int = 1) -> dict[Query, Forms]:
        """Each question's first query is of the lemma, and the others of known forms."""
        answers = self.networks.search([q for each in questions for q in each.queries[:1]], n_best)
        return answers | self._reader.search(
            [q for each in questions for q in each.queries[1:]], n_best
        )

    def question(self, row: Row, guess: bool, known: KnownForms | None) -> Question:
        row, attested = self.inventory.adopted(row), self.description.attested
        word, letters = self.task.readable(row.lemma, self.networks.tokens)
        doubts = self.inventory.read(row.written_tags)[2]
        unit = "phone" if self.task.notation.spaced_lemmas else "letter"
        doubts += tuple(f"training never saw the {unit} {letter!r}" for letter in letters)
        kind = GUESS if doubts else KNOWN if attested.has_lemma(row.lemma) else NEW
        queries = [(word, row.tags)] if word else []
        given = known.of(row) if known and row.is_gap else {}
        sure = None if known and known.is_homonym(row) else attested.look_up(row)
        if row.tags in given or sure is not None:
            return Question(kind, (), queries, [given[row.tags]] if row.tags in given else sure)
        if doubts and not guess:
            return Question(kind, doubts, [])
        if known and given and queries:
            case = known.case(row, queries[0], self._reader.tokens)
            if case.analogies or case.queries[1:]:
                return Question(GIVEN, doubts, case.queries, None, case)
        return Question(kind, doubts, queries)
