"""The edit transducer, trained by imitation learning (Makarov and Clematide 2018, 2020)."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import ModelSettings
from onmt_studentforce.data.alignment.expert import Edits, Experts, guide
from onmt_studentforce.data.vocabulary import (
    CONTROLS,
    COPY,
    DELETE,
    END,
    REPEAT,
    START,
    Example,
    Ids,
    Vocabulary,
)
from onmt_studentforce.kernels.constants import NEVER, TINY
from onmt_studentforce.methods.forcing import Forcing, count_students
from onmt_studentforce.nn.monotonic import AT_END, AT_UNSEEN, Memory, Monotonic
from onmt_studentforce.nn.transducer import Loss, select
from onmt_studentforce.support.compiler import Array

EXPERT_K = 12
SLACK = 5  # A student may take this many more steps than the longest right path.


class Substitutions(nn.Module):
    """The weights of the actions that put a symbol in a letter's place."""

    def __init__(self, settings: ModelSettings, targets: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(targets, settings.embedding)
        self.output = nn.Linear(settings.hidden, targets)


class EditTransducer(Monotonic):
    """COPYs, substitutes or DELETEs the lemma symbol under the pointer, inserts one, or ENDs."""

    first_place, copies = 1, True

    def __init__(self, settings: ModelSettings, vocabulary: Vocabulary) -> None:
        controls = [END, DELETE]
        if not settings.learned_costs:
            controls.append(COPY)
        if settings.repeat_action:
            controls.append(REPEAT)
        super().__init__(settings, vocabulary, controls)
        self.substitutions = None
        if settings.learned_costs:
            self.substitutions = Substitutions(settings, self.alphabet.targets)
            self.first_substitution, self.actions = self.actions, 2 * self.actions
        self._spelling = Edits(self.alphabet.targets)

    def moves(self, actions: Tensor) -> Tensor:
        return (actions == COPY) | (actions == DELETE) | (actions >= self.alphabet.targets)

    @cached_property
    def barred(self) -> Array:
        barred, targets = np.zeros((3, self.actions), np.float32), self.alphabet.targets
        barred[:, :targets] = self._unused
        barred[:, END] = barred[:, targets + 1 : targets + CONTROLS] = NEVER
        barred[AT_END, [COPY, DELETE]] = barred[AT_END, targets:] = NEVER
        barred[AT_END, END] = 0
        barred[AT_UNSEEN, DELETE] = NEVER * (not self.substitutions)  # It has to be copied.
        return barred

    def _action_embeddings(self) -> Tensor:
        own, more = super()._action_embeddings(), self.substitutions
        return torch.cat([own, more.embedding.weight]) if more else own

    def _output_layer(self) -> tuple[Tensor, Tensor]:
        if not self.substitutions:
            return super()._output_layer()
        own, more = self.output, self.substitutions.output
        return torch.cat([own.weight, more.weight]), torch.cat([own.bias, more.bias])

    def default_forcing(self, epoch: float) -> Forcing:
        """Training follows the expert with probability k / (k + exp(epoch / k))."""
        return Forcing(1 / (1 + EXPERT_K * math.exp(-epoch / EXPERT_K)))

    def loss(self, examples: Sequence[Example], forcing: Forcing) -> Loss:
        """−log of the summed probability of the actions that the expert names at each step."""
        memory, (experts, limits) = self.encode(examples), self.experts(examples)
        students = forcing.draw(len(examples), limits.max())
        if self._is_compiled() and not forcing.noise and not forcing.blank:
            drawn = np.ascontiguousarray(students.numpy())
            probabilities, is_best = self._compiled(memory).imitate(experts, drawn, limits)
            hinge = is_best.new_zeros(())
        else:
            # A blank student follows the expert. Any other's predictions are in its path.
            nobody = torch.zeros_like(students)
            leading, fed = (nobody, students) if forcing.blank else (students, nobody)
            paths, named = self.roll_in(memory, experts, leading, limits)
            trace = self.follow(memory, range(len(paths)), paths, fed, forcing)
            probabilities, hinge = trace.probabilities, self.hinge(trace)
            is_best = trace.packing.tensor(named[trace.packing.row, trace.packing.time])
        return Loss(
            main=-((probabilities * is_best).sum(1) + TINY).log().sum(),
            hinge=hinge,
            steps=len(is_best),
            correct=is_best.gather(1, probabilities.argmax(1, keepdim=True)).sum(),
            students=count_students(students),
        )

    def experts(self, examples: Sequence[Example]) -> tuple[Experts, Array]:
        """The experts of a batch, and the most steps (B,) that each word may take."""
        lemmas, forms = [*map(self.alphabet.lemma, examples)], [e.target for e in examples]
        edits = Edits(self.alphabet.targets, self.settings.repeat_action, self._costs())
        limits = [len(a) + len(b) + 1 + SLACK for a, b in zip(lemmas, forms, strict=True)]
        return Experts.of(edits, lemmas, forms), np.array(limits, np.int64)

    @torch.no_grad()
    def roll_in(
        self, memory: Memory, experts: Experts, students: Tensor, limits: Array
    ) -> tuple[list[Ids], Array]:
        """Each word's path, and the expert's actions (B, T, A) at each of its steps."""
        paths = np.full((len(limits), limits.max()), -1, np.int64)
        live = np.arange(len(limits), dtype=np.int64)
        named = np.zeros((*paths.shape, self.actions), bool)
        rows, is_student = self.rows(len(limits)), students.numpy()
        state, previous = self.start(memory, rows), torch.full_like(rows.source, START)
        for time in range(limits.max()):
            probabilities, state = self.step(memory, rows, state, previous, time)
            scores = probabilities.float().cpu().numpy()
            best = np.zeros_like(scores)
            actions = guide(experts, live, scores, is_student[live, time], best)
            paths[live, time], named[live, time] = actions, best
            (kept,) = np.nonzero((actions != END) & (time + 1 < limits[live]))
            if not len(live := live[kept]):
                break
            index, previous = (torch.from_numpy(x).to(self.device) for x in (kept, actions[kept]))
            rows, state = rows.select(index), select(state, index)
        return [tuple(path[path >= 0].tolist()) for path in paths], named

    def gold_paths(self, examples: Sequence[Example], memory: Memory | None = None) -> list[Ids]:
        experts, limits = self.experts(examples)
        teachers = torch.zeros(len(limits), limits.max(), dtype=torch.bool)
        return self.roll_in(memory or self.encode(examples), experts, teachers, limits)[0]

    def spell(self, example: Example, path: Sequence[int]) -> Ids:
        return self._spelling.apply(self.alphabet.lemma(example), path)
