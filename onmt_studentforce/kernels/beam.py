"""A beam's bookkeeping: which hypotheses stay, what they have written, and the finished forms."""

from typing import NamedTuple

import numpy as np

from onmt_studentforce.data.vocabulary import COPY, END, REPEAT, STEP, UNKNOWN
from onmt_studentforce.kernels.constants import TINY
from onmt_studentforce.support.compiler import Array, helper, kernel


class Beam(NamedTuple):
    """The beams of B words. Each has room for its N best forms, best first."""

    size: int
    margin: float
    allow_empty: bool
    first_substitution: int  # Such an action writes a symbol of so much lower a number.
    lemmas: Array  # (B, I + 1), for COPY
    limits: Array  # (B,) of a form's length
    steps: Array  # (B,) the most that a path takes
    forms: Array  # (B, N, L)
    lengths: Array  # (B, N)
    scores: Array  # (B, N), -inf where there is no form yet


class Live(NamedTuple):
    """A row for each hypothesis. A word's rows lie together."""

    sources: Array
    parents: Array  # rows of the step before
    actions: Array
    scores: Array
    pointers: Array
    lengths: Array
    forms: Array  # (R, steps taken)


@kernel
def advance(beam: Beam, live: Live, probabilities: Array) -> Live:
    """Scores only fall, so a hypothesis is dropped once N finished forms beat it."""
    parents, actions, scores = _extend(
        live.sources, live.scores, probabilities, beam.size, beam.margin
    )
    count, time = len(parents), live.forms.shape[1] + 1
    sources, pointers, lengths = np.empty((3, count), np.int64)
    forms, kept = np.empty((count, time), np.int32), 0
    for i in range(count):
        parent, action, form = parents[i], actions[i], forms[kept]
        word, pointer, length = live.sources[parent], live.pointers[parent], live.lengths[parent]
        for j in range(length):
            form[j] = live.forms[parent, j]
        is_substitution = action >= beam.first_substitution
        if action == COPY:
            form[length] = beam.lemmas[word, min(pointer, beam.lemmas.shape[1] - 1)]
        elif action == REPEAT and length:
            form[length] = form[length - 1]
        else:
            form[length] = action - beam.first_substitution * is_substitution
        length += action not in (STEP, END) and (action != REPEAT or length > 0)
        if action == END or time >= beam.steps[word]:
            _finish(beam, word, form[: min(length, beam.limits[word])], scores[i])
        elif scores[i] > max(beam.scores[word, -1], beam.scores[word, 0] - beam.margin):
            sources[kept], parents[kept], actions[kept] = word, parent, action
            pointers[kept] = pointer + (action in (COPY, STEP) or is_substitution)
            scores[kept], lengths[kept] = scores[i], length
            kept += 1
    rest = pointers[:kept], lengths[:kept], forms[:kept]
    return Live(sources[:kept], parents[:kept], actions[:kept], scores[:kept], *rest)


@helper
def _finish(beam: Beam, word: int, form: Array, score: float) -> None:
    """Put an ended hypothesis among its word's forms.

    Of several paths to one form, the best gives its score.
    """
    forms, lengths, scores = beam.forms[word], beam.lengths[word], beam.scores[word]
    place = len(scores) - 1
    for n in range(len(scores)):
        is_same = scores[n] > -np.inf and lengths[n] == len(form)
        for j in range(len(form) if is_same else 0):
            is_same &= forms[n, j] == form[j]
        place = n if is_same else place
    if score <= scores[place] or not (len(form) or beam.allow_empty):
        return
    while place and score > scores[place - 1]:
        lengths[place], scores[place] = lengths[place - 1], scores[place - 1]
        for j in range(lengths[place]):
            forms[place, j] = forms[place - 1, j]
        place -= 1
    lengths[place], scores[place] = len(form), score
    for j in range(len(form)):
        forms[place, j] = form[j]


@helper
def _extend(
    sources: Array, scores: Array, probabilities: Array, size: int, margin: float
) -> tuple[Array, Array, Array]:
    """For each word, the parent rows, actions and scores of its `size` best extensions, best first.

    An extension that is `margin` behind the best is none. Each row puts its best action forward
    whatever its probability, so that search finds a form.
    """
    parents = np.empty(len(sources) * size + 1, np.int64)
    actions, totals = np.empty_like(parents), np.empty(len(parents), np.float64)
    first, end, share = 0, 0, np.exp(-margin)
    for r in range(len(sources)):
        if r and sources[r] != sources[r - 1]:
            first = end
        row, top = probabilities[r], UNKNOWN + 1
        for a in range(top, len(row)):
            top = a if row[a] > row[top] else top
        least = max(row[top] * share, 3 * TINY)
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
