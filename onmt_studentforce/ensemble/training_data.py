"""What the networks of one model learn."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.corpora.corpus import WORD, Corpus
from onmt_studentforce.data.corpora.form_pairs import FormPairs, PairsByWord
from onmt_studentforce.data.corpora.related import WithRelated
from onmt_studentforce.data.tokens import Pair


class Diet(Enum):
    """Which examples a network learns."""

    OWN_ROWS = auto()  # from a lemma to its form
    FORM_PAIRS = auto()  # also from one of a word's forms to another
    WITH_RELATED = auto()  # also the rows of another language


class TrainingData(NamedTuple):
    """The pairs of tokens from which each network's corpus is made."""

    rows: list[Pair]
    words: PairsByWord = ()  # If given, one more network learns pairs of forms.
    related: Sequence[Pair] = ()  # If given, a second ensemble learns these too.

    def knowing(self, tokens: Iterable[str]) -> "TrainingData":
        """The data without the words' own tags, but for those among the `tokens`."""
        known = {*tokens}
        sources = ([x for x in pair.source if x in known or not _is_word(x)] for pair in self.rows)
        return self._replace(rows=[*map(Pair, sources, (pair.target for pair in self.rows))])

    def corpora(self) -> Callable[[Diet, bool], Corpus]:
        """A function from a diet and a direction to a corpus, which like networks then share."""

        @cache
        def corpus(diet: Diet, backward: bool) -> Corpus:
            if diet is Diet.FORM_PAIRS:  # That network is for new words as much as for these.
                plain = [Pair([*filterfalse(_is_word, x.source)], x.target) for x in self.rows]
                return FormPairs(facing(plain, backward), self.words)
            rows, related = facing(self.rows, backward), facing(self.related, backward)
            made = WithRelated(rows, related) if diet is Diet.WITH_RELATED else Corpus.of(rows)
            made.optional = {i for i, x in enumerate(made.vocabulary.tokens) if _is_word(x)}
            return made

        return corpus


def _is_word(token: str) -> bool:
    return token.startswith(TAG_PREFIX + WORD)


def facing(pairs: Sequence[Pair], backward: bool) -> list[Pair]:
    """The pairs as a network of this direction reads them."""
    return [pair.reversed() for pair in pairs] if backward else list(pairs)
