"""The encoder's layers and directions, as one autograd function."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from onmt_studentforce.compiler import Array
from onmt_studentforce.nn.kernels.door import expect_within
from onmt_studentforce.nn.kernels.lstm import Recurrence
from onmt_studentforce.nn.kernels.product import product
from onmt_studentforce.nn.kernels.rows import empty, sum_rows
from onmt_studentforce.nn.packing import Packing


class EncoderPlan(NamedTuple):
    """The inputs that get no gradient. The words lie end to end, in M places."""

    packing: Packing
    ids: Array  # (M,)
    directions: int
    keep: Sequence[Tensor]  # (M, H) the dropout mask below each layer but the first

    def places(self, backward: int) -> Array:
        """(M,) Where each packed step of a direction lies."""
        packing = self.packing
        time = packing.lengths[packing.row] - 1 - packing.time if backward else packing.time
        return packing.first[packing.row] + time


class _Function(torch.autograd.Function):
    """Each layer is projected once for each row of its inputs: the first for each symbol."""

    @staticmethod
    def forward(ctx: Any, plan: EncoderPlan, embedding: Tensor, *tensors: Tensor) -> Any:
        packing, weights = plan.packing, [x.numpy() for x in tensors]
        expect_within("ids", plan.ids, len(packing.row), 0, len(embedding))
        symbols, which = np.unique(plan.ids, return_inverse=True)
        states, units = embedding.numpy()[symbols], weights[2].shape[1]
        layers = len(weights) // 3 // plan.directions
        finals = np.empty((2, layers, packing.rows, plan.directions * units), np.float32)
        places, tapes = [plan.places(way) for way in range(plan.directions)], list[Any]()
        for layer in range(layers):
            inputs = states * plan.keep[layer - 1].numpy() if layer and plan.keep else states
            states = empty(len(which), plan.directions * units)
            for way, order in enumerate(places):
                weight, bias, recurrent = weights[3 * len(tapes) :][:3]
                rows, half = order if layer else which[order], slice(way * units, (way + 1) * units)
                run = Recurrence(product(inputs, weight.T, bias).take(rows, 0), recurrent, packing)
                states[order, half] = run.h
                finals[:, layer, :, half] = run.h[packing.last], run.c[packing.last]
                tapes.append((layer, order, half, rows, inputs, weight, run))
        ctx.saved = plan, tapes, symbols, embedding.shape
        ctx.set_materialize_grads(False)
        return torch.from_numpy(states), torch.from_numpy(finals)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, d_finals: Tensor | None) -> Any:
        plan, tapes, symbols, shape = ctx.saved
        del ctx.saved  # The way back uses the tapes up.
        d_states, d_inputs, results = gradient.numpy(), np.zeros(0), list[Array]()
        for layer, order, half, rows, inputs, weight, run in reversed(tapes):
            d_h, d_c = np.ascontiguousarray(d_states[order, half]), None
            if d_finals is not None:
                d_c, last = np.zeros_like(d_h), plan.packing.last
                d_h[last] += d_finals.numpy()[0, layer, :, half]
                d_c[last] = d_finals.numpy()[1, layer, :, half]
            d_gates, d_recurrent = run.backward(d_h, d_c)
            d_gates = sum_rows(d_gates, rows, len(inputs))
            results[:0] = product(d_gates.T, inputs), d_gates.sum(0), d_recurrent
            d_inputs = product(d_gates, weight, d_inputs if d_inputs.size else None)
            if not half.start:  # Both directions are done.
                d_states = (
                    d_inputs * plan.keep[layer - 1].numpy() if layer and plan.keep else d_inputs
                )
                d_inputs = np.zeros(0)
        d_embedding = np.zeros(shape, np.float32)
        d_embedding[symbols] = d_states
        return None, *map(torch.from_numpy, (d_embedding, *results))


def run_encoder(
    plan: EncoderPlan, embedding: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """The states (M, H), and the last h and c (2, layers, B, H).

    `weights` has each direction's input matrix, bias and recurrent matrix, layer by layer.
    """
    return _Function.apply(plan, embedding, *weights)
