"""Sizes and schedules for a given amount of data, as options of `onmt_train`.

They were chosen on the dev sets of the ten languages in docs/results.md.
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


def architecture(kind: str, rows: int) -> dict[str, Any]:
    hidden, embedding = 128, 64
    return {
        "encoder_type": "brnn",
        "enc_layers": 1,
        "dec_layers": 1,
        "enc_hid_size": hidden,
        "dec_hid_size": hidden,
        "src_word_vec_size": embedding,
        "tgt_word_vec_size": embedding,
        "dropout": [0.3 if kind == "pointer" else 0.2],
    }


def schedule(
    kind: str, rows: int, batch_size: int | None = None, risk: bool = False
) -> dict[str, Any]:
    """About 20 validations, and patience for half of them."""
    usual = 20 if rows < 500 else 32
    # 100 rows need about 500 updates, and each tenfold of rows three times as many.
    updates = (
        500 * math.sqrt(max(rows, 100) / 100) * (3 if kind == "pointer" else 0.3 if risk else 1)
    )
    updates *= max(1, usual / (batch_size or usual))
    valid_steps = 5 * math.ceil(updates / 100)
    return {
        "batch_size": usual,
        "optim": "adam",
        "learning_rate": 0.0005 if risk else 0.003 if kind == "pointer" else 0.006,
        "average_decay": 0.02 if rows < 500 else 0.01,
        "train_steps": 20 * valid_steps,
        "valid_steps": valid_steps,
        "report_every": valid_steps,
        "early_stopping": 10,
    }
