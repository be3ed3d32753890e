"""Student forcing and the hinge in the host's own trainer, for the host's own decoders."""

from typing import Any

import torch
from torch import Tensor

from onmt_studentforce.host.checks import forcing_method
from onmt_studentforce.host.progress import Tally, forcing_at
from onmt_studentforce.host.stock_decoders import Output, run_stepwise
from onmt_studentforce.nn.forcing import count_students


class ForcedTraining:
    """Replaces the model's training pass. Validation, saving and the rest stay the host's."""

    def __init__(self, trainer: Any, opt: Any) -> None:
        self.trainer, self.opt, self.model = trainer, opt, trainer.model
        self.tally = Tally(trainer.report_manager)
        self._teacher_pass = self.model.forward
        self._padding = trainer.train_loss.padding_idx

    def attach(self) -> None:
        self.model.forward = self.forward
        counter = getattr(self.model.decoder, "counter", None)
        if counter and counter.settings.has_hinge:
            self.trainer.train_loss.register_forward_hook(self._add_hinge)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_len: Tensor,
        bptt: bool = False,
        with_align: bool = False,
    ) -> Output:
        if not self.model.training:
            return self._teacher_pass(src, tgt, src_len, bptt, with_align)
        decoder, gold = self.model.decoder, tgt[:, :-1]
        students = forcing_at(self.opt, self.trainer.optim.training_step).draw(*gold.shape[:2])
        self.tally.add("student_share", count_students(students), len(gold))
        rows = students.any(1).nonzero()[:, 0].to(gold.device)
        students = (students.to(gold.device) & (tgt[:, 1:, 0] != self._padding))[rows]
        memory, final, src_len = self.model.encoder(src, src_len)

        def choose(time: int, outputs: Tensor) -> Tensor:
            """The student rows' inputs (R, 1, 1), from their outputs (R, H) of the step before."""
            scores = self.model.generator(outputs)
            scores[:, self._padding] = -torch.inf  # Padding would be masked, not read.
            return torch.where(students[:, time], scores.argmax(1), gold[rows, time, 0])[
                :, None, None
            ]

        @torch.no_grad()
        def mix(time: int, outputs: Tensor) -> Tensor:
            return gold[:, time : time + 1].index_copy(0, rows, choose(time, outputs[rows]))

        if forcing_method(type(decoder)) == "stepwise":
            decoder.init_state(src, memory, final)
            return run_stepwise(decoder, gold, memory, src_len, mix if len(rows) else None)

        inputs = gold.clone()
        if students.any():
            with torch.no_grad():
                decoder.eval()
                their_memory, their_lengths = memory[rows], src_len[rows]
                decoder.init_state(src[rows], their_memory, _select_final(final, rows))
                for time in range(int(students.any(0).nonzero().max())):
                    fed = inputs[rows, time : time + 1]
                    outputs, _ = decoder(fed, their_memory, src_len=their_lengths, step=time)
                    inputs[rows, time + 1] = choose(time + 1, outputs[:, 0])[:, 0]
                decoder.train()
            torch.clear_autocast_cache()  # Or the real pass reuses casts that have no gradient.
        decoder.init_state(src, memory, final)
        return decoder(inputs, memory, src_len=src_len, with_align=with_align)

    def _add_hinge(self, module: Any, arguments: tuple[Any, ...], result: Any) -> Any:
        (batch, _, attention), (loss, statistics) = arguments, result
        counted = batch["tgt"][:, 1:, 0] != self._padding
        hinge = self.model.decoder.counter.hinge(attention["counter"].float(), counted)
        self.tally.add("hinge", hinge.item(), statistics.n_words)
        return loss + hinge, statistics


def _select_final(final: Any, rows: Tensor) -> Any:
    """An encoder's final state is None, (layers, B, H), or a pair of those."""
    if isinstance(final, tuple):
        return tuple(part[:, rows] for part in final)
    return None if final is None else final[:, rows]
