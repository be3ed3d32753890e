"""Options by their names in `onmt_train`, and the one place where they become settings.

The host's parser, a recipe and the plan of `train` all give a mapping from names to values. An
option of ours that is not given is absent from it.
"""

import math
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

from onmt_studentforce.config.presets import COVERS
from onmt_studentforce.config.settings import (
    ANY_KIND,
    KINDS,
    TAG_HEADS,
    TAG_PREFIX,
    CounterSettings,
    ForcingSettings,
    ModelSettings,
    TrainingSettings,
    probability,
)
from onmt_studentforce.support.errors import InputError

Options = Mapping[str, Any]
AUTO = "auto"  # a value that `onmt_train` works out from the corpus and the schedule
LEARNING_SHARE = 0.7  # of the steps, after which a stock decoder has learned enough for students


def _number(kind: type, least: float, meaning: str) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        try:
            if least <= kind(text) < math.inf:
                return kind(text)
        except ValueError:
            pass
        raise InputError(f"{text!r} is not {meaning}")

    return read


def _one_of(meanings: dict[str, Any]) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if text.lower() not in meanings:
            raise InputError(f"{text!r} is not one of {', '.join(meanings)}")
        return meanings[text.lower()]

    return read


def _or_auto(read: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: AUTO if text.lower() == AUTO else read(text)


def _prefix(text: str) -> str:
    if text.split() != [text]:
        raise InputError("a tag prefix cannot be empty or hold a space")
    return text


_positive = _number(float, sys.float_info.min, "a number above 0")
_boolean = _one_of({"true": True, "false": False, "1": True, "0": False})
# name: (reader, placeholder, help)
OPTIONS: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "student_forcing": (
        probability,
        "P",
        "Share of examples, from 0 to 1, that are fed their own predictions. (default: off)",
    ),
    "student_forcing_unit": (
        _one_of({"example": "example", "symbol": "symbol"}),
        "{example,symbol}",
        "Draw once for each example, or for each symbol. (default: example)",
    ),
    "student_forcing_end": (
        probability,
        "P",
        "Move P in a straight line to this value, over -student_forcing_steps.",
    ),
    "student_forcing_steps": (
        _number(int, 1, "a whole number above 0"),
        "N",
        "The step at which P reaches -student_forcing_end. (default: -train_steps)",
    ),
    "student_forcing_start": (
        _number(int, 1, "a whole number above 0"),
        "N",
        "The first step with students. (default: 1; for a stock decoder's realigned students, "
        "the step after 70 percent of -train_steps)",
    ),
    "student_input": (
        _one_of({"prediction": "prediction", "blank": "blank"}),
        "{prediction,blank}",
        "Feed a student its own predictions, or the unknown symbol. (default: prediction)",
    ),
    "student_targets": (
        _one_of({"position": "position", "aligned": "aligned"}),
        "{position,aligned}",
        "Teach a student the gold symbol at the same position, as in the paper, or the one that "
        "follows from its prefix. (default: position for pointer and hard, else aligned)",
    ),
    "student_noise": (
        probability,
        "P",
        "Share of the decoder's inputs that are dropped or replaced in training. (default: 0)",
    ),
    "counter": (
        lambda text: CounterSettings.parse(text).name,
        "MODE",
        "n (none), i (a growing input), f (r is fed back), u (r has to grow) or s (both f and u), "
        "with an optional size in front, as in 3s. (default: n)",
    ),
    "counter_gamma": (_positive, "GAMMA", "The weight of the counter's hinge. (default: 50)"),
    "counter_step": (_positive, "S", "The counter's growth at each step. (default: 0.05)"),
    "counter_relative": (
        _boolean,
        "{true,false}",
        "Whether a stock decoder reads its counter as a share of the source's length, so that "
        "long inputs are not cut short. (default: false)",
    ),
    "tag_prefix": (
        _prefix,
        "TEXT",
        "A longer source token that starts with this is a tag, and is never copied. (default: #)",
    ),
    "risk_samples": (
        _number(int, 0, "a whole number"),
        "N",
        "Minimum risk training with N samples, from the model in -train_from. (default: off)",
    ),
    "copy_gate": (
        _boolean,
        "{true,false}",
        "Whether -decoder_type hard or pointer has its copy gate. (default: true)",
    ),
    "learned_costs": (
        _boolean,
        "{true,false}",
        "For two alphabets: hard and edit align by costs that are learned from the corpus, and "
        "edit substitutes where it would copy. (default: false)",
    ),
    "tag_attention": (
        _boolean,
        "{true,false}",
        "Whether hard and edit attend to single tags as they write. (default: false)",
    ),
    "repeat_action": (
        _boolean,
        "{true,false}",
        "Whether edit has an action that writes the last symbol again. (default: false)",
    ),
    "made_up_rate": (
        _or_auto(probability),
        "P",
        "Data hallucination: the share of examples whose stem gets random letters, on both sides "
        "alike. auto follows the size of the corpus. (default: 0)",
    ),
    "weight_shrink": (
        _or_auto(_number(float, 0, "a number from 0 up")),
        "D",
        "Decoupled weight decay, as in AdamW. auto follows the steps and the learning rate. "
        "(default: 0 for a stock decoder; for ours, by the model and the amount of data)",
    ),
    "unseen_rate": (
        probability,
        "P",
        "Share of examples in which one copied symbol is disguised as unseen, so that the model "
        f"learns to copy those. (default: {TrainingSettings.unseen_rate})",
    ),
}
# Those of ours that decide a network's parts, with their defaults.
PARTS = {
    name: getattr(ModelSettings, name)
    for name in ("copy_gate", "learned_costs", "tag_attention", "repeat_action")
}
# The host's options of which our decoders take only these values.
CHOICES: dict[str, tuple[Any, ...]] = {
    "encoder_type": ("rnn", "brnn"),
    "rnn_type": ("LSTM",),
    "input_feed": (1,),
    "global_attention": ("general",),
    "copy_attn_type": ("general",),
    "global_attention_function": ("softmax",),
    "generator_function": ("softmax",),
    "model_dtype": ("fp32",),
    "batch_type": ("sents",),
    "normalization": ("sents", "tokens"),
    "optim": ("adam", "sgd", "adagrad", "adadelta", "adafactor"),
    "decay_method": ("none", "noam", "noamwd", "rsqrt"),
    "world_size": (1,),
}
# The host's options that a network's weights depend on.
SHAPE = [
    *("encoder_type", "share_embeddings", "reuse_copy_attn"),
    *(name for cover, pair in COVERS.items() for name in (cover, *pair)),
]
_DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(TrainingSettings)[2:]}
READ = {"decoder_type", *OPTIONS, *CHOICES, *SHAPE, *_DEFAULTS}
_COUNTS = ("batch_size", "accum_count", "average_every", "decay_steps", "valid_steps")


