"""Which gaps are most worth asking a speaker for."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from onmt_studentforce.model.predictions import Prediction

QUESTIONS = 10


def most_worth_asking(predictions: Sequence[Prediction]) -> list[Prediction]:
    """Doubtful cells whose word and whose tags have many more, as one answer may settle those too.

    Each cell that is chosen takes most of the doubt out of its word and its tags.
    """
    left, chosen = list(predictions), list[Prediction]()
    asked: Counter[tuple[int, str]] = Counter()

    def groups(cell: Prediction) -> list[tuple[int, str]]:
        return list(enumerate([cell.lemma, cell.tags]))

    doubts: dict[tuple[int, str], float] = defaultdict(float)
    for cell in predictions:
        for group in groups(cell):
            doubts[group] += 1 - cell.confidence

    def worth(cell: Prediction) -> float:
        settled = 0.3 ** sum(asked[group] for group in groups(cell))
        return settled * (1 - cell.confidence) * (1 + sum(doubts[g] for g in groups(cell))) ** 0.5

    while left and len(chosen) < QUESTIONS:
        chosen.append(best := max(left, key=worth))
        left.remove(best)
        asked.update(groups(best))
    return chosen
