"""Turns a model's probabilities into the chance of being right, as measured on dev."""

import math
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

Calibration = tuple[float, float]  # The slope and offset of Platt scaling.
_EDGE = 1e-5
_Z = 1.96  # for an interval of 95%
# From the 2018 shared task's dev sets. Pooling makes an ensemble modest, unless rows are few.
USUAL, USUAL_FOR_ENSEMBLES, USUAL_FOR_FEW_ROWS = (0.75, -0.4), (0.85, 0.45), (0.7, 0.15)
FEW_DEV_ROWS = 30
TELLING = 10  # dev rows of one kind, which are worth judging it by
USUAL_FOR_GIVEN = 0.6, -0.9  # on the dev sets of 2017, 2018 and 2021
USUAL_FOR_PARADIGMS = 0.8, -0.75  # on held-out cells of whole paradigms' own words
USUAL_FOR_FEW_GIVEN = 0.65, -1.7  # on those of 100 rows that are no paradigms
USUAL_FOR_GUESSES = 0.5, -1.3  # on dev rows with an unseen or a mistyped tag


class RowKind(StrEnum):
    """The kinds of row, which are scored and calibrated apart."""

    NEW = "new lemmas"
    KNOWN = "new cells of known lemmas"
    GIVEN = "cells of words with other forms given"
    NEW_GIVEN = "cells of new lemmas with other forms given"
    GUESS = "guesses"  # with an unseen tag or letter


WITH_FORMS = RowKind.GIVEN, RowKind.NEW_GIVEN


def plausible_accuracy(right: int, count: int) -> tuple[float, float]:
    """The least and the greatest share that a score does not contradict: Wilson's interval."""
    spread = _Z * math.sqrt(right * (count - right) / max(count, 1) + _Z**2 / 4)
    middle, total = right + _Z**2 / 2, count + _Z**2
    return (middle - spread) / total, (middle + spread) / total


def _logit(probabilities: Sequence[float]) -> np.ndarray:
    clipped = np.clip(probabilities, _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))


def calibrate(
    probabilities: Sequence[float], right: Sequence[bool], usual: Calibration = USUAL
) -> Calibration:
    """Logistic regression of being right on the best form's logit.

    A model of little data is too sure of itself, and a small dev set cannot say by how much. So a
    prior holds the fit near the `usual` one, but never so near that it contradicts the dev score.
    """
    x = np.stack([_logit(probabilities), np.ones(len(right))], 1)
    prior, precision = np.array(usual, float), np.diag([20.0, 3.0])
    # Steps by a bound on the curvature cannot overshoot, as Newton's can.
    inverse, fit = np.linalg.inv(x.T @ x / 4 + precision), prior.copy()
    for _ in range(500):
        fit -= inverse @ (x.T @ (_sigmoid(x @ fit) - right) + precision @ (fit - prior))
    slope, offset = max(float(fit[0]), 0.01), float(fit[1])
    if not len(right):
        return slope, offset
    mean = _sigmoid(slope * x[:, 0] + offset).mean()
    wanted = np.clip(mean, *plausible_accuracy(int(np.sum(right)), len(right)))
    if wanted != mean:
        offsets = offset + np.linspace(-20, 20, 801)
        means = _sigmoid(slope * x[:, :1] + offsets).mean(0)
        offset = float(np.interp(wanted, means, offsets))
    return slope, offset


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2


def confidences(probabilities: Sequence[float], calibration: Calibration) -> list[float]:
    """The confidences of one word's forms, best first.

    The others share what the best leaves, in proportion."""
    clipped = min(max(probabilities[0], _EDGE), 1 - _EDGE)
    best = (
        1 + math.tanh((calibration[0] * math.log(clipped / (1 - clipped)) + calibration[1]) / 2)
    ) / 2
    rest = max(1 - probabilities[0], sum(probabilities[1:]), _EDGE)
    return [best, *(min(best, (1 - best) * p / rest) for p in probabilities[1:])]
