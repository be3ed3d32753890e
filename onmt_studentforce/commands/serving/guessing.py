"""Predicts a sheet's gaps word by word, and first those of a word that has just changed."""

import threading
from collections.abc import Callable, Iterable, Mapping

from onmt_studentforce.commands.filling.context import survey
from onmt_studentforce.commands.filling.filler import SHOWN, offers
from onmt_studentforce.commands.publishing.dictionary import Entry
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.model.screening import never_given

Key = tuple[Tags, bool]  # of a row among its word's
Results = dict[Key, Result]
_CHUNK = 40  # gaps that are predicted at a time, for which a changed word may have to wait


def key_of(row: Row) -> Key:
    """What tells a row from its word's others, wherever the file has it."""
    return row.tags, row.is_headword


def rows_of(entries: Iterable[Entry]) -> list[Row]:
    """The rows of these words."""
    forms = (form for entry in entries for form in (entry.headword, *entry.forms))
    return [*{id(form.row): form.row for form in forms if form.row}.values()]


class Guesser(threading.Thread):
    """Goes through the words again for each new model.

    Attributes:
        changed: The words whose guesses lag behind, the latest last, each with its edits.
        problem: Why the last words got no guesses.
    """

    def __init__(
        self, words: Callable[[], Mapping[str, Entry]], deliver: Callable[[str, Results], None]
    ) -> None:
        """`words` gives the sheet as it is, and `deliver` gets each word's results."""
        super().__init__(daemon=True)
        self._words, self._deliver, self._turn = words, deliver, threading.Condition()
        self._model: Pipeline | None = None
        self._never_given, self._stale = set[Tags](), dict[str, None]()
        self.changed, self.problem, self._is_stopping = dict[str, int](), "", False

    def use(self, model: Pipeline) -> None:
        """Go on with a new model, once it has built its indexes on the caller's thread."""
        words = self._words()
        blank = never_given(rows := rows_of(words.values()))
        lemmas = {row.lemma for row in rows if row.form}
        model.results([row for row in rows if row.is_gap and row.lemma in lemmas][:1])
        with self._turn:
            self._model, self._never_given = model, blank
            self._stale |= dict.fromkeys(words)
            self._turn.notify()

    def renew(self, names: Iterable[str]) -> None:
        """Predict these words' gaps before all others."""
        with self._turn:
            for name in names:
                self.changed[name] = self.changed.pop(name, 0) + 1
            self._turn.notify()

    @property
    def is_behind(self) -> bool:
        """Whether some guesses are yet to be made anew."""
        return bool(self._model and (self.changed or self._stale))

    def stop(self) -> None:
        """End after the words at hand."""
        with self._turn:
            self._is_stopping = True
            self._turn.notify()
        self.join(5)

    def run(self) -> None:
        while True:
            with self._turn:
                self._turn.wait_for(lambda: self.is_behind or self._is_stopping)
                if self._is_stopping or not (model := self._model):
                    return
                edits, names = dict(self.changed), [*reversed(self.changed)] or [*self._stale]
            names = self._guess(model, names)
            with self._turn:
                for name in names:
                    if self.changed.get(name) == edits.get(name):
                        self.changed.pop(name, None)
                    if model is self._model:
                        self._stale.pop(name, None)

    def _guess(self, model: Pipeline, names: list[str]) -> list[str]:
        """Deliver the results for the first few of these words, and return those."""
        words, gaps = self._words(), dict[str, list[Row]]()
        for name in names:
            gaps[name] = [x for x in rows_of([words[name]] if name in words else []) if x.is_gap]
            if sum(map(len, gaps.values())) >= _CHUNK:
                break
        asked = [row for own in gaps.values() for row in own]
        lemmas = {words[name].headword.text for name, own in gaps.items() if own}
        try:
            # The model has the other words. Homonyms come along, so that it tells them apart.
            context = survey(
                model, rows_of(x for x in words.values() if x.headword.text in lemmas), ""
            )
            context = context._replace(never_given=self._never_given)
            found, self.problem = iter(offers(model, asked, SHOWN, False, context)), ""
        except Exception as error:  # Whatever it is, people can go on answering.
            self.problem = repr(error)
            return [*gaps]
        for name, own in gaps.items():
            results = {key_of(row): next(found) for row in own}
            self._deliver(name, {key: x for key, x in results.items() if not _is_recalled(x)})
        return [*gaps]


def _is_recalled(result: Result) -> bool:
    """Whether the model only repeats a form that the sheet has lost since the last round."""
    return bool(result.prediction.form) and not result.kind and not result.row.is_headword
