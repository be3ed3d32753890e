"""The counter (Shcherbakov, Muradoğlu and Vylomova 2020): an output r that has to grow."""

import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import CounterSettings


class Counter(nn.Module):
    """Reads r from the decoder's state, and turns r̃ into a term of the decoder's input.

    Neither map has a bias, so a state of zeros reads as r = 0, and r̃ = 0 adds nothing.
    """

    def __init__(self, settings: CounterSettings, state_size: int, input_size: int) -> None:
        super().__init__()
        self.settings = settings
        if settings.has_output:
            self.read = nn.Linear(state_size, settings.size, bias=False)
        if settings.has_input:
            self.write = nn.Linear(settings.size, input_size, bias=False)

    def output(self, state: Tensor) -> Tensor:
        """r: (..., H) -> (..., K). Zero in the modes that have none."""
        if self.settings.has_output:
            return self.read(state)
        return state.new_zeros(*state.shape[:-1], self.settings.size)

    def input(self, r: Tensor, time: Tensor | int) -> Tensor:
        """r̃ (R, K) at step `time`, one for all rows or (R, 1), from the r of the step before."""
        return r if self.settings.feeds_back else torch.zeros_like(r) + self.settings.step * time

    def feed(
        self, inputs: Tensor, r: Tensor, time: Tensor | int, lengths: Tensor | None = None
    ) -> Tensor:
        """Add r̃'s term to the inputs (R, ...). The compiled twin is in `kernels.pointer`.

        With the sources' `lengths`, r̃ is relative: it reaches about 1 where the output should end.
        """
        if not self.settings.has_input:
            return inputs
        fed = self.input(r, time)
        if lengths is not None:
            fed = fed / (self.settings.step * lengths)
        return inputs + self.write(fed.to(inputs.dtype))

    def hinge(self, r: Tensor, counted: Tensor) -> Tensor:
        """The sum of max(0, γ·(s − Δr)) over the counted steps, averaged over r's parts.

        r is (R, T, K) and counted is (R, T). Δr is the growth since the last counted step, or
        since 0 at the start of the word.
        """
        if not self.settings.has_hinge:
            return r.new_zeros(())
        steps = torch.arange(1, r.size(1) + 1, device=r.device)
        latest = nn.functional.pad((steps * counted).cummax(1).values[:, :-1], (1, 0))
        before = nn.functional.pad(r, (0, 0, 1, 0)).gather(1, latest[..., None].expand_as(r))
        shortfall = torch.relu(self.settings.gamma * (self.settings.step - (r - before)))
        return (shortfall.mean(2) * counted).sum()
