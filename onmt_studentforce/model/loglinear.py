"""The log-linear model that ranks candidates, calibrates confidences, and is fitted for both."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import numpy as np

Answer = TypeVar("Answer", bound=Hashable)
Features = Mapping[str, float]  # by name; a name that is missing counts as 0
Weights = Mapping[str, float]
TAILS = 4  # The prior is Student's t, so that held-out rows which contradict it win.
FOLDS = 4
NOISE = 0.02  # In ranking, it keeps a right candidate that nothing speaks for from deciding much.


class Example(NamedTuple):
    """One question's candidates with their features, and the right ones."""

    candidates: Mapping[Any, Features]
    right: Collection[Any]
    share: float = 1.0  # how much it counts


@cache
def priors() -> dict[str, dict[str, float]]:
    """Return the weights that each model's own start from. `benchmarks/priors.py` fits them."""
    import yaml

    return yaml.safe_load(files(__package__).joinpath("priors.yaml").read_bytes())


def score(features: Features, weights: Weights) -> float:
    """Add up the weighted features."""
    return sum([weights.get(name, 0) * value for name, value in features.items()])


def rank(candidates: Mapping[Answer, Features], weights: Weights) -> dict[Answer, float]:
    """Give each candidate its probability, best first."""
    scores = {answer: score(features, weights) for answer, features in candidates.items()}
    top = max(scores.values(), default=0)
    total = sum(math.exp(x - top) for x in scores.values())
    ranked = sorted(scores, key=lambda answer: -scores[answer])
    return {answer: math.exp(scores[answer] - top) / total for answer in ranked}


def fit(
    examples: Sequence[Example], prior: Weights, precision: float, noise: float = 0.0
) -> dict[str, float]:
    """Find the likeliest weights, near the `prior` by its `precision`."""
    from scipy.optimize import minimize

    examples = [e for e in examples if any(answer in e.right for answer in e.candidates)]
    if not examples:
        return dict(prior)
    x = np.array([[f.get(n, 0) for n in prior] for e in examples for f in e.candidates.values()])
    is_right = np.array([answer in e.right for e in examples for answer in e.candidates])
    owner = np.repeat(np.arange(len(examples)), [len(e.candidates) for e in examples])
    starts, shares = np.unique(owner, return_index=True)[1], np.array([e.share for e in examples])
    centre = np.array([*prior.values()], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, shift = x @ weights, weights - centre
        chances = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        chances /= np.bincount(owner, chances)[owner]
        won = np.bincount(owner, chances * is_right)
        likelihood, spread = won + noise + 1e-300, 1 + precision * shift**2 / TAILS
        slope = (chances * (is_right - won[owner]) * (shares / likelihood)[owner]) @ x
        value = TAILS / 2 * np.log(spread).sum() - shares @ np.log(likelihood)
        return value, precision * shift / spread - slope

    found = minimize(loss, centre, jac=True, method="L-BFGS-B").x
    return dict(zip(prior, found.round(4).tolist(), strict=True))


def cross_fit(
    examples: Sequence[Example], prior: Weights, precision: float
) -> tuple[Weights, list[Weights]]:
    """Fit a ranker on all examples, and give each example weights that were fitted without it."""
    parts = ([e for i, e in enumerate(examples) if i % FOLDS != fold] for fold in range(FOLDS))
    weights, *without = (fit(part, prior, precision, NOISE) for part in (examples, *parts))
    return weights, [without[i % FOLDS] for i in range(len(examples))]
