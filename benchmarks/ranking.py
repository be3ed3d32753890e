"""Fits the usual weights of the vote and of the ranking on dev sets, and prints them."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
from models import model_of
from paradigms import BEST, SIZES
from scipy.optimize import minimize
from scipy.sparse import csr_array

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.inflector import Context, Inflector
from onmt_studentforce.model.paradigms import vote
from onmt_studentforce.model.paradigms.ranking import Clues, Judged, fit_weights
from onmt_studentforce.tables.table import read_table

SHARPNESS, DECAY = 3, 0.005
MOST = 500  # cells of one set
GIVEN = 0.18  # the share of a new word's forms, about as in the shared task
FEW_FORMS = "arabic", "basque", "navajo", "persian", "sanskrit", "turkish", "zulu"
Cases = list[tuple[list[vote.Opinion], str]]


def dev_sets(data: Path, models: Path) -> Iterator[tuple[Inflector, list[Row], list[Row]]]:
    """Each model, with the rows that it is given and those that it is asked."""
    folder = data / "conll2017-paradigms"
    for size, name, seed in product(SIZES, BEST, (1, 2)):
        rows, random = read_table(folder / f"{name}-uncovered-dev").filled(), Random(seed)
        given = [row for row in rows if random.random() < GIVEN]
        yield model_of(folder / f"{name}-train-{size}", models), given, sorted({*rows} - {*given})
    tables = [(f"conll2018/{x}-train-medium", f"conll2018/{x}-dev") for x in FEW_FORMS]
    tables += [
        (f"sigmorphon2021/{x}.train", f"sigmorphon2021/{x}.dev") for x in ("see", "vro", "evn")
    ]
    for table, dev in tables:
        yield model_of(data / table, models), [], read_table(data / dev).filled()


def contests(model: Inflector, given: list[Row], gold: list[Row]) -> dict[str, list[Judged]]:
    """By the kind of row."""
    context, found = Context(model.known_forms(given)), defaultdict[str, list[Judged]](list)
    asked = [
        (model.question(r._replace(form=""), True, context), r)
        for r in Random(0).sample(gold, min(len(gold), MOST))
    ]
    answers = model.answer([question for question, _ in asked if question.case])
    for question, row in asked:
        if question.case and (contest := question.case.contest(answers)).forms:
            found[str(question.kind)].append((contest, row.forms))
    return found


def fit_vote(sets: Sequence[Cases]) -> dict[str, tuple[float, ...]]:
    """The weights with which the right forms win the vote most often. Each set counts alike."""
    flat = [(opinions, form, 1 / len(each)) for each in sets for opinions, form in each]
    x, entries, forms = list[list[float]](), [], dict[tuple[int, str], int]()
    for i, (opinions, _, _) in enumerate(flat):
        for opinion in opinions:
            for form, p in opinion.forms.items():
                entries.append((p, forms.setdefault((i, form), len(forms)), len(x)))
            x.append([(opinion.holder == h) * e for h in vote.WEIGHTS for e in opinion.evidence])
    values, *places = zip(*entries, strict=True)
    evidence, support = np.array(x), csr_array((values, tuple(places)))
    case, counts = np.array([i for i, _ in forms]), np.array([count for _, _, count in flat])
    is_right = np.array([form == flat[i][1] for i, form in forms])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares = np.exp(evidence @ weights)
        mass = support @ shares + 1e-100
        wins = mass**SHARPNESS / np.bincount(case, mass**SHARPNESS)[case]
        won = np.bincount(case, wins * is_right)
        # The 0.1 keeps a form that no one suggests from deciding much.
        by_mass = (counts / (won + 0.1))[case] * SHARPNESS * wins * (is_right - won[case]) / mass
        slope = (support.T @ by_mass * shares) @ evidence
        return DECAY * weights @ weights - counts @ np.log(won + 0.1), 2 * DECAY * weights - slope

    found = minimize(loss, np.zeros(evidence.shape[1]), jac=True, method="L-BFGS-B").x.round(1)
    return dict(zip(vote.WEIGHTS, map(tuple, found.reshape(2, -1).tolist()), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="has conll2017-paradigms/, conll2018/ and sigmorphon2021/"
    )
    parser.add_argument("models", type=Path, help="a model in this folder is not trained again")
    options = parser.parse_args()
    sets = [contests(*each) for each in dev_sets(options.data, options.models)]
    own = [trials for each in sets for trials in each.values() if len(trials) > 100]
    print("The vote:", fit_vote([[([*c.opinions], min(forms)) for c, forms in x] for x in own]))
    print("The ranking, under the vote's present weights:")
    for kind in sorted({kind for each in sets for kind in each}):
        trials = [trial for each in sets for trial in each.get(kind, [])]
        print(kind, fit_weights(trials, dict.fromkeys(Clues._fields, 0)))


if __name__ == "__main__":
    main()
