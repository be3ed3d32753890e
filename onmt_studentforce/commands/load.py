"""`load`: from a model folder or an export to an inflector."""

import os
from pathlib import Path

from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.model.storage.folder import INDEX, read_metadata, read_weights


def load(folder: str | os.PathLike[str]) -> Inflector:
    """Load a model. This runs no pickle, and does not import OpenNMT-py.

    Args:
        folder: A folder that `train` wrote, in this release or an earlier one. Or one that
            `export` wrote, or its `model.onnx`: those need no torch.

    Returns:
        The model, ready to predict.

    Raises:
        InputError: The folder holds no model, is damaged, or is from a later release.
    """
    if (path := main_file(Path(folder))).suffix == ".onnx":
        from onmt_studentforce.portable.loading import open_export

        return open_export(path.read_bytes(), str(path))
    metadata = read_metadata(Path(folder))
    weights = {member.sha256: read_weights(Path(folder), member) for member in metadata.networks}
    from onmt_studentforce.nn.stored import build_inflector

    return build_inflector(metadata, weights)


def main_file(folder: Path) -> Path:
    """The file that makes a folder a model or an export."""
    exports = (path for path in (folder, folder / "model.onnx") if path.suffix == ".onnx")
    return next(filter(Path.is_file, (folder / INDEX, *exports)), folder / INDEX)
