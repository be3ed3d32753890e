"""Decides a training run's options, from the user's, the checkpoint's and our defaults."""

import logging
import os
import shutil
from collections.abc import Callable
from typing import Any

import torch
from onmt.inputters.inputter import dict_to_vocabs
from onmt.opts import train_opts
from onmt.utils.logging import logger
from onmt.utils.parse import ArgumentParser

from onmt_studentforce.errors import InputError
from onmt_studentforce.host import checks
from onmt_studentforce.host.defaults import apply_defaults
from onmt_studentforce.host.options import OPTIONS, has_our_decoder, tag_prefix, uses_plugin
from onmt_studentforce.settings import KINDS

# What `Optimizer.from_opt` takes from a checkpoint's options when a run is resumed.
_OPTIMIZER = [
    *("optim", "learning_rate", "learning_rate_decay", "start_decay_steps", "decay_steps"),
    *("decay_method", "warmup_steps", "max_grad_norm", "adam_beta1", "adam_beta2"),
]
_NOISE = (
    *("The first 10 tokens", "The decoder start", "Building model", "Switching model"),
    *("Non quantized", "encoder:", "decoder:", "Trainable param", "Non trainable"),
    *("Starting training on CPU", "Scoring with", "Get special vocabs"),
)


def init_train(host: Callable[..., Any], opt: Any) -> Any:
    """Runs first in every training process, once the checkpoint and vocabulary are loaded."""
    logger.removeFilter(_is_news)
    if has_our_decoder(opt):
        logger.addFilter(_is_news)
    checkpoint, vocabs, transforms = host(opt)
    checks.check_for_any_run(opt)
    stored = checkpoint["opt"] if checkpoint else None
    if not uses_plugin(opt) and not uses_plugin(stored):
        vars(opt).pop("given", None)
        return checkpoint, vocabs, transforms

    given = _given(opt)
    if opt.copy_attn and opt.decoder_type == "rnn":
        opt.decoder_type = "pointer"
    if stored:
        _continue_from(checkpoint, opt, given)
    if has_our_decoder(opt):
        opt.copy_attn = False  # Ours copy by their own means.
        logger.addFilter(_is_news)
        apply_defaults(opt, given, stored)
        ArgumentParser.update_model_opts(opt)
        if opt.seed == 0:  # The host takes 0 for no seed.
            torch.manual_seed(0)
        if checkpoint and not opt.update_vocab:  # The host rereads it if the transforms differ.
            vocabs = dict_to_vocabs(checkpoint["vocab"])
    checks.check(opt, stored or opt, given)
    if stored and opt.reset_optim == "all":
        _start_afresh(opt, stored)
    return checkpoint, vocabs, transforms


def _is_news(record: logging.LogRecord) -> bool:
    return isinstance(record.msg, str) and not record.msg.startswith(_NOISE)


def _given(opt: Any) -> set[str]:
    """What the user set: by the parser, or on `opt` itself in a script."""
    parser = ArgumentParser()
    train_opts(parser)
    changed = {name for name, value in vars(opt).items() if value != parser.get_default(name)}
    opt.given = sorted(changed.union(getattr(opt, "given", ())))
    return set(opt.given)


def _continue_from(checkpoint: dict[str, Any], opt: Any, given: set[str]) -> None:
    """Give `opt` and the checkpoint's options the same values of ours; the user's win."""
    stored = checkpoint["opt"]
    fixed = {"tag_prefix": tag_prefix(stored), "copy_gate": getattr(stored, "copy_gate", True)}
    if opt.decoder_type in KINDS or (has_our_decoder(stored) and "decoder_type" in given):
        fixed["decoder_type"] = stored.decoder_type
    had_counter = getattr(stored, "counter", "n") != "n"
    if had_counter:
        fixed["counter"] = stored.counter
    for name, value in fixed.items():
        if getattr(opt, name, value) != value:
            raise InputError(
                f"-{name} {getattr(opt, name)} cannot take effect: {opt.train_from} was trained "
                f"with -{name} {value}, and its weights depend on that"
            )
    adds_counter = getattr(opt, "counter", "n") != "n" and not had_counter
    starts_risk = getattr(opt, "risk_samples", 0) and not getattr(stored, "risk_samples", 0)
    if adds_counter and "model" not in checkpoint:
        raise InputError("-counter cannot be added to a checkpoint of -save_format safetensors")
    if adds_counter or starts_risk or not checkpoint.get("optim"):
        logger.info("Starting a new phase: the optimiser, the rate and the step are reset.")
        opt.reset_optim = "all"
        checkpoint.pop("optim", None)

    if "student_forcing" in given:  # A new P ends the old schedule.
        for name in "student_forcing_end", "student_forcing_steps":
            vars(stored).pop(name, None)
    for name in OPTIONS:
        for holder in opt, stored:
            if hasattr(holder, name):
                vars(stored)[name] = vars(opt)[name] = getattr(holder, name)
    opt.decoder_type = stored.decoder_type


def _start_afresh(opt: Any, stored: Any) -> None:
    """New checkpoints hold the new optimiser's settings, and must not replace the start."""
    for name in _OPTIMIZER:
        setattr(stored, name, getattr(opt, name))
    start, prefix = os.path.realpath(opt.train_from), os.path.realpath(opt.save_model)
    if start.startswith((f"{prefix}_step_", f"{prefix}_best")) and opt.gpu_ranks[:1] in ([], [0]):
        logger.info(f"Keeping a copy of {opt.train_from} as {opt.save_model}_start.pt")
        shutil.copyfile(start, f"{prefix}_start.pt")
