"""Defaults of `pointer`, `hard` and `edit`, from the amount of data. The user's settings win."""

from typing import Any

from onmt.constants import CorpusName

from onmt_studentforce.errors import InputError
from onmt_studentforce.host.lines import count_lines
from onmt_studentforce.limits import MAX_ROWS
from onmt_studentforce.presets import COVERS, architecture, schedule

_SHAPE = [
    *("encoder_type", "enc_layers", "dec_layers", "enc_hid_size", "dec_hid_size", "dropout"),
    *("src_word_vec_size", "tgt_word_vec_size", "share_embeddings", "reuse_copy_attn"),
]


def apply_defaults(opt: Any, given: set[str], stored: Any) -> None:
    """`stored` holds the options of the checkpoint that the run starts from, if there is one."""
    corpora = (corpus for name, corpus in opt.data.items() if name != CorpusName.VALID)
    rows = sum(count_lines(corpus["path_src"], corpus["path_tgt"]) for corpus in corpora)
    if not 0 < rows <= MAX_ROWS:
        raise InputError(
            f"-decoder_type {opt.decoder_type} takes 1 to {MAX_ROWS} training lines, not {rows}"
        )
    given = given.union(*(names for name, names in COVERS.items() if name in given))
    risk = bool(getattr(opt, "risk_samples", 0))
    batch_size = opt.batch_size if "batch_size" in given else None
    defaults = architecture(opt.decoder_type) | schedule(opt.decoder_type, rows, batch_size, risk)
    # A longer run is validated less often, and frequent validation does not cut patience short.
    steps = max(
        defaults["train_steps"], min(opt.train_steps, 10_000) if "train_steps" in given else 0
    )
    defaults["valid_steps"] = defaults["report_every"] = steps // 20
    if "valid_steps" in given:
        if opt.valid_steps < 1:
            raise InputError("-valid_steps must be at least 1")
        defaults["early_stopping"] = max(10, steps // 2 // opt.valid_steps)
    # Where one of two sizes is set, the other follows it.
    pairs = [COVERS["word_vec_size"]] + [COVERS["layers"]] * (opt.decoder_type == "pointer")
    for first, second in pairs:
        for known, other in (first, second), (second, first):
            if known in given:
                defaults[other] = getattr(opt, known)
    if stored:
        defaults |= {name: getattr(stored, name) for name in _SHAPE}
        defaults["dropout"] = stored.dropout[:1]
    # A rate of 0.1 or more is meant for the host's default optimiser, and ours only for Adam.
    if "optim" not in given and "learning_rate" in given and opt.learning_rate >= 0.1:
        given.add("optim")
    if opt.optim != "adam" and "optim" in given:
        defaults |= {"learning_rate": opt.learning_rate, "weight_shrink": 0}
    if stored and opt.reset_optim != "all":
        defaults["weight_shrink"] = stored.weight_shrink
    vars(opt).update({name: value for name, value in defaults.items() if name not in given})
    if stored:  # New checkpoints are saved with these.
        stored.dropout, stored.weight_shrink = opt.dropout, opt.weight_shrink
