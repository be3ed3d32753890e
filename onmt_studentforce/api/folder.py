"""The model folder: `model.json`, and one safetensors file for each network.

A weights file is named after its checksum and never changed, and `model.json` is replaced in one
step, so the folder holds a whole model at every moment. docs/model-folder.md has the format.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onmt_studentforce.api.attested import Attested
from onmt_studentforce.api.confidence import Calibration
from onmt_studentforce.api.migration import from_format_1
from onmt_studentforce.errors import InputError
from onmt_studentforce.files import replacing, write_text
from onmt_studentforce.settings import CounterSettings, ModelSettings
from onmt_studentforce.symbols.form_pairs import SOURCE
from onmt_studentforce.symbols.tokens import TAG_PREFIX
from onmt_studentforce.tables.reading import Reading
from onmt_studentforce.tables.spelling import Spelling
from onmt_studentforce.tasks.analogy import Pattern
from onmt_studentforce.tasks.task import Letters

FORMAT = 3
INDEX = "model.json"


@dataclass(frozen=True)
class Member:
    """One network. A `backward` one reads and writes words from right to left."""

    name: str
    settings: ModelSettings
    symbols: dict[str, Any]  # the arguments of `Vocabulary`
    backward: bool
    student_forcing: float | None
    step: int
    dev_accuracy: float
    sha256: str
    weight: float = 1.0
    alone: bool = False  # It does not search step by step with others of its kind.

    @property
    def file(self) -> str:
        return f"weights-{self.sha256[:16]}.safetensors"

    @property
    def reads_forms(self) -> bool:
        """Whether it starts from a word's other forms. The rest start from its lemma."""
        return any(token.startswith(TAG_PREFIX + SOURCE) for token in self.symbols["source"])

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Member":
        counter = CounterSettings(**values["settings"]["counter"])
        return cls(
            **{**values, "settings": ModelSettings(**{**values["settings"], "counter": counter})}
        )


@dataclass(frozen=True)
class Description:
    """The content of `model.json`."""

    reading: Reading
    task: str
    tag_sets: list[str]
    word_tags: dict[str, list[str]] = field(default_factory=dict)
    spelling: Spelling = field(default_factory=Spelling)
    members: list[Member] = field(default_factory=list)
    finished: bool = False
    dev: dict[str, dict[str, float]] = field(default_factory=dict)  # by the kind of row
    calibration: dict[str, Calibration] = field(default_factory=dict)
    attested: Attested = field(default_factory=Attested)
    patterns: list[Pattern] = field(default_factory=list)
    lemmas: int = 0  # how many it learned; if that is not known, it uses no known forms
    letters: Letters = Letters()
    power: float = 1.0  # of the mean that pools the networks
    graphones: dict[str, Any] | None = None  # the fields of `Graphones`

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Description":
        typed = {
            "reading": Reading.from_json(values["reading"]),
            "spelling": Spelling(**values["spelling"]),
            "members": [Member.from_json(member) for member in values["members"]],
            "calibration": {kind: tuple(fit) for kind, fit in values["calibration"].items()},
            "attested": Attested(**values["attested"]),
            "letters": Letters(*values.get("letters", ())),
            "patterns": [Pattern(*pattern) for pattern in values["patterns"]],
        }
        return cls(**{**values, **typed})


def _checksum(values: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def write_folder(folder: Path, description: Description, weights: Mapping[str, bytes]) -> None:
    """`weights` has the content of each member's file, by its checksum."""
    for member in description.members:
        if not (folder / member.file).exists():
            with replacing(folder / member.file) as file:
                file.write(weights[member.sha256])
    values = {"format": FORMAT, **asdict(description)}
    write_text(
        folder / INDEX,
        json.dumps(values | {"checksum": _checksum(values)}, ensure_ascii=False, indent=1),
    )
    current = {member.file for member in description.members}
    for path in own_files(folder):
        if path.name not in current:
            path.unlink(missing_ok=True)


def own_files(folder: Path) -> Iterable[Path]:
    """Weights, and the drafts that a kill may have left."""
    weights = "weights-" + "[0-9a-f]" * 16 + ".safetensors"
    return [
        path
        for pattern in (weights, f".{weights}.*.part", f".{INDEX}.*.part")
        for path in folder.glob(pattern)
    ]


def read_description(folder: Path) -> Description:
    path = folder / INDEX
    if not path.is_file():
        cause = f"it has no {INDEX}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a model from `studentforce train`: {cause}")
    try:
        values = dict(json.loads(path.read_bytes()))
        if (version := values["format"]) > FORMAT:
            raise InputError(
                f"{folder} is in format {version}, and this release reads up to format {FORMAT}: "
                "upgrade onmt-studentforce"
            )
        if values.pop("checksum") != _checksum(values):
            raise ValueError("its checksum is wrong")
        del values["format"]
        return Description.from_json(from_format_1(values) if version == 1 else values)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def holds_finished_model(folder: Path) -> bool:
    """A file that cannot be read may be one too."""
    try:
        return (folder / INDEX).exists() and read_description(folder).finished
    except InputError:
        return True


def read_weights(folder: Path, member: Member) -> bytes:
    path = folder / member.file
    if not path.is_file():
        raise InputError(f"{folder} is damaged: {member.file} is missing")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != member.sha256:
        raise InputError(f"{path} is damaged: its checksum is wrong")
    return content
