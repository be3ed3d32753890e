"""The weights that training starts from: fresh, or a checkpoint's with what it lacks added."""

from collections.abc import Callable
from copy import copy
from typing import Any

import onmt.model_builder
import torch
from onmt.inputters.inputter import dict_to_vocabs
from torch import nn

from onmt_studentforce.errors import InputError
from onmt_studentforce.host.average import UNAVERAGED
from onmt_studentforce.host.model import HostModel, vocabulary
from onmt_studentforce.host.options import counter_settings, has_our_decoder

EMBEDDING_STD = 0.5


def build_model(
    host: Callable[..., Any], model_opt: Any, opt: Any, vocabs: Any, checkpoint: Any, device: int
) -> Any:
    def fresh() -> Any:
        model = host(model_opt, opt, vocabs, None, device)
        # The host's ±0.1 leaves the inputs so weak that small data is learned by heart first.
        if has_our_decoder(opt) and not {"param_init", "param_init_glorot"} & set(opt.given):
            for module in model.modules():
                if isinstance(module, nn.Embedding):
                    nn.init.normal_(module.weight, std=EMBEDDING_STD)
        return model

    if checkpoint is None:
        return fresh()
    if counter_settings(opt).mode != "n" and "model" in checkpoint:
        _add_counter(checkpoint["model"], onmt.model_builder.build_base_model(model_opt, vocabs))
    if has_our_decoder(opt) and model_opt.update_vocab:
        _move_to_new_vocabulary(checkpoint, fresh())
        model_opt = copy(model_opt)
        model_opt.update_vocab = False
    model = host(model_opt, opt, vocabs, checkpoint, device)
    if has_our_decoder(opt) and opt.reset_optim in ("none", "keep_states"):
        model.unaveraged = checkpoint["optim"].get(UNAVERAGED, [])
    return model


def _add_counter(weights: dict[str, torch.Tensor], model: nn.Module) -> None:
    """A new counter writes zeros, so the model starts out as it was."""
    for name, weight in model.state_dict().items():
        if ".counter." in name and name not in weights:
            weights[name] = weight.zero_() if ".write." in name else weight


def _move_to_new_vocabulary(checkpoint: dict[str, Any], model: HostModel) -> None:
    """Known tokens keep their rows; new ones get those of the fresh `model`."""
    if "model" not in checkpoint:
        raise InputError("-update_vocab cannot read a checkpoint of -save_format safetensors")
    old_vocabulary = vocabulary(checkpoint["opt"], dict_to_vocabs(checkpoint["vocab"]))
    pairs = model.network.vocabulary.shared_ids(old_vocabulary)
    for name, new in model.state_dict().items():
        if name.split(".")[-2] in ("embedding", "output"):
            old, new = checkpoint["model"][name], new.cpu()
            for i, j in pairs:
                if i < len(new) and j < len(old):
                    new[i] = old[j]
            checkpoint["model"][name] = new