def tag_prefix(options: Options) -> str:
    """What marks a source token as a tag."""
    return options.get("tag_prefix", TAG_PREFIX)


def counter_settings(options: Options) -> CounterSettings:
    """The counter that these options ask for."""
    return CounterSettings.parse(
        options.get("counter", "n"),
        _read(options, "counter_gamma", CounterSettings.gamma),
        _read(options, "counter_step", CounterSettings.step),
    )


def forcing_settings(options: Options) -> ForcingSettings | None:
    """The student forcing that these options ask for, if any."""
    if "student_forcing" not in options:
        return None
    first = _read(options, "student_forcing", 0.0)
    steps = _read(options, "student_forcing_steps", _read(options, "train_steps", 0))
    if "student_forcing_end" in options and not steps:
        raise InputError("-student_forcing_end needs -student_forcing_steps or -train_steps")
    blank = _read(options, "student_input", "prediction") == "blank"
    is_stock = options.get("decoder_type") not in KINDS
    usual = "aligned" if is_stock and not blank else "position"
    aligned = _read(options, "student_targets", usual) == "aligned"
    last = _read(options, "student_forcing_end", first)
    waits = is_stock and aligned and first > 0 and "student_forcing_end" not in options
    return ForcingSettings(
        first=first,
        last=last,
        steps=steps,
        per_symbol=_read(options, "student_forcing_unit", "example") == "symbol",
        start=_first_step_of_students(options, waits),
        blank=blank,
        aligned=aligned,
    )


def _first_step_of_students(options: Options, waits: bool) -> int:
    total, start = _read(options, "train_steps", 0), _read(options, "student_forcing_start", 0)
    if 0 < total < start:
        raise InputError(f"-student_forcing_start {start} is past -train_steps {total}")
    if waits and not start and not total:
        raise InputError("-student_forcing needs -train_steps or -student_forcing_start")
    return start or (int(LEARNING_SHARE * total) + 1 if waits else 1)


def model_settings(options: Options) -> ModelSettings:
    """The kind and sizes of the network that these options ask for."""
    kind, sizes = options["decoder_type"], {}
    subject, monotonic = f"-decoder_type {kind}", KINDS[kind].monotonic
    for cover, (first, second) in COVERS.items():
        both = _read(options, cover, -1)
        sizes[cover] = [both if both > 0 else _read(options, name, 0) for name in (first, second)]
        if min(sizes[cover]) < 1:
            raise InputError(f"-{first} and -{second} must be at least 1")
        if len(set(sizes[cover])) > 1 and not (cover == "layers" and monotonic):
            raise InputError(f"{subject} needs -{first} equal to -{second}")
    if monotonic and sizes["layers"][1] != 1:
        raise InputError(f"{subject} has one decoder layer: set -dec_layers 1, not -layers")
    bidirectional = options["encoder_type"] == "brnn"
    if bidirectional and sizes["hidden_size"][0] % 2:
        raise InputError("-encoder_type brnn needs an even -hidden_size")
    if _read(options, "tag_attention", False) and sizes["hidden_size"][0] % TAG_HEADS:
        raise InputError(f"-tag_attention needs a -hidden_size that {TAG_HEADS} divides")
    return ModelSettings(
        kind=kind,
        embedding=sizes["word_vec_size"][0],
        hidden=sizes["hidden_size"][0],
        encoder_layers=sizes["layers"][0],
        decoder_layers=sizes["layers"][1],
        bidirectional=bidirectional,
        dropout=_read(options, "dropout", TrainingSettings.dropout)[0],
        share_embeddings=_read(options, "share_embeddings", False),
        reuse_attention=_read(options, "reuse_copy_attn", False),
        counter=counter_settings(options),
        **{name: _read(options, name, default) for name, default in PARTS.items()},
    )


