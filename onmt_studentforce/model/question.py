"""One row on its way through the pipeline."""

from dataclasses import dataclass, field

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.doubts import Doubt, Effect
from onmt_studentforce.model.networks import Forms, Query
from onmt_studentforce.model.paradigms.candidates import Evidence
from onmt_studentforce.model.screening import AS_IT_IS, Rewriting


@dataclass
class Question:
    """One row on its way to the networks. With nothing attested or asked, it has no form."""

    row: Row  # as training would have had it
    back: Rewriting = AS_IT_IS  # from there to the row's own spelling
    doubts: list[Doubt] = field(default_factory=list)
    lemma_chance: float = 1.0
    attested: Forms | None = None  # with their confidences
    is_known: bool = False  # The networks have learned its lemma.
    queries: list[Query] = field(default_factory=list)  # of the lemma, and then of known forms
    evidence: Evidence | None = None
    stand_in: tuple[str, str] = "", ""  # a part that the networks are asked with, and its own
    parts: list["Question"] = field(default_factory=list)  # of a compound, in place of `queries`

    def has(self, effect: Effect) -> bool:
        """Whether any of its doubts has this effect."""
        return bool(self.doubts) and any(doubt.has(effect) for doubt in self.doubts)

    @property
    def kind(self) -> RowKind:
        """The kind of row that it is scored with."""
        if self.evidence:
            return (
                RowKind.GIVEN if self.is_known or not self.evidence.has_lemma else RowKind.NEW_GIVEN
            )
        return RowKind.KNOWN if self.is_known else RowKind.NEW

    @property
    def familiarity(self) -> list[str]:
        """How well the networks know the word. Each degree has weights of its own."""
        has_tag = self.is_known and bool(self.queries) and self.queries[0][1] != self.row.tags
        return ["known word", "word with its own tag"][
            : bool(self.is_known and self.queries) + has_tag
        ]
