"""Predicted rows judged against gold rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from onmt_studentforce.data.rows import Row, are_segmented, symbols
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.scoring.metrics import Scores, morph_f1, score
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
    morph_f1: float | None = None  # if forms are split into morphs
    # Of analyses, the scores above are the first lemma's, and these the whole one's, by rank.
    among_first: dict[int, float] | None = None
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


def judge(
    gold: Sequence[Row], predicted: Iterable[Row], spaced: bool, tokens: bool = False
) -> Evaluation:
    """Score predicted rows against gold ones.

    Each cell counts once, however often it stands in either table.

    Any of its gold forms is right. Of several predicted forms, the worst counts. With `tokens`,
    each gold row counts instead, and the predicted row in its place has to have its own form.
    """
    accepted: dict[object, dict[str, None]] = defaultdict(dict)
    for i, row in enumerate(gold):
        accepted[i if tokens else row.key if row.name else row.line].update(
            dict.fromkeys(row.forms)
        )
    worst: dict[object, tuple[int, Judged]] = {}
    for i, row in enumerate(predicted):
        key, output = i if tokens else row.key if row.name else row.line, symbols(row.form, spaced)
        closest, distance = row.form, 0
        if closest not in (forms := accepted[key]):
            distances = {x: Levenshtein.distance(symbols(x, spaced), output) for x in forms}
            closest, distance = min(distances.items(), key=lambda pair: pair[1])
        if key not in worst or distance > worst[key][0]:
            worst[key] = (
                distance,
                Judged(row.label, row.tags, closest, row.form),
            )
    words = [word for _, word in worst.values()]
    pairs = [(symbols(word.gold, spaced), symbols(word.predicted, spaced)) for word in words]
    counts = [row.occurrences for row in gold] if tokens else [1] * len(words)
    scores, rate, f1 = score(pairs, counts), None, None
    if are_segmented([word.gold for word in words[:: 1 + len(words) // 1000]]):
        f1 = morph_f1((word.gold, word.predicted) for word in words)
    elif spaced and (phones := sum(n * len(x) for (x, _), n in zip(pairs, counts, strict=True))):
        rate = 100 * scores.edit_distance * scores.count / phones
    return Evaluation(**asdict(scores), words=words, phone_error_rate=rate, morph_f1=f1)


def both_counts(by_type: Evaluation, by_token: Evaluation) -> list[str]:
    """A note with both figures, if they differ."""
    if by_type.count == by_token.count:
        return []
    return [
        f"The accuracy is {by_type.accuracy:.2f}% of {by_type.count} different words, and "
        f"{by_token.accuracy:.2f}% of {by_token.count} tokens."
    ]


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