def refuse_unsupported(options: Options, subject: str, others: Sequence[str] = ()) -> None:
    """Name at once every value that our decoders do not take, after the `others` that are set."""
    causes = [f"-{name} (leave it out)" for name in others if options.get(name)]
    causes += [
        f"-{name} {options[name]} (use {' or '.join(map(str, accepted))})"
        for name, accepted in CHOICES.items()
        if options.get(name) not in (None, *accepted)
    ]
    if causes:
        raise InputError(f"{subject} cannot be combined with {', '.join(causes)}")


def training_settings(options: Options) -> TrainingSettings:
    """The settings of a run with one of our decoders. Names outside `READ` are passed over."""
    refuse_unsupported(options, f"-decoder_type {options['decoder_type']}")
    for name in (name for name in OPTIONS if options.get(name) == AUTO):
        raise InputError(f"-{name} auto works only in onmt_train, and with a stock decoder")
    values = {name: _read(options, name, default) for name, default in _DEFAULTS.items()}
    for name in _COUNTS:
        if min(_listed(values[name])) < 1:
            raise InputError(f"-{name} must be at least 1")
    for name, steps in ("accum_count", "accum_steps"), ("dropout", "dropout_steps"):
        if len(values[name]) != len(values[steps]):
            raise InputError(f"-{name} and -{steps} need as many values")
    if not all(0 <= rate < 1 for rate in values["dropout"]):
        raise InputError("-dropout must be at least 0 and below 1")
    if values["param_init"] == 0 and not values["param_init_glorot"]:
        raise InputError("-param_init 0 needs -param_init_glorot")
    return TrainingSettings(model_settings(options), forcing_settings(options), **values)


def check_effect(options: Options, given: Collection[str]) -> None:
    """Refuse those of the `given` options that could not take effect."""
    kind, counter = KINDS.get(options["decoder_type"]), counter_settings(options)
    forcing = "student_forcing" in options, "-student_forcing"
    needs = {
        "student_forcing_unit": forcing,
        "student_forcing_end": forcing,
        "student_forcing_start": forcing,
        "student_input": forcing,
        "student_targets": forcing,
        "student_forcing_steps": ("student_forcing_end" in options, "-student_forcing_end"),
        "counter_gamma": (counter.has_hinge, "-counter u or s"),
        "counter_step": (counter.has_hinge or counter.mode == "i", "-counter i, u or s"),
        "counter_relative": (
            counter.has_input and not kind,
            "-counter i, f or s on a stock decoder",
        ),
    }
    for name in "tag_prefix", "unseen_rate", "risk_samples":
        needs[name] = bool(kind), f"-decoder_type {ANY_KIND}"
    for name in (name for entry in KINDS.values() for name in entry.options):
        # Those that are the host's too are its decoders' own affair.
        met = name in kind.options if kind else name not in OPTIONS
        owners = (owner for owner, entry in KINDS.items() if name in entry.options)
        needs[name] = met, f"-decoder_type {' or '.join(owners)}"
    for name, (met, requirement) in needs.items():
        if name in given and not met:
            raise InputError(f"-{name} has no effect without {requirement}")
    if "student_targets" in options:
        _check_targets(options, _read(options, "student_targets", ""))


def check_convertible(options: Options) -> None:
    """Refuse a checkpoint that CTranslate2 would turn into another model."""
    if (counter := counter_settings(options)).has_input:
        raise InputError(
            f"CTranslate2 cannot feed -counter {counter.name} to the decoder: only mode u converts"
        )


def _check_targets(options: Options, targets: str) -> None:
    kind = options["decoder_type"]
    if kind in KINDS and KINDS[kind].chooses_paths and targets == "position":
        raise InputError(f"-decoder_type {kind} has only aligned targets, which its expert gives")
    if targets == "aligned" and _read(options, "student_input", "") == "blank":
        raise InputError("-student_input blank leaves -student_targets aligned no prefix to follow")
    if targets == "aligned" and options.get("risk_samples"):
        raise InputError("-risk_samples cannot be combined with -student_targets aligned")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _read(options: Options, name: str, default: Any) -> Any:
    """The value, in the type of the default: YAML gives text for `1e-3`, and 1 for 1.0."""
    if (value := options.get(name)) is None:
        return default
    try:
        if name in OPTIONS:
            return OPTIONS[name][0](str(value))
        if isinstance(default, tuple):
            kind = type(default[0]) if default else int
            return tuple(kind(str(item)) for item in _listed(value)) or default
        if isinstance(default, bool):
            return _boolean(str(value))
        return (float if default is None else type(default))(str(value))
    except ValueError:
        raise InputError(f"-{name} cannot be {value!r}") from None
