"""Decides a training run's options, from the user's, the checkpoint's and our defaults."""

import os
import shutil
from typing import Any

from onmt.constants import CorpusName
from onmt.inputters.inputter import dict_to_vocabs
from onmt.opts import train_opts
from onmt.utils.logging import logger
from onmt.utils.optimizers import make_learning_rate_decay_fn
from onmt.utils.parse import ArgumentParser

from onmt_studentforce.config import presets
from onmt_studentforce.config.options import (
    AUTO,
    OPTIONS,
    PARTS,
    SHAPE,
    forcing_settings,
    tag_prefix,
    training_settings,
)
from onmt_studentforce.config.settings import DEFAULT_KIND, KINDS, TrainingSettings
from onmt_studentforce.host import checks
from onmt_studentforce.host.lines import count_lines
from onmt_studentforce.host.options import has_our_decoder, uses_plugin
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.limits import MAX_ROWS

# What the host takes from a checkpoint's options when a run is resumed.
_OPTIMIZER = [
    *("optim", "learning_rate", "learning_rate_decay", "start_decay_steps", "decay_steps"),
    *("decay_method", "warmup_steps", "max_grad_norm", "adam_beta1", "adam_beta2"),
    "adagrad_accumulator_init",
]


def settle(opt: Any, checkpoint: Any, vocabs: Any) -> Any:
    """Complete `opt` and the checkpoint's options in place, and return the vocabulary to use."""
    checks.check_for_any_run(opt)
    stored = checkpoint["opt"] if checkpoint else None
    if not uses_plugin(opt) and not (stored and uses_plugin(stored)):
        vars(opt).pop("given", None)
        return vocabs

    given = _given(opt)
    is_stock_config = opt.copy_attn and opt.decoder_type == "rnn"
    if is_stock_config:
        logger.info(f"-copy_attn runs as -decoder_type {DEFAULT_KIND}, with your other settings.")
        opt.decoder_type = DEFAULT_KIND
    if stored:
        _continue_from(checkpoint, opt, given)
    checks.check(opt, stored or opt)
    if stored and opt.reset_optim == "all":
        _keep_start(opt)
    if not has_our_decoder(opt):
        _settle_stock_decoder(opt, stored)
        return vocabs

    opt.copy_attn, rows = False, _count_rows(opt)  # Ours copy by their own means.
    if is_stock_config:  # One added line changes one thing.
        vars(opt).setdefault("unseen_rate", 0.0)
        opt.given = sorted({*given, "param_init"})
    else:
        vars(opt).update(
            _defaults(opt, rows, {name: vars(opt)[name] for name in given & {*vars(opt)}})
        )
    if stored:
        _share_with_checkpoint(opt, stored, given)
    ArgumentParser.update_model_opts(opt)
    run_settings(opt)  # It refuses what cannot work, before anything is built.
    # The host rereads the vocabulary if the transforms differ.
    return dict_to_vocabs(checkpoint["vocab"]) if stored and not opt.update_vocab else vocabs


def _settle_stock_decoder(opt: Any, stored: Any) -> None:
    """Work out what follows from the corpus and the schedule. A checkpoint keeps the results."""
    found: dict[str, Any] = {}
    if vars(opt).get("made_up_rate") == AUTO:
        found["made_up_rate"] = presets.stock_made_up_rate(_count_lines(opt))
    if vars(opt).get("weight_shrink") == AUTO:
        found["weight_shrink"] = presets.stock_weight_shrink(_sum_of_rates(opt, stored))
    if (forcing := forcing_settings(vars(opt))) and forcing.start > 1:
        found["student_forcing_start"] = forcing.start
    if found:
        logger.info("Using " + ", ".join(f"-{name} {value}" for name, value in found.items()))
    for options in filter(None, (opt, stored)):
        vars(options).update(found)


def _sum_of_rates(opt: Any, stored: Any) -> float:
    """The learning rates of all steps, added up."""
    if not opt.train_steps:
        raise InputError("-weight_shrink auto needs -train_steps")
    schedule = stored if stored and opt.reset_optim in ("none", "states") else opt
    factor = make_learning_rate_decay_fn(schedule) or (lambda step: 1)
    return schedule.learning_rate * sum(map(factor, range(1, opt.train_steps + 1)))


def run_settings(opt: Any) -> TrainingSettings:
    """Of a settled `opt`. These defaults of the host hold only if the user asks for them."""
    unasked = {"bucket_size"} | (set() if opt.param_init_glorot else {"param_init"})
    return training_settings(vars(opt) | dict.fromkeys(unasked - set(opt.given)))


def _given(opt: Any) -> set[str]:
    """What the user set: by the parser, or on `opt` itself in a script."""
    parser = ArgumentParser()
    train_opts(parser)
    changed = {name for name, value in vars(opt).items() if value != parser.get_default(name)}
    opt.given = sorted(changed.union(vars(opt).get("given", ())))
    return set(opt.given)


