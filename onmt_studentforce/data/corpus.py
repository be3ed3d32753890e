"""Rows as an OpenNMT-py corpus, with its vocabulary and config."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tokens import form_tokens, source_tokens
from onmt_studentforce.errors import InputError
from onmt_studentforce.files import write_text

_CONFIG_HEADING = """\
# Written by `studentforce prepare`. Sizes, rates and stopping follow from the amount of data
# unless they are set here. The transform changes nothing: it fails if the plugin is missing.
"""


def corpus_files(
    splits: Mapping[str, Sequence[Row]], spaced: bool, backward: bool
) -> dict[str, str]:
    """The text of `<split>.src`, `<split>.tgt` if there are forms, and `train`'s vocabulary."""
    files, order = {}, -1 if backward else 1
    for split, rows in splits.items():
        sides = {"src": [" ".join(source_tokens(row.lemma[::order], row.tags)) for row in rows]}
        if any(row.form for row in rows):
            sides["tgt"] = [" ".join(form_tokens(row.form, spaced)[::order]) for row in rows]
        for side, lines in sides.items():
            files[f"{split}.{side}"] = "".join(f"{line}\n" for line in lines)
            if split == "train":
                files[f"vocab.{side}"] = _vocabulary(lines)
    return files


def _vocabulary(lines: Iterable[str]) -> str:
    counts = Counter(token for line in lines for token in line.split(" "))
    return "".join(f"{token}\t{count}\n" for token, count in counts.most_common())


def training_config(folder: Path, has_dev: bool) -> dict[str, Any]:
    """The paths are absolute, so that the config works from any folder."""
    folder = folder.resolve()
    corpora = {"corpus_1": "train", "valid": "dev"} if has_dev else {"corpus_1": "train"}
    return {
        "data": {
            name: {
                "path_src": str(folder / f"{split}.src"),
                "path_tgt": str(folder / f"{split}.tgt"),
                "transforms": ["studentforce"],
                "weight": 1,
            }
            for name, split in corpora.items()
        },
        "src_vocab": str(folder / "vocab.src"),
        "tgt_vocab": str(folder / "vocab.tgt"),
        "save_data": str(folder / "data"),
        "overwrite": True,
        "save_model": str(folder / "model"),
        "decoder_type": "pointer",
        "seed": 1,
    }


def write_corpus(
    folder: Path,
    splits: Mapping[str, Sequence[Row]],
    spaced: bool,
    overwrite: bool = False,
    backward: bool = False,
) -> dict[str, Any]:
    """Write the corpus and `config.yaml`, and return the config. `backward` reverses the words."""
    config = training_config(folder, "dev" in splits)
    files = corpus_files(splits, spaced, backward)
    files["config.yaml"] = _CONFIG_HEADING + yaml.safe_dump(config, sort_keys=False, width=10_000)
    for name, text in files.items():
        path = folder / name
        if not overwrite and path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"{path} exists and would change: use --overwrite, or another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(folder / name, text)
    return config
