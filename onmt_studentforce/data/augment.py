"""Changes to training examples that teach a model to copy."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from random import Random

from onmt_studentforce.data.alignment import align
from onmt_studentforce.data.tokens import SPACE
from onmt_studentforce.data.vocabulary import Alphabet, Example, Ids, Vocabulary

SHORT_RUN = 5


class Augmenter:
    """Changes a random share of a batch's examples, afresh each time."""

    def __init__(self, vocabulary: Vocabulary, made_up_rate: float, unseen_rate: float) -> None:
        self._alphabet = alphabet = vocabulary.alphabet
        self._made_up_rate, self._unseen_rate = made_up_rate, unseen_rate
        on_both_sides = range(alphabet.first_source, alphabet.targets)
        self._letters = [i for i in on_both_sides if vocabulary.tokens[i] != SPACE]

    def __call__(self, example: Example, random: Random) -> Example:
        if random.random() < self._unseen_rate:
            example = disguise(example, self._alphabet, random)
        if self._made_up_rate and random.random() < self._made_up_rate:
            example = make_up(example, self._letters, random)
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


def make_up(example: Example, letters: Sequence[int], random: Random) -> Example:
    """A made-up pair (Anastasopoulos and Neubig 2019): the same change on another stem.

    In each run of three or more symbols that lemma and form share, half are replaced by random
    `letters`. The ends of a longer run are spared, as they may condition the affixes.
    """
    source, target = list(example.source), list(example.target)
    for i, j, length in _shared_runs(example.source, example.target):
        spared = length > SHORT_RUN
        for k in range(spared, length - spared):
            if random.random() < 0.5 and source[i + k] in letters:
                source[i + k] = target[j + k] = random.choice(letters)
    return Example(tuple(source), tuple(target), example.unseen)


@lru_cache(maxsize=1 << 15)
def _shared_runs(source: Ids, target: Ids) -> list[Match]:
    blocks = SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()
    return [block for block in blocks if block.size >= 3]
