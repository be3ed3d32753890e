"""What a model asks of a network, and how the answers of several are pooled."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from onmt_studentforce.support.limits import MAX_WORD

Tokens = Sequence[str]
POOLED = 3  # The fewest candidates that each proposer puts forward, if its beam has room.


@dataclass(frozen=True)
class SearchSettings:
    """The settings of a beam search."""

    beam_size: int = 5
    n_best: int = 1
    average_probabilities: bool = False  # An ensemble averages logarithms unless this is set.
    allow_empty: bool = True  # If not, the empty form comes only where search finds no other.
    margin: float = math.inf  # A hypothesis whose score is this far behind the best is dropped.
    doubt: float = 0.0  # Once the networks so far leave a form less than this, no more are asked.


def default_limit(source_length: int) -> int:
    """The longest form that search writes unless told otherwise. It only ends loops."""
    return max(MAX_WORD, 3 * source_length)


class Candidate(NamedTuple):
    """A form that a network proposes."""

    tokens: tuple[str, ...]
    score: float  # log-probability


class Proposer(Protocol):
    """A network as prediction sees it. `nn.groups.Group` is the one for torch."""

    def propose(
        self, sources: Sequence[Tokens], settings: SearchSettings, limits: Sequence[int] | None
    ) -> list[list[Candidate]]:
        """For each source, at least one candidate, best first, and none longer than its limit."""

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool
    ) -> list[float]:
        """The log-probability of each pair's target, given its source."""

    def running(self) -> AbstractContextManager[None]:
        """The context that a thread enters before it calls the other two methods."""


@dataclass(frozen=True)
class Ensemble:
    """Proposers whose whole forms are pooled by a mean, as they share no actions."""

    proposers: Sequence[Proposer]
    weights: Sequence[float]  # They add up to 1.
    power: float = 1.0  # of the mean

    def running(self) -> AbstractContextManager[None]:
        """The context in which `predict` and `score` are to be called."""
        return self.proposers[0].running()

    def predict(
        self,
        sources: Sequence[Tokens],
        settings: SearchSettings,
        limits: Sequence[int] | None = None,
    ) -> list[list[Candidate]]:
        """Up to `n_best` different forms for each source, best first. The last is asked first."""
        if len(self.proposers) == 1:
            return self.proposers[0].propose(sources, settings, limits)
        wide = replace(settings, n_best=max(settings.n_best, min(POOLED, settings.beam_size)))
        proposals: list[list[list[Candidate]]] = [[] for _ in sources]
        found, asked, weights = [list[Candidate]() for _ in sources], [*range(len(sources))], []
        for proposer, weight in zip(self.proposers[::-1], self.weights[::-1], strict=True):
            own = [sources[i] for i in asked], wide, limits and [limits[i] for i in asked]
            weights.append(weight)
            shares, unsettled = [x / sum(weights) for x in weights], []
            # One network by itself has to be far surer than several that agree.
            least = math.log(1 - settings.doubt / (1 if weights[1:] else 5))
            is_last = len(weights) == len(self.proposers)
            for i, candidates in zip(asked, proposer.propose(*own), strict=True):
                proposals[i].append(candidates)
                may_settle = is_last or candidates[0].score > 2 * least  # Pooling takes time.
                if may_settle:
                    found[i] = pool(proposals[i], shares, self.power)[: settings.n_best]
                if not (may_settle and settings.doubt and found[i][0].score > least):
                    unsettled.append(i)
            if not (asked := unsettled):
                break
        return found

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool = False
    ) -> list[float]:
        """The log-probability of each target."""
        scores = [each.score(pairs, average_probabilities) for each in self.proposers]
        rows = ([[Candidate((), score)] for score in row] for row in zip(*scores, strict=True))
        return [pool(row, self.weights, self.power)[0].score for row in rows]


def pool(
    proposals: Sequence[Sequence[Candidate]], weights: Sequence[float], power: float = 1.0
) -> list[Candidate]:
    """Mix the proposers' candidates for one source by a power mean, best first."""
    if len(proposals) == 1:
        return list(proposals[0])
    top = max([candidates[0].score for candidates in proposals])  # so that no sum underflows
    sums: dict[tuple[str, ...], float] = defaultdict(float)
    for candidates, weight in zip(proposals, weights, strict=True):
        for tokens, score in candidates:
            sums[tokens] += weight * math.exp(power * max(score - top, -700))
    ranked = sorted(sums, key=sums.__getitem__, reverse=True)
    return [Candidate(tokens, top + math.log(sums[tokens]) / power) for tokens in ranked]
