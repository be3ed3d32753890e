"""The running average of the weights, which is what gets validated and saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

UNAVERAGED = "unaveraged_weights"  # A key of a checkpoint's `optim`, so that resuming is exact.


class RunningAverage:
    """The host's formula, in place. `values` is what the host calls its moving average."""

    def __init__(self, model: Any, optim: Any, decay: float) -> None:
        self._weights, self._decay = list(model.parameters()), decay
        self.values = [weight.detach().clone() for weight in self._weights] if decay else []
        if decay:
            for weight, saved in zip(self._weights, model.unaveraged, strict=False):
                weight.data.copy_(saved)
            state, unaveraged = optim.state_dict, [weight.data for weight in self._weights]
            optim.state_dict = lambda: state() | {UNAVERAGED: unaveraged}

    @torch.no_grad()
    def update(self, step: int) -> None:
        share = 1.0 if step == 1 else max(self._decay, 9 / (step + 10))
        torch._foreach_lerp_(self.values, self._weights, share)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for weight, average in zip(self._weights, self.values, strict=False):
            weight.data, average.data = average.data, weight.data
