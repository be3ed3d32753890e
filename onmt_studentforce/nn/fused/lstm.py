"""One LSTM layer over packed steps."""

from typing import Any

import torch
from torch import Tensor

from onmt_studentforce.nn.fused import kernels
from onmt_studentforce.nn.packing import Packing


def cell(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """One step without gradients. It overwrites `gates`."""
    c = c.clone(memory_format=torch.contiguous_format)
    h, rows = torch.empty_like(c), len(c)
    kernels.cell_forward(gates.view(rows, 4, -1).numpy(), h.numpy(), c.numpy(), 0, 0, 0, rows)
    return h, c


class Tape:
    """A layer's values at every step, kept for the way back.

    `gates` (N, 4H) comes in as the projected inputs. `forward` activates it in place, and
    `backward` replaces it by its gradient. `h` and `c` (R + N, H) begin with the start states.
    """

    def __init__(self, gates: Tensor, weight: Tensor, packing: Packing) -> None:
        self.gates, self._weight, self._packing = gates, weight, packing
        self._transposed = weight.T.contiguous()
        rows, sizes = packing.rows, packing.sizes
        self.h, self.c = gates.new_empty(2, rows + len(gates), weight.size(1))
        self.h[:rows], self.c[:rows] = 0, 0
        self.step_gates = gates.split_with_sizes(sizes)
        new = [rows + start for start in packing.starts]
        self._offsets = list(zip(packing.starts, [0, *new], new, sizes, strict=False))
        self._arrays = gates.view(len(gates), 4, -1).numpy(), self.h.numpy(), self.c.numpy()
        self.h_before = self.before(self.h)

    def before(self, states: Tensor) -> tuple[Tensor, ...]:
        """For each step, a view of its rows one step earlier in `states` (R + N, ...)."""
        sizes = self._packing.sizes
        pairs = zip([sizes[0], *sizes], [*sizes, 0], strict=True)
        return states.split_with_sizes([n for old, new in pairs for n in (new, old - new)])[:-2:2]

    def forward(self, time: int) -> None:
        self.step_gates[time].addmm_(self.h_before[time], self._transposed)
        kernels.cell_forward(*self._arrays, *self._offsets[time])

    def turn(self, d_h: Tensor | None, d_c: Tensor | None) -> None:
        """Start the way back, from the gradients (N, H) of the outputs."""
        self.d_h, self.d_c = self.h.new_zeros(2, *self.h.shape)
        for total, given in (self.d_h, d_h), (self.d_c, d_c):
            if given is not None:
                total[self._packing.rows :] = given
        self.d_h_before = self.before(self.d_h)
        self._back = self._arrays[0], self._arrays[2], self.d_h.numpy(), self.d_c.numpy()

    def backward(self, time: int) -> None:
        kernels.cell_backward(*self._back, *self._offsets[time])
        self.d_h_before[time].addmm_(self.step_gates[time], self._weight)

    def weight_gradient(self) -> Tensor:
        return self.gates.T @ self.h.index_select(0, self._packing.previous)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, packing: Packing) -> Any:
        tape = ctx.tape = Tape(inputs.detach().clone(), weight.detach(), packing)
        ctx.set_materialize_grads(False)
        for time in range(packing.steps):
            tape.forward(time)
        return tape.h[packing.rows :].detach(), tape.c[packing.rows :].detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        tape = ctx.tape
        del ctx.tape  # The way back uses the tape up.
        tape.turn(*gradients)
        for time in reversed(range(len(tape.step_gates))):
            tape.backward(time)
        return tape.gates, tape.weight_gradient(), None


def run_lstm(inputs: Tensor, weight: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
    return _Recurrence.apply(inputs, weight, packing)
