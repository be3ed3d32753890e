"""Student forcing, the hinge and weight decay in the host's trainer, for its own decoders."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from onmt.constants import DefaultTokens
from onmt.decoders.decoder import RNNDecoderBase
from onmt.modules import MultiHeadedAttention
from onmt.utils.logging import logger
from torch import Tensor
from torch.nn.functional import pad

from onmt_studentforce.config.options import forcing_settings
from onmt_studentforce.config.settings import ForcingSettings
from onmt_studentforce.host.checks import forcing_method
from onmt_studentforce.host.log import Tally
from onmt_studentforce.host.stock.decoders import Output, run_stepwise
from onmt_studentforce.methods.forcing import Forcing, count_students, next_inputs, unroll
from onmt_studentforce.methods.realignment import OVERRUN, roll_out


class Source(NamedTuple):
    """A batch's sources, and what the host's encoder returns for them."""

    ids: Tensor
    memory: Tensor
    final: Any
    lengths: Tensor


class ForcedTraining:
    """The model's training pass. Validation, saving and the rest stay the host's."""

    def __init__(self, trainer: Any, opt: Any, vocabs: Any) -> None:
        self.optim, self.model, self.tally = trainer.optim, trainer.model, Tally()
        self.forcing = forcing_settings(vars(opt)) or ForcingSettings()
        self._teacher_pass = self.model.forward
        self._padding = trainer.train_loss.padding_idx
        self._noise = vars(opt).get("student_noise", 0.0)
        self._unknown = vocabs["tgt"][DefaultTokens.UNK]
        self._end = vocabs["tgt"][DefaultTokens.EOS]
        self._realigned: tuple[Tensor, Tensor] | None = None  # this batch's students, and targets

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_len: Tensor,
        bptt: bool = False,
        with_align: bool = False,
    ) -> Output:
        """The model's pass over a batch, with students and noise while it trains."""
        if not self.model.training:
            return self._teacher_pass(src, tgt, src_len, bptt, with_align)
        forcing = Forcing.at(self.forcing, self.optim.training_step, self._noise)
        shape = len(tgt), tgt.size(1) - 1 + (OVERRUN if forcing.aligned else 0)
        # With no draw, the run is the host's own until students begin, to the last dropout mask.
        students = forcing.draw(*shape) if forcing.probability else torch.zeros(shape).bool()
        self.tally.add("student_share", count_students(students), len(tgt))
        source = Source(src, *self.model.encoder(src, src_len))
        students, fed, self._realigned = students.to(tgt.device), tgt[:, :-1], None
        if forcing.aligned:
            if students.any():
                fed, tgt = self._realign(source, tgt, students)
            students = torch.zeros_like(fed[..., 0], dtype=torch.bool)
        is_fed = tgt[:, 1:, :1] != self._padding
        is_fed[:, 0] = False  # The start mark stays.
        inputs, left = forcing.spoil(fed, is_fed, students[..., None], self._unknown)
        output, inputs = self._decode(source, inputs, left[..., 0], with_align)
        wrong = int(((inputs != tgt[:, :-1]) & is_fed).sum())
        self.tally.add("wrong_inputs", wrong, max(int(is_fed.sum()), 1))
        return output

    def _realign(self, source: Source, tgt: Tensor, students: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs (B, T, 1), and the targets (B, T + 1, 1) after a start mark, like `tgt`."""
        rows = students.any(1).nonzero()[:, 0]
        gold, marks = tgt[rows, 1:, 0], (int(tgt[0, 0, 0]), self._end)
        with self._greedy_steps(source, rows) as advance:
            rollout = roll_out(students[rows], gold, (gold != self._padding).sum(1), marks, advance)
        steps = rollout.paths.size(1)
        is_over = torch.arange(steps, device=tgt.device) >= rollout.lengths[:, None]
        room = 0, 0, 0, max(steps + 1 - tgt.size(1), 0)
        paths, targets = (pad(tgt, room, value=self._padding).clone() for _ in range(2))
        for whole, own in (paths, rollout.paths), (targets, rollout.targets):
            whole[rows, 1:] = self._padding
            whole[rows, 1 : steps + 1, 0] = own.masked_fill(is_over, self._padding)
        self._realigned = rows, targets
        return paths[:, :-1], targets

    def _decode(
        self, source: Source, gold: Tensor, students: Tensor, with_align: bool
    ) -> tuple[Output, Tensor]:
        """The decoder's output, and the inputs (B, T, 1) that it was fed."""
        decoder, inputs = self.model.decoder, gold.clone()
        rows = students.any(1).nonzero()[:, 0]
        students = students[rows]
        src, memory, final, src_len = source

        @torch.no_grad()
        def mix(time: int, outputs: Tensor) -> Tensor:
            fed = next_inputs(students[:, time], self._scores(outputs[rows]), gold[rows, time, 0])
            inputs[rows, time, 0] = fed
            return inputs[:, time : time + 1].clone()

        stepwise = forcing_method(type(decoder)) == "stepwise"
        # The host's recurrent decoders take all steps in one call, which is faster.
        if stepwise and (len(rows) or not isinstance(decoder, RNNDecoderBase)):
            decoder.init_state(src, memory, final)
            return run_stepwise(decoder, gold, memory, src_len, mix if len(rows) else None), inputs

        if students.any():
            steps = int(students.any(0).nonzero().max())
            with self._greedy_steps(source, rows) as advance:
                inputs[rows, :, 0] = unroll(students, gold[rows, :, 0], steps, advance)
        decoder.init_state(src, memory, final)
        return decoder(inputs, memory, src_len=src_len, with_align=with_align), inputs

    @contextmanager
    def _greedy_steps(
        self, source: Source, rows: Tensor
    ) -> Iterator[Callable[[int, Tensor], Tensor]]:
        """A function from a step and the inputs of these rows to their scores, as in decoding."""
        decoder, memory, lengths = self.model.decoder, source.memory[rows], source.lengths[rows]

        def advance(time: int, fed: Tensor) -> Tensor:
            outputs, _ = decoder(fed[:, None, None], memory, src_len=lengths, step=time)
            return self._scores(outputs[:, 0])

        with _without_learning(decoder):
            decoder.init_state(source.ids[rows], memory, _select_final(source.final, rows))
            yield advance

    def _scores(self, outputs: Tensor) -> Tensor:
        """(R, H) -> (R, A), from which a student's input is chosen."""
        with _uncached_casts():
            scores = self.model.generator(outputs)
        scores[:, self._padding] = -torch.inf  # Padding would be masked, not read.
        return scores

    def report(self, host: Callable[..., Any], *arguments: Any) -> Any:
        """Add our figures to a line of the host's log."""
        arguments[-1].computed_metrics = self.tally.means()
        return host(*arguments)

    def retarget(self, module: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
        """Before the host's loss: give it the realigned targets, if this batch has any."""
        if not self._realigned:
            return None
        (rows, targets), (batch, *rest) = self._realigned, arguments
        batch = batch | {"tgt": targets}
        if "align" in batch:  # Guided alignment holds for the gold positions only.
            batch["align"] = batch["align"][~torch.isin(batch["align"][:, 0], rows)]
        return (batch, *rest), keywords | {"trunc_size": targets.size(1)}

    def train(self, host: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """The host's loop, and a warning if it stopped before the first student."""
        statistics = host(*arguments, **keywords)
        if 1 < self.forcing.start >= self.optim.training_step:
            logger.warning(
                f"Training ended before step {self.forcing.start}, so there were no students: "
                "go on with -train_from, -student_forcing P and -student_forcing_start 1"
            )
        return statistics

    def add_hinge(self, module: Any, arguments: tuple[Any, ...], result: Any) -> Any:
        """Add the counter's hinge to the host's loss."""
        (batch, _, attention), (loss, statistics) = arguments, result
        counted = batch["tgt"][:, 1:, 0] != self._padding
        hinge = self.model.decoder.counter.hinge(attention["counter"].float(), counted)
        self.tally.add("hinge", hinge.item(), statistics.n_words)
        return loss + hinge, statistics


@torch.no_grad()
def shrink_weights(decay: float, optimizer: torch.optim.Optimizer, *_: Any) -> None:
    """Before a step, this makes Adam into AdamW. Biases and the scales of norms are spared."""
    for group in optimizer.param_groups:
        matrices = [w for w in group["params"] if w.dim() > 1 and w.grad is not None]
        if matrices:  # There are none if the host dropped the batch for lack of memory.
            torch._foreach_mul_(matrices, 1 - decay * group["lr"])


@contextmanager
def _uncached_casts() -> Iterator[None]:
    """Under autocast, a weight that is cast without gradient would be reused in the real pass."""
    was_on = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(False)
    try:
        yield
    finally:
        torch.set_autocast_cache_enabled(was_on)


@contextmanager
def _without_learning(decoder: Any) -> Iterator[None]:
    """No gradient and no dropout. On a GPU, the host's attention would drop out even in `eval`."""
    rates = {m: m.dropout_p for m in decoder.modules() if isinstance(m, MultiHeadedAttention)}
    for attention in rates:
        attention.update_dropout(0.0)
    decoder.eval()
    try:
        with torch.no_grad(), _uncached_casts():
            yield
    finally:  # The host trains on after a GPU has run out of memory.
        decoder.train()
        for attention, rate in rates.items():
            attention.update_dropout(rate)


def _select_final(final: Any, rows: Tensor) -> Any:
    """An encoder's final state is None, (layers, B, H), or a pair of those."""
    if isinstance(final, tuple):
        return tuple(part[:, rows] for part in final)
    return None if final is None else final[:, rows]
