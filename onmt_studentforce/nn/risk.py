"""Minimum risk training (Makarov and Clematide 2018)."""

from collections.abc import Sequence
from typing import Any

import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from onmt_studentforce.data.vocabulary import END, START, Example, Ids
from onmt_studentforce.kernels.constants import NEVER
from onmt_studentforce.methods.forcing import Forcing, count_students
from onmt_studentforce.nn.models import Network
from onmt_studentforce.nn.transducer import Loss, Rows, select


def cost(form: Ids, gold: Ids) -> float:
    """Δ = Levenshtein(y, y*) / max(|y|, |y*|) − [y = y*]."""
    return Levenshtein.normalized_distance(form, gold) - (form == gold)


def expected_cost(log_probabilities: Tensor, costs: Tensor, sources: Tensor) -> Tensor:
    """The sum of Q·Δ, with Q ∝ P over the paths of each example. All three are (R,)."""
    others = sources.unique()[:, None] != sources
    return ((log_probabilities + NEVER * others).softmax(1) * costs).sum()


@torch.no_grad()
def sample(network: Network, memory: Any, limits: Sequence[int], count: int) -> list[Ids]:
    """`count` paths for each example, in a row, none longer than its limit.

    A trained model draws nearly the same path each time, so paths share a row until they part.
    """
    rows, drawn = network.rows(len(limits)), network.rows(len(limits), count)
    limit = torch.tensor(limits, device=network.device)[drawn.source]
    paths = torch.full((len(limit), max(limits)), -1, device=network.device)
    live, row = torch.arange(len(limit), device=network.device), drawn.source
    state, previous = network.start(memory, rows), torch.full_like(rows.source, START)
    for time in range(max(limits)):
        probabilities, state = network.step(memory, rows, state, previous, time)
        totals, width = probabilities.cumsum(1)[row], probabilities.size(1)
        draws = (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]
        paths[live, time] = actions = torch.searchsorted(totals, draws)[:, 0]
        goes_on = (actions != END) & (time + 1 < limit[live])
        if not len(live := live[goes_on]):
            break
        branches, row = (row * width + actions)[goes_on].unique(return_inverse=True)
        parents, previous = branches // width, branches % width
        source = rows.source[parents]
        slot = torch.arange(len(source), device=source.device) - torch.searchsorted(source, source)
        rows, state = Rows(source, slot, count), select(state, parents)
    return [tuple(action for action in path if action >= 0) for path in paths.tolist()]


def risk_loss(network: Network, examples: Sequence[Example], forcing: Forcing, count: int) -> Loss:
    """The expected cost over the gold path and `count` samples, less duplicates.

    A student example's paths are scored with predicted inputs. The hinge is on the gold path.
    """
    memory = network.encode(examples)
    paths = network.gold_paths(examples, memory)
    sources = list(range(len(examples)))
    samples = sample(network, memory, [2 * len(path) + 5 for path in paths], count)
    for i in range(len(examples)):
        new = [p for p in dict.fromkeys(samples[i * count : (i + 1) * count]) if p != paths[i]]
        paths += new
        sources += [i] * len(new)
    students = forcing.draw(len(examples), max(map(len, paths)))
    trace = network.follow(memory, sources, paths, students[sources], forcing)
    scores = trace.packing.pad(trace.likelihoods().log()).sum(1)
    costs = [
        cost(network.spell(examples[i], path), examples[i].target)
        for i, path in zip(sources, paths, strict=True)
    ]
    correct = trace.packing.pad(trace.probabilities.max(1).indices == trace.actions)
    return Loss(
        main=expected_cost(scores, scores.new_tensor(costs), scores.new_tensor(sources)),
        hinge=network.hinge(trace, len(examples)),
        steps=sum(map(len, paths[: len(examples)])),
        correct=correct[: len(examples)].sum(),
        students=count_students(students),
        cross_entropy=-scores[: len(examples)].sum(),
    )
