"""The examples that a network is trained on."""

from collections.abc import Sequence, Set
from random import Random

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.data.vocabulary import Example, Vocabulary, count_tokens

WORD = "word:"  # in front of a tag that stands for one word; the user's are upper case


class Corpus:
    """The same examples in every epoch. A subclass that overrides `epoch` can give new ones.

    `examples` also sets the length of an epoch, and shows what made-up stems should be like.
    """

    optional: Set[int] = frozenset()  # tags that a network must learn to do without

    def __init__(self, vocabulary: Vocabulary, examples: Sequence[Example]) -> None:
        self.vocabulary, self.examples = vocabulary, examples

    @staticmethod
    def of(pairs: Sequence[Pair], tag_prefix: str = TAG_PREFIX) -> "Corpus":
        """The corpus of these pairs, with a vocabulary of all their tokens."""
        source, target = (list(count_tokens(side)) for side in zip(*pairs, strict=True))
        vocabulary = Vocabulary(source, target, tag_prefix)
        return Corpus(vocabulary, [vocabulary.encode(*pair) for pair in pairs])

    def epoch(self, number: int, random: Random) -> Sequence[Example]:
        """Return one epoch's examples.

        At least as many as `examples`. So that a run can resume, draw only from `random`.
        """
        return self.examples
