"""One row on its way through a model: the question to the networks, and its ranked forms."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.networks import Forms
from onmt_studentforce.model.paradigms.case import BY_NETWORKS, Case, Query
from onmt_studentforce.model.screening import AS_IT_IS, Rewriting

Answers = Mapping[Query, Forms]


class Ranking(NamedTuple):
    """One row's forms, best first, with probabilities that are yet to be calibrated."""

    forms: Forms
    kind: RowKind | None  # None if the figures are confidences already, as attested forms' are
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class Question:
    """One row, before the networks are asked. With nothing to ask or sure, it has no form."""

    kind: RowKind
    doubts: tuple[Doubt, ...] = ()
    queries: Sequence[Query] = ()  # The first is of the lemma, and the others of known forms.
    sure: Forms | None = (
        None  # Forms with confidences. If it is empty, the networks' best is right.
    )
    source: str = "the table has it"  # of those
    case: Case | None = None  # if the word's other forms have a say
    weights: Mapping[str, float] = field(default_factory=dict)  # by which the case is decided
    back: Rewriting = AS_IT_IS  # from the spelling of training to the row's own
    lemma_chance: float = 1.0  # that a guessed lemma is right
    parts: Sequence["Question"] = ()  # of a compound, which stand in for `queries`
    join: Callable[[Sequence[str]], str] = "".join  # makes the compound's form

    def ranking(self, answers: Answers) -> Ranking:
        """The row's forms, given the networks' answers to its queries."""
        ranking = self._ranking(answers)
        if self.back == AS_IT_IS:
            return ranking
        forms: Forms = {}
        for form, probability in ranking.forms.items():
            forms.setdefault(self.back.apply(form), probability)
        return ranking._replace(forms=forms)

    def _ranking(self, answers: Answers) -> Ranking:
        forms = answers[self.queries[0]] if self.queries else {}
        if self.parts:
            forms = self._joined(answers)
        elif self.case:
            forms = self.case.decide(answers, self.weights)
        if self.sure is not None:
            sure = self.sure or dict.fromkeys(list(forms)[:1], 1.0)
            others = {form: 0.0 for form in forms if form not in sure}
            return Ranking(sure | others, None, self.doubts)
        if (self.queries or self.parts) and not forms:
            return Ranking({}, self.kind, (*self.doubts, Doubt(DoubtKind.NO_ANSWER)))
        return Ranking(forms, self.kind, self.doubts)

    def reason(self, form: str) -> str:
        """What one of the row's forms follows."""
        if self.sure is not None:
            return self.source
        if not self.case:
            return BY_NETWORKS
        known = (x for _, analogy in self.case.sources for x in analogy.forms)
        return self.case.reason(next((x for x in known if self.back.apply(x) == form), form))

    def refused(self) -> "Question":
        """The question with its doubts, and with nothing to ask."""
        return replace(self, queries=(), sure=None, case=None, parts=())

    def _joined(self, answers: Answers) -> Forms:
        best = [next(iter(part.ranking(answers).forms.items()), None) for part in self.parts]
        found = [pair for pair in best if pair]
        if len(found) < len(best):
            return {}
        return {self.join([form for form, _ in found]): math.prod(p for _, p in found)}
