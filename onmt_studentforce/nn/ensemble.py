"""From tokens to tokens, with one network or several of any kind."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from onmt_studentforce.nn.models import Network
from onmt_studentforce.nn.search import SearchSettings, score_targets, search
from onmt_studentforce.symbols.vocabulary import Example

Tokens = Sequence[str]
POOLED = 3  # The fewest candidates that each group puts forward, if its beam has room.


class Candidate(NamedTuple):
    tokens: tuple[str, ...]
    score: float  # log-probability


class Group(NamedTuple):
    """Networks of one kind and vocabulary, which search together, step by step."""

    networks: list[Network]
    backward: bool

    def propose(
        self, sources: Sequence[Tokens], settings: SearchSettings, limits: Sequence[int] | None
    ) -> list[list[Candidate]]:
        vocabulary, order = self.networks[0].vocabulary, -1 if self.backward else 1
        examples = [self._encode(source) for source in sources]
        return [
            [Candidate(vocabulary.decode(form[::order], example), score) for form, score in found]
            for example, found in zip(
                examples, search(self.networks, examples, settings, limits), strict=True
            )
        ]

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool
    ) -> list[float]:
        return score_targets(
            self.networks, [self._encode(*pair) for pair in pairs], average_probabilities
        )

    def _encode(self, source: Tokens, target: Tokens = ()) -> Example:
        vocabulary = self.networks[0].vocabulary
        if not self.backward:
            return vocabulary.encode(source, target)
        example = vocabulary.encode(source, target[::-1])
        lemma, tags = vocabulary.alphabet.parts(example)
        return Example(lemma[::-1] + tags or example.source, example.target, example.unseen)


class Ensemble:
    """Groups share no actions, so they pool whole forms: each gets a mean of its probabilities.

    `weights` and `backward` have an entry for each network. A group weighs as much as its members.
    The networks at the places `alone` are groups of their own.
    """

    def __init__(
        self,
        networks: Sequence[Network],
        weights: Sequence[float] | None = None,
        backward: Sequence[bool] | None = None,
        power: float = 1.0,
        alone: Collection[int] = (),
    ) -> None:
        self.power = power
        weights, backward = weights or [1.0] * len(networks), backward or [False] * len(networks)
        groups: dict[object, list[int]] = defaultdict(list)
        for i, network in enumerate(networks):
            symbols = network.vocabulary.alphabet, tuple(network.vocabulary.tokens)
            groups[i if i in alone else (network.settings.kind, backward[i], symbols)].append(i)
        self.groups = [
            Group([networks[i] for i in group], backward[group[0]]) for group in groups.values()
        ]
        self.weights = [sum(weights[i] for i in group) / sum(weights) for group in groups.values()]

    def predict(
        self,
        sources: Sequence[Tokens],
        settings: SearchSettings,
        limits: Sequence[int] | None = None,
    ) -> list[list[Candidate]]:
        """Up to `n_best` different forms for each source, best first."""
        if len(self.groups) == 1:
            return self.groups[0].propose(sources, settings, limits)
        wide = replace(settings, n_best=max(settings.n_best, min(POOLED, settings.beam_size)))
        proposals = [group.propose(sources, wide, limits) for group in self.groups]
        return [
            pool(row, self.weights, self.power)[: settings.n_best]
            for row in zip(*proposals, strict=True)
        ]

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool = False
    ) -> list[float]:
        """The log-probability of each target."""
        scores = [group.score(pairs, average_probabilities) for group in self.groups]
        rows = ([[Candidate((), score)] for score in row] for row in zip(*scores, strict=True))
        return [pool(row, self.weights, self.power)[0].score for row in rows]


def pool(
    proposals: Sequence[Sequence[Candidate]], weights: Sequence[float], power: float = 1.0
) -> list[Candidate]:
    """Mix the groups' candidates for one source by a power mean, best first."""
    top = max([candidates[0].score for candidates in proposals])  # so that no sum underflows
    sums: dict[tuple[str, ...], float] = defaultdict(float)
    for candidates, weight in zip(proposals, weights, strict=True):
        for tokens, score in candidates:
            sums[tokens] += weight * math.exp(power * max(score - top, -700))
    ranked = sorted(sums, key=sums.__getitem__, reverse=True)
    return [Candidate(tokens, top + math.log(sums[tokens]) / power) for tokens in ranked]
