"""Examples that lead from one form of a word to another, drawn afresh in every epoch."""

from collections.abc import Sequence
from random import Random

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.data.vocabulary import Example

SOURCE = "from:"  # in front of the tags of the form that is read; the user's are upper case
CELL = "cell:"  # in front of a tag that stands for a whole set
PairsByWord = Sequence[Sequence[int]]  # for each word, the places of its pairs
RATE = 0.8  # the share of examples that start from another form, not from the lemma
DRAWN = 1, 2, 4, 8  # As in prediction, the form to read is the nearest of a few known ones.


def tags_between(known: Tags, wanted: Tags, whole: bool) -> Tags:
    """Name the wanted cell, and mark the one that is read. With `whole`, each as one tag too."""
    both = (CELL + ";".join(wanted), SOURCE + CELL + ";".join(known)) if whole else ()
    return *wanted, *(SOURCE + tag for tag in known), *both


def between(known: Pair, wanted: Pair, whole: bool = False) -> Pair:
    """A training pair that makes one form of a word from another."""
    cells = (tuple(tag[1:] for tag in pair.tags) for pair in (known, wanted))
    tags = tags_between(next(cells), next(cells), whole)
    return Pair([*known.target, *(TAG_PREFIX + tag for tag in tags)], wanted.target)


class FormPairs(Corpus):
    """An epoch is as long as the table, however many pairs of forms its words have.

    A pair that has no lemma always starts from another form, and is left out if its word has none.
    """

    def __init__(self, pairs: Sequence[Pair], words: PairsByWord, whole: bool = False) -> None:
        vocabulary = Corpus.of([*pairs, *(between(x, x, whole) for x in pairs)]).vocabulary
        self._pairs, self._words, self._whole = pairs, words, whole
        self._tags = [{*pair.tags} for pair in pairs]
        self._nameless = {i for i, pair in enumerate(pairs) if pair.source == pair.tags}
        first = {i: pair for i, pair in enumerate(pairs) if i not in self._nameless}
        for word in (word for word in words if word[1:] and word[0] in self._nameless):
            for rank, i in enumerate(word):
                first[i] = between(pairs[word[rank - 1]], pairs[i], whole)
        self._places = {i: place for place, i in enumerate(first)}
        super().__init__(vocabulary, [vocabulary.encode(*pair) for pair in first.values()])

    def epoch(self, number: int, random: Random) -> Sequence[Example]:
        examples = list(self.examples)
        for word in self._words:
            for rank, i in enumerate(word if word[1:] else ()):
                if i in self._nameless or random.random() < RATE:
                    steps = random.choices(range(1, len(word)), k=random.choice(DRAWN))
                    other = self._nearest(i, [word[(rank + step) % len(word)] for step in steps])
                    pair = between(other, self._pairs[i], self._whole)
                    examples[self._places[i]] = self.vocabulary.encode(*pair)
        return examples

    def _nearest(self, place: int, others: Sequence[int]) -> Pair:
        return self._pairs[min(others, key=lambda i: len(self._tags[i] ^ self._tags[place]))]
