"""One LSTM layer over packed steps."""

from typing import Any, NamedTuple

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
    put,
    zeros,
)
from onmt_studentforce.nn.kernels.vector import at
from onmt_studentforce.nn.packing import Packing


class Tape(NamedTuple):
    bounds: Array  # These three are the packing's.
    order: Array
    last: Array
    rows: Array  # (N,) the row of the projected inputs that each step reads
    places: Array  # (N,) the row of the states that it writes
    column: int  # Two directions write side by side.
    x: Array  # (N, H) the state before
    gates: Array  # (N, 4H); the way back leaves their gradients here
    c: Array  # (R + N, H), beginning with the start states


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
def _forward(t: Tape, inputs: Array, weight: Array, states: Array, finals: Array) -> None:
    size, words = t.c.shape[1], t.bounds[1]
    for time in range(len(t.bounds) - 2):
        first, old, new, rows = step(t.bounds, time)
        for r in range(rows):
            put(at(t.gates, first + r), ONE, at(inputs, t.rows[first + r]), 4 * size)
            if time:
                before = at(states, (t.places[old - words + r], t.column))
                put(at(t.x, first + r), ONE, before, size)
            else:
                clear(at(t.x, r), size)
                clear(at(t.c, r), size)
        if time:
            add_product(t.gates[first : first + rows], t.x[first : first + rows], weight)
        for r in range(rows):
            h = at(states, (t.places[first + r], t.column))
            cell_forward(at(t.gates, first + r), at(t.c, old + r), at(t.c, new + r), h, size)
    for word, n in enumerate(t.last):
        put(at(finals, (0, word, t.column)), ONE, at(states, (t.places[n], t.column)), size)
        put(at(finals, (1, word, t.column)), ONE, at(t.c, words + n), size)


@kernel
def _backward(t: Tape, d_inputs: Array, weight: Array, d_states: Array, d_finals: Array) -> None:
    size = t.c.shape[1]
    d = np.empty((2, len(t.order), size), np.float32)  # of one step's h and c
    for r, word in enumerate(t.order):
        for part in range(2):
            put(at(d, (part, r)), ONE, at(d_finals, (part, word, t.column)), size)
    for time in range(len(t.bounds) - 3, -1, -1):
        first, old, new, rows = step(t.bounds, time)
        for r in range(rows):
            z, d_h, d_c = at(t.gates, first + r), at(d, (0, r)), at(d, (1, r))
            add(d_h, ONE, at(d_states, (t.places[first + r], t.column)), size)
            cell_backward(z, at(t.c, old + r), at(t.c, new + r), d_c, d_h, size)
            add(at(d_inputs, t.rows[first + r]), ONE, z, 4 * size)
            clear(d_h, size)
        if time:
            add_product(d[0, :rows], t.gates[first : first + rows], weight)


class Recurrence:
    """A pass from zero states. `Tape` describes `rows`, `places` and `column`."""

    def __init__(self, packing: Packing, rows: Array, places: Array, column: int, weight: Array):
        steps, size, self._weight = len(rows), weight.shape[-1], weight
        expect("the recurrent matrix", weight, 4 * size, size)
        kept = empty(steps, size), empty(steps, 4 * size), empty(packing.rows + steps, size)
        self._tape = Tape(packing.bounds, packing.order, packing.last, rows, places, column, *kept)

    def forward(self, inputs: Array, states: Array, finals: Array) -> None:
        """Write its columns of each step's h (N, ...), and of the last h and c (2, R, ...)."""
        self._shape = len(inputs), len(self._weight)
        expect("inputs", inputs, *self._shape)
        _forward(self._tape, inputs, lay_out(self._weight.T), states, finals)

    def backward(self, d_states: Array, d_finals: Array) -> tuple[Array, Array]:
        """The gradients of the inputs and of the weight. It uses the tape up."""
        tape, d_inputs = self._tape, zeros(*self._shape)
        del self._tape
        given = map(np.ascontiguousarray, (d_states, d_finals))
        _backward(tape, d_inputs, lay_out(self._weight), *given)
        return d_inputs, product(tape.gates.T, tape.x)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, recurrent: Tensor, packing: Packing) -> Any:
        steps, size = np.arange(len(packing.row)), recurrent.size(-1)
        expect("inputs", inputs.numpy(), len(steps), 4 * size)
        ctx.run = Recurrence(packing, steps, steps, 0, recurrent.numpy())
        results = empty(len(steps), size), empty(2, packing.rows, size)
        ctx.run.forward(inputs.contiguous().numpy(), *results)
        return tuple(map(torch.from_numpy, results))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        return *map(torch.from_numpy, ctx.run.backward(*(d.numpy() for d in gradients))), None


def run_lstm(inputs: Tensor, weight: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
    return _Function.apply(inputs, weight, packing)
