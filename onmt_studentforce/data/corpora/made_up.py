"""Made-up pairs, or data hallucination (Anastasopoulos and Neubig 2019): another stem."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise
from random import Random

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.tokens import SPACE, Pair, is_character
from onmt_studentforce.data.vocabulary import CONTROLS, Example, Ids, Vocabulary, count_tokens

# How often a shared letter is replaced. Vowels mostly stay, as affixes often agree with them.
VOWEL_RATE, CONSONANT_RATE, SPLICE_RATE = 0.15, 0.5, 0.5
STEM_RUN = 3  # In a shorter run of shared letters, only consonants change.
EDGE = 2  # letters at each end of the stem that a splice leaves
LONGEST_SPLICE = 4


def find_vowels(words: Iterable[Ids]) -> set[int]:
    """Sukhotin's algorithm: vowels are the letters that mostly stand beside the other kind."""
    beside = Counter(
        pair for word in words for a, b in pairwise(word) if a != b for pair in ((a, b), (b, a))
    )
    surplus: Counter[int] = Counter()
    for (letter, _), count in beside.items():
        surplus[letter] += count
    vowels = set()
    while surplus and surplus[vowel := max(surplus, key=surplus.__getitem__)] > 0:
        vowels.add(vowel)
        del surplus[vowel]
        for letter in surplus:
            surplus[letter] -= 2 * beside[letter, vowel]
    return vowels


class Hallucinator:
    """Invents stems like those of `examples`."""

    def __init__(self, vocabulary: Vocabulary, examples: Sequence[Example]) -> None:
        alphabet = vocabulary.alphabet
        on_both_sides = range(alphabet.first_source, alphabet.targets)
        usable = {i for i in on_both_sides if vocabulary.tokens[i] != SPACE}
        lemmas = sorted({alphabet.lemma(example) for example in examples})
        self._vowels = find_vowels([*lemmas, *(example.target for example in examples)])
        self._stems = [[i for i in lemma if i in usable] for lemma in lemmas]
        self._counts = Counter(i for stem in self._stems for i in stem)
        self._kinds = {}
        for is_vowel in False, True:
            letters = [i for i in self._counts if (i in self._vowels) == is_vowel]
            weights = accumulate(self._counts[i] ** 0.5 for i in letters)
            self._kinds[is_vowel] = letters, list(weights)

    def __call__(self, example: Example, random: Random) -> Example:
        source, target = list(example.source), list(example.target)
        runs = _shared_runs(example.source, example.target)
        for (i, j, length), following in pairwise(runs):
            spared = length >= 2 * STEM_RUN  # A stem's ends may condition the affixes.
            end = j + length
            for k in range(spared, length - spared):
                source[i + k] = target[j + k] = self._vary(source[i + k], length, random)
            if end < following.b and (doubled := example.target[end]) == example.target[end - 1]:
                letter = self._vary(doubled, length, random)
                source[i + length - 1] = target[end - 1] = target[end] = letter
        i, j, length = max(runs, key=lambda run: run.size)
        if length >= 2 * EDGE and random.random() < SPLICE_RATE:
            start, end = sorted(random.randint(EDGE, length - EDGE) for _ in range(2))
            if all(letter in self._counts for letter in source[i + start : i + end]):
                source[i + start : i + end] = target[j + start : j + end] = self._piece(random)
        return Example(tuple(source), tuple(target), example.unseen)

    def _vary(self, letter: int, run: int, random: Random) -> int:
        """The letter, or another of its kind."""
        is_vowel = letter in self._vowels
        rate = VOWEL_RATE * (run >= STEM_RUN) if is_vowel else CONSONANT_RATE
        if letter not in self._counts or random.random() >= rate:
            return letter
        letters, weights = self._kinds[is_vowel]
        return random.choices(letters, cum_weights=weights)[0]

    def _piece(self, random: Random) -> list[int]:
        stem, length = random.choice(self._stems), random.randint(0, LONGEST_SPLICE)
        start = random.randint(0, max(0, len(stem) - length))
        return stem[start : start + length]


def has_stems(pairs: Sequence[Pair]) -> bool:
    """False for text in words or subwords, and for a source and a target in two scripts."""
    tokens = [(token, pair.source) for pair in pairs for token in pair.target]
    is_shared = [token in source for token, source in tokens if is_character(token)]
    return 3 * len(is_shared) > len(tokens) and 20 * sum(is_shared) > len(tokens)


class TokenHallucinator:
    """The same for pairs of tokens, which may hold tokens that `sample` lacks.

    A tag needs no prefix here: whatever no target holds is left alone.
    """

    def __init__(self, sample: Sequence[Pair]) -> None:
        written = count_tokens(pair.target for pair in sample)
        letters = {token for token in written if is_character(token)}
        sources = [[token for token in pair.source if token in letters] for pair in sample]
        vocabulary = Vocabulary(list(count_tokens(sources)), list(written), TAG_PREFIX)
        examples = [vocabulary.encode(s, p.target) for s, p in zip(sources, sample, strict=True)]
        self._make_up, self._tokens = Hallucinator(vocabulary, examples), list(vocabulary.tokens)
        self._ids = {token: i for i, token in enumerate(self._tokens) if i >= CONTROLS}

    def __call__(self, pair: Pair, random: Random) -> Pair:
        for token in *pair.source, *pair.target:
            if self._ids.setdefault(token, len(self._tokens)) == len(self._tokens):
                self._tokens.append(token)
        source, target = (tuple(self._ids[token] for token in side) for side in pair)
        made = self._make_up(Example(source, target), random)
        return Pair([self._tokens[i] for i in made.source], [self._tokens[i] for i in made.target])


@lru_cache(maxsize=1 << 15)
def _shared_runs(source: Ids, target: Ids) -> list[Match]:
    """Find the runs that two words share.

    The last run is always an empty one.
    """
    return SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()
