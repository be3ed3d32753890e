"""What every task has: words as symbols and back, and the networks that suit it."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from onmt_studentforce.data.letter_case import lower
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import (
    Pair,
    escape_prefix,
    form_tokens,
    join_tokens,
    source_tokens,
)


class Letters(NamedTuple):
    """How words that are not phones are split into symbols."""

    decomposed: bool = False  # A mark is a symbol of its own, as is each jamo of a Korean syllable.
    caseless: bool = False  # A word is read in lower case.
    dotless: bool = False  # Letter case follows Turkish rules.
    escapes_prefix: bool = (
        True  # A phone that begins with the tags' prefix is kept apart from them.
    )


@dataclass(frozen=True)
class Task(ABC):
    """One table's task."""

    name: ClassVar[str]
    copies: ClassVar[bool]  # A form is written in its word's letters.
    known_form_bonus: ClassVar[float] = 0.0  # that graphones give a form of another word
    notation: Notation = Notation()
    letters: Letters = Letters()
    tagged: bool = True
    has_paradigms: bool = False  # Its table has many forms of each word.
    respells: bool = False  # It has no tags, and changes many words little or not at all.
    has_lemmas: bool = True  # If not, every form is made from the word's others.

    @classmethod
    @abstractmethod
    def of(cls, rows: Sequence[Row], notation: Notation) -> Self:
        """The task with the symbols that suit these rows."""

    def symbols(self, word: str) -> list[str]:
        """The tokens of a word that is read."""
        word = lower(word, self.letters.dotless) if self.letters.caseless else word
        return self._tokens(word, self.notation.spaced_lemmas)

    def source(self, word: str, tags: Tags) -> list[str]:
        """The tokens that a network reads: the word's, and then the tags'."""
        return self.symbols(word) + source_tokens("", tags)

    def target(self, form: str) -> list[str]:
        """The tokens that a network writes for a form."""
        return self._tokens(form, self.notation.spaced)

    def _tokens(self, text: str, spaced: bool) -> list[str]:
        if self.letters.decomposed and not spaced:
            text = unicodedata.normalize("NFD", text)
        tokens = form_tokens(text, spaced)
        return (
            list(map(escape_prefix, tokens)) if spaced and self.letters.escapes_prefix else tokens
        )

    def pair(self, row: Row) -> Pair:
        """The source and the target of a row's first form."""
        return Pair(self.source(row.lemma, row.tags), self.target(row.form))

    def pairs(self, rows: Iterable[Row]) -> list[Pair]:
        """A pair for each right form of these rows."""
        return [self.pair(row._replace(form=form)) for row in rows for form in row.forms]

    def form(self, tokens: Sequence[str]) -> str:
        """The form that a network's tokens spell."""
        return join_tokens(tokens, self.notation.spaced)

    def parts(self, word: str) -> list[str]:
        """The parts of a compound, if they can be predicted one by one; else the whole word."""
        return [word]

    def joiner(self, word: str) -> Callable[[Sequence[str]], str]:
        """The function that makes a compound's form of the forms of its `parts`."""
        return "".join

    @abstractmethod
    def readable(self, word: str, known: Set[str]) -> tuple[str, tuple[str, ...]]:
        """The word as networks that know these tokens can read it, and the letters they cannot."""

    def uses_graphones(self, rows: int) -> bool:
        """Whether a joint n-gram model has a say in the choice among the networks' forms."""
        return False

    def tags_words(self, rows: int) -> bool:
        """Whether a word with many forms gets a tag of its own, for networks to know it by."""
        return False

    def reach(self, rows: int) -> float:
        """How many times its usual steps a network may take, if it keeps gaining on dev."""
        return 1

    @abstractmethod
    def ensemble(self, rows: int) -> list[tuple[str, bool]]:
        """Each network's kind, and whether it goes from right to left. The slowest comes first."""

    @abstractmethod
    def options(self, kind: str, rows: int) -> dict[str, Any]:
        """A network's options, where they differ from the presets of `onmt_train`."""
