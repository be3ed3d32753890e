"""Which gaps are most worth asking a speaker for."""

from collections import Counter
from collections.abc import Sequence

from onmt_studentforce.model.predictions import Prediction

QUESTIONS = 10


def most_worth_asking(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The least confident cells. Among equals, those of the words and tags asked for least."""
    left, chosen = list(predictions), list[Prediction]()
    words, cells = Counter[str](), Counter[str]()
    while left and len(chosen) < QUESTIONS:
        chosen.append(
            best := min(left, key=lambda p: (p.confidence, words[p.lemma] + cells[p.tags]))
        )
        left.remove(best)
        words[best.lemma] += 1
        cells[best.tags] += 1
    return chosen
