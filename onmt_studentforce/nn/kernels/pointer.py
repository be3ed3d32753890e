"""The pointer-generator's decoder over packed steps, as one autograd function."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from onmt_studentforce.compiler import Array
from onmt_studentforce.nn.kernels import decoder
from onmt_studentforce.nn.kernels.door import expect, expect_within
from onmt_studentforce.nn.kernels.product import lay_out, product
from onmt_studentforce.nn.kernels.rows import empty, sum_rows, zeros
from onmt_studentforce.symbols.vocabulary import UNKNOWN


class PointerPlan(NamedTuple):
    """The inputs that get no gradient. `decoder.Tape` describes them."""

    bounds: Array
    first: Array
    lengths: Array
    ids: Array
    students: Array
    inputs: Array
    keep: Array
    fed: Array  # the ramp, or zeros
    width: int


class PointerWeights(NamedTuple):
    """The inputs that get a gradient, or their gradients: tensors outside, and arrays within."""

    table: Any  # (targets, 4H)
    vectors: Any  # (M, 2 or 3, H)
    h: Any  # (layers, R, H), longest row first
    c: Any
    layers: Any  # (layers, 4H, 2H), on what comes from below and on the layer's own state
    biases: Any  # (layers, 4H); the table has the first one in it
    state: Any  # (H, H), the state's term of the attention output
    output: Any  # (targets + 1, H), the copy gate last
    output_bias: Any
    read: Any  # (K, H), or (0, H) if r is not fed back
    write: Any  # (4H, K)


def _factors(weights: PointerWeights, forward: bool) -> decoder.Factors:
    matrices = (getattr(weights, name) for name in decoder.Factors._fields)
    return decoder.Factors(*(lay_out(m.swapaxes(-1, -2) if forward else m) for m in matrices))


def _check(plan: PointerPlan, weights: PointerWeights) -> None:
    (layers, rows, size), steps = weights.h.shape, plan.bounds[-1] - plan.bounds[1]
    targets, places, parts = len(weights.table), len(weights.vectors), weights.write.shape[-1]
    shapes = PointerWeights(
        table=(targets, 4 * size),
        vectors=(places, 2 if weights.vectors.shape[1] == 2 else 3, size),
        h=(layers, plan.bounds[1], size),
        c=(layers, rows, size),
        layers=(layers, 4 * size, 2 * size),
        biases=(layers, 4 * size),
        state=(size, size),
        output=(targets + 1, size),
        output_bias=(targets + 1,),
        read=(parts if weights.read.size else 0, size),
        write=(4 * size, parts),
    )
    for name, array, shape in zip(weights._fields, weights, shapes, strict=True):
        expect(name, array, *shape)
    expect("keep", plan.keep, layers, steps, size)
    expect("fed", plan.fed, steps, parts)
    expect("students", plan.students, steps, dtype=bool)
    expect_within("inputs", plan.inputs, steps, 0, targets)
    expect_within("ids", plan.ids, places, 0, plan.width)
    expect_within("lengths", plan.lengths, rows, 1, places + 1)
    expect_within("first", plan.first, rows, 0, places)
    expect_within("the sources' ends", plan.first + plan.lengths, rows, 1, places + 1)
    if plan.width < targets or not (plan.keep.flags.c_contiguous and plan.fed.flags.c_contiguous):
        raise ValueError("a kernel needs room for every target, and contiguous masks")


def _run(
    plan: PointerPlan, weights: PointerWeights, factors: decoder.Factors, attended: Any
) -> decoder.Tape:
    """`attended` (R, H) is the attention's output of the step before."""
    (layers, steps, size), rows, longest = plan.keep.shape, plan.bounds[1], plan.lengths.max()
    h, c = empty(2, layers, rows + steps, size)
    attention, copy = np.empty((2, steps, longest), np.float32)
    tape = decoder.Tape(
        bounds=plan.bounds,
        first=plan.first,
        lengths=plan.lengths,
        ids=plan.ids,
        vectors=weights.vectors,
        students=plan.students,
        inputs=plan.inputs,
        keep=plan.keep,
        fed=plan.fed,
        x=empty(layers, steps, 2 * size),
        gates=empty(layers, steps, 4 * size),
        h=h,
        c=c,
        attention=attention,
        squashed=zeros(steps, size),
        attended=empty(rows + steps, size),
        copy=copy,
        written=np.empty((steps, len(weights.output)), np.float32),
        probabilities=np.zeros((steps, plan.width), np.float32),
    )
    h[:, :rows], c[:, :rows], tape.attended[:rows] = weights.h, weights.c, attended
    decoder.forward(tape, factors, weights.table, weights.biases, weights.output_bias)
    return tape


