"""One LSTM layer over packed steps.

`gates` (N, 4H) comes in as the projected inputs, is activated in place, and on the way back is
replaced by its gradient. `h` and `c` (R + N, H) begin with the start states.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from onmt_studentforce.compiler import Array, inline, kernel
from onmt_studentforce.nn.kernels.door import expect
from onmt_studentforce.nn.kernels.product import add_product, lay_out, product
from onmt_studentforce.nn.kernels.rows import (
    ONE,
    add,
    cell_backward,
    cell_forward,
    clear,
    empty,
    zeros,
)
from onmt_studentforce.nn.kernels.vector import at
from onmt_studentforce.nn.packing import Packing


@inline
def step(bounds: Array, time: int) -> tuple[int, int, int, int]:
    """A step's start among N, its old and new states' starts among R + N, and its rows."""
    new = bounds[time + 1]
    return new - bounds[1], bounds[time], new, bounds[time + 2] - new


@kernel
def cells(gates: Array, c_old: Array, c: Array, h: Array) -> None:
    """One step for each row of `gates`. The states may have more rows."""
    for r in range(len(gates)):
        cell_forward(at(gates, r), at(c_old, r), at(c, r), at(h, r), h.shape[1])


def cell(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """One step without gradients. It overwrites `gates`."""
    z, old, (rows, size) = gates.contiguous().numpy(), c.detach().contiguous().numpy(), c.shape
    expect("gates", z, rows, 4 * size)
    expect("c", old, rows, size)
    h, new = np.empty((2, rows, size), np.float32)
    cells(z, old, new, h)
    return torch.from_numpy(h), torch.from_numpy(new)


@kernel
def _forward(bounds: Array, gates: Array, h: Array, c: Array, weight: Array) -> None:
    for time in range(len(bounds) - 2):
        first, old, new, rows = step(bounds, time)
        now = gates[first : first + rows]
        if time:
            add_product(now, h[old : old + rows], weight)
        cells(now, c[old:], c[new:], h[new:])


@kernel
def _backward(
    bounds: Array, gates: Array, c: Array, given_h: Array, given_c: Array, weight: Array, d: Array
) -> None:
    """`d` (2, R, H) holds the gradients of one step's h and c. A given one may be empty."""
    hidden = c.shape[1]
    for time in range(len(bounds) - 3, -1, -1):
        first, old, new, rows = step(bounds, time)
        for r in range(rows):
            d_h, d_c = at(d, (0, r)), at(d, (1, r))
            if len(given_h):
                add(d_h, ONE, at(given_h, first + r), hidden)
            if len(given_c):
                add(d_c, ONE, at(given_c, first + r), hidden)
            cell_backward(at(gates, first + r), at(c, old + r), at(c, new + r), d_c, d_h, hidden)
            clear(d_h, hidden)
        if time:
            add_product(d[0, :rows], gates[first : first + rows], weight)


class Recurrence:
    """A pass from zero states. It keeps `gates`, and changes them."""

    def __init__(self, gates: Array, weight: Array, packing: Packing) -> None:
        rows, size = packing.rows, weight.shape[-1]
        expect("inputs", gates, len(packing.row), 4 * size)
        expect("the recurrent matrix", weight, 4 * size, size)
        h, c = states = empty(2, rows + len(gates), size)
        states[:, :rows] = 0
        _forward(packing.bounds, gates, h, c, lay_out(weight.T))
        self.h, self.c, self._tape = h[rows:], c[rows:], (gates, h, c, weight, packing)

    def backward(self, d_h: Array | None, d_c: Array | None) -> tuple[Array, Array]:
        """The gradients of the gates and of the weight. It uses the tape up."""
        gates, h, c, weight, packing = self._tape
        del self._tape
        given = (np.empty((0, 0), np.float32) if d is None else d for d in (d_h, d_c))
        running = zeros(2, packing.rows, h.shape[1])
        _backward(packing.bounds, gates, c, *given, lay_out(weight), running)
        return gates, product(gates.T, h.take(packing.previous, 0))


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, recurrent: Tensor, packing: Packing) -> Any:
        ctx.run = Recurrence(inputs.numpy().copy(), recurrent.numpy(), packing)
        ctx.set_materialize_grads(False)
        return torch.from_numpy(ctx.run.h), torch.from_numpy(ctx.run.c)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        given = (d if d is None else d.contiguous().numpy() for d in gradients)
        return *map(torch.from_numpy, ctx.run.backward(*given)), None


def run_lstm(inputs: Tensor, weight: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
    return _Function.apply(inputs, weight, packing)
