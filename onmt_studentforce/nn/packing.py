"""Sequences laid out without padding."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class Packing:
    """Holds step 0 of every row, then step 1 of the rows that have one, and so on.

    Within a step the longest row comes first, so the rows of each step are the first rows of the
    step before. All bookkeeping is on the CPU: a time loop never has to ask the device for a size.
    """

    def __init__(self, lengths: Sequence[int] | NDArray[np.int64], device: torch.device) -> None:
        self.device = device
        self.lengths = np.asarray(lengths, dtype=np.int64)
        self.order = np.argsort(-self.lengths, kind="stable")
        live = np.arange(self.lengths.max())[:, None] < self.lengths[self.order]
        self.time, self.rank = np.nonzero(live)
        self.row = self.order[self.rank]
        sizes = live.sum(1)
        self._starts = sizes.cumsum() - sizes
        self.sizes: list[int] = sizes.tolist()
        self.starts: list[int] = self._starts.tolist()
        self.rows, self.steps = len(lengths), len(sizes)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    @cached_property
    def first(self) -> NDArray[np.int64]:
        """(R,) Where each row would begin if the rows were laid end to end."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def last(self) -> NDArray[np.int64]:
        """(R,) The place of each row's last step."""
        return self._starts[self.lengths - 1] + np.argsort(self.order)

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """(T + 2,) Where the steps begin and end, in a packed tensor with R start states first."""
        return np.cumsum([0, self.rows, *self.sizes], dtype=np.int64)

    @cached_property
    def previous(self) -> NDArray[np.int64]:
        """(N,) The place of the step before, in such a tensor."""
        return self.bounds[self.time] + self.rank

    @cached_property
    def _padded(self) -> Tensor:
        return self.tensor(self.row * self.steps + self.time)

    def of(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """Pack lists of ids: (N,)."""
        flat = np.fromiter(chain.from_iterable(sequences), np.int64, len(self.row))
        return self.tensor(flat[self.first[self.row] + self.time])

    def pack(self, padded: Tensor) -> Tensor:
        """(R, T, ...) -> (N, ...)."""
        return padded.flatten(0, 1).index_select(0, self._padded)

    def pad(self, packed: Tensor) -> Tensor:
        """(N, ...) -> (R, T, ...), with zeros for padding."""
        padded = packed.new_zeros(self.rows * self.steps, *packed.shape[1:])
        return padded.index_copy_(0, self._padded, packed).unflatten(0, (self.rows, self.steps))
