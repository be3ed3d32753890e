"""The candidates for one cell of a word that has other forms, and their features."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from rapidfuzz.distance import Indel

from onmt_studentforce.model.loglinear import Features, Weights, rank
from onmt_studentforce.model.networks import Forms
from onmt_studentforce.model.paradigms.analogy import Analogy
from onmt_studentforce.model.paradigms.rules import Change, find_changes, shared_runs

BY_NETWORKS = "only the networks back it"
OTHER = ""  # the candidate that stands for all forms which nothing has proposed
MOST_POOLED, MOST_CANDIDATES = 5, 14
PLAIN = 5  # A rule that so many words follow, and none breaks, always gives a candidate.
NETWORKS = 0.3  # their weight beside analogy's, in the pool from which candidates are taken
SETTLED = 0.95  # With this much of the pool for one form, no new candidates are spliced.


@lru_cache(maxsize=1 << 14)
def runs_of(form: str) -> frozenset[str]:
    """Cut a form into its runs of three and of four symbols, where each end counts as one."""
    text = f"\n{form}\n"
    return frozenset(text[i : i + n] for n in (3, 4) for i in range(len(text) - n + 1))


def sureness(source: str, forms: Forms) -> float:
    """Weigh an n-best list: the surer it is and the less it changes its source, the more."""
    best = max(forms, key=forms.__getitem__, default="")
    return (forms.get(best, 0) / (1 + Indel.distance(source, best))) ** 2


def reliability(analogy: Analogy) -> float:
    """Weigh an analogy by its `sureness`, and by the share of words whose rule fits."""
    return (
        sureness(analogy.source, analogy.forms)
        * analogy.support
        / (sum(analogy.pairs.values()) + 1)
    )


def pooled(lists: Iterable[tuple[Forms, float]]) -> Forms:
    """Take the weighted mean of some n-best lists, best first."""
    sums, total = defaultdict[str, float](float), 1e-30
    for forms, weight in lists:
        total += weight
        for form, probability in forms.items():
            sums[form] += probability * weight
    return {form: sums[form] / total for form in sorted(sums, key=lambda x: (-sums[x], x))}


def _agreed(lists: Sequence[Forms]) -> Forms:
    """Take the geometric mean of some n-best lists, best first: each may rule a form out."""
    forms = dict.fromkeys(form for own in lists for form in own)
    means = {x: math.prod(own.get(x, 0) + 1e-3 for own in lists) ** (1 / len(lists)) for x in forms}
    return dict(sorted(means.items(), key=lambda pair: -pair[1]))


class Evidence(NamedTuple):
    """What the known forms say of one cell."""

    analogies: list[Analogy]  # from the lemma, and then from the known forms, nearest first
    runs: Set[str]  # of all forms that are known, of any word
    lemmas: int  # that the networks have learned
    moved: str = ""  # the word's part that changes places
    has_lemma: bool = True  # If not, all analogies and answers start from the known forms.

    def candidates(
        self, answers: Sequence[tuple[str, Forms]], kinds: Sequence[str], also: Iterable[str] = ()
    ) -> dict[str, Features]:
        """List the candidates with their features. Most are logarithms of chances.

        Args:
            answers: Each word that the networks read, the lemma first, with their n-best list.
            kinds: Of the row. Each gets a copy of every feature, and so weights of its own.
            also: Forms that are to be candidates, though nothing proposes them.
        """
        first, *others = (analogy.source for analogy in self.analogies)
        lemma, nearest = (first, others[0]) if self.has_lemma else ([first, *others][-1], first)
        analogies = [(x.forms, reliability(x)) for x in self.analogies if x.forms]
        networks = [(forms, NETWORKS * sureness(word, forms)) for word, forms in answers]
        pool, from_lemma = pooled(analogies + networks), answers[0][1] if answers else {}
        by_analogy, from_forms = pooled(analogies) or pool, pooled(networks[1:]) or pool
        if not self.has_lemma:
            from_lemma, from_forms = _agreed([x for _, x in answers]), pooled(networks) or pool
        rules = {  # that no word breaks, with the most words that follow one
            next(iter(x.forms)): x.support
            for x in sorted(self.analogies, key=lambda x: x.support)
            if len(x.forms) == 1 and x.support == sum(x.pairs.values())
        }
        backing: dict[str, float] = defaultdict(float)
        for form, share in islice(pool.items(), MOST_CANDIDATES):
            for run in runs_of(form):
                backing[run] += share
        habits = [(x.source, _habits(*x.pairs.items())) for x in self.analogies if x.pairs]
        size = math.log(min(max(self.lemmas, 1), 1000) / 50)
        read = math.log(max(len(answers), 1))
        support = math.log1p(max(x.support for x in self.analogies)) - 1.5

        def features(form: str) -> Features:
            runs, lemmas = runs_of(form), math.log(from_lemma.get(form, 0) + 1e-3)
            forms = math.log(from_forms.get(form, 0) + 1e-3)
            analogy = math.log(by_analogy.get(form, 0) + 1e-2)
            each = sum([math.log(x.get(form, 0) + 2e-2) for x, _ in analogies])
            own = {
                "inflectors": lemmas,
                "inflectors × lemmas": lemmas * size,
                "reinflector": forms,
                "reinflector × lemmas": forms * size,
                "analogy": analogy,
                "analogy × its words": analogy * support,
                "every analogy": each / (len(analogies) + 1),
                "no word breaks its rule": math.log(rules.get(form, 1)),
                "least backed letters": math.log(min(backing[run] for run in runs) + 1e-2),
                "new runs of letters": len(runs - self.runs - runs_of(lemma)) / 2,
                "distance from nearest": Indel.distance(form, nearest) / 3,
                "distance from lemma": Indel.distance(form, lemma) / 3,
                "syncretism": sum(x.sameness for source, x in habits if source == form) / 2,
                "usual changes": _fit_of_changes(form, habits) / 2,
            }
            if not self.has_lemma:
                own["inflectors × forms read"] = lemmas * read
                own["length"] = (len(form) - len(nearest)) / 3
            return own

        best = [*islice(pool, MOST_POOLED), *islice(from_lemma, 2), *islice(from_forms, 2)]
        best += [*islice(by_analogy, 1), *(form for form in rules if rules[form] >= PLAIN)]
        if pool and pool[best[0]] < SETTLED:
            near = [analogy.source for analogy in self.analogies[self.has_lemma :][:2]]
            for a, b in *product(best[:3], repeat=2), *product(best[:2], near):
                best += _spliced(a, b)
        found = {x: features(x) for x in (*islice(dict.fromkeys(best), MOST_CANDIDATES), *also)}
        none = {"is none of these": 1.0} | ({} if self.has_lemma else {"none × forms read": read})
        return {
            form: {f"{kind}: {name}": x for kind in kinds for name, x in own.items()}
            for form, own in (found | {OTHER: none}).items()
        }

    def reason(self, form: str) -> str:
        """Name the analogy that agrees most with a form. The lemma's, the plainest, wins ties."""
        agreeing = [analogy for analogy in self.analogies if form in analogy.forms]
        for analogy in (best := sorted(agreeing, key=lambda x: -round(x.forms[form], 1))):
            if example := analogy.examples.get(form):
                is_lemma = self.has_lemma and analogy is self.analogies[0]
                start = "" if is_lemma else f", from {analogy.source}"
                return f"like {' → '.join(example)}{start}"
        return f"by analogy, from {best[0].source}" if best else BY_NETWORKS


