"""Matrix products whose right factor is laid out once and used many times.

A BLAS lays the weights out again at every step of a time loop, which at our sizes costs about as
much as the arithmetic, and each call of one from Python costs as much again.
"""

import numpy as np
from numpy import int64 as i64

from onmt_studentforce.kernels.rows import aligned, empty
from onmt_studentforce.kernels.shape_checks import expect
from onmt_studentforce.kernels.tile import COLUMNS, ROWS, add_tile
from onmt_studentforce.kernels.vector import LANES, at, load, store, transpose
from onmt_studentforce.support.compiler import Array, inline, kernel

DEPTH = 256  # This many lines of a panel stay in the nearest caches.


@kernel
def _lay_out(lines: Array, transposed: bool) -> Array:
    matrices, (depth, columns) = len(lines), lines.shape[:0:-1] if transposed else lines.shape[1:]
    count = -(-columns // COLUMNS)
    panels = aligned(matrices * count * depth * COLUMNS).reshape(matrices, count, depth, COLUMNS)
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
            else:
                for j in range(0, width, LANES):
                    store(line, j, width, load(at(lines, (m, k, first)), j, width))
    return panels


def lay_out(matrices: Array) -> Array:
    """Right factors (..., K, N) as panels (..., ⌈N / COLUMNS⌉, K, COLUMNS)."""
    if matrices.ndim == 2:
        return lay_out(matrices[None])[0]
    transposed = matrices.strides[1] < matrices.strides[2]
    lines = matrices.swapaxes(1, 2) if transposed else matrices
    return _lay_out(np.ascontiguousarray(lines), transposed)


@kernel
def _add_tiles(
    out: tuple[int, int, int, int], left: tuple[int, int, int, int], right: tuple[int, int, int]
) -> None:
    """Add the product of two matrices to a third, tile by tile.

    Each is an address and strides in bytes, and then the sizes that it brings.
    """
    (to, out_row, rows, columns), (source, left_row, left_step, depth) = out, left
    panels, panel_step, line = right
    for k in range(0, depth, DEPTH):
        for p in range(-(-columns // COLUMNS)):
            panel = panels + p * panel_step + k * line
            for i in range(0, rows, ROWS):
                corner = to + i * out_row + 4 * COLUMNS * p
                first = source + i * left_row + k * left_step
                sizes = rows - i, min(DEPTH, depth - k), columns - p * COLUMNS
                add_tile((corner, out_row, first, left_row, left_step, panel, line, *sizes))


@inline
def _add(out: Array, left: Array, right: tuple[int, int, int]) -> None:
    to = i64(out.ctypes.data), out.strides[0], *out.shape
    _add_tiles(to, (i64(left.ctypes.data), *left.strides, left.shape[1]), right)


@kernel
def add_product(out: Array, left: Array, panels: Array) -> None:
    """Add left (R, K) @ panels to out (R, N), whose rows are contiguous."""
    rows, columns = out.shape
    if left.shape != (rows, panels.shape[1]) or len(panels) != -(-columns // COLUMNS):
        raise ValueError("the shapes of a product do not match")
    _add(out, left, (i64(panels.ctypes.data), 4 * COLUMNS * left.shape[1], 4 * COLUMNS))


@kernel
def _add_in_place(out: Array, left: Array, right: Array) -> None:
    """The same, for a right factor with contiguous rows that is not laid out."""
    _add(out, left, (i64(right.ctypes.data), 4 * COLUMNS, right.strides[0]))


def product(left: Array, right: Array, start: Array | None = None) -> Array:
    """left @ right, plus `start` if it is given."""
    expect("the left factor", left, len(left), len(right))
    expect("the right factor", right, len(right), right.shape[-1])
    out = empty(len(left), right.shape[1])
    out[:] = 0 if start is None else start
    if right.strides[1] == right.itemsize:
        _add_in_place(out, left, right)
    else:
        add_product(out, left, lay_out(right))
    return out
