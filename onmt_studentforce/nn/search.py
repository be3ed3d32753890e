"""Batched beam search over one network, or several of one kind. A beam of 1 is greedy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from onmt_studentforce.compiler import Array
from onmt_studentforce.limits import MAX_WORD
from onmt_studentforce.nn.constants import TINY
from onmt_studentforce.nn.kernels.beam import extend
from onmt_studentforce.nn.models import Network
from onmt_studentforce.symbols.vocabulary import END, START, Example, Ids

# Source symbols times beam size in one batch: enough for fast products, few enough for the cache.
BATCH_BUDGET = 12_000
IMPOSSIBLE = math.log(TINY) + 1


@dataclass(frozen=True)
class SearchSettings:
    beam_size: int = 5
    n_best: int = 1
    average_probabilities: bool = False  # An ensemble averages logarithms unless this is set.
    allow_empty: bool = True  # If not, the empty form comes only where search finds no other.
    margin: float = math.inf  # A hypothesis whose score is this far behind the best is dropped.


class Hypothesis(NamedTuple):
    form: Ids
    score: float  # log-probability


def default_limit(source_length: int) -> int:
    """The longest form that search writes unless told otherwise. It only ends loops."""
    return max(MAX_WORD, 3 * source_length)


@torch.no_grad()
def search(
    networks: Sequence[Network],
    examples: Sequence[Example],
    settings: SearchSettings,
    limits: Sequence[int] | None = None,
) -> list[list[Hypothesis]]:
    """Up to `n_best` different forms for each example, best first, none longer than its limit."""
    limits = limits or [default_limit(len(example.source)) for example in examples]
    results: list[list[Hypothesis]] = [[] for _ in examples]
    for batch in by_length(examples, settings.beam_size):
        beam = _Beam(networks, [examples[i] for i in batch], [limits[i] for i in batch], settings)
        for i, hypotheses in zip(batch, beam.run(), strict=True):
            results[i] = hypotheses
    return results


@torch.no_grad()
def score_targets(
    networks: Sequence[Network], examples: Sequence[Example], average_probabilities: bool = False
) -> list[float]:
    """The log-probability of each example's gold path."""
    scores = np.zeros(len(examples))
    for batch in by_length(examples, 5):
        chosen = [examples[i] for i in batch]
        memories = [network.encode(chosen) for network in networks]
        paths = networks[0].gold_paths(chosen, memories[0])
        teacher = torch.zeros(len(paths), max(map(len, paths)), dtype=torch.bool)
        traces = [
            n.follow(m, range(len(paths)), paths, teacher)
            for n, m in zip(networks, memories, strict=True)
        ]
        gold = [t.probabilities.gather(1, t.actions[:, None])[:, 0].cpu().numpy() for t in traces]
        steps = np.log(_combine(gold, average_probabilities) + TINY)
        scores[batch] = np.bincount(traces[0].packing.row, steps)
    return scores.tolist()


def by_length(examples: Sequence[Example], copies: int) -> Iterator[list[int]]:
    """Indices of batches of like length, so that one long source slows and swells no other."""
    batch: list[int] = []
    for i in sorted(range(len(examples)), key=lambda i: len(examples[i].source)):
        if batch and (len(batch) + 1) * max(len(examples[i].source), 8) * copies > BATCH_BUDGET:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


def _combine(probabilities: list[Array], average_probabilities: bool) -> Array:
    if len(probabilities) == 1:
        return probabilities[0]
    stacked = np.stack(probabilities)
    return stacked.mean(0) if average_probabilities else np.exp(np.log(stacked + TINY).mean(0))


class _Beam:
    """Holds a row only for each live hypothesis.

    Scores only fall, so a hypothesis is dropped once `n_best` finished forms beat it.
    """

    def __init__(
        self,
        networks: Sequence[Network],
        examples: Sequence[Example],
        limits: Sequence[int],
        settings: SearchSettings,
    ) -> None:
        self.networks, self.examples, self.limits = networks, examples, limits
        self.settings = settings
        self.finished: list[dict[Ids, float]] = [{} for _ in examples]
        self.bar = [-math.inf] * len(examples)

    def run(self) -> list[list[Hypothesis]]:
        settings, count = self.settings, len(self.examples)
        lengths = np.add([*map(self.networks[0].silent_steps, self.examples)], self.limits)
        steppers = [network.stepper(self.examples, settings.beam_size) for network in self.networks]
        sources = parents = np.arange(count)
        paths, scores, bar = np.full((count, 1), START), np.zeros(count), np.array(self.bar)
        while len(paths):
            steps = [step(sources, parents, paths[:, -1]) for step in steppers]
            probabilities = _combine(steps, settings.average_probabilities)
            parents, actions, scores = extend(
                sources, scores, probabilities, settings.beam_size, settings.margin
            )
            sources = sources[parents]
            paths = np.concatenate([paths[parents], actions[:, None]], 1)
            ended = (actions == END) | (paths.shape[1] > lengths[sources])
            if ended.any():
                self._finish(sources[ended], paths[ended, 1:], scores[ended])
                bar = np.array(self.bar)
            (live,) = np.nonzero(~ended & (scores > bar[sources]))
            sources, paths, scores, parents = (x[live] for x in (sources, paths, scores, parents))
        found = (forms or {(): IMPOSSIBLE} for forms in self.finished)
        ranked = (sorted(forms.items(), key=lambda x: -x[1]) for forms in found)
        return [[Hypothesis(*x) for x in forms[: settings.n_best]] for forms in ranked]

    def _finish(self, sources: Array, paths: Array, scores: Array) -> None:
        """Record whole forms. Of several paths to one form, the best gives its score."""
        for i, path, score in zip(sources.tolist(), paths.tolist(), scores.tolist(), strict=True):
            if score <= self.bar[i]:
                continue
            forms = self.finished[i]
            form = self.networks[0].spell(self.examples[i], path)[: self.limits[i]]
            if not form and not self.settings.allow_empty:
                continue
            forms[form] = max(score, forms.get(form, -math.inf))
            self.bar[i] = max(self.bar[i], score - self.settings.margin)
            if len(forms) >= self.settings.n_best:
                self.bar[i] = max(self.bar[i], sorted(forms.values())[-self.settings.n_best])
