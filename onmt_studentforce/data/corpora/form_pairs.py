"""Examples that lead from one form of a word to another, drawn afresh in every epoch."""

from collections.abc import Sequence
from random import Random

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.data.vocabulary import Example

SOURCE = "from:"  # in front of the tags of the form that is read; the user's are upper case
PairsByWord = Sequence[Sequence[int]]  # for each word, the places of its pairs
RATE = 0.8  # the share of examples that start from another form, not from the lemma
DRAWN = 1, 2, 4, 8  # As in prediction, the form to read is the nearest of a few known ones.


def between(known: Pair, wanted: Pair) -> Pair:
    """A training pair that makes one form of a word from another."""
    marked = [TAG_PREFIX + SOURCE + tag[1:] for tag in known.tags]
    return Pair([*known.target, *wanted.tags, *marked], wanted.target)


class FormPairs(Corpus):
    """An epoch is as long as the table, however many pairs of forms its words have."""

    def __init__(self, pairs: Sequence[Pair], words: PairsByWord) -> None:
        vocabulary = Corpus.of([*pairs, *(between(pair, pair) for pair in pairs)]).vocabulary
        super().__init__(vocabulary, [vocabulary.encode(*pair) for pair in pairs])
        self._pairs, self._words = pairs, words
        self._tags = [{*pair.tags} for pair in pairs]

    def epoch(self, number: int, random: Random) -> Sequence[Example]:
        examples = list(self.examples)
        for word in self._words:
            for rank, i in enumerate(word if word[1:] else ()):
                if random.random() < RATE:
                    steps = random.choices(range(1, len(word)), k=random.choice(DRAWN))
                    other = self._nearest(i, [word[(rank + step) % len(word)] for step in steps])
                    examples[i] = self.vocabulary.encode(*between(other, self._pairs[i]))
        return examples

    def _nearest(self, place: int, others: Sequence[int]) -> Pair:
        return self._pairs[min(others, key=lambda i: len(self._tags[i] ^ self._tags[place]))]
