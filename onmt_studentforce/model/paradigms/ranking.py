"""The choice among a cell's candidates: a log-linear model, fitted anew for each table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.paradigms.vote import Opinion, lawful


class Clues(NamedTuple):
    """What speaks for one candidate. Higher is better, and most are logarithms of chances."""

    lemma: float  # by the networks that read the lemma
    lemma_by_size: float  # The same counts for more, the more lemmas they have learned.
    forms: float  # by the network that reads other forms
    analogy: float
    backing: float  # the vote's, for its least backed run of letters
    new_runs: float  # of letters, which no known form has
    nearness: float  # to the form of the nearest known cell
    sameness: float  # that other words too have it like a known cell, if it is
    changes: float  # from the known forms, by how usual they are


Weights = Mapping[str, float]  # by the names of the clues
# For words that the networks have learned, and for new ones. `benchmarks/ranking.py` finds these.
USUAL_WEIGHTS: dict[str, Weights] = {
    RowKind.GIVEN: Clues(1.2, -0.1, 0.15, 0.0, 0.05, 0.5, 0.1, 0.6, 0.0)._asdict(),
    RowKind.NEW_GIVEN: Clues(0.2, 0.1, 0.1, 0.5, 0.7, 0.8, 0.4, 0.9, 0.7)._asdict(),
}
PRECISION = 100.0  # of the prior that holds a table's weights near those: about 0.1 either way
UNLISTED = -11.5  # the score of all forms that are no candidates
FOLDS = 4
NOISE = 0.02  # keeps a form that nothing speaks for from deciding much


class Contest(NamedTuple):
    """The candidates for one answer, such as a cell's forms."""

    forms: Sequence[Any]
    clues: Sequence[Any]  # a named tuple of numbers for each
    opinions: Sequence[Opinion] = ()  # of which a law cannot be outranked
    unlisted: float = UNLISTED

    def decide(self, weights: Weights) -> dict[Any, float]:
        """The candidates with their chances, best first. What is left is for any others."""
        if not self.forms:
            return {}
        scores = np.array(self.clues) @ [weights[name] for name in self.clues[0]._fields]
        chances = zip(self.forms, _softmax(np.append(scores, self.unlisted)).tolist(), strict=False)
        return lawful(dict(sorted(chances, key=lambda pair: -pair[1])), self.opinions)


Judged = tuple[Contest, Collection[Any]]  # with its right candidates


def _softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def fit_weights(
    trials: Sequence[Judged], usual: Weights, precision: float = PRECISION
) -> dict[str, float]:
    """The likeliest weights, given these held-out cells and a prior around the `usual` ones."""
    trials = [
        (contest, right) for contest, right in trials if not {*right}.isdisjoint(contest.forms)
    ]
    width = max((len(contest.forms) for contest, _ in trials), default=1)
    clues = np.zeros((len(trials), width, len(usual)))
    padding, is_right = np.zeros(clues.shape[:2]), np.zeros(clues.shape[:2], bool)
    for i, ((forms, own, *_), right) in enumerate(trials):
        clues[i, : len(forms)], padding[i, len(forms) :] = own, -np.inf
        is_right[i, : len(forms)] = [form in right for form in forms]
    prior = np.array([*usual.values()], float)
    weights, pull = prior.copy(), precision * np.eye(len(prior))
    for _ in range(20):  # Newton's steps, each of a limited length
        chances = _softmax(clues @ weights + padding)
        won = (chances * is_right).sum(1, keepdims=True) + NOISE
        centred = clues - np.einsum("nk,nkf->nf", chances, clues)[:, None]
        slope = np.einsum("nk,nkf->f", chances * is_right / won, centred)
        spread = (centred * np.sqrt(chances)[..., None]).reshape(-1, len(prior))
        step = np.linalg.solve(spread.T @ spread + pull, slope - pull @ (weights - prior))
        weights += step / max(np.abs(step).max(), 1)
    return dict(zip(usual, weights.round(3).tolist(), strict=True))


def no_worse_than_the_lemma(weights: Weights, trials: Sequence[Judged]) -> Weights:
    """The weights, with the lemma's raised until the other clues do no harm on these cells."""
    alone = sum(c.forms[int(np.argmax([x.lemma for x in c.clues]))] in right for c, right in trials)
    for _ in range(8):
        if sum(next(iter(c.decide(weights))) in right for c, right in trials) >= alone:
            break
        weights = {**weights, "lemma": round(1.5 * max(weights["lemma"], 0.2), 3)}
    return weights


def cross_fit(
    trials: Sequence[Judged], fit: Callable[[Sequence[Judged]], Weights]
) -> tuple[Weights, list[dict[Any, float]]]:
    """The weights from all trials, and each contest as weights fitted without it decide it."""
    folds = range(min(FOLDS, len(trials)))
    weights = [fit([x for i, x in enumerate(trials) if i % FOLDS != fold]) for fold in folds]
    return fit(trials), [x.decide(weights[i % FOLDS]) for i, (x, _) in enumerate(trials)]
