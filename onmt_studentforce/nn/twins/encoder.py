"""The encoder's layers and directions, as one autograd function."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from onmt_studentforce.kernels.product import product
from onmt_studentforce.kernels.rows import empty
from onmt_studentforce.kernels.shape_checks import expect_within
from onmt_studentforce.nn.layers.packing import Packing
from onmt_studentforce.nn.twins.lstm import Recurrence
from onmt_studentforce.support.compiler import Array


class EncoderPlan(NamedTuple):
    """The inputs that get no gradient. The words lie end to end, in M places."""

    packing: Packing
    ids: Array  # (M,)
    directions: int
    keep: Sequence[Tensor]  # (M, H) the dropout mask below each layer but the first


class _Function(torch.autograd.Function):
    """The encoder's compiled pass, with its gradient.

    Each layer is projected once for each row of its inputs: the first for each symbol.
    """

    @staticmethod
    def forward(ctx: Any, plan: EncoderPlan, embedding: Tensor, *tensors: Tensor) -> Any:
        packing, weights = plan.packing, [x.numpy() for x in tensors]
        expect_within("ids", plan.ids, len(packing.row), 0, len(embedding))
        symbols = np.bincount(plan.ids).nonzero()[0]
        states, units = embedding.numpy().take(symbols, 0), weights[2].shape[1]
        layers, width = len(weights) // 3 // plan.directions, plan.directions * units
        finals, tapes = empty(layers, 2, packing.rows, width), list[Any]()
        places, which = packing.places[: plan.directions], symbols.searchsorted(plan.ids)
        for layer in range(layers):
            inputs = states * plan.keep[layer - 1].numpy() if layer and plan.keep else states
            states = empty(len(which), width)
            for way, order in enumerate(places):
                weight, bias, recurrent = weights[3 * len(tapes) :][:3]
                rows = order if layer else which.take(order)
                run = Recurrence(packing, rows, order, way * units, recurrent)
                run.forward(product(inputs, weight.T, bias), states, finals[layer])
                tapes.append((layer, way, inputs, weight, run))
        ctx.saved = plan, tapes, symbols, embedding.shape
        return torch.from_numpy(states), torch.from_numpy(finals)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, d_finals: Tensor) -> Any:
        plan, tapes, symbols, shape = ctx.saved
        del ctx.saved  # The way back uses the tapes up.
        d_states, d_inputs, results = gradient.numpy(), None, list[Array]()
        for layer, way, inputs, weight, run in reversed(tapes):
            d_gates, d_recurrent = run.backward(d_states, d_finals.numpy()[layer])
            results[:0] = product(d_gates.T, inputs), d_gates.sum(0), d_recurrent
            d_inputs = product(d_gates, weight, d_inputs)
            if not way:  # Both directions are done.
                if layer and plan.keep:
                    d_inputs *= plan.keep[layer - 1].numpy()
                d_states, d_inputs = d_inputs, None
        d_embedding = np.zeros(shape, np.float32)
        d_embedding[symbols] = d_states
        return None, *map(torch.from_numpy, (d_embedding, *results))


def run_encoder(
    plan: EncoderPlan, embedding: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """The states (M, H), and the last h and c (layers, 2, B, H).

    `weights` has each direction's input matrix, bias and recurrent matrix, layer by layer.
    """
    return _Function.apply(plan, embedding, *weights)
