"""Hard monotonic attention (Aharoni and Goldberg 2017), with Makarov et al.'s (2017) copy gate."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import ModelSettings
from onmt_studentforce.data.alignment.costs import cheapest_alignment
from onmt_studentforce.data.alignment.substrings import align, hard_actions
from onmt_studentforce.data.tokens import SPACE
from onmt_studentforce.data.vocabulary import (
    CONTROLS,
    END,
    STEP,
    UNKNOWN,
    Example,
    Ids,
    Vocabulary,
)
from onmt_studentforce.kernels.constants import NEVER
from onmt_studentforce.nn import twins
from onmt_studentforce.nn.monotonic import AT_END, Memory, Monotonic, Steps
from onmt_studentforce.support.compiler import Array

MOST_REMEMBERED = 1 << 17  # paths


class HardAttention(Monotonic):
    """Writes a symbol, STEPs to the next lemma position, or ends."""

    first_place = 0

    def __init__(self, settings: ModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary, controls=[END, STEP])
        self._space = vocabulary.tokens.index(SPACE) if SPACE in vocabulary.tokens else None
        self._paths: dict[tuple[Ids, Ids], Ids] = {}
        if settings.copy_gate:
            self.gate = nn.Linear(2 * (settings.hidden + settings.embedding), 1)

    def moves(self, actions: Tensor) -> Tensor:
        return actions == STEP

    @cached_property
    def barred(self) -> Array:
        barred = self._unused.repeat(3, 0)
        barred[AT_END, STEP] = NEVER
        return barred

    def study(self, examples: Sequence[Example]) -> None:
        super().study(examples)
        self._paths = {
            words: self._gold_path(*words) for words in self._words(examples[:MOST_REMEMBERED])
        }

    def _distribution(self, memory: Memory, steps: Steps, hidden: Tensor) -> Tensor:
        """P(a) = g·softmax(a) + (1 − g)·[a writes lemma symbol i]."""
        softmax = super()._distribution(memory, steps, hidden)
        symbol = memory.symbols.index_select(0, steps.place)[:, None]
        g = softmax.new_ones(len(softmax), 1)
        if self.settings.copy_gate:
            state = hidden if self.tag_attention else steps.state
            context = memory.context.index_select(0, steps.place)
            last = self._action_embeddings().index_select(0, steps.inputs)
            gate = self.gate(torch.cat([state, context, last], 1)).sigmoid()
            g = torch.where(symbol >= CONTROLS, gate, g)  # The marks cannot be copied.
        # An unseen symbol is copied as soon as the pointer reaches it.
        g = g.masked_fill((symbol >= self.alphabet.size) & (steps.previous == STEP)[:, None], 0)
        written = nn.functional.pad(g * softmax, (0, memory.width - softmax.size(1)))
        return written.scatter_add(1, symbol, 1 - g)

    def _compiled(self, memory: Memory) -> twins.MonotonicDecoder:
        words, terms, matrices, _ = super()._compiled(memory)
        if self.settings.copy_gate:
            hidden, embedding = self.settings.hidden, self.settings.embedding
            state, context, last = self.gate.weight[0].split(
                [hidden, hidden + embedding, embedding]
            )
            action_gate = (self._action_embeddings() * last).sum(1) + self.gate.bias
            place_gate = (memory.context * context).sum(1)
            terms = terms._replace(gate=state, place_gate=place_gate, action_gate=action_gate)
        words = words._replace(first_unseen=self.alphabet.size)
        return twins.MonotonicDecoder(words, terms, matrices, memory.width)

    def gold_paths(self, examples: Sequence[Example], memory: Memory | None = None) -> list[Ids]:
        return [
            self._paths.get(words) or self._gold_path(*words) for words in self._words(examples)
        ]

    def _words(self, examples: Sequence[Example]) -> list[tuple[Ids, Ids]]:
        return [(self.alphabet.lemma(example), example.target) for example in examples]

    def _gold_path(self, lemma: Ids, form: Ids) -> Ids:
        if self.settings.learned_costs:
            actions = hard_actions(cheapest_alignment(lemma, form, self._costs()))
        else:
            actions = hard_actions(align(lemma, form, self._space))
        if max(actions) < self.alphabet.targets:
            return actions
        # A symbol outside the target vocabulary can be written only where the pointer is on it.
        path: list[int] = []
        marked = (None, *lemma, None)
        for action in actions:
            writable = action < self.alphabet.targets or action == marked[path.count(STEP)]
            path.append(action if writable else UNKNOWN)
        return tuple(path)

    def spell(self, example: Example, path: Sequence[int]) -> Ids:
        return tuple(action for action in path if action not in (STEP, END))
