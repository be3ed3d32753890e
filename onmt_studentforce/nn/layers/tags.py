"""Attention to single tags, so that each can answer for its own piece of the form."""

import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import TAG_HEADS
from onmt_studentforce.kernels.constants import NEVER

KEY_SIZE = 8  # of each head


class TagAttention(nn.Module):
    """Attention from the decoder's state to the tags.

    Each head fills its own part of the result. `kernels.monotonic` has the twin.
    """

    def __init__(self, symbols: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(hidden, TAG_HEADS * KEY_SIZE)
        self.embedding = nn.Embedding(symbols, hidden + TAG_HEADS * KEY_SIZE)

    def vectors(self, tags: Tensor) -> Tensor:
        """(..., H + Q) Each tag's value, and then its key."""
        rows = self.embedding.weight.index_select(0, tags.flatten())
        return 2 * rows.view(*tags.shape, rows.size(1))

    def forward(self, states: Tensor, tags: Tensor, own: Tensor) -> Tensor:
        """(R, H) from states (R, H), padded tags (R, T), and which of those are no padding."""
        values, keys = self.vectors(tags).tensor_split([states.size(1)], 2)
        queries, values, keys = (
            x.unflatten(-1, (TAG_HEADS, x.size(-1) // TAG_HEADS))
            for x in (self.query(states), values, keys)
        )
        scores = torch.where(own, torch.einsum("rhd,rthd->hrt", queries, keys), NEVER)
        return torch.einsum("hrt,rthd->rhd", scores.softmax(2) * own, values).flatten(1)
