"""The shared tasks' files: from a folder, or downloaded from pinned commits and cached."""

from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import conllu
import pooch
import yaml

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import write_text

REVERSED = "-reversed"  # after the name of a set of sentences, to translate the other way


class Sources:
    """The public data, from a folder or downloaded.

    `data_prep/sources.yaml` lists each file with its path upstream and its SHA-256.
    """

    def __init__(self, folder: Path | None = None, index: dict[str, Any] | None = None) -> None:
        packaged = files("onmt_studentforce.data_prep") / "sources.yaml"
        self.index = index or yaml.safe_load(packaged.read_text(encoding="utf-8"))
        self._folder = folder

    def has_sentences(self, language: str) -> bool:
        """Such a dataset is named like a language, and has one size."""
        return "sentences" in self.index.get(language.removesuffix(REVERSED), ())

    def names(self, language: str, size: str, news: bool = False) -> list[str]:
        """The training, dev and test files, as `dataset/file`.

        Sentences have two of each, and then two of `news`, if it is asked for.
        """
        if self.has_sentences(language):
            datasets = [language.removesuffix(REVERSED), *["pud"] * news]
            names = [f"{each}/{name}" for each in datasets for name in self.index[each]["files"]]
            return [names[i ^ language.endswith(REVERSED)] for i in range(len(names))]
        for dataset, entry in self.index.items():
            names = [f"{language}-{split}" for split in (f"train-{size}", "dev", "test")]
            if all(name in entry["files"] for name in names):
                return [f"{dataset}/{name}" for name in names]
        known = [
            name[:-4] for e in self.index.values() for name in e["files"] if name.endswith("-dev")
        ]
        raise InputError(f"there is no data for {language}: use {', '.join(known)}, or --table")

    def checksum(self, name: str) -> str:
        """A file in the user's folder may differ from the pinned one, and is then other data."""
        dataset, file = name.split("/")
        if self._folder:
            lines = self.path(name).read_bytes().splitlines(keepends=True)
            return sha256(b"".join(lines[: self.index[dataset].get("sentences")])).hexdigest()
        entry = self.index[dataset]["files"][file]
        return entry.get("used_sha256", entry["sha256"])

    def path(self, name: str) -> Path:
        """Where a file is on this machine, once its checksum is found right."""
        if not self._folder:
            return self.download(name, pooch.os_cache("onmt-studentforce"))
        if not (self._folder / name).is_file():
            raise InputError(
                f"{self._folder / name} is missing: data_prep/fetch.py fills such a folder"
            )
        return self._folder / name

    def download(self, name: str, cache: Path) -> Path:
        """Fetch a file into `cache`, unless it is there already."""
        dataset, file = name.split("/")
        entry = self.index[dataset]["files"][file]
        url = f"{self.index[dataset]['url']}/{entry['path']}"
        sentences = self.index[dataset].get("treebank")
        kept = f"{file}.conllu" if sentences else file
        try:
            path = Path(pooch.retrieve(url, f"sha256:{entry['sha256']}", kept, cache / dataset))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot download {url}: {error}. --data DIR works offline") from None
        if sentences:
            write_text(path.with_name(file), _as_text(path, sentences))
        return path.with_name(file)


def _as_text(treebank: Path, sentences: int) -> str:
    """The first sentences of a treebank, one a line, tokenised and in lower case."""
    parsed = conllu.parse(treebank.read_text(encoding="utf-8"))[:sentences]
    words = ([word["form"] for word in each if isinstance(word["id"], int)] for each in parsed)
    return "".join(" ".join(line).lower() + "\n" for line in words)
