"""A trained model as Python's users have it: from words, tags and tables to predictions."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tags import AnyTags, tag_text
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.doubts import Effect
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.predictions import Prediction, Result
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.parsing import BadRow, Slot, parse_row
from onmt_studentforce.tables.reading import USERS_OPTIONS, Purpose, ReadOptions
from onmt_studentforce.tables.table import TableStream, guided

__all__ = ["Context", "Inflector"]
SPELLING_SAMPLE = 10_000  # rows


class Inflector:
    """A trained model, as `train` and `load` return it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.metadata = pipeline, pipeline.metadata
        self.inventory, self.paradigms = pipeline.inventory, pipeline.paradigms
        self.task, self.results = pipeline.task, pipeline.results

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
            **reading: The keywords for reading that `train` lists.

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
        (found,) = self._analyzer.analyze([Token(clean(form))], lemmas)
        return found[:n_best]

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(self.pipeline)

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

        known = self.pipeline.known_forms(noted())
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
