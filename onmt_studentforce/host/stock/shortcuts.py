"""Quicker ways to the host's own results, for experiments. `onmt_train` itself has none of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from onmt.modules import GlobalAttention
from onmt.translate import DecodeStrategy
from torch import Tensor

from onmt_studentforce.nn.layers.dropout import drop

_host_score = GlobalAttention.score


@contextmanager
def quicker_training(matmul_precision: str) -> Iterator[None]:
    """Change only rounding and random draws: our dropout, and one projection of each source."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(matmul_precision)
    try:
        with (
            patch.object(torch.nn.Dropout, "forward", _drop),
            patch.object(GlobalAttention, "score", _score),
        ):
            yield
    finally:
        torch.set_float32_matmul_precision(before)


def _drop(dropout: Any, values: Tensor) -> Tensor:
    return drop(values, dropout.p if dropout.training else 0)


def _score(attention: Any, queries: Tensor, memory: Tensor) -> Tensor:
    """The host's `mlp` attention projects the whole source anew at each step."""
    if attention.attn_type != "mlp":
        return _host_score(attention, queries, memory)
    if getattr(attention, "projected", [None])[0] is not memory:
        attention.projected = memory, attention.linear_context(memory)[:, None]
    sums = attention.linear_query(queries)[:, :, None] + attention.projected[1]
    return attention.v(sums.tanh())[..., 0]


@contextmanager
def ban_by_sentence() -> Iterator[None]:
    """`-block_ngram_repeat` as it works with `-batch_size 1`.

    In a larger batch, once a sentence ends, the host gives the others their neighbours' bans.
    """
    with (
        patch.object(DecodeStrategy, "block_ngram_repeats", _ban),
        patch.object(DecodeStrategy, "maybe_update_forbidden_tokens", lambda search: None),
    ):
        yield


def _ban(search: Any, scores: Tensor) -> None:
    size, paths = search.block_ngram_repeat, search.alive_seq
    if 0 < size <= paths.size(1):
        ngrams, last = paths.unfold(1, size, 1), paths[:, None, paths.size(1) - size + 1 :]
        is_spared = torch.isin(ngrams, paths.new_tensor(list(search.exclusion_tokens))).any(2)
        rows, places = ((ngrams[..., :-1] == last).all(2) & ~is_spared).nonzero().T
        scores[rows, ngrams[rows, places, -1]] = -10e20
