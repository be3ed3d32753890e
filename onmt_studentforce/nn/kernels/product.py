"""Matrix products whose right factor is laid out once and used many times.

A BLAS lays the weights out again at every step of a time loop, which at our sizes costs about as
much as the arithmetic, and each call of one from Python costs as much again.
"""

from typing import Any

import numpy as np
import torch
from numpy import int64 as i64
from torch import Tensor

from onmt_studentforce.compiler import Array, helper, kernel
from onmt_studentforce.nn.kernels.door import expect
from onmt_studentforce.nn.kernels.rows import empty
from onmt_studentforce.nn.kernels.tile import COLUMNS, ROWS, add_tile
from onmt_studentforce.nn.kernels.vector import LANES, at, load, store, transpose

DEPTH = 256  # This many lines of a panel stay in the nearest caches.


@kernel
def _lay_out(lines: Array, transposed: bool) -> Array:
    matrices, (depth, columns) = len(lines), lines.shape[:0:-1] if transposed else lines.shape[1:]
    count = -(-columns // COLUMNS)
    size = matrices * count * depth * COLUMNS
    memory = np.empty(size + 16, np.float32)
    start = -i64(memory.ctypes.data) % 64 // 4  # A vector that straddles cache lines is slow.
    panels = memory[start : start + size].reshape(matrices, count, depth, COLUMNS)
    squares = depth - depth % LANES if transposed else 0
    for m, p in np.ndindex(matrices, count):
        first = p * COLUMNS
        width = min(COLUMNS, columns - first)
        whole = width - width % LANES
        for j in range(0, whole, LANES):
            for k in range(0, squares, LANES):
                transpose(at(panels, (m, p, k, j)), COLUMNS, at(lines, (m, first + j, k)), depth)
        for k in range(depth):
            line = at(panels, (m, p, k))
            if transposed:
                column = at(lines, (m, first, k))
                for j in range(whole if k < squares else 0, width):
                    line[j] = column[j * depth]
                for j in range(width, COLUMNS):
                    line[j] = 0
            else:
                for j in range(0, COLUMNS, LANES):
                    store(line, j, COLUMNS, load(at(lines, (m, k, first)), j, width))
    return panels


def lay_out(matrices: Array) -> Array:
    """Right factors (..., K, N) as panels (..., ⌈N / COLUMNS⌉, K, COLUMNS), padded with zeros."""
    if matrices.ndim == 2:
        return lay_out(matrices[None])[0]
    transposed = matrices.strides[1] < matrices.strides[2]
    lines = matrices.swapaxes(1, 2) if transposed else matrices
    return _lay_out(np.ascontiguousarray(lines), transposed)


@helper
def _add_tiles(out: tuple[int, ...], left: tuple[int, ...], panels: Array, rows: int) -> None:
    (to, out_row, columns), (source, left_row, left_step) = out, left
    depth = panels.shape[1]
    for k in range(0, depth, DEPTH):
        for p in range(len(panels)):
            panel = i64(panels.ctypes.data) + 4 * COLUMNS * (p * depth + k)
            for i in range(0, rows, ROWS):
                corner = to + i * out_row + 4 * COLUMNS * p
                first = source + i * left_row + k * left_step
                sizes = rows - i, min(DEPTH, depth - k), columns - p * COLUMNS
                add_tile((corner, out_row, first, left_row, left_step, panel, *sizes))


@kernel
def add_product(out: Array, left: Array, panels: Array) -> None:
    """Add left (R, K) @ panels to out (R, N), whose rows are contiguous."""
    rows, columns = out.shape
    if left.shape != (rows, panels.shape[1]) or len(panels) != -(-columns // COLUMNS):
        raise ValueError("the shapes of a product do not match")
    to = i64(out.ctypes.data), out.strides[0], columns
    _add_tiles(to, (i64(left.ctypes.data), *left.strides), panels, rows)


def product(left: Array, right: Array, start: Array | None = None) -> Array:
    """left @ right, plus `start` if it is given."""
    expect("the left factor", left, len(left), len(right))
    expect("the right factor", right, len(right), right.shape[-1])
    out = empty(len(left), right.shape[1])
    out[:] = 0 if start is None else start
    add_product(out, left, lay_out(right))
    return out


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        start = None if bias is None else bias.numpy()
        return torch.from_numpy(product(inputs.numpy(), weight.numpy().T, start))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        inputs, weight = (x.numpy() for x in ctx.saved_tensors)
        d = gradient.numpy()
        d_bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        return torch.from_numpy(product(d, weight)), torch.from_numpy(product(d.T, inputs)), d_bias


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return _Linear.apply(inputs, weight, bias)
