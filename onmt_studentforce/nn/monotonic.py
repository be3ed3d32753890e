"""The decoder of `hard` and `edit`: an LSTM that looks at one lemma position at a time."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import MOST_COSTED, TAG_HEADS, ModelSettings
from onmt_studentforce.data.alignment.costs import UNIT_COSTS, learn_costs
from onmt_studentforce.data.vocabulary import (
    CONTROLS,
    END,
    START,
    STEP,
    Example,
    Ids,
    Vocabulary,
)
from onmt_studentforce.methods.forcing import TEACHER, Forcing, unroll
from onmt_studentforce.nn import twins
from onmt_studentforce.nn.layers.dropout import drop, keep_mask
from onmt_studentforce.nn.layers.linear import Linear
from onmt_studentforce.nn.layers.lstm import Layer, cell, run_lstm
from onmt_studentforce.nn.layers.packing import Packing
from onmt_studentforce.nn.layers.tags import TagAttention
from onmt_studentforce.nn.transducer import Rows, Stepper, Trace, Transducer, select
from onmt_studentforce.support.compiler import Array

USUAL, AT_END, AT_UNSEEN = range(3)  # the kinds of place


class Memory(NamedTuple):
    """The lemmas, between their marks, lie end to end: a pointer is one of M places."""

    first: Tensor  # (B,) where each pointer starts
    symbols: Tensor  # (M,)
    rules: Tensor  # (M,) the kind of each place
    barred: Tensor  # (3, A) for each kind
    context: Tensor  # (M, H + E), [h_i; f]
    place_gates: Tensor  # (M, 4H), the context's term of the gates
    action_gates: Tensor  # (A, 4H), the last action's term
    tags: Tensor  # (K,) end to end
    tag_bounds: Tensor  # (B + 1,)
    most_tags: int
    keep: Tensor  # (B, H), one dropout mask on the state for all steps of an example
    width: int


class State(NamedTuple):
    """The decoder's state for R rows."""

    place: Tensor  # (R,) of the pointer
    h: Tensor  # (R, H)
    c: Tensor


class Steps(NamedTuple):
    """R steps, from which the next actions are chosen."""

    source: Tensor
    place: Tensor
    previous: Tensor
    inputs: Tensor
    state: Tensor  # (R, H), after dropout


