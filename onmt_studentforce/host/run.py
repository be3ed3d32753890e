"""`onmt_train` as a function."""

import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from onmt.bin.train import _get_parser, train
from onmt.utils.logging import logger

from onmt_studentforce.errors import InputError
from onmt_studentforce.host import SUPPORTED_VERSION, activate
from onmt_studentforce.host.trainer import Validation, observer


def run_training(config: Mapping[str, Any], observe: Callable[[Validation], None]) -> None:
    """Train silently from the keys of a YAML config, and call `observe` at each validation."""
    if not activate():
        raise InputError(f"training needs OpenNMT-py {SUPPORTED_VERSION}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config.yaml")
        path.write_text(yaml.safe_dump(dict(config)), encoding="ascii")
        opt, unknown = _get_parser().parse_known_args(["-config", str(path)])
    if unknown:
        raise InputError(f"onmt_train has no option {unknown[0].partition('=')[0].lstrip('-')}")
    token, was_disabled, logger.disabled = observer.set(observe), logger.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # The host's use of torch.load.
            train(opt)
    finally:
        observer.reset(token)
        logger.disabled = was_disabled
