"""The vote on a cell's form, among all that the word's lemma and known forms suggest."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from onmt_studentforce.model.paradigms.analogy import Analogy

# A rule that so many words follow, and none breaks, is plain; and with more it cannot be outvoted.
PLAIN, LAW = 5, 8
# An opinion's weight is exp(weights · evidence). `benchmarks/paradigms.py --fit` finds these.
WEIGHTS: dict[str, tuple[float, ...]] = {
    "networks": (-0.7, -0.2, -0.5, -0.3, -0.4, 0.3, 1.1, 0.3),
    "analogy": (0.7, 1.6, -1.5, -0.8, 0.4, 1.1, 0.5, 0.8),
}


class Opinion(NamedTuple):
    """One voter's forms with their chances, and the evidence that decides its weight."""

    holder: str  # a key of `WEIGHTS`
    forms: dict[str, float]
    evidence: tuple[float, ...]
    is_law: bool = False

    @property
    def log_weight(self) -> float:
        """The logarithm of this opinion's weight in the vote."""
        return sum(w * x for w, x in zip(WEIGHTS[self.holder], self.evidence, strict=True))


def _evidence(
    forms: dict[str, float], source: str, is_lemma: bool, sources: int
) -> tuple[float, ...]:
    """A bias, how sure it is, how much it changes, whether of the lemma, and among how many."""
    best = max(forms, key=forms.__getitem__)
    change = math.log1p(Indel.distance(source, best))
    return 1, math.log(forms[best] + 1e-3), change, is_lemma, math.log(sources)


def of_networks(
    forms: dict[str, float], source: str, is_lemma: bool, sources: int, lemmas: int
) -> Opinion:
    """The networks' opinion.

    Its evidence includes what is left to other forms, and how many lemmas they have learned.
    """
    own = math.log(max(1 - max(forms.values()), 0) + 1e-3), math.log(min(lemmas, 1000) / 50)
    return Opinion(
        "networks", forms, (*_evidence(forms, source, is_lemma, sources), *own, own[1] * is_lemma)
    )


def of_analogy(analogy: Analogy, source: str, is_lemma: bool, sources: int) -> Opinion:
    """An analogy's opinion.

    Its evidence includes the words that support it, their share, and whether its rule is plain.
    """
    forms, support, tried, *_ = analogy
    is_plain = len(forms) == 1 and support == tried >= PLAIN
    own = -1 / support**0.5, math.log(support / tried), is_plain
    return Opinion(
        "analogy",
        forms,
        (*_evidence(forms, source, is_lemma, sources), *own),
        is_plain and support >= LAW,
    )


def vote(opinions: Sequence[Opinion]) -> dict[str, float]:
    """Each form's share of the vote, best first."""
    return lawful(mean_of(opinions), opinions)


def lawful(forms: dict[str, float], opinions: Sequence[Opinion]) -> dict[str, float]:
    """The forms, led by one that a law gives, if any of the opinions is a law."""
    laws = mean_of([opinion for opinion in opinions if opinion.is_law])
    if not laws or next(iter(forms)) in laws:
        return forms
    best = next(iter(laws))
    rest = {form: 0.49 * p for form, p in forms.items() if form != best}
    return {best: 0.51 + 0.49 * forms.get(best, 0)} | rest


def mean_of(opinions: Sequence[Opinion]) -> dict[str, float]:
    """The weighted mean of each form's probabilities, best first."""
    weights = [math.exp(opinion.log_weight) for opinion in opinions]
    forms, total = defaultdict[str, float](float), sum(weights)
    for opinion, weight in zip(opinions, weights, strict=True):
        for form, probability in opinion.forms.items():
            forms[form] += probability * weight / total
    return dict(sorted(forms.items(), key=lambda item: (-item[1], item[0])))
