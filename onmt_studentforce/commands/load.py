"""`load`: from a model folder or an export to an inflector."""

from pathlib import Path

from onmt_studentforce.commands.inflector import Inflector
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.storage.folder import INDEX, own_files, read_metadata, read_weights
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import AnyPath


def load(folder: AnyPath) -> Inflector:
    """Load a model. This runs no pickle, and does not import OpenNMT-py.

    Args:
        folder: A folder that `train` wrote, in this release or an earlier one. Or one that
            `export` wrote, or its `model.onnx`: those need no torch.

    Returns:
        The model, ready to predict.

    Raises:
        InputError: The folder holds no model, is damaged, or is from a later release.
    """
    return Inflector(load_pipeline(Path(folder)))


def load_pipeline(folder: Path) -> Pipeline:
    """Load a model or an export, for the commands."""
    if (path := main_file(folder)).suffix == ".onnx":
        from onmt_studentforce.portable.loading import open_export

        return open_export(path.read_bytes(), str(path))
    weights = read_weights(folder, metadata := read_metadata(folder))
    from onmt_studentforce.nn.stored import build_pipeline

    return build_pipeline(metadata, weights)


def refuse_own_files(folder: Path, *names: AnyPath | None) -> None:
    """Refuse to write to a file of the model."""
    own = [path.resolve() for path in (main_file(folder), *own_files(folder))]
    for name in filter(None, names):
        if Path(name).resolve() in own:
            raise InputError(f"{name} is a part of the model: write to another file")


def main_file(folder: Path) -> Path:
    """Find the file that makes a folder a model or an export."""
    exports = (path for path in (folder, folder / "model.onnx") if path.suffix == ".onnx")
    return next(filter(Path.is_file, (folder / INDEX, *exports)), folder / INDEX)
