"""Writing a file whole or not at all, never over the user's work, and keeping it private."""

import filecmp
import glob
import hashlib
import os
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option

AnyPath = str | os.PathLike[str]
_PATIENCE = 50  # tenths of a second for which a reader may keep a file from being replaced


class Readers(NamedTuple):
    """Who may read a file besides its owner."""

    others: bool = True
    group: int | None = None  # if not `others`, the one group that may

    @classmethod
    def of(cls, status: os.stat_result) -> "Readers":
        """The readers of a file with this status. A pipe or a terminal sets no limit."""
        if not stat.S_ISREG(status.st_mode) or status.st_mode & stat.S_IROTH:
            return cls()
        return cls(False, status.st_gid if status.st_mode & stat.S_IRGRP else None)

    def __and__(self, other: "Readers") -> "Readers":
        if self.others or other.others:
            return other if self.others else self
        return self if self == other else Readers(False)

    def restrict(self, path: Path) -> None:
        """Take the permissions of all others from a file or folder."""
        if not self.others:
            status = path.stat()
            barred = stat.S_IRWXO if status.st_gid == self.group else stat.S_IRWXO | stat.S_IRWXG
            path.chmod(stat.S_IMODE(status.st_mode) & ~barred)


ANYONE = Readers()


def fingerprint(path: Path) -> bytes:
    """A digest of a file's content, which is empty if there is no such file."""
    if not path.is_file():
        return b""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _would_change(path: AnyPath) -> InputError:
    advice = f"use {option('overwrite', True)}, or another name"
    return InputError(f"{path} exists and would change: {advice}")


class Destination:
    """A file that will be written after some work, unless it changes in the meantime."""

    def __init__(self, name: AnyPath, overwrite: bool = False) -> None:
        """Refuse at once a file that cannot be written."""
        self.path, self.overwrite = Path(name), overwrite
        if self.path.is_dir():
            raise InputError(f"{name}: this is a folder")
        if not self.path.resolve().parent.is_dir():
            raise InputError(f"{name}: there is no such folder")
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise InputError(f"{name} is read-only")
        try:
            if not self.is_stream:
                tempfile.TemporaryFile(dir=self.path.resolve().parent).close()
            if self.path.is_file():  # On Windows, this fails while a spreadsheet has it open.
                open(self.path, "ab").close()
        except OSError as error:
            raise InputError(f"{name} cannot be written: {error.strerror}") from None
        self._before = fingerprint(self.path)

    @property
    def is_stream(self) -> bool:
        """Whether it is a pipe or a device."""
        return self.path.exists() and not self.path.is_file()

    @contextmanager
    def open(self, readers: Readers) -> Iterator[BinaryIO]:
        """Open the file for writing, as `replacing` does."""
        with replacing(self.path, self.overwrite, readers) as file:
            yield file
            if fingerprint(self.path) != self._before:
                raise InputError(
                    f"{self.path} has changed since this run began, so it is left as it is: "
                    "run the command again"
                )


@contextmanager
def replacing(
    path: AnyPath, overwrite: bool = True, readers: Readers = ANYONE
) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only after the block has succeeded.

    Without `overwrite`, a file that holds anything else stays.
    """
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device cannot be replaced.
        with open(path, "wb") as file:
            yield file
        return
    name, path = path, Path(path).resolve()
    _remove_stale_drafts(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    try:
        with open(draft, "wb") as file:
            if mode is not None:
                draft.chmod(mode)
            readers.restrict(draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite and path.exists() and path.stat().st_size:
            if not filecmp.cmp(draft, path, shallow=False):
                raise _would_change(name)
            return
        _replace(draft, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while another process reads the file, as a training's parent does."""
    for _ in range(_PATIENCE if os.name == "nt" else 0):
        with suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(0.1)
    os.replace(draft, path)


def _remove_stale_drafts(path: Path) -> None:
    """Remove the drafts of this file that killed processes have left."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        import psutil

        writer = draft.name.removeprefix(f".{path.name}.").removesuffix(".part")
        if writer.isdecimal() and (int(writer) >= 2**31 or not psutil.pid_exists(int(writer))):
            with suppress(OSError):
                draft.unlink()


def refuse_folder(folder: Path, may_replace: bool, ours: str = "") -> None:
    """Refuse a file in place of a folder, and any files in it but `ours`, unless they may go."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a folder is needed")
    if not may_replace and folder.exists() and any(x.name != ours for x in folder.iterdir()):
        raise InputError(
            f"{folder} is not empty: use {option('overwrite', True)}, or another folder"
        )


def write_text(path: AnyPath, text: str, readers: Readers = ANYONE) -> None:
    """Write UTF-8, whole or not at all."""
    with replacing(path, readers=readers) as file:
        file.write(text.encode())


def write_files(
    folder: Path, texts: Mapping[str, str], overwrite: bool, readers: Readers = ANYONE
) -> None:
    """Write `texts` by their names. Without `overwrite`, none is written if one would change."""
    for name, text in texts.items():
        path = folder / name
        if not overwrite and path.exists() and path.read_bytes() != text.encode():
            raise _would_change(path)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        write_text(folder / name, text, readers)
