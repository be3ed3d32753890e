"""Turns a ranking's probabilities into the chance of being right, as measured on held-out rows."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum

from onmt_studentforce.model.loglinear import Example, Features, Weights, score

ODDS_UNIT = 3  # Log-odds are counted in this unit, so that one prior suits slopes and offsets.
_EDGE = 1e-5


class RowKind(StrEnum):
    """The kinds of row, which are scored apart."""

    NEW = "new lemmas"
    KNOWN = "new cells of known lemmas"
    GIVEN = "cells of words with other forms given"
    NEW_GIVEN = "cells of new lemmas with other forms given"


def confidence_features(probability: float, traits: Features) -> dict[str, float]:
    """Give each trait of a question an offset, and a slope on its best answer's log-odds."""
    clipped = min(max(probability, _EDGE), 1 - _EDGE)
    odds = math.log(clipped / (1 - clipped)) / ODDS_UNIT
    return {**traits, **{f"{name} × odds": value * odds for name, value in traits.items()}}


def platt(trait: str, slope: float, offset: float) -> dict[str, float]:
    """Spell Platt's scaling of one trait as weights."""
    return {trait: offset, f"{trait} × odds": slope * ODDS_UNIT}


def verdicts(judged: Iterable[tuple[float, Features, bool]]) -> list[Example]:
    """Make examples to calibrate on, of each best answer's probability, traits and rightness."""
    return [
        Example({True: confidence_features(probability, traits), False: {}}, [is_right])
        for probability, traits, is_right in judged
    ]


def confidences(probabilities: Sequence[float], traits: Features, weights: Weights) -> list[float]:
    """Calibrate one n-best list. The others share what the best leaves, in proportion."""
    best = (1 + math.tanh(score(confidence_features(probabilities[0], traits), weights) / 2)) / 2
    rest = max(1 - probabilities[0], sum(probabilities[1:]), _EDGE)
    return [best, *(min(best, (1 - best) * p / rest) for p in probabilities[1:])]
