"""One cell of a word with other forms: the candidates for it, and the clues to each."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice, product
from statistics import fmean
from typing import NamedTuple

from rapidfuzz.distance import Indel

from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.paradigms.analogy import Analogy
from onmt_studentforce.model.paradigms.ranking import Clues, Contest, Weights
from onmt_studentforce.model.paradigms.rules import Change, find_changes, shared_runs
from onmt_studentforce.model.paradigms.vote import Opinion, mean_of, of_networks, vote

Query = tuple[str, Tags]  # a word for the networks to read, and its tags
Forms = dict[str, float]
BY_NETWORKS = "only the networks back it"
MOST_VOTED, MOST_CANDIDATES = 5, 14
SETTLED = 0.95  # With this much of the vote for one form, no new candidates are spliced.


@lru_cache(maxsize=1 << 14)
def runs_of(form: str) -> frozenset[str]:
    """A form's runs of three and of four symbols, where each end counts as one."""
    text = f"\n{form}\n"
    return frozenset(text[i : i + n] for n in (3, 4) for i in range(len(text) - n + 1))


class Case(NamedTuple):
    """The evidence on one cell, but for the answers to the `queries`. The lemma's is the first."""

    sources: list[tuple[str, Analogy]]  # the lemma, and then the known forms, nearest first
    analogies: list[Opinion]
    queries: list[Query]
    runs: Set[str]  # of all forms that are known, of any word
    lemmas: int  # that the networks have learned
    reason: Callable[[str], str]  # says what a form follows

    def opinions(self, answers: Mapping[Query, Forms]) -> list[Opinion]:
        """The opinions of analogy and of the networks."""
        return self.analogies + [
            of_networks(answers[query], query[0], i == 0, len(self.sources), self.lemmas)
            for i, query in enumerate(self.queries)
            if answers[query]
        ]

    def decide(self, answers: Mapping[Query, Forms], weights: Weights) -> Forms:
        """The forms with their chances, best first. With no `weights`, their shares of the vote."""
        return self.contest(answers).decide(weights) if weights else vote(self.opinions(answers))

    def contest(self, answers: Mapping[Query, Forms]) -> Contest:
        """The candidates, with their clues."""
        opinions = self.opinions(answers)
        votes, (from_lemma, *from_forms) = mean_of(opinions), (answers[q] for q in self.queries)
        by_analogy, from_forms = mean_of(self.analogies) or votes, from_forms or [votes]
        backing: dict[str, float] = {}
        for form, share in islice(votes.items(), MOST_CANDIDATES):
            backing |= {run: backing.get(run, 0) + share for run in runs_of(form)}
        lemma, nearest = self.sources[0][0], self.sources[1][0]
        habits = [(form, _habits(*each.pairs.items())) for form, each in self.sources if each.pairs]

        def clues(form: str) -> Clues:
            runs, networks = runs_of(form), math.log(from_lemma.get(form, 0) + 1e-3)
            return Clues(
                lemma=networks,
                lemma_by_size=networks * math.log(min(self.lemmas, 1000) / 50),
                forms=math.log(fmean(each.get(form, 0) for each in from_forms) + 1e-3),
                analogy=math.log(by_analogy.get(form, 0) + 1e-2),
                backing=math.log(min(backing.get(run, 0) for run in runs) + 1e-2),
                new_runs=-len(runs - self.runs - runs_of(lemma)) / 2,
                nearness=-Indel.distance(form, nearest) / 3,
                sameness=sum(own.sameness for source, own in habits if source == form) / 2,
                changes=_fit_of_changes(form, habits) / 2,
            )

        forms = self._candidates(votes, from_lemma, from_forms[0])
        return Contest(forms, list(map(clues, forms)), opinions)

    def _candidates(self, votes: Forms, *networks: Forms) -> list[str]:
        """The leaders of the vote and of the networks, and pieces of them put together anew."""
        forms = [*islice(votes, MOST_VOTED), *(x for own in networks for x in islice(own, 2))]
        if votes and votes[forms[0]] < SETTLED:
            near = [form for form, _ in self.sources[1:3]]
            for a, b in *product(forms[:3], repeat=2), *product(forms[:2], near):
                forms += _spliced(a, b)
        return list(dict.fromkeys(forms))[:MOST_CANDIDATES]


def _spliced(a: str, b: str) -> Iterator[str]:
    """The start of each word with the end of the other, joined where they have most in common."""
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
    """How usual the changes from the known forms to this one are. Regular places count most."""
    sums, weights = [0.0] * 3, [0.05] * 3
    for source, (words, _, changes, regularity) in sources:
        for i, change in enumerate(find_changes(source, form)):
            count = changes[i].get(change) or 0.3 * (1 - regularity[i]) / 2 ** len("".join(change))
            weights[i] += (weight := regularity[i] ** 2)
            sums[i] += weight * max(math.log(count / (words + 0.3)), -9)
    return sum(total / math.sqrt(weight) for total, weight in zip(sums, weights, strict=True))
