"""Loads the host's checkpoints so that they cannot run code, and names one that is damaged."""

import pickle
import re
import sys
import types
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from onmt_studentforce.support.errors import InputError

# Before 2.6 torch has no safe loader: it can be got round (CVE-2025-32434), or lacks our classes.
HAS_SAFE_LOADER = tuple(map(int, torch.__version__.split(".")[:2])) >= (2, 6)
_ALLOWED = {
    "_codecs": {"encode"},  # how protocol 2 writes bytes
    "argparse": {"Namespace"},
    "builtins": {"set"},
    "__builtin__": {"set"},  # Torch writes protocol 2, which has the names of Python 2.
    "collections": {"OrderedDict"},
    "torch": {"Size", "device"},
    "torch._utils": {"_rebuild_tensor_v2", "_rebuild_parameter"},
}


class _NumberType:
    """Stands in for NumPy's `dtype`, whose own pickles can point anywhere in memory."""

    def __init__(self, code: str, *_: Any) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the order of the bytes


def _number(kind: _NumberType, data: bytes) -> Any:
    return np.frombuffer(data, kind.code).item()


# A script may put paths and NumPy's numbers in its options, on any system and in any version.
_STAND_INS: dict[str, Any] = {
    "numpy.dtype": _NumberType,
    **{f"numpy.{core}.multiarray.scalar": _number for core in ("core", "_core")},
    **{
        f"{module}.{kind}Path": Path
        for module in ("pathlib", "pathlib._local")
        for kind in ("Posix", "Windows", "PurePosix", "PureWindows")
    },
}
_REFUSED = re.compile(r"GLOBAL (\S+)")  # as both loaders name what they will not make


class Unpickler(pickle.Unpickler):
    """Makes only what checkpoints hold: options, containers and tensors."""

    def find_class(self, module: str, name: str) -> Any:
        if stand_in := _STAND_INS.get(f"{module}.{name}"):
            return stand_in
        is_dtype = module == "torch" and isinstance(vars(torch).get(name), torch.dtype)
        if name not in _ALLOWED.get(module, ()) and not is_dtype:
            raise pickle.UnpicklingError(f"GLOBAL {module}.{name}")
        return super().find_class(module, name)


def _unpickle(file: BinaryIO, **keywords: Any) -> Any:
    return Unpickler(file, **keywords).load()


_PICKLE = types.SimpleNamespace(__name__="pickle", Unpickler=Unpickler, load=_unpickle)


def guarded(load: Callable[..., Any]) -> Callable[..., Any]:
    """`torch.load`, guarded where OpenNMT-py calls it. All other callers get it as it is."""

    def load_for_anyone(*arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1).f_globals.get("__package__") or ""
        if caller.partition(".")[0] != "onmt" or not arguments:
            return load(*arguments, **keywords)
        return load_checkpoint(load, *arguments, **keywords)

    return load_for_anyone


def load_checkpoint(load: Callable[..., Any], path: Any, *rest: Any, **keywords: Any) -> Any:
    """Call torch's `load` on a checkpoint, safely."""
    try:
        if HAS_SAFE_LOADER:
            with torch.serialization.safe_globals([(v, k) for k, v in _STAND_INS.items()]):
                return load(path, *rest, **keywords)
        if _is_torchscript(path):
            raise pickle.UnpicklingError("it is a TorchScript program")
        return load(path, *rest, **keywords | {"pickle_module": _PICKLE, "weights_only": False})
    except (FileNotFoundError, PermissionError, IsADirectoryError, MemoryError):
        raise
    except Exception as error:  # The zip reader and the unpicklers raise errors of many kinds.
        if refused := _REFUSED.search(str(error)):
            raise InputError(
                f"{path} is not loaded, as it holds {refused[1]}, which could run code"
            ) from None
        cause = str(error).strip().split("\n")[0].split(". ")[0] or type(error).__name__
        raise InputError(f"{path} is damaged, or is no checkpoint: {cause}") from None


def _is_torchscript(path: Any) -> bool:
    """Whether `torch.load` would hand the file to the loader of programs, past any unpickler."""
    with open(path, "rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return False
        with zipfile.ZipFile(file) as archive:
            return any(name.endswith("constants.pkl") for name in archive.namelist())
