"""What `model.json` says of a model and of each of its networks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from onmt_studentforce.config.settings import CounterSettings, ModelSettings
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tasks.task import Letters
from onmt_studentforce.model.analysis.experience import Counts
from onmt_studentforce.model.attested import Attested
from onmt_studentforce.model.confidence import TELLING, WITH_FORMS, Calibration
from onmt_studentforce.model.paradigms.analogy import Pattern
from onmt_studentforce.model.paradigms.ranking import Weights
from onmt_studentforce.model.shapes import Shapes
from onmt_studentforce.tables.reading import Reading

StoredWord = tuple[str, dict[str, str]]  # a lemma, and its forms by their tags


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
    reads_forms: bool = False  # It starts from a word's other forms. The rest start from its lemma.

    @property
    def file(self) -> str:
        """The name of its weights file."""
        return f"weights-{self.sha256[:16]}.safetensors"

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Member":
        """The inverse of `asdict`, after a trip through JSON."""
        counter = CounterSettings(**values["settings"]["counter"])
        return cls(
            **{**values, "settings": ModelSettings(**{**values["settings"], "counter": counter})}
        )


@dataclass(frozen=True)
class StoredAnalyzer:
    """What `--analyzer` adds. Its first network writes tags and lemmas, and the others lemmas."""

    members: list[Member]
    attested: Counts
    ranking: Weights = field(default_factory=dict)
    calibration: Calibration = (1, 0)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "StoredAnalyzer":
        """The inverse of `asdict`, after a trip through JSON."""
        return cls(**{**values, "members": list(map(Member.from_json, values["members"]))})


@dataclass(frozen=True)
class Rounds:
    """What `fill` needs to go on from a model that it has kept."""

    options: str  # with which it was trained
    trust: float  # the share of the mean confidence that the held-out cells bore out
    changes: int = 0  # to the table's rows, since the networks were trained afresh


@dataclass(frozen=True)
class Metadata:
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
    shapes: Shapes = field(default_factory=Shapes)
    learned_all: bool = True  # If not, its networks lack the rows that `hold_out` gives.
    words: list[StoredWord] = field(default_factory=list)
    # By the kind of row. With no weights, the vote decides.
    ranking: dict[str, Weights] = field(default_factory=dict)
    analyzer: StoredAnalyzer | None = None
    rounds: Rounds | None = None

    @property
    def networks(self) -> list[Member]:
        """The members, and those of any analyzer."""
        return self.members + (self.analyzer.members if self.analyzer else [])

    @property
    def seems_misread(self) -> bool:
        """Whether the model did no better on dev than copying the lemma would have.

        That is so if it did better on no kind of row, or was never right from a lemma and only
        a handful of rows say otherwise. A few rows whose forms all are their lemmas show nothing.
        """
        telling = {
            kind: scores
            for kind, scores in self.dev.items()
            if "copy_accuracy" in scores
            and (scores["copy_accuracy"] < 100 or scores["count"] >= TELLING)
        }
        if all(s["accuracy"] <= s["copy_accuracy"] for s in telling.values()):
            return bool(telling)
        given = sum(telling.pop(kind)["count"] for kind in WITH_FORMS if kind in telling)
        if not telling or any(scores["accuracy"] for scores in telling.values()):
            return False
        return given < TELLING or sum(s["count"] for s in telling.values()) >= TELLING

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Metadata":
        """The inverse of `asdict`, after a trip through JSON."""
        typed = {
            "reading": Reading.from_json(values["reading"]),
            "spelling": Spelling(**values["spelling"]),
            "members": [Member.from_json(member) for member in values["members"]],
            "calibration": {kind: tuple(fit) for kind, fit in values["calibration"].items()},
            "attested": Attested(**values["attested"]),
            "letters": Letters(*values["letters"]),
            "shapes": Shapes(**values["shapes"]),
            "analyzer": (own := values.get("analyzer")) and StoredAnalyzer.from_json(own),
            "rounds": (own := values.get("rounds")) and Rounds(**own),
            "patterns": [Pattern(*pattern) for pattern in values["patterns"]],
        }
        return cls(**{**values, **typed})
