"""One served sheet: its words and guesses, for any number of pages at once."""

import copy
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from onmt_studentforce.commands.checking.suspects import Suspect
from onmt_studentforce.commands.publishing.dictionary import Dictionary, Entry, State
from onmt_studentforce.commands.serving.guessing import Guesser, Results, key_of, rows_of
from onmt_studentforce.commands.serving.learning import Learner
from onmt_studentforce.commands.serving.questions import GuessedWord, Question, next_questions
from onmt_studentforce.commands.serving.saving import open_writable
from onmt_studentforce.commands.serving.sheet import Edit, Sheet, whole_cells
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.interface import command_line
from onmt_studentforce.tables.cells import Guess, Merged, clean
from onmt_studentforce.tables.reading import ReadOptions

_WATCH = 0.5  # seconds between two looks at the file
_PRESENT = 5  # seconds for which a page that has gone silent keeps its question


class Status(NamedTuple):
    """How the work stands."""

    tally: dict[str, int]  # cells, by their state
    right: int  # guesses that should be
    activity: str
    share: float
    is_behind: bool  # Guesses may yet change without another answer.
    is_checking: bool
    unsaved: int
    file_problem: str
    model_problem: str
    overruled: list[str]


class Doubt(NamedTuple):
    """A suspect that still stands, with its word and cell unless it is a word's gender or class."""

    word: str
    cell: int | None
    suspect: Suspect


class News(NamedTuple):
    """What a page has to know beyond the version that it has."""

    version: int
    dictionary: Dictionary | None  # if the page is to drop its words for `entries`
    entries: list[Entry]
    questions: list[Question]
    status: Status
    doubts: list[Doubt] | None  # None until the sheet has been checked


