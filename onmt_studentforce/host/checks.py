"""Refuses options that cannot take effect, and combinations that cannot work."""

from typing import Any

from onmt.decoders import str2dec

from onmt_studentforce.config.options import (
    OPTIONS,
    check_effect,
    counter_settings,
    forcing_settings,
    refuse_unsupported,
)
from onmt_studentforce.config.settings import KINDS
from onmt_studentforce.host.options import has_our_decoder
from onmt_studentforce.support.errors import InputError

_ALWAYS_OFF = ["truncated_decoder", "zero_out_prompt_loss"]
_OFF_IN_OUR_DECODERS = [
    *("bridge", "context_gate", "coverage_attn", "lambda_coverage", "position_encoding"),
    *("copy_attn_force", "copy_loss_by_seqlength", "label_smoothing", "lm_prior_model"),
    *("n_src_feats", "share_decoder_embeddings", "single_pass", "scoring_debug"),
    *("both_embeddings", "src_embeddings", "tgt_embeddings", "pre_word_vecs_enc"),
    *("pre_word_vecs_dec", "freeze_word_vecs_enc", "freeze_word_vecs_dec", "freeze_encoder"),
    *("freeze_decoder", "lora_layers", "lora_embedding", "quant_layers"),
]


def forcing_method(decoder_class: type) -> str | None:
    """How a host decoder is student-forced: `stepwise`, `two_pass`, or None if it cannot be."""
    if hasattr(decoder_class, "student_forcing"):
        return decoder_class.student_forcing
    if issubclass(decoder_class, (str2dec["rnn"], str2dec["ifrnn"])):
        return "stepwise"
    return "two_pass" if issubclass(decoder_class, str2dec["transformer"]) else None


def check_for_any_run(opt: Any) -> None:
    """Slips that keep a run from using the plugin at all."""
    if opt.decoder_type not in (*str2dec, *KINDS) and not opt.train_from:
        known = ", ".join([*KINDS, *str2dec])
        raise InputError(f"unknown -decoder_type {opt.decoder_type}: use one of {known}")
    for corpus, keys in opt.data.items():
        for name in OPTIONS.keys() & keys.keys():
            raise InputError(f"{name} belongs at the top of the config, not under data: {corpus}")


def check(opt: Any, model_opt: Any) -> None:
    """Refuse the options that do not go together. `model_opt` is the checkpoint's, if any."""
    check_effect(vars(opt), opt.given)
    forcing_settings(vars(opt))
    if vars(opt).get("risk_samples") and not opt.train_from:
        raise InputError("-risk_samples needs a trained model to start from: set -train_from")
    ours = has_our_decoder(opt)
    subject = f"-decoder_type {opt.decoder_type}" if ours else _methods(opt)
    if "lm" in (model_opt.model_task, opt.data_task):
        raise InputError(f"{subject} needs a source and a target: -model_task lm is not supported")
    if ours:
        # What the user left open gets our default, unless the config is one of the host's.
        chosen = {k: v for k, v in vars(opt).items() if k in opt.given or opt.copy_attn}
        refuse_unsupported(chosen, subject, [*_ALWAYS_OFF, *_OFF_IN_OUR_DECODERS])
    else:
        _refuse(subject, [opt], _ALWAYS_OFF)
        _check_stock_decoder(opt, model_opt, subject)


def _methods(opt: Any) -> str:
    if (used := OPTIONS.keys() & vars(opt)) <= {"made_up_rate", "weight_shrink"}:
        return f"-{min(used)}"
    return "student forcing or the counter"


def _refuse(subject: str, opts: list[Any], names: list[str]) -> None:
    if used := [f"-{name}" for name in names if any(vars(opt).get(name) for opt in opts)]:
        raise InputError(f"{subject} cannot be combined with {', '.join(used)}")


def _check_stock_decoder(opt: Any, model_opt: Any, subject: str) -> None:
    kind = model_opt.decoder_type
    _refuse(f"{subject} on the stock {kind} decoder", [model_opt], ["copy_attn"])
    if vars(opt).get("made_up_rate"):  # A new stem has no features or alignment.
        _refuse("-made_up_rate", [opt], ["n_src_feats", "lambda_align"])
    if (forcing := forcing_settings(vars(opt))) and forcing.aligned and opt.lm_prior_model:
        raise InputError("-lm_prior_model reads the gold prefix: set -student_targets position")
    # The others' usual rate of 1 would wipe the weights out, or they keep a copy of the weights.
    optimizer = (opt if opt.reset_optim in ("all", "keep_states") else model_opt).optim
    if vars(opt).get("weight_shrink") and optimizer != "adam":
        raise InputError(f"-weight_shrink on a stock decoder needs -optim adam, not {optimizer}")
    if model_opt.rnn_type == "SRU":
        raise InputError(f"{subject} cannot be combined with -rnn_type SRU")
    if opt.world_size > 1 and opt.parallel_mode == "tensor_parallel":
        raise InputError(f"{subject} cannot be combined with -parallel_mode tensor_parallel")
    if forcing_method(str2dec[kind]) not in ("stepwise", "two_pass"):
        raise InputError(f"{subject} cannot be combined with -decoder_type {kind}")
    if (counter := counter_settings(vars(opt))).mode != "n":
        if kind not in ("rnn", "ifrnn", "transformer"):
            raise InputError(f"-counter cannot be combined with -decoder_type {kind}")
        _refuse("-counter", [opt, model_opt], ["freeze_decoder", "lora_layers", "lora_embedding"])
    if kind == "transformer" and counter.feeds_back:  # It then trains through the decoding cache.
        _refuse(f"-counter {counter.name} on a Transformer", [opt, model_opt], ["lambda_align"])
        if model_opt.self_attn_type == "scaled-dot-flash":  # That cache has no gradient.
            raise InputError(f"-counter {counter.name} needs -self_attn_type scaled-dot")