def rank_forms(candidates: Mapping[str, Features], weights: Weights) -> Forms:
    """Give the candidates their probabilities, best first. What is left is for any other form."""
    return {form: p for form, p in rank(candidates, weights).items() if form != OTHER}


def _spliced(a: str, b: str) -> Iterator[str]:
    """Join the start of each word with the end of the other, where they have most in common."""
    if a != b and (runs := shared_runs(a, b)):
        i, j, _ = max(runs, key=lambda run: run[2])
        yield from (a[:i] + b[j:], b[:j] + a[i:])


class Habits(NamedTuple):
    """How other words change between two cells."""

    words: int
    sameness: float  # the logarithm of the share that does not change at all
    changes: list[dict[Change, int]]  # at the start, inside and at the end
    regularity: list[float]  # at each of those places, the chance that two words change alike


@lru_cache(maxsize=1 << 12)
def _habits(*pairs: tuple[tuple[str, str], int]) -> Habits:
    words = sum(count for _, count in pairs)
    changes: list[dict[Change, int]] = [{}, {}, {}]
    for pair, count in pairs:
        for counts, change in zip(changes, find_changes(*pair), strict=True):
            counts[change] = counts.get(change, 0) + count
    same = sum(count for (a, b), count in pairs if a == b)
    alike = [sum(n * (n - 1) for n in counts.values()) for counts in changes]
    regularity = [(n + 0.5) / (words * (words - 1) + 2) for n in alike]
    return Habits(words, math.log((same + 0.1) / (words + 0.5)), changes, regularity)


def _fit_of_changes(form: str, sources: Sequence[tuple[str, Habits]]) -> float:
    """Score how usual the changes from the known forms are. Regular places count most."""
    sums, weights = [0.0] * 3, [0.05] * 3
    for source, (words, _, changes, regularity) in sources:
        for i, change in enumerate(find_changes(source, form)):
            count = changes[i].get(change) or 0.3 * (1 - regularity[i]) / 2 ** len("".join(change))
            weights[i] += (weight := regularity[i] ** 2)
            sums[i] += weight * max(math.log(count / (words + 0.3)), -9)
    return sum(total / math.sqrt(weight) for total, weight in zip(sums, weights, strict=True))
