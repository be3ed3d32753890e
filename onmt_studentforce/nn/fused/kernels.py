"""The arithmetic between matrix products, compiled by Numba on first use and cached on disk.

A kernel gets whole packed arrays and the offsets of one step, since slicing in Python would cost
as much as the arithmetic. Constants are float32 so that the loops stay eight lanes wide.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy.typing import NDArray

Array = NDArray[Any]
kernel: Any = njit(cache=True, fastmath=True, error_model="numpy")
inline = njit(fastmath=True, error_model="numpy", inline="always")
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)


@inline
def tanh(x: f32) -> f32:
    """A rational minimax fit, good to 1e-6. Unlike the C library's tanh, it vectorises."""
    x = min(max(x, f32(-9)), f32(9))
    s = x * x
    top = f32(3.49475253e-03) + s * (f32(2.05959846e-05) + s * f32(1.33379135e-08))
    bottom = f32(2.58737700e-02) + s * (f32(3.28429488e-04) + s * f32(7.76940066e-07))
    top = ONE + s * (f32(1.33803127e-01) + s * top)
    bottom = ONE + s * (f32(4.67136301e-01) + s * bottom)
    return x * top / bottom


@inline
def sigmoid(x: f32) -> f32:
    return HALF + HALF * tanh(HALF * x)


@kernel
def cell_forward(gates: Array, h: Array, c: Array, at: int, old: int, new: int, rows: int) -> None:
    """Activate gates[at:] (N, 4, H) in place, and write h[new:] and c[new:] from c[old:]."""
    for row in range(rows):
        z, c_old, c_new, h_new = gates[at + row], c[old + row], c[new + row], h[new + row]
        for j in range(h.shape[1]):
            i, f, g, o = sigmoid(z[0, j]), sigmoid(z[1, j]), tanh(z[2, j]), sigmoid(z[3, j])
            z[0, j], z[1, j], z[2, j], z[3, j] = i, f, g, o
        for j in range(h.shape[1]):
            cell = z[1, j] * c_old[j] + z[0, j] * z[2, j]
            c_new[j], h_new[j] = cell, z[3, j] * tanh(cell)


@kernel
def cell_backward(
    gates: Array, c: Array, d_h: Array, d_c: Array, at: int, old: int, new: int, rows: int
) -> None:
    """Replace the activated gates by the gradient of their inputs, and add to d_c[old:]."""
    for row in range(rows):
        z, c_old, c_new = gates[at + row], c[old + row], c[new + row]
        dh, dc_old, dc_new = d_h[new + row], d_c[old + row], d_c[new + row]
        for j in range(c.shape[1]):
            o, squashed = z[3, j], tanh(c_new[j])
            dc_new[j] += dh[j] * o * (ONE - squashed * squashed)
            z[3, j] = dh[j] * squashed * o * (ONE - o)
        for j in range(c.shape[1]):
            i, f, g, dc = z[0, j], z[1, j], z[2, j], dc_new[j]
            z[0, j] = dc * g * i * (ONE - i)
            z[1, j] = dc * c_old[j] * f * (ONE - f)
            z[2, j] = dc * i * (ONE - g * g)
            dc_old[j] += dc * f


@inline
def dot(a: Array, b: Array) -> f32:
    total = ZERO
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inline
def softmax(scores: Array, count: int) -> None:
    peak, total = scores[0], ZERO
    for s in range(count):
        peak = max(peak, scores[s])
    for s in range(count):
        scores[s] = np.exp(scores[s] - peak)
        total += scores[s]
    for s in range(count):
        scores[s] /= total


@kernel
def attend_forward(
    h: Array,
    keys: Array,
    values: Array,
    lengths: Array,
    order: Array,
    keep: Array,
    attention: Array,
    squashed: Array,
    attended: Array,
    at: int,
    rows: int,
) -> None:
    """Add the context to `squashed`, take its tanh, and write it after dropout to `attended`."""
    for row in range(rows):
        n, source = at + row, order[row]
        weights, total = attention[n], squashed[n]
        for s in range(lengths[source]):
            weights[s] = dot(h[n], keys[source, s])
        softmax(weights, lengths[source])
        for s in range(lengths[source]):
            weight = weights[s]
            for j in range(len(total)):
                total[j] += weight * values[source, s, j]
        for j in range(len(total)):
            total[j] = tanh(total[j])
            attended[n, j] = total[j] * keep[n, j]


@kernel
def attend_backward(
    keys: Array,
    values: Array,
    lengths: Array,
    order: Array,
    keep: Array,
    attention: Array,
    squashed: Array,
    d_attended: Array,
    d_scores: Array,
    d_h: Array,
    at: int,
    rows: int,
) -> None:
    """Replace `d_attended` by the gradient before the tanh, write `d_scores`, and add to `d_h`."""
    for row in range(rows):
        n, source = at + row, order[row]
        d_total, mean = d_attended[n], ZERO
        for j in range(len(d_total)):
            d_total[j] *= keep[n, j] * (ONE - squashed[n, j] * squashed[n, j])
        for s in range(lengths[source]):
            d_scores[n, s] = dot(d_total, values[source, s])
            mean += attention[n, s] * d_scores[n, s]
        for s in range(lengths[source]):
            d_score = d_scores[n, s] = attention[n, s] * (d_scores[n, s] - mean)
            for j in range(len(d_total)):
                d_h[n, j] += d_score * keys[source, s, j]


@kernel
def feed_students(
    students: Array,
    attended: Array,
    query: Array,
    copy_keys: Array,
    ids: Array,
    order: Array,
    weight: Array,
    bias: Array,
    table: Array,
    inputs: Array,
    gates: Array,
    width: int,
    before: int,
    at: int,
    rows: int,
) -> None:
    """Give each student row of this step the argmax of the step before as its input.

    The last row of `weight` and `bias` is the copy gate's. An id of 0 cannot be copied.
    """
    targets = len(table)
    mixed, copy = np.empty(width, f32), np.empty(ids.shape[1], f32)
    for row in range(rows):
        if not students[at + row]:
            continue
        n, source, count = before + row, order[row], 0
        for s in range(ids.shape[1]):
            if ids[source, s]:
                copy[count] = dot(query[n], copy_keys[source, s])
                count += 1
        softmax(copy, count)
        gate = sigmoid(dot(attended[n], weight[targets]) + bias[targets]) if count else ZERO
        for a in range(targets):
            mixed[a] = dot(attended[n], weight[a]) + bias[a]
        softmax(mixed, targets)
        for a in range(width):
            mixed[a] = mixed[a] * (ONE - gate) if a < targets else ZERO
        count = 0
        for s in range(ids.shape[1]):
            if ids[source, s]:
                mixed[ids[source, s]] += gate * copy[count]
                count += 1
        best = np.argmax(mixed)
        fed = inputs[at + row] = best if best < targets else 0
        for j in range(table.shape[1]):
            gates[at + row, j] = table[fed, j]