def _continue_from(checkpoint: dict[str, Any], opt: Any, given: set[str]) -> None:
    """Give `opt` and the checkpoint's options the same values of ours; the user's win."""
    new, old = vars(opt), vars(checkpoint["opt"])
    fixed = {name: old.get(name, default) for name, default in PARTS.items()}
    fixed["tag_prefix"] = tag_prefix(old)
    if opt.decoder_type in KINDS or (old["decoder_type"] in KINDS and "decoder_type" in given):
        fixed["decoder_type"] = old["decoder_type"]
    if had_counter := old.get("counter", "n") != "n":
        fixed |= {"counter": old["counter"], "counter_relative": old.get("counter_relative", False)}
    for name, value in fixed.items():
        if new.get(name, value) != value:
            raise InputError(
                f"-{name} {new[name]} cannot take effect: {opt.train_from} was trained "
                f"with -{name} {value}, and its weights depend on that"
            )
    adds_counter = new.get("counter", "n") != "n" and not had_counter
    starts_risk = new.get("risk_samples") and not old.get("risk_samples")
    if adds_counter and "model" not in checkpoint:
        raise InputError("-counter cannot be added to a checkpoint of -save_format safetensors")
    if adds_counter or starts_risk or not checkpoint.get("optim"):
        logger.info("Starting a new phase: the optimiser, the rate and the step are reset.")
        opt.reset_optim = "all"
        checkpoint.pop("optim", None)
    if opt.reset_optim == "all":  # New checkpoints hold the new optimiser's settings.
        old |= {name: new[name] for name in _OPTIMIZER}

    if "student_forcing" in given:  # A new P ends the old schedule.
        for name in "student_forcing_end", "student_forcing_steps", "student_forcing_start":
            old.pop(name, None)
    elif opt.reset_optim == "all":  # Steps count anew.
        old.pop("student_forcing_start", None)
    ours = {name: value for name, value in (old | new).items() if name in OPTIONS}
    old |= ours
    new |= ours | {"decoder_type": old["decoder_type"]}


def _keep_start(opt: Any) -> None:
    """A new phase counts its steps anew, and must not replace the checkpoint it starts from."""
    start, prefix = os.path.realpath(opt.train_from), os.path.realpath(opt.save_model)
    if start.startswith((f"{prefix}_step_", f"{prefix}_best")) and opt.gpu_ranks[:1] in ([], [0]):
        logger.info(f"Keeping a copy of {opt.train_from} as {opt.save_model}_start.pt")
        shutil.copyfile(start, f"{prefix}_start.pt")


def _count_lines(opt: Any) -> int:
    corpora = (corpus for name, corpus in opt.data.items() if name != CorpusName.VALID)
    return sum(count_lines(corpus["path_src"], corpus["path_tgt"]) for corpus in corpora)


def _count_rows(opt: Any) -> int:
    rows = _count_lines(opt)
    if not 0 < rows <= MAX_ROWS:
        raise InputError(
            f"-decoder_type {opt.decoder_type} takes 1 to {MAX_ROWS} training lines, not {rows}"
        )
    return rows


def _defaults(opt: Any, rows: int, given: dict[str, Any]) -> dict[str, Any]:
    """Ours, from the amount of data, for the options that are not `given`."""
    kind, risk = opt.decoder_type, vars(opt).get("risk_samples")
    usual = presets.defaults(kind, rows, given | {"risk_samples": risk})
    # A longer run is validated less often, and frequent validation does not cut patience short.
    steps = presets.schedule(kind, rows, given.get("batch_size"), bool(risk))["train_steps"]
    steps = max(steps, min(given.get("train_steps", 0), 10_000))
    usual["valid_steps"] = usual["report_every"] = steps // 20
    if given.get("valid_steps"):
        usual["early_stopping"] = max(10, steps // 2 // opt.valid_steps)
    # A rate of 0.1 or more is meant for the host's default optimiser, and ours only for Adam.
    optim = given.get("optim", "sgd" if given.get("learning_rate", 0) >= 0.1 else "adam")
    if optim != "adam":
        usual |= {"optim": optim, "learning_rate": opt.learning_rate, "weight_shrink": 0}
    if opt.train_from and opt.reset_optim != "all":
        usual.pop("weight_shrink", None)  # The checkpoint's holds.
    return {name: value for name, value in usual.items() if name not in given}


def _share_with_checkpoint(opt: Any, stored: Any, given: set[str]) -> None:
    """The run takes what it cannot change from the checkpoint, whose options it then saves."""
    dropout = ["dropout", "attention_dropout", "dropout_steps"]
    kept = list(SHAPE)
    if given.isdisjoint(["dropout", "dropout_steps"]):
        kept += dropout
    if opt.reset_optim in ("none", "states"):
        kept += _OPTIMIZER
    vars(opt).update({name: vars(stored)[name] for name in kept})
    saved = [*dropout, *_OPTIMIZER, *OPTIONS.keys() & vars(opt)]
    vars(stored).update({name: vars(opt)[name] for name in saved})
