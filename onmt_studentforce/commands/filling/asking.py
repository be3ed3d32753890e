"""Which gaps are most worth asking a speaker for."""

from collections import Counter
from collections.abc import Sequence

from onmt_studentforce.model.doubts import DoubtKind
from onmt_studentforce.model.predictions import Prediction, Result

QUESTIONS = 10


def most_worth_asking(results: Sequence[Result]) -> list[Prediction]:
    """The least confident cells, and then one cell of each column that no word has.

    One answer shows how such a column goes, or that it has no forms. So it is one question.
    """
    cells, columns = [], dict[object, Prediction]()
    for result in results:
        doubts = {doubt.kind: doubt.subject for doubt in result.doubts}
        if column := doubts.get(DoubtKind.NEVER_GIVEN) or doubts.get(DoubtKind.UNSEEN_TAG):
            # In a wide sheet the tags include the word's gender or class.
            columns.setdefault(result.row.column if result.row.entry else column, result.prediction)
        elif DoubtKind.MERGED not in doubts:
            cells.append(result.prediction)
    chosen = _least_confident(cells, QUESTIONS - min(len(columns), QUESTIONS // 2))
    return [*chosen, *columns.values()][:QUESTIONS]


def _least_confident(predictions: Sequence[Prediction], count: int) -> list[Prediction]:
    """Among equals, those of the words and tags that are asked for least."""
    left, chosen = list(predictions), list[Prediction]()
    words, cells = Counter[str](), Counter[str]()
    while left and len(chosen) < count:
        chosen.append(
            best := min(left, key=lambda p: (p.confidence, words[p.lemma] + cells[p.tags]))
        )
        left.remove(best)
        words[best.lemma] += 1
        cells[best.tags] += 1
    return chosen
