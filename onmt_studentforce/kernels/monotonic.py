"""The time loops of `hard` and `edit`, with no counter: steps, students, the expert and gradients.

A tape has a row for each step of each word, in the order in which they were taken. Any row can
continue any earlier one, so one tape serves known paths, paths found on the way, and search.
"""

from typing import Any, NamedTuple

import numpy as np

from onmt_studentforce.data.alignment.expert import Experts, guide
from onmt_studentforce.data.vocabulary import CONTROLS, END, START, STEP, UNKNOWN
from onmt_studentforce.kernels.attention import Span, gather, scatter, score, softmax_backward
from onmt_studentforce.kernels.product import add_product
from onmt_studentforce.kernels.rows import (
    ONE,
    ZERO,
    add,
    cell_backward,
    cell_forward,
    clear,
    dot,
    multiply,
    put,
    softmax,
)
from onmt_studentforce.kernels.vector import LANES, at, at_least, load, store
from onmt_studentforce.support.compiler import Array, inline, kernel


class Lemmas(NamedTuple):
    """A batch's inputs that get no gradient: lemmas end to end in M places, and tags in K."""

    first: Array  # (B,) where each pointer starts
    symbols: Array  # (M,)
    rules: Array  # (M,) which row of `barred` holds there
    barred: Array  # (rules, A), NEVER where an action is not allowed
    moves: Array  # (A,) which actions advance the pointer
    tags: Array  # (B + 1,) where each word's tags begin; all 0 without attention to them
    heads: int
    keep: Array  # (B, H)
    first_unseen: int  # Such a symbol is copied at once. 0 if the model copies by an action.


class Terms(NamedTuple):
    """What the loops read of the weights, or its gradient: tensors outside, and arrays within.

    The three of the gate may be empty.
    """

    place_gates: Any  # (M, 4H)
    action_gates: Any  # (A, 4H)
    hidden_bias: Any  # (H + Q,); the last Q units are the query
    output_bias: Any  # (A,)
    tag_vectors: Any  # (K, H + Q): value, then key
    gate: Any  # (H,) of the copy gate's logit
    place_gate: Any  # (M,)
    action_gate: Any  # (A,)


class Factors(NamedTuple):
    """Weight matrices: tensors outside, and within laid out for one direction."""

    recurrent: Any
    hidden: Any
    output: Any


class Tape(NamedTuple):
    """What the monotonic decoder's forward pass keeps for its backward pass."""

    source: Array  # (N,) the word
    before: Array  # (N,) the row that it continues, or -1
    previous: Array  # (N,) the action before, which the pointer follows
    inputs: Array  # (N,) what is fed in its place
    place: Array  # (N,)
    x: Array  # (N, H) the state before
    gates: Array  # (N, 4H); the way back leaves their gradients here
    h: Array  # (N, H)
    c: Array
    seen: Array  # (N, H), h after dropout
    hidden: Array  # (N, H + Q)
    attention: Array  # (N, heads, most tags)
    written: Array  # (N, A) the softmax; on the way back, d logits
    share: Array  # (N,) of the softmax in the mixture
    probabilities: Array  # (N, width)


