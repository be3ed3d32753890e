"""The host's decoders, run step by step, and with a counter."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from onmt.decoders import DecoderBase, InputFeedRNNDecoder, StdRNNDecoder, TransformerDecoder
from onmt.decoders.decoder import RNNDecoderBase
from onmt.modules import PositionalEncoding
from torch import Tensor

from onmt_studentforce.config.options import counter_settings
from onmt_studentforce.methods.counter import Counter

Output = tuple[Tensor, dict[str, Tensor]]


def run_stepwise(
    decoder: Any,
    inputs: Tensor,
    memory: Tensor,
    lengths: Tensor,
    choose: Callable[[int, Tensor], Tensor] | None = None,
) -> Output:
    """Decode inputs (B, T, 1) one step at a time; the decoder keeps its own state.

    `choose(t, output)` gives the input (B, 1, 1) of step t from the output (B, H) before it.
    """
    steps: list[Output] = []

    def at_position(module: Any, arguments: Any, keywords: Any) -> Any:
        return arguments[:1], {"step": len(steps)}

    with ExitStack() as hooks:
        for module in decoder.modules():  # The host's RNNs take any input to start at position 0.
            if isinstance(module, PositionalEncoding):
                hooks.enter_context(module.register_forward_pre_hook(at_position, with_kwargs=True))
        for time, gold in enumerate(inputs.split(1, 1)):
            fed = choose(time, steps[-1][0][:, 0]) if choose and time else gold
            steps.append(decoder(fed, memory, src_len=lengths, step=time))
    # With input feeding, the host's attention is time-first.
    time_first = isinstance(decoder, InputFeedRNNDecoder)
    attention = {
        key: torch.cat(
            [step[1][key] for step in steps], 0 if time_first and key != "counter" else 1
        )
        for key, value in steps[0][1].items()
        if value is not None
    }
    return torch.cat([output for output, _ in steps], 1), attention


class _Counting(DecoderBase):
    """Reads r from the top layer, and adds r̃ to the next embedding.

    r is part of the decoder's state, so beam search carries it along with the rest.
    """

    def add_counter(self, opt: Any) -> None:
        size = self.embeddings.embedding_size
        self.counter = Counter(counter_settings(vars(opt)), opt.dec_hid_size, size)
        self._is_relative = vars(opt).get("counter_relative", False)
        self.embeddings.register_forward_hook(self._feed)

    def init_state(self, src: Tensor, memory: Tensor, final: Any) -> None:
        super().init_state(src, memory, final)
        self.state |= {"time": 0, "r": memory.new_zeros(len(memory), 1, self.counter.settings.size)}

    def map_state(self, function: Callable[[Tensor, int], Tensor]) -> None:
        super().map_state(function)
        self.state["r"] = function(self.state["r"], 0)

    def _feed(self, module: Any, arguments: Any, embedded: Tensor) -> Tensor:
        time = self.state["time"] + torch.arange(embedded.size(1), device=embedded.device)
        lengths = self._lengths[:, None, None] if self._is_relative else None
        return self.counter.feed(embedded, self.state["r"], time[:, None], lengths)

    def forward(self, tgt: Tensor, enc_out: Tensor, src_len: Any = None, **rest: Any) -> Output:
        is_recurrent = isinstance(self, RNNDecoderBase)
        if tgt.size(1) > 1 and (is_recurrent or self.counter.settings.feeds_back):
            return run_stepwise(self, tgt, enc_out, src_len)
        self._lengths = src_len
        output, attention = super().forward(tgt, enc_out, src_len=src_len, **rest)
        top = self.state["hidden"][0][-1][:, None] if is_recurrent else output
        self.state |= {"time": self.state["time"] + 1, "r": self.counter.output(top)}
        if self.training:
            attention["counter"] = self.state["r"]
        return output, attention


class CountingDecoder(_Counting, StdRNNDecoder):
    """The host's plain RNN decoder, with a counter."""


class CountingInputFeedDecoder(_Counting, InputFeedRNNDecoder):
    """The host's input-feeding RNN decoder, with a counter."""


class CountingTransformerDecoder(_Counting, TransformerDecoder):
    """The host's Transformer decoder, with a counter. Feeding r back takes it step by step."""


def counting_decoder(opt: Any, embeddings: Any) -> Any:
    """The decoder that the options ask for, with a counter."""
    kind: Any = CountingTransformerDecoder
    if opt.decoder_type != "transformer":
        feeds = opt.input_feed or opt.decoder_type == "ifrnn"
        kind = CountingInputFeedDecoder if feeds else CountingDecoder
    decoder = kind.from_opt(opt, embeddings)
    decoder.add_counter(opt)
    return decoder
