"""A trained model, ready to predict."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tags import AnyTags, Tags, tag_text
from onmt_studentforce.data.tasks import TASKS
from onmt_studentforce.data.tokens import source_tokens
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer, Token
from onmt_studentforce.model.analysis.experience import Experience
from onmt_studentforce.model.analysis.readings import Readings
from onmt_studentforce.model.confidence import RowKind, confidences
from onmt_studentforce.model.doubts import UNMEASURED, Doubt, DoubtKind, Effect
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.networks import BEAM_SIZE, Networks
from onmt_studentforce.model.paradigms.case import Query
from onmt_studentforce.model.paradigms.known_forms import KnownForms, Words
from onmt_studentforce.model.paradigms.words import Paradigms
from onmt_studentforce.model.pooling import Ensemble
from onmt_studentforce.model.predictions import Prediction, Result
from onmt_studentforce.model.questions import Answers, Question, Ranking
from onmt_studentforce.model.screening import Screen
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.limits import MAX_N_BEST
from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.parsing import BadRow, Slot, parse_row
from onmt_studentforce.tables.reading import USERS_OPTIONS, Purpose, ReadOptions
from onmt_studentforce.tables.table import TableStream, guided

SPELLING_SAMPLE = 10_000  # rows


class Context(NamedTuple):
    """What the rest of a table says about its rows."""

    known: KnownForms | None = None  # By default, only the model's own.
    spelling: Spelling = Spelling()  # By default, forms are in NFC.
    never_given: Set[Tags] = frozenset()


NO_CONTEXT = Context()


class Inflector:
    """A trained model, as `train` and `load` return it."""

    def __init__(
        self, metadata: Metadata, ensemble: Callable[[Sequence[Member], float], Ensemble]
    ) -> None:
        """`ensemble` makes the networks of some members, pooled by the mean of a power."""
        self.metadata, self._ensemble = metadata, ensemble
        self.task = TASKS[metadata.task](
            metadata.reading.notation, metadata.letters, bool(metadata.tag_sets)
        )
        own = [member for member in metadata.members if not member.reads_forms]
        self.networks = self._reader = Networks(
            self.task, ensemble(own, metadata.power), own[0].symbols["source"], metadata.graphones
        )
        if readers := [member for member in metadata.members if member.reads_forms]:
            self._reader = Networks(self.task, ensemble(readers, 1), readers[0].symbols["source"])
        self.inventory = Inventory(metadata.tag_sets, metadata.reading)
        self.paradigms = Paradigms(self.inventory, metadata.word_tags)
        self.screen = Screen(metadata, self.task, self.paradigms, self.networks.tokens)

    @cached_property
    def _stored(self) -> Words:
        words = {}
        for lemma, forms in self.metadata.words:
            own = {self.inventory.read(written).tags: form for written, form in forms.items()}
            words[self.paradigms.word(Row(lemma, "", min(own)))] = own
        return words

    @cached_property
    def _own_forms(self) -> KnownForms:
        return self.known_forms([])

    @property
    def dev_accuracy(self) -> float | None:
        """The dev accuracy in percent, on new lemmas if any were scored; None if interrupted."""
        return next((scores["accuracy"] for scores in self.metadata.dev.values()), None)

    def inflect(self, lemma: str, tags: AnyTags = "", *, guess: bool = False) -> str:
        """Predict one form.

        Args:
            lemma: The word.
            tags: As text, a list, or a dict of features.
            guess: Give a form also for a tag or letter that training never saw.

        Returns:
            The likeliest form. `predict` gives its confidence and any doubts too.

        Raises:
            InputError: `predict` would leave the form empty. The message says why.
        """
        (result,) = self._results_for_word(lemma, [tag_text(tags)], 1, guess)
        if result.prediction.form:
            return result.prediction.form
        message = f"{lemma}: {'; '.join(result.prediction.doubts)}"
        if not guess and not any(doubt.has(Effect.BLOCKS) for doubt in result.doubts):
            message += f"; {option('guess', True)} predicts anyway"
        raise InputError(message)

    def predict(
        self, table: Source, *, n_best: int = 1, guess: bool = False, **reading: Any
    ) -> list[Prediction]:
        """Predict a form for every row of a table, or every cell of a wide sheet.

        Args:
            table: A path, or rows such as `[("walk", "V;PST")]`. Every form draws on those that
                training had of its word, and a missing one also on those that the table gives.
            n_best: How many forms to rank for each row.
            guess: Give a form also for a tag or letter that training never saw.
            **reading: `columns`, `encoding`, `sheet`, `header` and `letters`, as for `train`.

        Returns:
            The predictions, in the table's order. A bad row gets no form, and its `doubts`.

        Raises:
            InputError: The table cannot be read, or has no tags where the model needs them.
        """
        (reading,) = split_keywords("predict", reading, USERS_OPTIONS)
        if not isinstance(table, str | os.PathLike) and not (table := list(table)):
            return []
        options = self.read_options(**reading)
        stream = TableStream(open_grid(table, options), options, whole=False)
        rows = [row for _, own in stream for row in own]
        results = self.results(rows, n_best, guess, self.survey(rows, stream.name))
        return [result.prediction for result in results]

    def paradigm(
        self, lemma: str, pos: AnyTags = "", *, n_best: int = 1, guess: bool = False
    ) -> list[Prediction]:
        """Predict a word's whole paradigm.

        Args:
            lemma: The word.
            pos: Its part of speech, and any tags of its own, as in `N;FEM`.
            n_best: How many forms to rank for each cell.
            guess: Give forms also for a tag or letter that training never saw.

        Returns:
            A prediction for every tag set that training saw with `pos`.

        Raises:
            InputError: The model has no such paradigm.
        """
        sets = self.paradigms.tag_sets(tag_text(pos))
        return [result.prediction for result in self._results_for_word(lemma, sets, n_best, guess)]

    def analyze(
        self, form: str, *, n_best: int | None = None, lemmas: Collection[str] = ()
    ) -> list[Analysis]:
        """Find a form's lemma and tags. The model must have been trained with `analyzer=True`.

        Args:
            form: The word.
            n_best: The most analyses to give. By default, all that are worth naming.
            lemmas: A set of dictionary words, which win where they fit.

        Returns:
            The analyses, best first. A word that fits nothing has none.

        Raises:
            InputError: The model has no analyzer.
        """
        (found,) = self.readings.of([Token(clean(form))], listed=lemmas)
        return found[:n_best]

    @cached_property
    def readings(self) -> Readings:
        """What answers `analyze`, also for many tokens at once."""
        return Readings(self.analyzer, self.metadata, self.inventory)

    @cached_property
    def analyzer(self) -> Analyzer:
        """What finds the candidates for `readings`."""
        if not (stored := self.metadata.analyzer):
            raise InputError(
                f"this model has no analyzer: train it with {option('analyzer', True)}"
            )
        tagger, *others = stored.members
        lemmatizer = Networks(self.task, self._ensemble(others, self.metadata.power), ())
        own = [member for member in self.metadata.members if not member.reads_forms]
        # To score a form, an `edit` network has to search for a path to it, which is slow.
        quick = [member for member in own if member.settings.kind != "edit"] or own
        verifier = Networks(self.task, self._ensemble(quick, self.metadata.power), ())

        def verify(pairs: Sequence[tuple[Query, str]]) -> list[float]:
            rows = [(Row(lemma, form, tags), form) for (lemma, tags), form in pairs]
            return verifier.score([((r.lemma, self._with_word_tag(r)), form) for r, form in rows])

        experience = Experience(stored.attested, self.inventory)
        return Analyzer(
            self._ensemble([tagger], 1), lemmatizer, verify, self.task, self.inventory, experience
        )

    def _results_for_word(
        self, lemma: str, sets: list[str], n_best: int, guess: bool
    ) -> list[Result]:
        try:
            rows = [parse_row(Slot(lemma, "", tags), 1, self.task.notation) for tags in sets]
        except BadRow as fault:
            raise InputError(f"{lemma[:50]!r}: {fault}") from None
        if self.inventory.tags and not any(self.inventory.adopted(row).tags for row in rows):
            raise InputError(f"{lemma}: the tags are missing, and this model needs them")
        return self.results(rows, n_best, guess, Context(spelling=self.spelling(rows[:1])))

    def read_options(self, **reading: Any) -> ReadOptions:
        """The options for reading a table that this model is to fill."""
        options = ReadOptions(**reading, purpose=Purpose.FILL)
        return guided(options, self.metadata.reading, self.inventory.tags)

    def survey(self, rows: Iterable[Row], name: str) -> Context:
        """Go through a table's rows once, for their given forms and their spelling."""
        sample, has_tags, first_line = list[Row](), not self.inventory.tags, 0

        def noted() -> Iterator[Row]:
            nonlocal has_tags, first_line
            for row in rows:
                if not row.set_aside:
                    has_tags = has_tags or bool(self.inventory.adopted(row).tags)
                    first_line = first_line or row.line
                if len(sample) < SPELLING_SAMPLE and not (row.lemma + row.form).isascii():
                    sample.append(row)
                yield row

        known = self.known_forms(noted())
        if first_line and not has_tags:
            raise NeedsOption(
                f"{name}, line {first_line}: the tags are missing, and this model needs them "
                f"(if they are there, name the columns with {option('columns')})"
            )
        return Context(known, self.spelling(sample))

    def spelling(self, rows: Iterable[Row]) -> Spelling:
        """How to spell forms: as these rows do, or else as training did. Phones are training's."""
        if self.task.notation.spaced or not self.task.copies:
            return self.metadata.spelling
        words = [(row.written_form, row.written_lemma) for row in rows]
        forms, lemmas = (Spelling.of(word[i] for word in words) for i in (0, 1))
        return forms.before(lemmas).before(self.metadata.spelling)

    def known_forms(self, rows: Iterable[Row]) -> KnownForms:
        """The rows' forms beside the model's own, with the patterns of both."""
        metadata = self.metadata
        given = (row for row in rows if metadata.lemmas and (row.form or row.entry))
        read = (self.screen.as_in_training(row)[0] for row in given)
        known = KnownForms(self.paradigms, metadata.patterns, read, metadata.lemmas, self._stored)
        known.consulted += known.patterns(least=1, but=metadata.attested.has_lemma)
        return known

    def results(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        guess: bool = False,
        context: Context = NO_CONTEXT,
    ) -> list[Result]:
        """Screen each row, ask the networks, and turn their probabilities into confidences."""
        if not 1 <= n_best <= MAX_N_BEST:
            raise InputError(f"{option('n_best', n_best)}: ask for 1 to {MAX_N_BEST} forms")
        questions = [self.question(row, guess, context) for row in rows]
        answers = self.answer(questions, n_best)
        return [
            self._result(row, question, question.ranking(answers), n_best, context.spelling)
            for row, question in zip(rows, questions, strict=True)
        ]

    def _result(
        self, row: Row, question: Question, ranking: Ranking, n_best: int, spelling: Spelling
    ) -> Result:
        forms, kind, doubts = ranking
        chances, fits = list(forms.values())[:n_best], self.metadata.calibration
        if kind and forms:
            chances = confidences(chances, fits.get(kind) or fits.get(RowKind.NEW) or (1, 0))
        scale = question.lemma_chance
        if any(doubt.has(Effect.LOWERS) for doubt in doubts):
            scale *= UNMEASURED
        ranked = [(spelling.write(x), p * scale) for x, p in zip(forms, chances, strict=False)]
        (form, confidence), *others = ranked or [("", 0.0)]
        prediction = Prediction(
            lemma=row.lemma,
            form=form,
            tags=row.written_tags,
            confidence=confidence,
            alternatives=tuple(others),
            unseen_tags=self.inventory.read(row.written_tags).unseen,
            doubts=tuple(doubt.sentence() for doubt in doubts),
            reason=question.reason(next(iter(forms))) if forms else "",
        )
        return Result(row, prediction, doubts, kind)

    def answer(self, questions: Sequence[Question], n_best: int = 1) -> Answers:
        """Ask the networks all queries of these questions."""
        parts = [each for question in questions for each in question.parts or [question]]
        alone = [part.queries[0] for part in parts if part.queries and not part.case]
        # A case's ranking was fitted on one kind of search, however many forms are wanted.
        cases = [part.queries for part in parts if part.queries and part.case]
        answers = self.networks.search(alone, n_best)
        answers |= self.networks.search([own[0] for own in cases], BEAM_SIZE)
        return answers | self._reader.search([q for own in cases for q in own[1:]], BEAM_SIZE)

    def question(self, row: Row, guess: bool, context: Context = NO_CONTEXT) -> Question:
        """What there is to ask about a row, and to doubt."""
        if fault := row.remark(RemarkKind.FAULT):
            return Question(RowKind.NEW, (Doubt(DoubtKind.BAD_ROW, fault.subject),))
        row, back = self.screen.as_in_training(row)
        if row.lacks_lemma:
            question = self._without_lemma(row, context)
        else:
            question = self._with_lemma(row, row.lemma, context)
        for doubt in question.doubts:
            if doubt.has(Effect.BLOCKS) or doubt.has(Effect.NEEDS_GUESS) and not guess:
                return question.refused()
        return question if back == question.back else replace(question, back=back)

    def _without_lemma(self, row: Row, context: Context) -> Question:
        lemmas = context.known.lemmas(row) if context.known else {}
        if not lemmas:
            return Question(RowKind.GIVEN, (Doubt(DoubtKind.NO_LEMMA),))
        if row.is_headword:
            return Question(RowKind.GIVEN, sure=lemmas, source="by analogy, from the word's forms")
        lemma, chance = next(iter(lemmas.items()))
        question = self._with_lemma(row, lemma, context)
        doubts = Doubt(DoubtKind.GUESSED_LEMMA, lemma), *question.doubts
        return replace(question, doubts=doubts, lemma_chance=chance)

    def _with_lemma(self, row: Row, lemma: str, context: Context) -> Question:
        attested, screen = self.metadata.attested, self.screen
        word, unseen = screen.readable(lemma)
        kind = RowKind.KNOWN if attested.has_lemma(lemma) else RowKind.NEW
        queries = (
            [(word, row.tags if kind is RowKind.NEW else self._with_word_tag(row))] if word else []
        )
        # The other rows of a test set must not give a form away.
        known = context.known if context.known and row.is_gap else self._own_forms
        given = known.given(row)
        if row.tags in given:
            return Question(kind, (), queries, {given[row.tags]: 1.0})
        is_homonym = context.known and context.known.is_homonym(row)
        sure = None if is_homonym else attested.look_up(row)
        if sure is not None:
            return Question(kind, (), queries, sure)

        doubts = screen.of_tags(row, context.never_given)
        shape = screen.of_shape(lemma) if kind is RowKind.NEW else []
        if len(pieces := screen.parts(lemma, shape)) > 1:
            parts = [self._with_lemma(row._replace(lemma=x), x, NO_CONTEXT) for x in pieces]
            all_doubts = dict.fromkeys([*shape, *(d for part in parts for d in part.doubts)])
            return Question(kind, tuple(all_doubts), parts=parts, join=self.task.joiner(lemma))
        doubts = [*doubts, *(unseen or shape)]
        if queries and known.of(row).keys() - {row.tags}:
            case = known.case(row, lemma, queries[0], self._reader.tokens)
            with_forms = RowKind.GIVEN if kind is RowKind.KNOWN else RowKind.NEW_GIVEN
            weights = self.metadata.ranking.get(with_forms, {})
            is_guess = any(doubt.has(Effect.NEEDS_GUESS) for doubt in doubts)
            if case.analogies or case.queries[1:] or weights and not is_guess:
                return Question(with_forms, tuple(doubts), case.queries, case=case, weights=weights)
        if any(doubt.has(Effect.NEEDS_GUESS) for doubt in doubts):
            kind = RowKind.GUESS
        return Question(kind, tuple(doubts), queries)

    def _with_word_tag(self, row: Row) -> Tags:
        """The row's tags, and its word's own if the networks have learned one."""
        tag = self.paradigms.word(row).tag
        return (*row.tags, tag) if source_tokens("", [tag])[0] in self.networks.tokens else row.tags
