"""The pointer-generator's decoder over packed steps: layers, attention, counter and students."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from onmt_studentforce.nn.fused import kernels
from onmt_studentforce.nn.fused.lstm import Tape
from onmt_studentforce.nn.packing import Packing


class PointerPlan(NamedTuple):
    """The inputs that get no gradient here."""

    packing: Packing
    inputs: Tensor  # (N,) gold; the students' are overwritten
    students: Tensor  # (N,)
    keep: Tensor  # (layers, N, H) dropout masks on each layer's output, the last after attention
    ramp: Tensor | None  # (N, K)
    lengths: Tensor  # (R,)
    ids: Tensor  # (R, S)
    copy_keys: Tensor  # (R, S, H)
    copy_from_state: bool
    output_weight: Tensor  # (targets + 1, H), the copy gate last
    output_bias: Tensor
    width: int


class PointerWeights(NamedTuple):
    """The inputs that get a gradient, and in the same shape their gradients."""

    table: Tensor  # (targets, 4H)
    keys: Tensor  # (R, S, H)
    values: Tensor  # (R, S, H)
    h: Tensor  # (R, layers, H), longest row first
    c: Tensor
    state: Tensor  # (H, H), the state's term of the attention output
    read: Tensor | None  # (K, H), if r is fed back
    write: Tensor | None  # (4H, K), if there is an r̃
    below: Sequence[Tensor]  # (4H, H) for each layer; the first takes the input feed
    recurrent: Sequence[Tensor]  # (4H, H) for each layer
    biases: Sequence[Tensor]  # (4H,) for each layer but the first

    def flatten(self) -> list[Any]:
        return [*self[:-3], *self.below, *self.recurrent, *self.biases]

    @classmethod
    def unflatten(cls, flat: Sequence[Any]) -> "PointerWeights":
        single, layers = len(cls._fields) - 3, flat[cls._fields.index("h")].size(1)
        lists = (flat[single + i * layers : single + (i + 1) * layers] for i in range(3))
        return cls._make([*flat[:single], *lists])


class _Decoder:
    def __init__(self, plan: PointerPlan, weights: PointerWeights) -> None:
        self.plan, self.weights = plan, weights
        packing, (layers, steps, hidden) = plan.packing, plan.keep.shape
        gates = [weights.table.index_select(0, plan.inputs)]
        gates += [bias.expand(steps, -1).clone() for bias in weights.biases]
        self.tapes = [Tape(g, w, packing) for g, w in zip(gates, weights.recurrent, strict=True)]
        for layer, tape in enumerate(self.tapes):
            tape.h[: packing.rows], tape.c[: packing.rows] = (
                weights.h[:, layer],
                weights.c[:, layer],
            )
        self.h = self.tapes[-1].h[packing.rows :]
        self.feed = plan.keep.new_zeros(packing.rows + steps, hidden)
        self.attended = self.feed[packing.rows :]
        self.dropped = plan.keep.new_empty(layers - 1, steps, hidden)
        self.squashed = plan.keep.new_empty(steps, hidden)
        self.attention = plan.keep.new_zeros(steps, weights.keys.size(1))
        self.keep = [self.by_step(mask) for mask in plan.keep[:-1]]
        sources = weights.keys, weights.values, plan.lengths, torch.from_numpy(packing.order)
        self.shared = _arrays(*sources, plan.keep[-1], self.attention, self.squashed)
        if weights.write is not None:
            zeros = plan.keep.new_zeros(steps, weights.write.size(1))
            self.fed = zeros if plan.ramp is None else plan.ramp

    def by_step(self, packed: Tensor) -> Sequence[Tensor]:
        """A view of each step of the last N rows."""
        return packed[-len(self.plan.inputs) :].split_with_sizes(self.plan.packing.sizes)

    def forward(self) -> None:
        plan, weights, tapes, packing = self.plan, self.weights, self.tapes, self.plan.packing
        below, state = [w.T.contiguous() for w in weights.below], weights.state.T.contiguous()
        inputs = [tapes[0].before(self.feed), *map(self.by_step, self.dropped)]
        h, squashed = [self.by_step(tape.h) for tape in tapes], self.by_step(self.squashed)
        fed = self.by_step(self.fed) if weights.write is not None else ()
        read, write = (w if w is None else w.T.contiguous() for w in (weights.read, weights.write))
        top, attended = _arrays(self.h, self.attended)
        students = bool(plan.students.any()) and _arrays(
            *(plan.students, self.attended, self.h if plan.copy_from_state else self.attended),
            *(plan.copy_keys, plan.ids, torch.from_numpy(packing.order)),
            *(plan.output_weight, plan.output_bias, weights.table, plan.inputs, tapes[0].gates),
        )
        for time, (at, rows) in enumerate(zip(packing.starts, packing.sizes, strict=True)):
            if time and students:
                kernels.feed_students(*students, plan.width, packing.starts[time - 1], at, rows)
            if time and read is not None:
                torch.mm(tapes[-1].h_before[time], read, out=fed[time])
            if time and write is not None:
                tapes[0].step_gates[time].addmm_(fed[time], write)
            for layer, tape in enumerate(tapes):
                if layer:
                    torch.mul(
                        h[layer - 1][time], self.keep[layer - 1][time], out=inputs[layer][time]
                    )
                tape.step_gates[time].addmm_(inputs[layer][time], below[layer])
                tape.forward(time)
            torch.mm(h[-1][time], state, out=squashed[time])
            kernels.attend_forward(top, *self.shared, attended, at, rows)

    def backward(self, d_attended: Tensor, d_top: Tensor) -> PointerWeights:
        plan, weights, tapes, packing = self.plan, self.weights, self.tapes, self.plan.packing
        for tape in tapes:
            tape.turn(d_top if tape is tapes[-1] else None, None)
        d_feed = torch.cat([torch.zeros_like(self.feed[: packing.rows]), d_attended])
        d_total, d_scores = d_feed[packing.rows :], torch.zeros_like(self.attention)
        arrays = _arrays(d_total, d_scores, tapes[-1].d_h[packing.rows :])
        d_h, d_totals = [self.by_step(tape.d_h) for tape in tapes], self.by_step(d_total)
        d_feed_before, d_fed = tapes[0].before(d_feed), []
        for time in reversed(range(packing.steps)):
            kernels.attend_backward(
                *self.shared, *arrays, packing.starts[time], packing.sizes[time]
            )
            d_h[-1][time].addmm_(d_totals[time], weights.state)
            for layer in reversed(range(len(tapes))):
                tapes[layer].backward(time)
                d_gates = tapes[layer].step_gates[time]
                if layer:
                    d_dropped = d_gates.mm(weights.below[layer])
                    d_h[layer - 1][time].addcmul_(d_dropped, self.keep[layer - 1][time])
            d_feed_before[time].addmm_(d_gates, weights.below[0])
            if time and weights.read is not None and weights.write is not None:
                d_fed.append(d_gates.mm(weights.write))
                tapes[-1].d_h_before[time].addmm_(d_fed[-1], weights.read)

        d_first, d_read = tapes[0].gates, None
        if d_fed:
            states = tapes[-1].h.index_select(0, packing.previous[packing.rows :])
            d_read = torch.cat(d_fed[::-1]).T @ states
        inputs = [self.feed.index_select(0, packing.previous), *self.dropped]
        return PointerWeights(
            table=torch.zeros_like(weights.table).index_add_(0, plan.inputs, d_first),
            keys=packing.pad(d_scores).mT @ packing.pad(self.h),
            values=packing.pad(self.attention).mT @ packing.pad(d_total),
            h=torch.stack([tape.d_h[: packing.rows] for tape in tapes], 1),
            c=torch.stack([tape.d_c[: packing.rows] for tape in tapes], 1),
            state=d_total.T @ self.h,
            read=d_read,
            write=None if weights.write is None else d_first.T @ self.fed,
            below=[tape.gates.T @ x for tape, x in zip(tapes, inputs, strict=True)],
            recurrent=[tape.weight_gradient() for tape in tapes],
            biases=[tape.gates.sum(0) for tape in tapes[1:]],
        )


def _arrays(*tensors: Tensor) -> Any:
    return [tensor.detach().numpy() for tensor in tensors]


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: PointerPlan, *flat: Tensor | None) -> Any:
        weights = PointerWeights.unflatten([x if x is None else x.detach() for x in flat])
        decoder = ctx.decoder = _Decoder(plan, weights)
        decoder.forward()
        return decoder.attended.detach(), decoder.h.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        decoder = ctx.decoder
        del ctx.decoder  # The way back uses its tapes up.
        return None, *decoder.backward(*gradients).flatten()


def run_pointer(plan: PointerPlan, weights: PointerWeights) -> tuple[Tensor, Tensor]:
    """Each step's attention output and top state, both (N, H)."""
    return _Function.apply(plan, *weights.flatten())
