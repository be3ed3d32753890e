"""Sizes and schedules for a given amount of data, as options of `onmt_train`.

They were chosen on dev sets of the 2018 shared task. A high rate with strong weight decay makes
noisy weights, whose running average is more accurate than anything that a low rate reaches.
"""

import math
from typing import Any

# A setting of the first name is a setting of the others too.
COVERS = {
    "hidden_size": ["enc_hid_size", "dec_hid_size"],
    "word_vec_size": ["src_word_vec_size", "tgt_word_vec_size"],
    "layers": ["enc_layers", "dec_layers"],
    "dropout_steps": ["dropout"],
}


def architecture(kind: str) -> dict[str, Any]:
    hidden, embedding = 128, 64
    return {
        "encoder_type": "brnn",
        "enc_layers": 1,
        "dec_layers": 1,
        "enc_hid_size": hidden,
        "dec_hid_size": hidden,
        "src_word_vec_size": embedding,
        "tgt_word_vec_size": embedding,
        "dropout": [0.2 if kind == "pointer" else 0.1],
    }


def schedule(
    kind: str, rows: int, batch_size: int | None = None, risk: bool = False
) -> dict[str, Any]:
    """About 20 validations, and patience for half of them."""
    band = (rows >= 500) + (rows >= 5000)
    usual, pointer = (20, 32, 64)[band], kind == "pointer"
    # 500 updates for 100 rows, 1,900 for 1,000 and 3,400 for 10,000, and never under three epochs.
    updates = max(
        500, min(500 * (rows / 100) ** 0.58, 1900 * (rows / 1000) ** 0.25), 3 * rows / usual
    )
    updates *= 0.3 if risk else (3, 1.4, 1.4)[band] if pointer else 1
    updates *= max(1, usual / (batch_size or usual))
    valid_steps = 5 * math.ceil(updates / 100)
    rate, shrink = (0.008, 0.15) if pointer else (0.012, 0.3)
    if band == 2:
        rate, shrink = rate * 2 / 3, shrink / 2
    return {
        "batch_size": usual,
        "optim": "adam",
        "learning_rate": 0.001 if risk else round(rate, 4),
        "weight_shrink": 0 if risk else shrink,
        "average_decay": 0.01 if band else 0.02,
        "train_steps": 20 * valid_steps,
        "valid_steps": valid_steps,
        "report_every": valid_steps,
        "early_stopping": 10,
    }