def _backward(
    plan: PointerPlan, weights: PointerWeights, tape: decoder.Tape, d_out: Tensor, d_top: Tensor
) -> PointerWeights:
    (layers, steps, size), rows = plan.keep.shape, plan.bounds[1]
    d = decoder.Gradients(
        vectors=zeros(*tape.vectors.shape),
        attended=zeros(steps, size),
        top=d_top.numpy().copy(),
        fed=zeros(steps, len(weights.read)),
        x=zeros(layers, rows, 2 * size),
        c=zeros(layers, rows, size),
        scores=zeros(tape.attention.shape[1]),
    )
    decoder.backward(tape, _factors(weights, forward=False), d, d_out.contiguous().numpy())
    d_gates, d_logits = torch.from_numpy(tape.gates), tape.written
    return PointerWeights(
        table=sum_rows(tape.gates[0], plan.inputs, len(weights.table)),
        vectors=d.vectors,
        h=d.x[..., size:],
        c=d.c,
        layers=np.stack([product(tape.gates[i].T, tape.x[i]) for i in range(layers)]),
        biases=d_gates.sum(1),
        state=product(d.attended.T, tape.h[-1, rows:]),
        output=product(d_logits.T, tape.attended[rows:]),
        output_bias=d_logits.sum(0),
        read=product(d.fed.T, tape.x[-1, :, size:]) if weights.read.size else None,
        write=product(tape.gates[0].T, tape.fed) if weights.write.size else None,
    )


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: PointerPlan, *tensors: Tensor) -> Any:
        weights = PointerWeights(*(x.contiguous().numpy() for x in tensors))
        _check(plan, weights)
        tape = _run(plan, weights, _factors(weights, forward=True), 0)
        ctx.saved = plan, weights, tape
        top = tape.h[-1, plan.bounds[1] :]
        return torch.from_numpy(tape.probabilities), torch.from_numpy(top)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        saved = ctx.saved
        del ctx.saved  # The way back uses the tape up.
        results = _backward(*saved, *gradients)
        return None, *(x if x is None else torch.as_tensor(x) for x in results)


def run_pointer(plan: PointerPlan, weights: PointerWeights) -> tuple[Tensor, Tensor]:
    """Each step's probabilities (N, A) and top state (N, H)."""
    return _Function.apply(plan, *weights)


def pointer_stepper(
    plan: PointerPlan, tensors: PointerWeights
) -> Callable[[Array, Array, Array], Array]:
    """See `Transducer.stepper`. `plan` is of one step for each example, and has no counter."""
    weights = PointerWeights(*(x.detach().contiguous().numpy() for x in tensors))
    _check(plan, weights)
    factors, (layers, _, size) = _factors(weights, forward=True), plan.keep.shape
    h, c, attended = weights.h, weights.c, np.zeros_like(weights.h[0])

    def step(sources: Array, parents: Array, previous: Array) -> Array:
        nonlocal h, c, attended
        rows = len(sources)
        now = plan._replace(
            bounds=np.array([0, rows, 2 * rows]),
            first=plan.first[sources],
            lengths=plan.lengths[sources],
            inputs=np.where(previous < len(weights.table), previous, UNKNOWN),
            keep=np.ones((layers, rows, size), np.float32),
        )
        states = weights._replace(h=h.take(parents, 1), c=c.take(parents, 1))
        tape = _run(now, states, factors, attended.take(parents, 0))
        h, c, attended = tape.h[:, rows:], tape.c[:, rows:], tape.attended[rows:]
        return tape.probabilities

    return step
