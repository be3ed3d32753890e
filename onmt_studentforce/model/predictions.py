"""What a model answers for one row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.doubts import Doubt
from onmt_studentforce.model.loglinear import Features
from onmt_studentforce.model.networks import Forms


@dataclass(frozen=True)
class Prediction:
    """A form for one lemma and its tags.

    Attributes:
        lemma: The word, in NFC. In a sheet with no lemmas, its gloss, number or first form.
        form: Its likeliest form. It is empty if one of the `doubts` stands in the way.
        tags: As they were written.
        confidence: An estimate of the chance, from 0 to 1, that `form` is right.
        alternatives: The next best forms, with their confidences.
        unseen_tags: The tags that training never saw.
        doubts: A sentence for each reason to distrust the form, or to give none.
        reason: What the form follows, as in `like hortus → hortorum`.
    """

    lemma: str
    form: str
    tags: str
    confidence: float
    alternatives: tuple[tuple[str, float], ...] = ()
    unseen_tags: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    reason: str = ""


class Ranking(NamedTuple):
    """One row's n-best list in NFC, with probabilities that are yet to be calibrated."""

    forms: Forms
    kind: RowKind | None  # None if the figures are confidences already, as attested forms' are
    doubts: tuple[Doubt, ...]
    reason: str = ""  # for the best form
    lemma_chance: float = 1.0  # that a guessed lemma is right
    candidates: Mapping[str, Features] = {}  # if the word's other forms had a say
    traits: Features = {}  # of the row and the model, for the calibration


class Result(NamedTuple):
    """A row with its prediction, and with what that has only as text."""

    row: Row
    prediction: Prediction
    doubts: tuple[Doubt, ...]
    kind: RowKind | None

    def refused(self, doubt: Doubt) -> "Result":
        """Take the result's forms away, for this reason."""
        doubts = *self.prediction.doubts, doubt.sentence()
        blank = replace(self.prediction, form="", confidence=0.0, alternatives=(), reason="")
        return Result(self.row, replace(blank, doubts=doubts), (*self.doubts, doubt), self.kind)