class Session:
    """As a context, it watches the file, learns from it and guesses its gaps."""

    def __init__(
        self,
        path: Path,
        options: tuple[TrainingOptions, ReadOptions],
        keep: Path | None,
        listen: Listener,
    ) -> None:
        self._sheet = Sheet(file := open_writable(path, options[1], listen), options[1])
        listen(file.table.report())
        self.path, self._listen, self._lock = file.path, listen, threading.RLock()
        self.workbook_name = file.workbook_name
        self._guesser = Guesser(self._own_words, self._take_results)
        self._learner = Learner(file.table, options, keep, self._guesser.use)
        self._closing, self._asked = threading.Event(), dict[str, tuple[str, float]]()
        self._words: dict[str, GuessedWord] = {}
        self._versions, self._version, self._read_at = dict[str, int](), 0, 0
        self._file, self._content = file, file.content
        self._note_words(is_new=True)

    def __enter__(self) -> Self:
        for thread in self._guesser, self._learner, threading.Thread(target=self._watch):
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        with self._editing() as sheet:
            sheet.synchronize()
            for edit in sheet.waiting:
                self._listen(Notice(f"Not saved: {edit.word}, {edit.label}: {edit.text or '-'}"))
        self._learner.stop()
        self._guesser.stop()

    def _watch(self) -> None:
        while not self._closing.wait(_WATCH):
            with self._editing() as sheet:
                sheet.synchronize()

    @contextmanager
    def _editing(self) -> Iterator[Sheet]:
        """Hold the sheet, and afterwards pass on whatever has changed in it."""
        with self._lock, command_line():
            try:
                yield self._sheet
            finally:
                file = self._sheet.file
                self._note_words(is_new=file is not self._file)
                if file.content != self._content:
                    self._learner.note_change()
                self._file, self._content = file, file.content

    def _note_words(self, is_new: bool) -> None:
        """If the file `is_new`, each word keeps its guesses until it has others."""
        old, changed = self._words, []
        if is_new:
            self._words, self._read_at = {}, self._version + 1
        for name, entry in self._sheet.words.items():
            if not (word := old.get(name)) or word.own is not entry:
                self._put(GuessedWord(entry, word.results if word else {}))
                if old and (not word or _facts(word.own) != _facts(entry)):
                    changed.append(name)
        self._guesser.renew(changed)

    def _put(self, word: GuessedWord) -> None:
        self._version += 1
        self._words[word.own.name], self._versions[word.own.name] = word, self._version

    def _own_words(self) -> dict[str, Entry]:
        with self._lock:
            return dict(self._sheet.words)

    def _take_results(self, name: str, results: Results) -> None:
        with self._lock:
            if (word := self._words.get(name)) and (results or word.results):
                self._put(GuessedWord(word.own, results))

    def news(self, since: int, page: str, asking: str, skipped: Set[tuple[str, int]]) -> News:
        """What has changed, and the next questions for a page that is `asking` about one word."""
        with self._lock:
            now, is_whole = time.monotonic(), since < self._read_at
            self._asked = {x: at for x, at in self._asked.items() if at[1] > now - _PRESENT}
            self._asked[page] = asking, now
            busy = {word for word, _ in self._asked.values()}
            busy.update(self._guesser.changed.copy() if self._guesser.is_behind else ())
            words = [x for name, x in self._words.items() if self._versions[name] > since]
            return News(
                version=self._version,
                dictionary=self._sheet.dictionary if is_whole else None,
                entries=[_in_whole_cells(word.entry) for word in words],
                questions=next_questions(self._words, skipped, busy),
                status=self._status(),
                doubts=self._doubts(),
            )

    def _status(self) -> Status:
        sheet, learner, tally = self._sheet, self._learner, Counter[str]()
        for word in self._words.values():
            tally.update(word.tally)
        return Status(
            tally=tally,
            right=round(sum(word.right for word in self._words.values())),
            activity=learner.activity or "guessing" * self._guesser.is_behind,
            share=learner.share,
            is_behind=learner.is_behind or self._guesser.is_behind,
            is_checking=learner.wants_check,
            unsaved=len(sheet.waiting),
            file_problem=sheet.problem,
            model_problem=learner.problem or self._guesser.problem,
            overruled=sheet.overruled.copy(),
        )

    def _doubts(self) -> list[Doubt] | None:
        """A suspect stands until its form is corrected, or confirmed by a person."""
        if (suspects := self._learner.suspects) is None:
            return None
        by_lemma, doubts = dict[str, list[Entry]](), []
        for entry in (word.own for word in self._words.values()):
            lemma = next((form.row.written_lemma for form in entry.forms if form.row), "")
            by_lemma.setdefault(lemma, []).append(entry)
        for suspect in suspects:
            form = clean(suspect.form)
            for entry in by_lemma.get(suspect.lemma, []):
                own = [x for x in entry.forms if x.row and x.row.written_tags == suspect.tags]
                own = [entry.headword] if suspect.tags == "headword" else own
                found = [x.cell for x in own if x.text == form and x.state is not State.CONFIRMED]
                if found or not own and form in entry.kind:
                    doubts.append(Doubt(entry.name, found[0] if found else None, suspect))
        return doubts

    def questions(self, name: str) -> list[Question]:
        """All that we make of one word's gaps."""
        with self._lock:
            return word.questions if (word := self._words.get(name)) else []

    def edit(self, edits: Sequence[Edit]) -> tuple[list[Edit], bool]:
        """Make these edits. Returns those that undo them, and whether the file has them."""
        with self._editing() as sheet:
            return sheet.edit(edits), not sheet.waiting

    def add(self, headword: str, gloss: str, kind: str) -> str:
        """Save a new word, and return its name."""
        with self._editing() as sheet:
            return sheet.add(headword, gloss, kind)

    def remove(self, name: str) -> None:
        """Take a word that has no forms out of the file."""
        with self._editing() as sheet:
            sheet.remove(name)

    def check(self) -> None:
        """Have the given forms checked, behind the work."""
        self._learner.wants_check = True

    def dictionary(self) -> Dictionary:
        """The words with our guesses, to be published."""
        with self._lock:
            dictionary = copy.copy(self._sheet.dictionary)
            dictionary.entries = [word.entry for word in self._words.values()]
        return dictionary

    def workbook(self) -> bytes:
        """The workbook that `fill` would make of the sheet."""
        with self._lock:
            file, lines, words = self._sheet.file, dict(self._sheet.lines), [*self._words.values()]
        for word in words:
            for row in (row for row in rows_of([word.own]) if row.is_gap):
                result = word.results.get(key_of(row))
                is_merged = isinstance(file.records[row.line].cell(row.column), Merged)
                if result and (found := result.prediction).form and not is_merged:
                    guess = Guess(found.form, found.confidence, row.rejected)
                    guess.reason, guess.runners_up = found.reason, found.alternatives
                    lines[row.line] = file.with_cell(lines, row.line, row.column, guess)
        return file.as_workbook(lines)


def _facts(entry: Entry) -> list[object]:
    """All of a word that its guesses follow from."""
    return [entry.kind, entry.headword[:3], *(form[:3] for form in entry.forms)]


def _in_whole_cells(entry: Entry) -> Entry:
    headword, *forms = whole_cells(entry)
    return replace(entry, headword=headword, forms=forms)
