"""`onmt_train` and `onmt_translate` as functions, for measuring the host's own decoders."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onmt.bin.train
import onmt.bin.translate
import yaml
from onmt.utils.logging import logger

from onmt_studentforce.host import SUPPORTED_VERSION, activate
from onmt_studentforce.host.stock.shortcuts import ban_by_sentence, quicker_training
from onmt_studentforce.support.errors import InputError


def train(config: Mapping[str, Any], folder: Path) -> None:
    """Run `onmt_train` with this config, in this process.

    `matmul_precision` is torch's: `medium` multiplies in bfloat16 where the processor can.
    """
    options = dict(config)
    precision = options.pop("matmul_precision", "highest")
    with _command(onmt.bin.train, options, folder) as opt, quicker_training(precision):
        onmt.bin.train.train(opt)


def translate(config: Mapping[str, Any], folder: Path) -> list[list[str]]:
    """Run `onmt_translate` with this config, and return the tokens of each output."""
    output = folder / "output"
    with (
        _command(onmt.bin.translate, {**config, "output": str(output)}, folder) as opt,
        ban_by_sentence(),
    ):
        onmt.bin.translate.translate(opt)
    return [line.decode().split() for line in output.read_bytes().splitlines()]


@contextmanager
def _command(module: Any, config: Mapping[str, Any], folder: Path) -> Iterator[Any]:
    """The options that the command would read from this config. Meanwhile the host is silent."""
    if not activate():
        raise InputError(f"a stock decoder needs OpenNMT-py {SUPPORTED_VERSION}")
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(dict(config)), encoding="ascii")
    opt, unknown = module._get_parser().parse_known_args(["-config", str(path)])
    if unknown:
        raise InputError(f"onmt_train has no option {unknown[0].partition('=')[0].lstrip('-')}")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings():  # The host's use of older torch calls, and of dropout.
            warnings.filterwarnings("ignore", module=r"(onmt|torch)\.")
            yield opt
    finally:
        logger.disabled = was_disabled
