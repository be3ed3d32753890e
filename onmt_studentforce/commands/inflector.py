"""A trained model as Python's users have it: from words, tags and tables to predictions."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import Any, overload

from onmt_studentforce.commands.filling.context import read_options, spelling_for, survey
from onmt_studentforce.data.tags import AnyTags, tag_text
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.doubts import Effect
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.predictions import Prediction, Result
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.parsing import BadRow, Slot, parse_row
from onmt_studentforce.tables.reading import USERS_OPTIONS
from onmt_studentforce.tables.table import TableStream

# A dictionary is indexed once, however many calls it comes with.
_listed = lru_cache(1)(WordList.of)


class Inflector:
    """A trained model, as `train` and `load` return it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.metadata = pipeline, pipeline.metadata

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
        options = read_options(self.pipeline, **reading)
        stream = TableStream(open_grid(table, options), options, whole=False)
        rows = [row for _, own in stream for row in own]
        results = self.pipeline.results(
            rows, n_best, guess, survey(self.pipeline, rows, stream.name)
        )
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
        sets = self.pipeline.paradigms.tag_sets(tag_text(pos))
        return [result.prediction for result in self._results_for_word(lemma, sets, n_best, guess)]

    @overload
    def analyze(  # type: ignore[overload-overlap]
        self, form: str, *, n_best: int | None = None, lemmas: Collection[str] = ()
    ) -> list[Analysis]: ...

    @overload
    def analyze(
        self, form: Iterable[str], *, n_best: int | None = None, lemmas: Collection[str] = ()
    ) -> list[list[Analysis]]: ...

    def analyze(
        self, form: str | Iterable[str], *, n_best: int | None = None, lemmas: Collection[str] = ()
    ) -> list[Analysis] | list[list[Analysis]]:
        """Find a form's lemma and tags. The model must have been trained with `analyzer=True`.

        Args:
            form: The word, or many words, which is far quicker than a call for each.
            n_best: The most analyses to give. By default, all that are worth naming.
            lemmas: A dictionary's words, in place of any list that the model has.

        Returns:
            The analyses, best first, or such a list for each word. It is empty if none fits.

        Raises:
            InputError: The model has no analyzer.
        """
        tokens = [Token(clean(word)) for word in ([form] if isinstance(form, str) else form)]
        found = [own[:n_best] for own in self._analyzer.analyze(tokens, _listed(frozenset(lemmas)))]
        return found[0] if isinstance(form, str) else found

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(self.pipeline)

    def _results_for_word(
        self, lemma: str, sets: list[str], n_best: int, guess: bool
    ) -> list[Result]:
        try:
            rows = [
                parse_row(Slot(lemma, "", tags), 1, self.pipeline.task.notation) for tags in sets
            ]
        except BadRow as fault:
            raise InputError(f"{lemma[:50]!r}: {fault}") from None
        inventory = self.pipeline.inventory
        if inventory.tags and not any(inventory.adopted(row).tags for row in rows):
            raise InputError(f"{lemma}: the tags are missing, and this model needs them")
        return self.pipeline.results(
            rows, n_best, guess, Context(spelling=spelling_for(self.pipeline, rows[:1]))
        )
