"""A word with its guesses in it, and which of all gaps to ask for next."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import replace
from heapq import nsmallest
from typing import NamedTuple

from onmt_studentforce.commands.publishing.dictionary import Entry, Form, State
from onmt_studentforce.commands.serving.guessing import Results, key_of
from onmt_studentforce.model.doubts import DoubtKind
from onmt_studentforce.tables.cells import clean

AHEAD = 4  # questions that a page gets, so that it has the next at hand
_UNGUESSED = 1.5  # Until a gap has been predicted, it comes after the surest guess.
_WORTH_A_KEY = 0.001  # the confidence of a runner-up
_UNKNOWN_COLUMN = DoubtKind.NEVER_GIVEN, DoubtKind.UNSEEN_TAG


class Question(NamedTuple):
    """A gap, and what we make of it."""

    word: str
    cell: int
    certainty: float  # The least is asked for first.
    guess: str = ""
    confidence: float | None = None
    reason: str = ""
    runners_up: tuple[tuple[str, float], ...] = ()
    opens_column: bool = False  # No word has this cell, so one answer speaks for all.


class GuessedWord:
    """A word of the sheet, with the latest results for its gaps.

    Attributes:
        entry: With a guess in each gap that has one.
        questions: For its gaps, the least certain first.
        tally: Its cells, by their state.
        answered: Its cells that are no gaps, each with its paradigm.
        right: How many of its guesses should be right.
    """

    def __init__(self, own: Entry, results: Results) -> None:
        self.own, self.results, self.questions = own, results, list[Question]()
        headword, *forms = map(self._guessed, (own.headword, *own.forms))
        self.entry = replace(own, headword=headword, forms=forms)
        self.questions.sort(key=lambda question: question.certainty)
        cells = [*{id(form.row): form for form in self.entry.forms if form.row}.values()]
        self.tally = Counter[str](form.state for form in cells)
        self.answered = {(own.paradigm, x.cell) for x in cells if x.row and not x.row.is_gap}
        self.right = sum(x.confidence or 0 for x in cells if x.state is State.GUESS)

    def _guessed(self, form: Form) -> Form:
        if not form.row or not form.row.is_gap:
            return form
        name, result = self.own.name, self.results.get(key_of(form.row))
        if not result:  # The file may have a guess of its own.
            certainty = _UNGUESSED if form.confidence is None else form.confidence
            self.questions.append(Question(name, form.cell, certainty, form.text, form.confidence))
            return form
        found, kinds = result.prediction, {doubt.kind for doubt in result.doubts}
        text, chance = clean(found.form), found.confidence
        others = tuple((clean(x), p) for x, p in found.alternatives if p >= _WORTH_A_KEY)
        reason, is_new = (
            found.reason or "; ".join(found.doubts),
            not kinds.isdisjoint(_UNKNOWN_COLUMN),
        )
        self.questions.append(
            Question(name, form.cell, chance, text, chance, reason, others, is_new)
        )
        return form._replace(text=text, state=State.GUESS if text else State.GAP, confidence=chance)


def next_questions(
    words: Mapping[str, GuessedWord], skipped: Set[tuple[str, int]], busy: Set[str]
) -> list[Question]:
    """The least certain gap of each of a few words.

    A `busy` word comes last, as an answer that is on its way may settle its other cells. So does a
    cell that no word has, once it has been answered or skipped for one.
    """
    settled = {(words[name].own.paradigm, cell) for name, cell in skipped if name in words}
    settled = settled.union(*(word.answered for word in words.values()))
    best = []
    for name, word in words.items():
        last = None
        for last in (x for x in word.questions if (name, x.cell) not in skipped):
            if not last.opens_column or (word.own.paradigm, last.cell) not in settled:
                best.append((name in busy, last.certainty, last))
                break
        else:
            best += [(True, _UNGUESSED, last)] if last else []
    return [question for *_, question in nsmallest(AHEAD, best, key=lambda each: each[:2])]
