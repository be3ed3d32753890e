"""The choice of the hypotheses that a beam keeps."""

import numpy as np

from onmt_studentforce.compiler import Array, kernel
from onmt_studentforce.nn.constants import TINY
from onmt_studentforce.symbols.vocabulary import UNKNOWN


@kernel
def extend(
    sources: Array, scores: Array, probabilities: Array, size: int, margin: float
) -> tuple[Array, Array, Array]:
    """For each word, the parent rows, actions and scores of its `size` best extensions, best first.

    A word's rows lie together. An extension that is `margin` behind the best is none. Each row puts
    its best action forward whatever its probability, so that search finds a form.
    """
    parents = np.empty(len(sources) * size + 1, np.int64)
    actions, totals = np.empty_like(parents), np.empty(len(parents), np.float64)
    first = end = 0
    for r in range(len(sources)):
        if r and sources[r] != sources[r - 1]:
            first = end
        row, top = probabilities[r], UNKNOWN + 1
        for a in range(top, len(row)):
            top = a if row[a] > row[top] else top
        least = max(row[top] * np.exp(-margin), np.e * TINY)
        for a in range(UNKNOWN + 1, len(row)):
            if a != top and not row[a] >= least:
                continue
            total, i = scores[r] + np.log(row[a] + TINY), end
            while i > first and total > totals[i - 1]:
                parents[i], actions[i], totals[i] = parents[i - 1], actions[i - 1], totals[i - 1]
                i -= 1
            parents[i], actions[i], totals[i] = r, a, total
            end = min(end + 1, first + size)
            while totals[end - 1] < totals[first] - margin:
                end -= 1
            if end == first + size:
                least = max(least, np.exp(totals[end - 1] - scores[r]))
    return parents[:end], actions[:end], totals[:end]
