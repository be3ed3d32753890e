"""Analogy between cells: Kinder is to Kindern as Bretter is to Brettern.

A word's *pattern* is its forms, by their cells, with the stem that they share cut down to its last
letters, as in `…nder` and `…ndern`. A part that doubles or moves is a variable in it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.variables import MOVED, exchange, find_moved, fold_copy, unfold_copy
from onmt_studentforce.model.paradigms.rules import STEM, apply_rule, find_rule
from onmt_studentforce.model.paradigms.words import LEMMA, Paradigms, Word

KEPT = 2  # of a stem's last letters
MOST_WORDS, MOST_PATTERNS = 10_000, 1000  # of a table: the fullest
MOST_CONSULTED = 100  # for one word: those whose lemmas end most like its own
MOST_COMPARED = 30  # for one pair of its cells: the weightiest of those that have both
MOST_CHECKED = 24  # known forms by which a pattern is weighed
# A pattern weighs this much more for each letter that it shares with the word at either end, and
# e^-STRICTNESS as much if it gets the word's known forms all wrong. Chosen on the 2017 dev sets.
PER_LETTER, STRICTNESS = 4.0, 3.0
HARMONISED = 0.3  # the weight of a pattern whose endings are changed to fit, as by vowel harmony
Forms = Mapping[str, str]  # by cell


class Pattern(NamedTuple):
    """The forms, without their stem, that some words share."""

    forms: Forms
    word_tags: list[str]  # the part of speech first
    words: int  # how many have it
    example: Forms | None = None  # one of them, whole
    moved: str = ""  # the part that `MOVED` stands for


class Analogy(NamedTuple):
    """What one known form says of a cell."""

    source: str  # the known form
    forms: dict[str, float]  # each with its share of the weight
    support: int  # words whose rule fits
    pairs: Mapping[tuple[str, str], int]  # all words' two forms without the stem, with their counts
    examples: Mapping[str, tuple[str, str]]  # for each form, another word's two forms


def find_patterns(words: Mapping[Word, Mapping[Tags, str]], paradigms: Paradigms) -> list[Pattern]:
    """Group words by their forms without the stem. If they are too many, the fullest stay."""
    groups = defaultdict(list)
    for word in sorted(words, key=lambda word: -len(words[word]))[:MOST_WORDS]:
        forms = paradigms.by_cell(word.lemma, words[word])
        folded, moved = _with_variables(forms)
        groups[tuple(sorted(without_stem(folded).items())), (word.pos, *word.tags), moved].append(
            forms
        )
    shuffled = Random(0).sample(sorted(groups.items(), key=lambda pair: pair[0]), len(groups))
    kept = sorted(shuffled, key=lambda pair: -len(pair[0][0]) * len(pair[1]))[:MOST_PATTERNS]
    return [Pattern(dict(x), list(tags), len(own), own[0], moved) for (x, tags, moved), own in kept]


def _with_variables(forms: Forms) -> tuple[dict[str, str], str]:
    """Put variables into a word's forms. Returns those, and the part that moves."""
    moved = find_moved(lemma := forms.get(LEMMA, ""), forms.values())
    return {c: exchange(fold_copy(lemma, x), moved, MOVED) for c, x in forms.items()}, moved


def without_stem(forms: Forms, kept: int = KEPT) -> dict[str, str]:
    """The forms with the longest run that all share cut down to its last letters."""
    shortest = min(forms.values(), key=len)
    for length in range(len(shortest), kept, -1):
        for start in range(len(shortest) - length + 1):
            stem = shortest[start : start + length]
            if all(stem in form for form in forms.values()):
                return {
                    c: x.replace(stem, STEM + stem[length - kept :], 1) for c, x in forms.items()
                }
    return dict(forms)


@lru_cache(maxsize=1 << 16)
def _bare(form: str) -> str:
    """A pattern's form without its stem's last letters. All words of a class have the same."""
    start, stem, rest = form.partition(STEM)
    return start + stem + rest[KEPT:]


def _shared(a: str, b: str) -> int:
    """Letters in common at the two ends."""
    return min(Postfix.similarity(a, b), 6) + min(Prefix.similarity(a, b), 3)


def _harmonised(pattern: Pattern, known: Forms) -> Pattern | None:
    """The pattern with other letters in its endings, where the word has those throughout."""
    forms = pattern.forms
    pairs = Counter(x for c in known if c in forms for x in _aligned(_bare(forms[c]), known[c]))
    changes = {
        ord(a): b
        for (a, b), n in sorted(pairs.items(), key=lambda x: x[::-1])
        if a != b and n > 1 and n > 2 * pairs[a, a]
    }
    return pattern._replace(forms=_Adapted(forms, changes), example=None) if changes else None


