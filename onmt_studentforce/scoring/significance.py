"""Paired tests. SciPy is imported when one runs, as that takes a second."""

from collections.abc import Sequence
from functools import cache

import numpy as np

RESAMPLES = 10_000


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the numbers of words that only one system gets right."""
    from scipy.stats import binomtest

    words = only_first + only_second
    return float(binomtest(only_first, words).pvalue) if words else 1.0


def sign_flip(differences: Sequence[float]) -> float:
    """The two-sided p-value of a paired permutation test: exact up to 13 pairs, else sampled."""
    from scipy.stats import permutation_test

    result = permutation_test(
        [differences],
        lambda flipped, axis: abs(flipped.sum(axis)).round(9),  # Equal sums must stay equal.
        permutation_type="samples",
        n_resamples=RESAMPLES,
        alternative="greater",
        random_state=0,
    )
    return float(result.pvalue)


def mean_interval(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% interval of a mean, by Student's t."""
    from scipy.stats import t

    error = np.std(differences, ddof=1) / len(differences) ** 0.5
    middle, half = np.mean(differences), error * t.ppf(0.975, len(differences) - 1)
    return float(middle - half), float(middle + half)


def ratio_interval(corpora: Sequence[np.ndarray]) -> tuple[float, float]:
    """The 95% interval of the second system's count over the first's, on new seeds and new lines.

    Each corpus has counts of shape (2, seeds, lines). Its seeds and lines are both resampled, as in
    the pigeonhole bootstrap (Owen 2007). Corpora of one length are taken to be translations of each
    other, and share their draws of lines.
    """
    totals = [
        (_weights(each.shape[2], 0) @ each.transpose(0, 2, 1) * _weights(each.shape[1], i)).sum(2)
        for i, each in enumerate(corpora, 1)
    ]
    first, second = np.sum(totals, 0)
    ratios = np.divide(second, first, out=np.where(second, np.inf, 1.0), where=first > 0)
    low, high = np.quantile(ratios, [0.025, 0.975], method="nearest")
    return float(low), float(high)


@cache
def _weights(count: int, seed: int) -> np.ndarray:
    """How often each of `count` items is drawn, in each resample."""
    random = np.random.RandomState(seed)  # Its draws stay the same in every release of NumPy.
    return random.multinomial(count, [1 / count] * count, RESAMPLES // 5).astype(float)
