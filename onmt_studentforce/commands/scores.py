"""How `train` and `fill` report what a model did on the rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

from onmt_studentforce.ensemble.evaluation import Outcome
from onmt_studentforce.ensemble.split import Trial
from onmt_studentforce.ensemble.stages import Learned
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.support.events import Event, Listener

MISREAD = (
    "The model does no better on held-out rows than copying the lemma. The table is likely "
    "misread, unless its rows are too few: check the roles of its columns"
)


@dataclass(frozen=True)
class Scored(Event):
    """The model's dev score on one kind of row."""

    kind: RowKind
    right: int
    count: int
    from_folds: bool
    mistakes: Sequence[Outcome]  # a few, as examples

    def __str__(self) -> str:
        how = ", from folds of one quick network" if self.from_folds else ""
        score = f"{self.right / self.count:.1%} of {self.count} words"
        lines = [f"Dev accuracy on {self.kind}: {score}{how}."]
        for outcome in self.mistakes:
            row, form = outcome.row, outcome.form
            cell = f"{row.label} {row.written_tags}"
            lines.append(f"  {cell}: predicted {form}, should be {row.form}")
        return "\n".join(lines)


@dataclass(frozen=True)
class AnalysesScored(Event):
    """The analyzer's dev scores, in percent."""

    lemma: float
    first: float
    among_five: float
    count: float

    def __str__(self) -> str:
        return (
            f"Dev analyses of {self.count} unseen forms: the first lemma is right for "
            f"{self.lemma:.1f}%, the first analysis for {self.first:.1f}%, and one of the first "
            f"five for {self.among_five:.1f}%."
        )


def report_scores(learned: Learned, trial: Trial, listen: Listener, mistakes: int) -> None:
    """Report each kind of row that was scored, with up to so many `mistakes`."""
    for kind in RowKind:
        if own := [outcome for outcome in learned.outcomes if outcome.ranking.kind is kind]:
            wrong = [outcome for outcome in own if not outcome.is_right]
            shown = wrong[:: 1 + len(wrong) // (mistakes + 1)][:mistakes]
            from_folds = bool(trial.folds) and kind in (RowKind.NEW, RowKind.NEW_GIVEN)
            listen(Scored(kind, len(own) - len(wrong), len(own), from_folds, shown))
    if analyses := learned.metadata.dev.get("analyses"):
        listen(AnalysesScored(**analyses))