class _Adapted(Mapping[str, str]):
    """Forms with other letters in their endings. Few of a large paradigm's are ever asked for."""

    def __init__(self, forms: Forms, changes: dict[int, str]) -> None:
        self._forms, self._changes = forms, changes

    def __getitem__(self, cell: str) -> str:
        start, stem, rest = self._forms[cell].partition(STEM)
        return start + stem + rest[:KEPT] + rest[KEPT:].translate(self._changes)

    def __contains__(self, cell: object) -> bool:
        return cell in self._forms

    def __iter__(self) -> Iterator[str]:
        return iter(self._forms)

    def __len__(self) -> int:
        return len(self._forms)


@lru_cache(maxsize=1 << 12)
def _aligned(bare: str, form: str) -> list[tuple[str, str]]:
    """An ending's letters with those of a form, from the last, if about half of them agree."""
    aligned = list(zip(bare.partition(STEM)[2][::-1], form[::-1], strict=False))
    return aligned if 2 * sum(a == b for a, b in aligned) >= len(aligned) - 1 > 0 else []


class Analogies:
    """The analogies for one word, whose `known` forms include its lemma if it has one."""

    def __init__(self, patterns: Sequence[Pattern], known: Forms, word_tags: Sequence[str]) -> None:
        self._written, cells = known, sorted(known)
        known, self.moved = _with_variables(known)
        self._known = known
        self._checked = {c: known[c] for c in cells[:: math.ceil(len(cells) / MOST_CHECKED)]}

        compared = [LEMMA] if LEMMA in known else [*self._checked]

        def closeness(pattern: Pattern) -> int:
            ends = (_shared(pattern.forms.get(cell, ""), known[cell]) for cell in compared)
            return max(ends)

        same_kind = [p for p in patterns if p.word_tags[0] == word_tags[0]]
        self._patterns = []
        for pattern in sorted(same_kind, key=closeness, reverse=True)[:MOST_CONSULTED]:
            if pattern.moved and not self.moved:  # This word may have the very same part.
                forms = {c: x.replace(MOVED, pattern.moved) for c, x in pattern.forms.items()}
                pattern = pattern._replace(forms=forms)
            weight, has_misses = self._weigh(pattern, word_tags)
            self._patterns.append((pattern, weight))
            other = _harmonised(pattern, self._checked) if has_misses else None
            if other and (better := self._weigh(other, word_tags)[0]) > weight:
                self._patterns.append((other, HARMONISED * better))
        self._patterns.sort(key=lambda pair: -pair[1] * PER_LETTER ** closeness(pair[0]))

    def _weigh(self, pattern: Pattern, word_tags: Sequence[str]) -> tuple[float, bool]:
        """The pattern's weight, and whether it fails to bear out the known forms."""
        known = self._checked
        steps = list(pairwise((_bare(x), known[c]) for c in known if (x := pattern.forms.get(c))))
        wrong = sum(apply_rule(find_rule(a, b), own) != other for (a, own), (b, other) in steps)
        mismatch = wrong / max(len(steps), 1) + (list(word_tags) != pattern.word_tags)
        return pattern.words * math.exp(-STRICTNESS * mismatch), bool(wrong or not steps)

    def between(self, source: str, target: str) -> Analogy:
        """What the word's form in the cell `source` says of the cell `target`."""
        word, support = self._known[source], 0
        weights: dict[str, float] = defaultdict(float)
        pairs: dict[tuple[str, str], int] = {}
        examples: dict[str, tuple[str, str]] = {}
        having = (p for p in self._patterns if target in p[0].forms and source in p[0].forms)
        made: dict[tuple[str, str], str] = {}
        for pattern, weight in islice(having, MOST_COMPARED):
            own, words = pattern.forms[source], pattern.words
            if (pair := (_bare(own), _bare(pattern.forms[target]))) not in made:
                form = (apply_rule(find_rule(*pair), word) or "").replace(MOVED, self.moved)
                made[pair], pairs[pair] = unfold_copy(self._written.get(LEMMA, ""), form), 0
            pairs[pair] += words
            if form := made[pair]:
                weights[form] += weight * PER_LETTER ** _shared(word, own)
                support += words
                if pattern.example and form not in examples:
                    examples[form] = pattern.example[source], pattern.example[target]
        total = sum(weights.values())
        forms = {form: weight / total for form, weight in weights.items()}
        return Analogy(self._written[source], forms, support, pairs, examples)
