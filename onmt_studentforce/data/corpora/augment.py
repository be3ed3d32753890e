"""Changes to training examples that teach a model to copy, and to inflect new words."""

from random import Random

from onmt_studentforce.data.alignment.substrings import align
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.corpora.made_up import Hallucinator
from onmt_studentforce.data.vocabulary import Alphabet, Example

SAMPLE = 2000  # About so many examples show what the stems are like.
DROPPED = 0.25  # how often an optional tag is left out


class Augmenter:
    """Changes a random share of a batch's examples, afresh each time."""

    def __init__(self, corpus: Corpus, made_up_rate: float, unseen_rate: float) -> None:
        self._alphabet, self._optional = corpus.vocabulary.alphabet, corpus.optional
        self._made_up_rate, self._unseen_rate = made_up_rate, unseen_rate
        sample = corpus.examples[:: 1 + len(corpus.examples) // SAMPLE]
        self._make_up = Hallucinator(corpus.vocabulary, sample) if made_up_rate else None

    def __call__(self, example: Example, random: Random) -> Example:
        if self._optional and random.random() < DROPPED:
            kept = tuple(i for i in example.source if i not in self._optional)
            example = example._replace(source=kept)
        if random.random() < self._unseen_rate:
            example = disguise(example, self._alphabet, random)
        if self._make_up and random.random() < self._made_up_rate:
            example = self._make_up(example, random)
        return example


def disguise(example: Example, alphabet: Alphabet, random: Random) -> Example:
    """Make one symbol of the stem look unseen, in the source and the target alike.

    Without such examples the embedding of unseen symbols would never be trained.
    """
    pairs = align(alphabet.lemma(example), example.target)
    changed = {symbol for pair in pairs if pair[0] != pair[1] for symbol in pair}
    kept = [read for read, _ in pairs if read not in changed]
    if not kept:
        return example
    old, new = random.choice(kept), alphabet.size + len(example.unseen)
    return Example(
        tuple(new if i == old else i for i in example.source),
        tuple(new if i == old else i for i in example.target),
        (*example.unseen, "<unk>"),
    )
