"""Refuses options that cannot take effect, and combinations that cannot work."""

from typing import Any

from onmt.decoders import str2dec

from onmt_studentforce.errors import InputError
from onmt_studentforce.host.options import OPTIONS, counter_settings, has_our_decoder
from onmt_studentforce.settings import KINDS

# The host's options that our decoders do not implement, with the values that they accept.
_OUR_DECODERS: dict[str, tuple[Any, ...]] = {
    "encoder_type": ("rnn", "brnn"),
    "rnn_type": ("LSTM",),
    "input_feed": (1,),
    "global_attention": ("general",),
    "copy_attn_type": ("general", None),
    "global_attention_function": ("softmax",),
    "generator_function": ("softmax",),
    "model_dtype": ("fp32",),
    "batch_type": ("sents",),
    "optim": ("adam", "sgd", "adagrad", "adadelta", "adafactor"),
    "world_size": (1,),
}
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


def check(opt: Any, model_opt: Any, given: set[str]) -> None:
    """`model_opt` is the checkpoint's if there is one; `given` is what the user set."""
    kind, counter = model_opt.decoder_type, counter_settings(opt)
    ours = has_our_decoder(model_opt)
    needs_ours = ours, "-decoder_type pointer, hard or edit"
    forcing = hasattr(opt, "student_forcing"), "-student_forcing"
    needs = {
        "student_forcing_unit": forcing,
        "student_forcing_end": forcing,
        "student_forcing_steps": (hasattr(opt, "student_forcing_end"), "-student_forcing_end"),
        "counter_gamma": (counter.has_hinge, "-counter u or s"),
        "counter_step": (counter.has_hinge or counter.mode == "i", "-counter i, u or s"),
        "tag_prefix": needs_ours,
        "unseen_rate": needs_ours,
        "weight_shrink": needs_ours,
        "made_up_rate": needs_ours,
        "risk_samples": needs_ours,
        "copy_gate": (kind == "hard", "-decoder_type hard"),
    }
    for name, (met, requirement) in needs.items():
        if name in given and not met:
            raise InputError(f"-{name} has no effect without {requirement}")
    if getattr(opt, "risk_samples", 0) and not opt.train_from:
        raise InputError("-risk_samples needs a trained model to start from: set -train_from")
    schedule_end = getattr(opt, "student_forcing_steps", opt.train_steps)
    if hasattr(opt, "student_forcing_end") and not schedule_end:
        raise InputError("-student_forcing_end needs -student_forcing_steps or -train_steps")

    subject = f"-decoder_type {kind}" if ours else "student forcing or the counter"
    if "lm" in (model_opt.model_task, opt.data_task):
        raise InputError(f"{subject} needs a source and a target: -model_task lm is not supported")
    _refuse(subject, [opt], ["truncated_decoder", "zero_out_prompt_loss"])
    if ours:
        _check_our_decoder(opt, model_opt, subject)
    else:
        _check_stock_decoder(opt, model_opt, subject)


def _refuse(subject: str, opts: list[Any], names: list[str]) -> None:
    for name in names:
        if any(getattr(opt, name, None) for opt in opts):
            raise InputError(f"{subject} cannot be combined with -{name}")


def _check_our_decoder(opt: Any, model_opt: Any, subject: str) -> None:
    _refuse(subject, [opt], _OFF_IN_OUR_DECODERS)
    for name, accepted in _OUR_DECODERS.items():
        if (value := getattr(opt, name)) not in accepted:
            choices = " or ".join(str(choice) for choice in accepted if choice is not None)
            raise InputError(f"{subject} cannot be combined with -{name} {value}: use {choices}")
    if model_opt.decoder_type == "pointer":
        if model_opt.enc_layers != model_opt.dec_layers:
            raise InputError(f"{subject} needs -enc_layers equal to -dec_layers")
    else:
        _refuse(subject, [opt], ["reuse_copy_attn"])
        if model_opt.dec_layers != 1:
            raise InputError(f"{subject} has one decoder layer: set -dec_layers 1, not -layers")
    if model_opt.src_word_vec_size != model_opt.tgt_word_vec_size:
        raise InputError(f"{subject} needs -src_word_vec_size equal to -tgt_word_vec_size")
    if model_opt.encoder_type == "brnn" and model_opt.enc_hid_size % 2:
        raise InputError("-encoder_type brnn needs an even -hidden_size")
    if not all(0 <= rate < 1 for rate in opt.dropout):
        raise InputError("-dropout must be at least 0 and below 1")


def _check_stock_decoder(opt: Any, model_opt: Any, subject: str) -> None:
    kind = model_opt.decoder_type
    _refuse(f"{subject} on the stock {kind} decoder", [model_opt], ["copy_attn"])
    if model_opt.rnn_type == "SRU":
        raise InputError(f"{subject} cannot be combined with -rnn_type SRU")
    if opt.world_size > 1 and opt.parallel_mode == "tensor_parallel":
        raise InputError(f"{subject} cannot be combined with -parallel_mode tensor_parallel")
    if forcing_method(str2dec[kind]) not in ("stepwise", "two_pass"):
        raise InputError(f"{subject} cannot be combined with -decoder_type {kind}")
    if counter_settings(opt).mode != "n":
        if kind not in ("rnn", "ifrnn"):
            raise InputError(f"-counter cannot be combined with -decoder_type {kind}")
        _refuse("-counter", [opt, model_opt], ["freeze_decoder", "lora_layers", "lora_embedding"])
