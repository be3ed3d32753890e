"""Analyses judged against gold ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple

from onmt_studentforce.data.counts import Key
from onmt_studentforce.scoring.evaluation import Evaluation, Judged
from onmt_studentforce.scoring.metrics import score


class Analysed(NamedTuple):
    """A form with its right analyses, and its predicted ones, best first."""

    form: str
    right: Collection[Key]
    predicted: Sequence[Key]
    occurrences: int = 1


def judge_analyses(forms: Iterable[Analysed]) -> Evaluation:
    """The scores of the first lemma, and of whole analyses. A `Judged` is of a form."""
    words, ranks, counts, most = [], [], [], 1
    for form, right, predicted, count in forms:
        first = predicted[0][0] if predicted else ""
        lemma, tags = min(right, key=lambda key: (key[0] != first, key))
        words.append(Judged(form, tags, lemma, first))
        ranks.append(next((i for i, key in enumerate(predicted, 1) if key in right), 0))
        counts.append(count)
        most = max(most, len(predicted))
    scores = score(((word.gold, word.predicted) for word in words), counts)
    among = {
        n: 100
        * sum(c for rank, c in zip(ranks, counts, strict=True) if 0 < rank <= n)
        / max(scores.count, 1)
        for n in (1, 2, 3, 5, 10)
        if n <= most or most > 1 and n <= 5
    }
    return Evaluation(**asdict(scores), words=words, among_first=among)
