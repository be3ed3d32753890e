"""Predicted rows judged against gold rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from onmt_studentforce.data.rows import Row, symbols
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.scoring.metrics import Scores, score
from onmt_studentforce.scoring.significance import mcnemar
from onmt_studentforce.support.errors import InputError


class Judged(NamedTuple):
    """One word's prediction, beside the closest of its accepted forms."""

    lemma: str
    tags: Tags
    gold: str
    predicted: str


class TagErrors(NamedTuple):
    """How many of a tag's rows are wrong."""

    tag: str
    errors: int
    rows: int


@dataclass(frozen=True)
class Evaluation(Scores):
    """The scores of a table of predictions, with each word's verdict."""

    words: list[Judged] = field(repr=False)
    phone_error_rate: float | None = None  # edits for every 100 gold phones, if forms are phones
    notes: Sequence[str] = field(default=(), repr=False)  # how the tables were read

    @property
    def mistakes(self) -> list[Judged]:
        """The words whose prediction is none of the accepted forms."""
        return [word for word in self.words if word.gold != word.predicted]

    @property
    def by_tag(self) -> list[TagErrors]:
        """Most errors first."""
        rows = Counter(tag for word in self.words for tag in word.tags)
        errors = Counter(tag for word in self.mistakes for tag in word.tags)
        return sorted(
            (TagErrors(t, errors[t], n) for t, n in rows.items()), key=lambda x: (-x.errors, x.tag)
        )


class Comparison(NamedTuple):
    """Two systems on the same words, and whether they differ by more than chance."""

    only_first: int  # words that only the first system gets right
    only_second: int
    p_value: float


def judge(gold: Iterable[Row], predicted: Iterable[Row], spaced: bool) -> Evaluation:
    """Each cell counts once, however often it stands in either table.

    Any of its gold forms is right. Of several predicted forms, the worst counts.
    """
    accepted: dict[object, dict[str, None]] = defaultdict(dict)
    for row in gold:
        accepted[row.key if row.lemma else row.line].update(dict.fromkeys(row.forms))
    worst: dict[object, tuple[int, Judged]] = {}
    for row in predicted:
        key, output = row.key if row.lemma else row.line, symbols(row.form, spaced)
        closest, distance = row.form, 0
        if closest not in (forms := accepted[key]):
            distances = {x: Levenshtein.distance(symbols(x, spaced), output) for x in forms}
            closest, distance = min(distances.items(), key=lambda pair: pair[1])
        if key not in worst or distance > worst[key][0]:
            worst[key] = distance, Judged(row.lemma, row.tags, closest, row.form)
    words = [word for _, word in worst.values()]
    scores = score((symbols(w.gold, spaced), symbols(w.predicted, spaced)) for w in words)
    phones = sum(len(symbols(word.gold, spaced)) for word in words)
    rate = (
        100 * sum(distance for distance, _ in worst.values()) / phones
        if spaced and phones
        else None
    )
    return Evaluation(**asdict(scores), words=words, phone_error_rate=rate)


def compare(first: Evaluation, second: Evaluation) -> Comparison:
    """McNemar's exact test, on two systems' results for one gold table."""
    a, b = (sorted(result.words, key=lambda word: word[:2]) for result in (first, second))
    if [word[:2] for word in a] != [word[:2] for word in b]:
        raise InputError("the two systems do not predict the same rows")
    outcomes = Counter(
        (x.gold == x.predicted, y.gold == y.predicted) for x, y in zip(a, b, strict=True)
    )
    wins = outcomes[True, False], outcomes[False, True]
    return Comparison(*wins, mcnemar(*wins))
