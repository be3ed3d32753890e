"""From tokens to tokens, with one network or several of any kind."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from onmt_studentforce.nn.models import Network
from onmt_studentforce.nn.search import SearchSettings, score_targets, search

Tokens = Sequence[str]
POOLED = 3  # The fewest candidates that each group puts forward, if its beam has room.


class Candidate(NamedTuple):
    tokens: tuple[str, ...]
    score: float  # log-probability


class Committee:
    """Networks of one kind and vocabulary form a group that searches together, step by step.

    Groups share no actions, so they pool whole forms: each form gets the mean of its
    probabilities, weighted by the groups' sizes unless `weights` has one for each network.
    """

    def __init__(self, networks: Sequence[Network], weights: Sequence[float] | None = None) -> None:
        groups: dict[object, list[int]] = defaultdict(list)
        for i, network in enumerate(networks):
            vocabulary = network.vocabulary
            groups[network.settings.kind, vocabulary.alphabet, *vocabulary.tokens].append(i)
        weights = weights or [1.0] * len(networks)
        self.groups = [[networks[i] for i in group] for group in groups.values()]
        self.weights = [sum(weights[i] for i in group) / sum(weights) for group in groups.values()]

    def predict(
        self,
        sources: Sequence[Tokens],
        settings: SearchSettings,
        limits: Sequence[int] | None = None,
    ) -> list[list[Candidate]]:
        """Up to `n_best` different forms for each source, best first."""
        if len(self.groups) == 1:
            return propose(self.groups[0], sources, settings, limits)
        wide = replace(settings, n_best=max(settings.n_best, min(POOLED, settings.beam_size)))
        proposals = [propose(group, sources, wide, limits) for group in self.groups]
        return [pool(row, self.weights)[: settings.n_best] for row in zip(*proposals, strict=True)]

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool = False
    ) -> list[float]:
        """The log-probability of each target."""
        scores = [
            score_targets(g, [g[0].vocabulary.encode(*p) for p in pairs], average_probabilities)
            for g in self.groups
        ]
        rows = ([[Candidate((), score)] for score in row] for row in zip(*scores, strict=True))
        return [pool(row, self.weights)[0].score for row in rows]


def propose(
    group: Sequence[Network],
    sources: Sequence[Tokens],
    settings: SearchSettings,
    limits: Sequence[int] | None = None,
) -> list[list[Candidate]]:
    vocabulary = group[0].vocabulary
    examples = [vocabulary.encode(source) for source in sources]
    return [
        [Candidate(vocabulary.decode(form, example), score) for form, score in hypotheses]
        for example, hypotheses in zip(
            examples, search(group, examples, settings, limits), strict=True
        )
    ]


def pool(proposals: Sequence[Sequence[Candidate]], weights: Sequence[float]) -> list[Candidate]:
    """Mix the groups' candidates for one source, best first."""
    terms: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for candidates, weight in zip(proposals, weights, strict=True):
        for tokens, score in candidates:
            terms[tokens].append(score + math.log(weight))
    pooled = (
        Candidate(tokens, max(logs) + math.log(sum(math.exp(x - max(logs)) for x in logs)))
        for tokens, logs in terms.items()
    )
    return sorted(pooled, key=lambda candidate: -candidate.score)
