"""The time loops of the pointer-generator's decoder: layers, attention, counter and students."""

from typing import NamedTuple

import numpy as np

from onmt_studentforce.nn.fused.attention import Span, gather, scatter, score, softmax_backward
from onmt_studentforce.nn.fused.lstm import step
from onmt_studentforce.nn.fused.product import add_product
from onmt_studentforce.nn.fused.rows import (
    ONE,
    ZERO,
    Array,
    add,
    cell_backward,
    cell_forward,
    clear,
    inline,
    kernel,
    multiply,
    put,
    softmax,
    tanh,
)
from onmt_studentforce.nn.fused.vector import LANES, at, load, store

KEY, VALUE, COPY_KEY = range(3)


class Tape(NamedTuple):
    """What the way forward reads and writes. Rows are in the order of the packing."""

    bounds: Array
    first: Array  # (R,) each row's source, among M places
    lengths: Array  # (R,)
    ids: Array  # (M,), 0 where nothing can be copied
    vectors: Array  # (M, 3, H); without a COPY_KEY, copying reuses the attention's scores
    students: Array  # (N,)
    inputs: Array  # (N,) gold; the students' are overwritten
    keep: Array  # (layers, N, H) dropout masks on each layer's output, the last after attention
    fed: Array  # (N, K) r̃, where K may be 0
    x: Array  # (layers, N, 2H) what a layer gets from below, then its own last state
    gates: Array  # (layers, N, 4H); the way back leaves their gradients here
    h: Array  # (layers, R + N, H), beginning with the start states
    c: Array
    attention: Array  # (N, S)
    squashed: Array  # (N, H)
    attended: Array  # (R + N, H), after dropout
    copy: Array  # (N, S)
    written: Array  # (N, targets + 1) the softmax, then the copy gate; on the way back, d logits
    probabilities: Array  # (N, A)


class Factors(NamedTuple):
    """Laid-out weights for one direction."""

    layers: Array  # stacked
    state: Array
    output: Array
    read: Array  # empty unless r is fed back
    write: Array


class Gradients(NamedTuple):
    """What the way back adds up, from zeros."""

    vectors: Array  # (M, 3, H)
    attended: Array  # (N, H), left as the gradient before the tanh
    top: Array  # (N, H) of the last layer's state
    fed: Array  # (N, K)
    x: Array  # (layers, R, 2H) of one step, as is c
    c: Array
    scores: Array  # (S,) of one row


@inline
def _span(vectors: Array, length: int) -> Span:
    return Span(length, vectors.shape[2], vectors.shape[1] * vectors.shape[2])


@kernel
def _distribute(t: Tape, time: int) -> None:
    """(1 − gate)·softmax + gate·(the copy attention on each symbol), from the logits."""
    first, _, new, rows = step(t.bounds, time)
    targets, reuse = t.written.shape[1] - 1, t.vectors.shape[1] == COPY_KEY
    for r in range(rows):
        n, source, span = first + r, t.first[r], _span(t.vectors, t.lengths[r])
        copy, written, copyable = at(t.copy, n), at(t.written, n), False
        if not reuse:
            score(copy, at(t.attended, new + r), at(t.vectors, (source, COPY_KEY)), span)
        for s in range(span.length):
            copyable |= t.ids[source + s] != 0
            copy[s] = copy[s] if t.ids[source + s] else -1e9
        softmax(copy, span.length)
        softmax(written, targets)
        gate = written[targets] = ONE / (ONE + np.exp(-written[targets])) if copyable else ZERO
        mixed = at(t.probabilities, n)
        put(mixed, ONE - gate, written, targets)
        for s in range(span.length):
            mixed[t.ids[source + s]] += gate * copy[s]


