"""Sizes and schedules for a given amount of data, as options of `onmt_train`.

They were chosen on dev sets of the 2018 shared task. A high rate with strong weight decay makes
noisy weights, whose running average is more accurate than anything that a low rate reaches.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from onmt_studentforce.config.settings import KINDS
from onmt_studentforce.config.sizes import size_for

# A setting of the first name is a setting of the others too.
COVERS = {
    "hidden_size": ["enc_hid_size", "dec_hid_size"],
    "word_vec_size": ["src_word_vec_size", "tgt_word_vec_size"],
    "layers": ["enc_layers", "dec_layers"],
}
_STOCK_MADE_UP_RATES = (100, 0.7), (1000, 0.6), (10_000, 0.0)  # by lines; chosen on dev
_STOCK_TOTAL_DECAY = 1.2


def defaults(kind: str, rows: int, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that `given` leaves open."""
    usual = schedule(kind, rows, given.get("batch_size"), bool(given.get("risk_samples")))
    usual |= architecture(kind) | following(kind, given)
    if given.get("decay_method", "none") != "none":
        usual["learning_rate"] = 1.0  # It is then a factor on that method's own rate.
    covered = {name for option in given for name in COVERS.get(option, ())}
    return {name: value for name, value in usual.items() if name not in {*given, *covered}}


def following(kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Where one of two sizes that have to be equal is set, the other."""
    pairs = [pair for name, pair in COVERS.items() if name != "layers" or not KINDS[kind].monotonic]
    return {
        other: given[known]
        for pair in pairs
        for known, other in (pair, pair[::-1])
        if known in given and other not in given
    }


def architecture(kind: str) -> dict[str, Any]:
    """The default sizes of a kind of network, as options of `onmt_train`."""
    hidden, embedding = 128, 64
    return {
        "encoder_type": "brnn",
        "enc_layers": 1,
        "dec_layers": 1,
        "enc_hid_size": hidden,
        "dec_hid_size": hidden,
        "src_word_vec_size": embedding,
        "tgt_word_vec_size": embedding,
        "dropout": [0.1 if KINDS[kind].monotonic else 0.2],
    }


def schedule(
    kind: str, rows: int, batch_size: int | None = None, risk: bool = False
) -> dict[str, Any]:
    """About 20 validations, and patience for half of them."""
    size, monotonic = size_for(rows), KINDS[kind].monotonic
    usual = size.batch_size
    # 500 updates for 100 rows, 1,900 for 1,000 and 3,400 for 10,000, and never under three epochs.
    updates = max(
        500, min(500 * (rows / 100) ** 0.58, 1900 * (rows / 1000) ** 0.25), 3 * rows / usual
    )
    updates *= 0.3 if risk else 1 if monotonic else 3 if size.is_small else 1.4
    updates *= max(1, usual / (batch_size or usual))
    valid_steps = 5 * math.ceil(updates / 100)
    rate, shrink = (0.012, 0.3) if monotonic else (0.008, 0.15)
    if size.is_large:
        rate, shrink = rate * 2 / 3, shrink / 2
    return {
        "batch_size": usual,
        "optim": "adam",
        "learning_rate": 0.001 if risk else round(rate, 4),
        "weight_shrink": 0 if risk else shrink,
        "average_decay": 0.02 if size.is_small else 0.01,
        "train_steps": 20 * valid_steps,
        "valid_steps": valid_steps,
        "early_stopping": 10,
    }


def stock_made_up_rate(lines: int) -> float:
    """`-made_up_rate auto`: the more lines a corpus has, the fewer pairs need making up."""
    sizes, rates = zip(*_STOCK_MADE_UP_RATES, strict=True)
    return round(float(np.interp(math.log(max(lines, 1)), np.log(sizes), rates)), 2)


def stock_weight_shrink(sum_of_rates: float) -> float:
    """`-weight_shrink auto`: decay adds up over the steps, so it is their total that is set."""
    return float(f"{_STOCK_TOTAL_DECAY / sum_of_rates:.3g}") if sum_of_rates else 0.0
