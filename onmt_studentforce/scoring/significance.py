"""Paired tests."""

from collections.abc import Sequence
from itertools import product
from random import Random

RESAMPLES = 10_000


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the numbers of words that only one system gets right."""
    n, term, tail = only_first + only_second, 1, 0
    for k in range(min(only_first, only_second) + 1):
        tail += term
        term = term * (n - k) // (k + 1)
    return min(1.0, 2 * tail / 2**n)


def sign_flip(differences: Sequence[float]) -> float:
    """The two-sided p-value of a paired permutation test: exact up to 13 pairs, else sampled."""
    observed, n = abs(sum(differences)) - 1e-9, len(differences)
    if 2**n <= RESAMPLES:
        flips = list(product((1, -1), repeat=n))
    else:
        random = Random(0)
        flips = [(1,) * n, *(tuple(random.choices((1, -1), k=n)) for _ in range(RESAMPLES))]
    sums = (sum(sign * x for sign, x in zip(signs, differences, strict=True)) for signs in flips)
    return sum(abs(total) >= observed for total in sums) / len(flips)