@kernel
def forward(t: Tape, factors: Factors, table: Array, biases: Array, output_bias: Array) -> None:
    """`table` (targets, 4H) has each input's term of the first layer's gates."""
    layers, _, size = t.h.shape
    top = layers - 1
    for time in range(len(t.bounds) - 2):
        first, old, new, rows = step(t.bounds, time)
        now = slice(first, first + rows)
        for r in range(rows if time else 0):
            if t.students[first + r]:
                mixed, best = at(t.probabilities, old - t.bounds[1] + r), 0
                for a in range(t.probabilities.shape[1]):
                    best = a if mixed[a] > mixed[best] else best
                t.inputs[first + r] = best if best < len(table) else 0
        for layer in range(layers):
            for r in range(rows):
                n = first + r
                x, z = at(t.x, (layer, n)), at(t.gates, (layer, n))
                if layer:
                    multiply(x, at(t.h, (layer - 1, new + r)), at(t.keep, (layer - 1, n)), size)
                else:
                    put(x, ONE, at(t.attended, old + r), size)
                put(at(t.x, (layer, n, size)), ONE, at(t.h, (layer, old + r)), size)
                put(z, ONE, at(biases, layer) if layer else at(table, t.inputs[n]), 4 * size)
            if time and not layer:
                if factors.read.size:
                    add_product(t.fed[now], t.h[top, old : old + rows], factors.read)
                add_product(t.gates[0, now], t.fed[now], factors.write)
            add_product(t.gates[layer, now], t.x[layer, now], factors.layers[layer])
            for r in range(rows):
                c_old, c = at(t.c, (layer, old + r)), at(t.c, (layer, new + r))
                z, h = at(t.gates, (layer, first + r)), at(t.h, (layer, new + r))
                cell_forward(z, c_old, c, h, size)
        add_product(t.squashed[now], t.h[top, new : new + rows], factors.state)
        for r in range(rows):
            n, source, span = first + r, t.first[r], _span(t.vectors, t.lengths[r])
            weights, squashed = at(t.attention, n), at(t.squashed, n)
            score(weights, at(t.h, (top, new + r)), at(t.vectors, (source, KEY)), span)
            put(at(t.copy, n), ONE, weights, span.length)
            softmax(weights, span.length)
            gather(squashed, weights, at(t.vectors, (source, VALUE)), span)
            for j in range(0, size, LANES):
                store(squashed, j, size, tanh(load(squashed, j, size)))
            multiply(at(t.attended, new + r), squashed, at(t.keep, (top, n)), size)
            put(at(t.written, n), ONE, at(output_bias, 0), len(output_bias))
        add_product(t.written[now], t.attended[new : new + rows], factors.output)
        _distribute(t, time)


@kernel
def _distribute_backward(t: Tape, d: Gradients, d_probabilities: Array, time: int) -> None:
    first, _, new, rows = step(t.bounds, time)
    targets, reuse = t.written.shape[1] - 1, t.vectors.shape[1] == COPY_KEY
    key, d_scores = KEY if reuse else COPY_KEY, at(d.scores, 0)
    for r in range(rows):
        n, source, span = first + r, t.first[r], _span(t.vectors, t.lengths[r])
        written, d_mixed = at(t.written, n), at(d_probabilities, n)
        gate = written[targets]
        for s in range(span.length):
            d_scores[s] = d_mixed[t.ids[source + s]]
        d_copied = softmax_backward(d_scores, at(t.copy, n), d_scores, gate, span.length)
        d_written = softmax_backward(written, written, d_mixed, ONE - gate, targets)
        written[targets] = gate * (ONE - gate) * (d_copied - d_written)
        query = at(t.h, (len(t.h) - 1, new + r)) if reuse else at(t.attended, new + r)
        d_query = at(d.top, n) if reuse else at(d.attended, n)
        gather(d_query, d_scores, at(t.vectors, (source, key)), span)
        scatter(at(d.vectors, (source, key)), d_scores, query, span)


@kernel
def backward(t: Tape, factors: Factors, d: Gradients, d_probabilities: Array) -> None:
    layers, _, size = t.h.shape
    top, d_scores = layers - 1, at(d.scores, 0)
    for time in range(len(t.bounds) - 3, -1, -1):
        first, old, new, rows = step(t.bounds, time)
        now = slice(first, first + rows)
        _distribute_backward(t, d, d_probabilities, time)
        add_product(d.attended[now], t.written[now], factors.output)
        for r in range(rows):
            n, source, span = first + r, t.first[r], _span(t.vectors, t.lengths[r])
            d_sum, d_feed, weights = at(d.attended, n), at(d.x, (0, r)), at(t.attention, n)
            for j in range(0, size, LANES):
                squashed = load(at(t.squashed, n), j, size)
                slope = load(at(t.keep, (top, n)), j, size) * (1.0 - squashed * squashed)
                store(d_sum, j, size, slope * (load(d_sum, j, size) + load(d_feed, j, size)))
            score(d_scores, d_sum, at(t.vectors, (source, VALUE)), span)
            scatter(at(d.vectors, (source, VALUE)), weights, d_sum, span)
            softmax_backward(d_scores, weights, d_scores, ONE, span.length)
            gather(at(d.top, n), d_scores, at(t.vectors, (source, KEY)), span)
            scatter(at(d.vectors, (source, KEY)), d_scores, at(t.h, (top, new + r)), span)
        add_product(d.top[now], d.attended[now], factors.state)
        for layer in range(top, -1, -1):
            for r in range(rows):
                n = first + r
                d_above = at(d.top, n) if layer == top else at(d.x, (layer + 1, r))
                if layer < top:
                    multiply(d_above, d_above, at(t.keep, (layer, n)), size)
                d_h = at(d.x, (layer, r, size))
                add(d_h, ONE, d_above, size)
                c_old, c = at(t.c, (layer, old + r)), at(t.c, (layer, new + r))
                cell_backward(at(t.gates, (layer, n)), c_old, c, at(d.c, (layer, r)), d_h, size)
                clear(at(d.x, (layer, r)), 2 * size)
            add_product(d.x[layer, :rows], t.gates[layer, now], factors.layers[layer])
        if time and factors.read.size:
            before = old - t.bounds[1]
            add_product(d.fed[now], t.gates[0, now], factors.write)
            add_product(d.top[before : before + rows], d.fed[now], factors.read)
