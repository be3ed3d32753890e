"""What `model.json` says of a model and of each of its networks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from onmt_studentforce.config.settings import CounterSettings, ModelSettings
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tasks import TASKS
from onmt_studentforce.data.tasks.task import Letters, Task
from onmt_studentforce.model.doubts import UNMEASURED
from onmt_studentforce.model.lexicon import Entries, Entry
from onmt_studentforce.model.loglinear import Weights
from onmt_studentforce.model.shapes import Shapes
from onmt_studentforce.model.storage.digests import Digests
from onmt_studentforce.model.word_list import Ranks
from onmt_studentforce.tables.reading import Reading

TELLING = 20  # rows that copying gets wrong. A model with 15% right misses all once in 25 times.


class NetworkRole(StrEnum):
    """What a network reads and writes."""

    INFLECTOR = "inflector"  # from a lemma to a form
    REINFLECTOR = "reinflector"  # from one of a word's forms to another
    TAGGER = "tagger"  # from a form to its tags and its lemma
    LEMMATIZER = "lemmatizer"  # from a form, with or without its tags, to its lemma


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
    role: str = NetworkRole.INFLECTOR

    @property
    def file(self) -> str:
        """The name of its weights file."""
        return f"weights-{self.sha256[:16]}.safetensors"

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Member":
        """Undo `asdict` and a trip through JSON."""
        counter = CounterSettings(**values["settings"]["counter"])
        return cls(
            **{**values, "settings": ModelSettings(**{**values["settings"], "counter": counter})}
        )


@dataclass(frozen=True)
class Metadata:
    """The content of `model.json`. docs/model-folder.md describes each field."""

    reading: Reading
    task: str
    tag_sets: list[str]
    word_tags: dict[str, list[str]] = field(default_factory=dict)
    spelling: Spelling = field(default_factory=Spelling)
    letters: Letters = Letters()
    shapes: Shapes = field(default_factory=Shapes)
    options: dict[str, Any] = field(default_factory=dict)  # of training
    members: list[Member] = field(default_factory=list)
    power: float = 1.0  # of the mean that pools the networks
    doubt: float = 0.0  # as in `SearchSettings`, for forms from the lemma alone
    graphones: dict[str, Any] | None = None  # the keywords of `Graphones.of`
    features: Mapping[str, Weights] = field(default_factory=dict)  # as in `priors.yaml`
    unmeasured: float = UNMEASURED
    finished: bool = False
    learned_all: bool = True  # If not, its networks lack the rows that `hold_out` gives.
    dev: dict[str, dict[str, float]] = field(default_factory=dict)  # by the kind of row
    changes: int | None = None  # If `fill` kept it: the table's, since it was trained afresh.
    lexicon: Entries = field(default_factory=dict)
    words: Ranks = field(default_factory=dict)
    digests: Digests | None = None  # only in a migrated model

    def having(self, role: NetworkRole) -> list[Member]:
        """Select the networks of one role."""
        return [member for member in self.members if member.role == role]

    @property
    def has_analyzer(self) -> bool:
        """Whether the model was trained to analyze forms too."""
        return bool(self.having(NetworkRole.TAGGER))

    def make_task(self) -> Task:
        """Rebuild the task that the model was trained for."""
        kind = TASKS[self.task]
        has_paradigms = bool(self.having(NetworkRole.REINFLECTOR)) or not self.reading.has_lemmas
        respells = kind.copies and bool(self.graphones)
        own = self.reading.notation, self.letters, bool(self.tag_sets)
        return kind(*own, has_paradigms, respells, self.reading.has_lemmas)

    @property
    def seems_misread(self) -> bool:
        """Whether the rows show that the model does no better than copying the lemma.

        That takes enough dev rows, or so many words to each lemma that it cannot tell their forms.
        """
        ranks = [entry.homonym for lemma, own in self.lexicon.items() for entry in own if lemma]
        if 2 * sum(rank > 3 for rank in ranks) > len(ranks):
            return True
        kinds = [scores for scores in self.dev.values() if "copy_accuracy" in scores]
        telling = max((x["count"] * (1 - x["copy_accuracy"] / 100) for x in kinds), default=0)
        gain = sum(x["count"] * (x["accuracy"] - x["copy_accuracy"]) / 100 for x in kinds)
        return round(telling) >= TELLING and round(gain) <= telling // 50  # Some hits are luck.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Metadata":
        """Undo `asdict` and a trip through JSON."""
        lexicon = values["lexicon"].items()
        typed = {
            "reading": Reading.from_json(values["reading"]),
            "spelling": Spelling(**values["spelling"]),
            "letters": Letters(*values["letters"]),
            "shapes": Shapes(**values["shapes"]),
            "members": [Member.from_json(member) for member in values["members"]],
            "lexicon": {lemma: [Entry(*x) for x in own] for lemma, own in lexicon},
        }
        return cls(**{**values, **typed})
