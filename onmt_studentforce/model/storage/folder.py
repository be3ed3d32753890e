"""The model folder: `model.json`, and one safetensors file for each network.

A weights file is named after its checksum and never changed, and `model.json` is replaced in one
step, so the folder holds a whole model at every moment. docs/model-folder.md has the format.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.model.storage.migration import migrated
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import ANYONE, Readers, replacing, write_text

FORMAT = 7
INDEX = "model.json"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum(values: Mapping[str, Any]) -> str:
    return _sha256(json.dumps(values, sort_keys=True).encode())


def metadata_values(metadata: Metadata) -> dict[str, Any]:
    """What is stored as JSON: the metadata, its format and a checksum."""
    values = {"format": FORMAT, **asdict(replace(metadata, lexicon={}))}
    values["lexicon"] = metadata.lexicon  # `asdict` would take long to copy it.
    return values | {"checksum": _checksum(values)}


def make_folder(folder: Path, readers: Readers) -> None:
    """Create a folder that only these `readers` can open, unless it exists."""
    if not folder.exists():
        folder.mkdir(parents=True)
        readers.restrict(folder)


def write_folder(
    folder: Path, metadata: Metadata, weights: Mapping[str, bytes], readers: Readers = ANYONE
) -> None:
    """Store a model. `weights` has the content of each member's file, by its checksum."""
    for member in metadata.members:
        if (path := folder / member.file).exists() and _sha256(path.read_bytes()) == member.sha256:
            readers.restrict(path)
        else:
            with replacing(path, readers=readers) as file:
                file.write(weights[member.sha256])
    write_text(folder / INDEX, json.dumps(metadata_values(metadata), ensure_ascii=False), readers)
    current = {member.file for member in metadata.members}
    for path in own_files(folder):
        if path.name not in current:
            path.unlink(missing_ok=True)


def own_files(folder: Path) -> Iterable[Path]:
    """The weights files in a folder, and the drafts that a kill may have left."""
    weights = "weights-" + "[0-9a-f]" * 16 + ".safetensors"
    return [
        path
        for pattern in (weights, f".{weights}.*.part", f".{INDEX}.*.part")
        for path in folder.glob(pattern)
    ]


def read_metadata(folder: Path) -> Metadata:
    """A folder's `model.json`, checked, and in today's format."""
    path = folder / INDEX
    if not path.is_file():
        cause = f"it has no {INDEX}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a model from `studentforce train`: {cause}")
    return metadata_from(path.read_bytes(), str(path))


def metadata_from(text: str | bytes, name: str) -> Metadata:
    """The metadata in the JSON of this `name`."""
    try:
        values = dict(json.loads(text))
        if (version := values["format"]) > FORMAT:
            raise InputError(
                f"{name} is in format {version}, and this release reads up to format {FORMAT}: "
                "upgrade onmt-studentforce"
            )
        if values.pop("checksum") != _checksum(values):
            raise ValueError("its checksum is wrong")
        del values["format"]
        return Metadata.from_json(migrated(values, version))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is damaged: {error}") from None


def holds_finished_model(folder: Path) -> bool:
    """Whether a folder holds a finished model. One that cannot be read counts as such."""
    try:
        return (folder / INDEX).exists() and read_metadata(folder).finished
    except InputError:
        return True


def read_weights(folder: Path, metadata: Metadata) -> dict[str, bytes]:
    """Read and check the content of each network's file, by its checksum."""
    weights = {}
    for member in metadata.members:
        if not (path := folder / member.file).is_file():
            raise InputError(f"{folder} is damaged: {member.file} is missing")
        weights[member.sha256] = path.read_bytes()
        if _sha256(weights[member.sha256]) != member.sha256:
            raise InputError(f"{path} is damaged: its checksum is wrong")
    return weights