class Monotonic(Transducer[Memory, State]):
    """s_t = LSTM([E(a_{t−1}); h_i; f]), where f is the sum of the tags' embeddings."""

    first_place: int  # 0 starts the pointer on the start mark, 1 on the first symbol.
    costs: Tensor

    def __init__(
        self, settings: ModelSettings, vocabulary: Vocabulary, controls: Sequence[int]
    ) -> None:
        super().__init__(settings, vocabulary, controls)
        hidden, size = settings.hidden, self.alphabet.size
        self.layer = Layer(settings.embedding, hidden)
        self.context = Linear(hidden + settings.embedding, 4 * hidden, bias=False)
        self.hidden = Linear(hidden, hidden)
        self.tag_attention = TagAttention(size, hidden) if settings.tag_attention else None
        if settings.learned_costs:
            shape = (min(size, MOST_COSTED),) * 2
            self.register_buffer("costs", torch.ones(shape, dtype=torch.int32))

    @abstractmethod
    def moves(self, actions: Tensor) -> Tensor:
        """Which actions advance the pointer."""

    @property
    @abstractmethod
    def barred(self) -> Array:
        """(3, A) For each kind of place, NEVER at the actions that are not allowed there."""

    def study(self, examples: Sequence[Example]) -> None:
        if self.settings.learned_costs:
            lemmas, forms = map(self.alphabet.lemma, examples), [e.target for e in examples]
            self.costs.copy_(torch.from_numpy(learn_costs([*lemmas], forms, len(self.costs))))

    def _costs(self) -> Array:
        return self.costs.cpu().numpy() if self.settings.learned_costs else UNIT_COSTS

    def _hidden(self, memory: Memory, steps: Steps) -> Tensor:
        """(R, H) The layer below the output."""
        units = self.hidden(steps.state)
        if self.tag_attention:
            first, end = (memory.tag_bounds[steps.source + i, None] for i in (0, 1))
            places = first + torch.arange(memory.most_tags, device=self.device)
            own = places < end
            units = units + self.tag_attention(steps.state, memory.tags[places * own], own)
        return units.relu()

    def _distribution(self, memory: Memory, steps: Steps, hidden: Tensor) -> Tensor:
        """The next action's probabilities (R, A)."""
        weight, bias = self._output_layer()
        barred = memory.barred[memory.rules[steps.place]]
        return torch.addmm(bias + barred, hidden, weight.T).softmax(1)

    def _output_layer(self) -> tuple[Tensor, Tensor]:
        return self.output.weight, self.output.bias

    def encode(self, examples: Sequence[Example]) -> Memory:
        source, is_tag, lengths = self._sources(examples)
        is_letter, count = ~is_tag & (source >= CONTROLS), len(examples)
        owners = np.arange(count, dtype=np.int64).repeat(lengths)
        lengths, words = np.bincount(owners[is_letter], minlength=count) + 2, owners[is_letter]
        ids = np.full(lengths.sum(), END, np.int64)
        ids[lengths.cumsum() - lengths] = START
        ids[np.arange(len(words)) + 2 * words + 1] = source[is_letter]
        packing, states, _ = self.encoder(ids, lengths, self._dropout())
        flat = packing.tensor(source[is_tag])
        bounds = packing.tensor(owners[is_tag].searchsorted(np.arange(count + 1)))
        f = nn.functional.embedding_bag(
            flat, self.encoder.embedding.weight, bounds[:-1], mode="sum"
        )
        f = f.index_select(0, packing.tensor(np.arange(count, dtype=np.int64).repeat(lengths)))
        context = drop(torch.cat([states, f], 1), self._dropout())
        is_unseen = (ids >= self.alphabet.size) & (not self.training)
        return Memory(
            first=packing.tensor(packing.first + self.first_place),
            symbols=packing.tensor(ids),
            rules=packing.tensor((AT_END * (ids == END) + AT_UNSEEN * is_unseen).astype(np.int64)),
            barred=packing.tensor(self.barred),
            context=context,
            place_gates=self.context(context),
            action_gates=self.layer.input(self._action_embeddings()),
            tags=flat,
            tag_bounds=bounds,
            most_tags=int(np.bincount(owners[is_tag], minlength=1).max()),
            keep=keep_mask((len(examples), self.settings.hidden), self._dropout(), states),
            width=self._width(examples),
        )

    def start(self, memory: Memory, rows: Rows) -> State:
        zeros = memory.keep.new_zeros(len(rows.source), self.settings.hidden)
        return State(memory.first[rows.source], zeros, zeros)

    def step(
        self,
        memory: Memory,
        rows: Rows,
        state: State,
        previous: Tensor,
        time: int,
        fed: Tensor | None = None,
    ) -> tuple[Tensor, State]:
        """The pointer follows `previous`, also if the decoder is `fed` another action."""
        place = state.place + self.moves(previous)
        inputs = self._as_input(previous if fed is None else fed)
        gates = self._gates(memory, place, inputs).addmm_(state.h, self.layer.recurrent.weight.T)
        h, c = cell(self.counter.feed(gates, self.counter.output(state.h), time), state.c)
        steps = Steps(rows.source, place, previous, inputs, h * memory.keep[rows.source])
        return self._distribution(memory, steps, self._hidden(memory, steps)), State(place, h, c)

    def _gates(self, memory: Memory, place: Tensor, inputs: Tensor) -> Tensor:
        gates = memory.place_gates.index_select(0, place)
        return gates.add_(memory.action_gates.index_select(0, inputs))

    def follow(
        self,
        memory: Memory,
        sources: Sequence[int],
        paths: Sequence[Ids],
        students: Tensor,
        forcing: Forcing = TEACHER,
    ) -> Trace:
        packing = Packing([len(path) for path in paths], self.device)
        actions, previous = packing.of(paths, START)
        inputs, is_student = self._inputs(packing, previous, students, forcing)
        if self._is_compiled():
            given = np.asarray(sources, np.int64), previous.numpy(), inputs.numpy(), is_student
            probabilities, fed = self._compiled(memory).follow(packing, *given)
            return Trace(packing, actions, packing.tensor(fed), probabilities, memory.keep)

        # With the inputs known, the whole decoder is one LSTM call.
        source, padded = torch.tensor(sources, device=self.device), packing.pad(previous)
        place = packing.pack(memory.first[source, None] + self.moves(padded).cumsum(1))
        if is_student.any():
            unrolled = self._unroll(memory, source, packing, padded, packing.pad(inputs), students)
            inputs = packing.pack(unrolled)
        gates, weight = self._gates(memory, place, inputs), self.layer.recurrent.weight
        if self.settings.counter.has_input:
            # Feeding is linear: what r adds goes into the recurrent matrix, and the rest is known.
            no_r = gates.new_zeros(len(gates), self.settings.counter.size)
            gates = self.counter.feed(gates, no_r, packing.tensor(packing.time)[:, None])
            units = torch.eye(self.settings.hidden, dtype=weight.dtype, device=self.device)
            weight = self.counter.feed(weight.T, self.counter.output(units), 0).T
        h, _ = run_lstm(gates, weight, packing)
        source = source[packing.tensor(packing.row)]
        steps = Steps(source, place, previous, inputs, h * memory.keep[source])
        probabilities = self._distribution(memory, steps, self._hidden(memory, steps))
        return Trace(packing, actions, inputs, probabilities, h)

    def _unroll(
        self,
        memory: Memory,
        source: Tensor,
        packing: Packing,
        gold: Tensor,
        inputs: Tensor,
        students: Tensor,
    ) -> Tensor:
        """Replace the students' inputs (R, T) by predictions, along the `gold` pointer."""
        chosen = packing.order[students.any(1).numpy()[packing.order]]
        index, lengths = packing.tensor(chosen), packing.lengths[chosen]
        previous, rows = gold[index], Rows(source[index], index, packing.rows)
        state = self.start(memory, rows)

        def advance(time: int, fed: Tensor) -> Tensor:
            nonlocal state
            live = slice(int((lengths > time + 1).sum()))
            kept, moved = select(state, live), previous[live, time]
            scores, state = self.step(memory, rows.select(live), kept, moved, time, fed[live])
            return scores

        fed = unroll(students.to(self.device)[index], inputs[index], lengths[0] - 1, advance)
        return inputs.index_copy(0, index, self._as_input(fed))

    def stepper(self, examples: Sequence[Example], width: int) -> Stepper:
        if not self._is_compiled():
            return super().stepper(examples, width)
        return self._compiled(self.encode(examples)).stepper(width)

    def _compiled(self, memory: Memory) -> twins.MonotonicDecoder:
        hidden, bias = self.hidden.weight, cast(Tensor, self.hidden.bias)
        vectors, tag_bounds = hidden.new_zeros(0, len(bias)), torch.zeros_like(memory.tag_bounds)
        if attention := self.tag_attention:
            hidden = torch.cat([hidden, attention.query.weight])
            bias = torch.cat([bias, attention.query.bias])
            vectors, tag_bounds = attention.vectors(memory.tags), memory.tag_bounds
        output, output_bias = self._output_layer()
        words = twins.Lemmas(
            first=memory.first.numpy(),
            symbols=memory.symbols.numpy(),
            rules=memory.rules.numpy(),
            barred=self.barred,
            moves=self.moving,
            tags=tag_bounds.numpy(),
            heads=TAG_HEADS if attention else 0,
            keep=memory.keep.numpy(),
            first_unseen=0,
        )
        no_gate = [bias.new_zeros(0)] * 3
        terms = memory.place_gates, memory.action_gates, bias, output_bias, vectors, *no_gate
        matrices = twins.Factors(self.layer.recurrent.weight, hidden, output)
        return twins.MonotonicDecoder(words, twins.Terms(*terms), matrices, len(output))

    @cached_property
    def moving(self) -> Array:
        return self.moves(torch.arange(self.actions)).numpy()

    def counted(self, actions: Tensor) -> Tensor:
        """The actions that write a symbol."""
        return (actions != STEP) & (actions != END)

    def silent_steps(self, example: Example) -> int:
        return len(example.source) + 2
