"""What a model answers for one row."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.doubts import Doubt


@dataclass(frozen=True)
class Prediction:
    """A form for one lemma and its tags.

    Attributes:
        lemma: The word, in NFC.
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


class Result(NamedTuple):
    """A row with its prediction, and with what that has only as text."""

    row: Row
    prediction: Prediction
    doubts: tuple[Doubt, ...]
    kind: RowKind | None

    def refused(self, doubt: Doubt) -> "Result":
        """The result without its forms, for this reason."""
        prediction = replace(
            self.prediction,
            form="",
            confidence=0.0,
            alternatives=(),
            reason="",
            doubts=(*self.prediction.doubts, doubt.sentence()),
        )
        return Result(self.row, prediction, (*self.doubts, doubt), self.kind)