@inline
def _tag_spans(t: Tape, words: Lemmas, n: int) -> tuple[int, Span, Span]:
    """The first tag of row n's word, and one head's values and keys."""
    word, size, units = t.source[n], t.h.shape[1], t.hidden.shape[1]
    count, heads = words.tags[word + 1] - words.tags[word], max(words.heads, 1)
    values, keys = Span(count, size // heads, units), Span(count, (units - size) // heads, units)
    return words.tags[word], values, keys


@kernel
def step(t: Tape, old: Tape, words: Lemmas, terms: Terms, factors: Factors, a: int, b: int) -> None:
    """Fill rows a to b, whose first four fields are set. They continue rows of `old`."""
    size, units, actions = t.h.shape[1], t.hidden.shape[1], t.written.shape[1]
    for n in range(a, b):
        before, previous = t.before[n], t.previous[n]
        if before < 0:
            t.place[n] = words.first[t.source[n]]
            clear(at(t.x, n), size)
            clear(at(t.c, n), size)
        else:
            t.place[n] = old.place[before] + (previous < actions and words.moves[previous])
            t.place[n] = min(t.place[n], len(words.symbols) - 1)
            put(at(t.x, n), ONE, at(old.h, before), size)
            put(at(t.c, n), ONE, at(old.c, before), size)
        t.inputs[n] = t.inputs[n] if t.inputs[n] < actions else UNKNOWN
        put(at(t.gates, n), ONE, at(terms.place_gates, t.place[n]), 4 * size)
        add(at(t.gates, n), ONE, at(terms.action_gates, t.inputs[n]), 4 * size)
    if t.before[a] >= 0:
        add_product(t.gates[a:b], t.x[a:b], factors.recurrent)
    for n in range(a, b):
        cell_forward(at(t.gates, n), at(t.c, n), at(t.c, n), at(t.h, n), size)
        multiply(at(t.seen, n), at(t.h, n), at(words.keep, t.source[n]), size)
        put(at(t.hidden, n), ONE, at(terms.hidden_bias, 0), units)
    add_product(t.hidden[a:b], t.seen[a:b], factors.hidden)
    for n in range(a, b):
        (tag, values, keys), hidden = _tag_spans(t, words, n), at(t.hidden, n)
        for head in range(words.heads if keys.length else 0):
            weights, value, key = at(t.attention, (n, head)), head * values.size, head * keys.size
            query = at(t.hidden, (n, size + key))
            score(weights, query, at(terms.tag_vectors, (tag, size + key)), keys)
            softmax(weights, keys.length)
            gather(at(t.hidden, (n, value)), weights, at(terms.tag_vectors, (tag, value)), values)
        for j in range(0, size, LANES):
            store(hidden, j, size, at_least(load(hidden, j, size), 0.0))
        put(at(t.written, n), ONE, at(terms.output_bias, 0), actions)
        add(at(t.written, n), ONE, at(words.barred, words.rules[t.place[n]]), actions)
    add_product(t.written[a:b], t.hidden[a:b, :size], factors.output)
    for n in range(a, b):
        symbol, share = words.symbols[t.place[n]], ONE
        if len(terms.gate) and symbol >= CONTROLS:
            state = at(t.hidden, n) if units > size else at(t.seen, n)
            logit = terms.place_gate[t.place[n]] + terms.action_gate[t.inputs[n]]
            share = ONE / (ONE + np.exp(-logit - dot(state, at(terms.gate, 0), size)))
        if 0 < words.first_unseen <= symbol and t.previous[n] == STEP:
            share = ZERO
        softmax(at(t.written, n), actions)
        clear(at(t.probabilities, n), t.probabilities.shape[1])
        put(at(t.probabilities, n), share, at(t.written, n), actions)
        t.share[n] = share
        if share < 1:
            t.probabilities[n, symbol] += ONE - share


@kernel
def follow(
    t: Tape, words: Lemmas, terms: Terms, factors: Factors, bounds: Array, students: Array
) -> None:
    """Along known paths, whose steps lie between `bounds`. A student is fed its last argmax."""
    for time in range(len(bounds) - 1):
        for n in range(bounds[time], bounds[time + 1]):
            if time and students[n]:
                t.inputs[n] = t.probabilities[t.before[n]].argmax()
        step(t, t, words, terms, factors, bounds[time], bounds[time + 1])


@kernel
def roll_in(
    t: Tape,
    words: Lemmas,
    terms: Terms,
    factors: Factors,
    experts: Experts,
    students: Array,
    limits: Array,
    named: Array,
) -> Array:
    """The twin of `EditTransducer.roll_in`. It fills `named` (N, A), and returns the bounds."""
    bounds, is_student = np.zeros(limits.max() + 1, np.int64), np.empty(len(limits), np.bool_)
    a, b, time = 0, len(limits), 0
    for n in range(b):
        t.source[n], t.before[n], t.previous[n], t.inputs[n] = n, -1, START, START
    while a < b:
        step(t, t, words, terms, factors, a, b)
        for n in range(a, b):
            is_student[n - a] = students[t.source[n], time]
        actions = guide(experts, t.source[a:b], t.probabilities[a:b], is_student, named[a:b])
        time += 1
        bounds[time] = end = b
        for n in range(a, b):
            if actions[n - a] != END and time < limits[t.source[n]]:
                t.source[end], t.before[end] = t.source[n], n
                t.previous[end] = t.inputs[end] = actions[n - a]
                end += 1
        a, b = b, end
    return bounds[: time + 1]


@kernel
def backward(
    t: Tape,
    words: Lemmas,
    terms: Terms,
    factors: Factors,
    bounds: Array,
    d_probabilities: Array,
    d: Terms,
    d_hidden: Array,
    d_states: Array,
) -> None:
    """Run the decoder's pass backward, and add up its gradients.

    All of `d`, `d_hidden` (N, H + Q) and `d_states` (3, N, H) begin as zeros.
    """
    rows, size, units, actions = bounds[-1], t.h.shape[1], t.hidden.shape[1], t.written.shape[1]
    d_h, d_c, d_x = d_states[0], d_states[1], d_states[2]
    scores = np.empty((1, t.attention.shape[2]), np.float32)
    for n in range(rows):
        written, share, place = at(t.written, n), t.share[n], t.place[n]
        d_share = softmax_backward(written, written, at(d_probabilities, n), share, actions)
        add(at(d.output_bias, 0), ONE, written, actions)
        if 0 < share < 1:
            d_logit = share * (ONE - share) * (d_share - d_probabilities[n, words.symbols[place]])
            d.place_gate[place] += d_logit
            d.action_gate[t.inputs[n]] += d_logit
            add(at(d.gate, 0), d_logit, at(t.hidden, n) if units > size else at(t.seen, n), size)
            add(at(d_hidden, n) if units > size else at(d_h, n), d_logit, at(terms.gate, 0), size)
    add_product(d_hidden[:, :size], t.written[:rows], factors.output)
    for n in range(rows):
        (tag, values, keys), d_sum = _tag_spans(t, words, n), at(d_hidden, n)
        hidden, d_scores = at(t.hidden, n), at(scores, 0)
        for j in range(size):
            d_sum[j] = d_sum[j] if hidden[j] > 0 else ZERO
        for head in range(words.heads if keys.length else 0):
            value, key = head * values.size, size + head * keys.size
            weights, d_value = at(t.attention, (n, head)), at(d_hidden, (n, value))
            score(d_scores, d_value, at(terms.tag_vectors, (tag, value)), values)
            scatter(at(d.tag_vectors, (tag, value)), weights, d_value, values)
            softmax_backward(d_scores, weights, d_scores, ONE, keys.length)
            gather(at(d_hidden, (n, key)), d_scores, at(terms.tag_vectors, (tag, key)), keys)
            scatter(at(d.tag_vectors, (tag, key)), d_scores, at(t.hidden, (n, key)), keys)
        add(at(d.hidden_bias, 0), ONE, d_sum, units)
    add_product(d_h, d_hidden, factors.hidden)
    for n in range(rows):
        multiply(at(d_h, n), at(d_h, n), at(words.keep, t.source[n]), size)
    for time in range(len(bounds) - 2, -1, -1):
        a, b = bounds[time], bounds[time + 1]
        for n in range(a, b):
            z, c_old = at(t.gates, n), at(t.c, t.before[n]) if time else at(t.x, n)  # or zeros
            cell_backward(z, c_old, at(t.c, n), at(d_c, n), at(d_h, n), size)
            add(at(d.place_gates, t.place[n]), ONE, z, 4 * size)
            add(at(d.action_gates, t.inputs[n]), ONE, z, 4 * size)
        if time:
            add_product(d_x[a:b], t.gates[a:b], factors.recurrent)
            for n in range(a, b):
                add(at(d_h, t.before[n]), ONE, at(d_x, n), size)
                put(at(d_c, t.before[n]), ONE, at(d_c, n), size)
