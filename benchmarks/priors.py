"""Fits the weights that every model starts from on dev sets, and writes `model/priors.yaml`."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import yaml
from models import (
    LANGUAGES,
    WITH_PARADIGMS,
    Trained,
    as_rows,
    blanked,
    parser_for,
    sheet_of,
    trained,
)

from onmt_studentforce import model as package
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble import evaluation
from onmt_studentforce.ensemble.evaluation import Outcome
from onmt_studentforce.model.analysis.analyzer import Analyzer
from onmt_studentforce.model.loglinear import NOISE, Example, fit, priors, rank
from onmt_studentforce.model.pipeline import Context
from onmt_studentforce.model.storage.folder import read_weights
from onmt_studentforce.model.storage.metadata import NetworkRole
from onmt_studentforce.tables.table import read_table

MOST, ENOUGH = 700, 300  # rows that are asked of one set, and that it counts for at most
GIVEN = 0.18  # the share of a new word's forms, about as in the shared task
PRECISION = 2.0
LISTED = 10.0  # No training can weigh a user's dictionary, whose words are to win where they fit.
TREEBANK = 5000  # tokens


def asked(model: Trained, given: Sequence[Row], gold: Sequence[Row]) -> list[Outcome]:
    """The model's held-out rows, and some of the gold ones."""
    rows = Random(0).sample(gold, min(len(gold), MOST))
    context = Context(model.pipeline.known_forms(given))
    rankings = model.pipeline.rankings([row._replace(form="") for row in rows], 1, True, context)
    return [*model.outcomes, *map(Outcome, rows, rankings)]


def one_network(model: Trained) -> Trained:
    """Keep one `edit` network, as `--effort quick` and `--model` do."""
    metadata = model.pipeline.metadata
    edit = next(x for x in metadata.members if x.settings.kind == "edit" and not x.backward)
    metadata = replace(metadata, members=[edit, *metadata.having(NetworkRole.REINFLECTOR)])
    return Trained(
        evaluation.pipeline_of(metadata, read_weights(model.folder, metadata)), [], model.folder
    )


def dev_sets(options: argparse.Namespace) -> Iterator[tuple[Trained, list[Outcome]]]:
    """Whole paradigms of new words, half-filled sheets, sparse tables, and fieldwork."""
    for name in WITH_PARADIGMS:
        dev = read_table(options.data / f"conll2017-paradigms/{name}-uncovered-dev").filled()
        given = [row for row in dev if Random(str(row.key)).random() < GIVEN]
        for size in "low", "medium":
            model = trained(options, f"conll2017-paradigms/{name}-train-{size}")
            yield model, asked(model, given, sorted({*dev} - {*given}, key=lambda row: row.key))
        gaps = blanked(sheet := sheet_of(dev, 30, 12), 0.4)
        model = trained(options, f"sheets/{name}", table=read_table(as_rows(gaps)))
        gold = read_table(as_rows({key: x for key, x in sheet.items() if not gaps[key]})).rows
        yield model, asked(model, [], gold)
    sparse = product(LANGUAGES, ["low", "medium"])
    tables = [(f"conll2018/{x}-train-{size}", f"conll2018/{x}-dev") for x, size in sparse]
    tables += [(f"sigmorphon2021/{x}.train", f"sigmorphon2021/{x}.dev") for x in ("vro", "evn")]
    for table, rows in tables:
        model, gold = trained(options, table), read_table(options.data / rows).filled()
        yield model, asked(model, [], gold)
        if table.startswith("conll2018"):
            yield (single := one_network(model)), asked(single, [], gold[:ENOUGH])


def fitted(sets: Sequence[Sequence[Example]], noise: float = 0.0) -> dict[str, float]:
    """Fit on all sets together. A large one counts no more than `ENOUGH` rows."""
    examples = [x._replace(share=min(ENOUGH / len(own), 1)) for own in sets for x in own]
    names = Counter(name for x in examples for own in x.candidates.values() for name in own)
    return fit(examples, dict.fromkeys(sorted(names), 0.0), PRECISION, noise)


def for_forms(options: argparse.Namespace) -> None:
    sets = list(dev_sets(options))
    with_forms = ([x for x in outcomes if x.ranking.candidates] for _, outcomes in sets)
    priors()["forms"] = fitted(list(map(evaluation.examples_to_rank, with_forms)), NOISE)
    examples = []
    for model, outcomes in sets:
        held = len(model.outcomes)
        weights, fair = evaluation.fit_ranker(outcomes[:held])
        ranked = fair + [outcome.ranked_by(weights) for outcome in outcomes[held:]]
        examples.append(evaluation.examples_to_calibrate(ranked))
    priors()["confidence"] = fitted(examples)


def for_analyses(options: argparse.Namespace) -> None:
    """The medium sets, and running text, which has function words and numbers."""
    text, dev = (read_table(next(options.data.glob(f"ud/*-{x}.conllu"))) for x in ("train", "dev"))
    text.rows[TREEBANK:] = []
    models = [(trained(options, "ud/treebank", True, text), dev.filled())]
    for name in LANGUAGES:
        rows = read_table(options.data / f"conll2018/{name}-dev").filled()[:ENOUGH]
        models.append((trained(options, f"conll2018/{name}-train-medium", True), rows))
    analyzers = [(Analyzer(model.pipeline), rows) for model, rows in models]
    sets = [(each, evaluation.analyses_to_rank(each, rows)) for each, rows in analyzers]
    weights = fitted([[*own.values()] for _, own in sets], NOISE) | {"listed": LISTED}
    examples = [
        evaluation.analyses_to_calibrate(
            each, {row: rank(x.candidates, weights) for row, x in own.items()}
        )
        for each, own in sets
    ]
    # The treebank is the only text, so it counts as much as the others together.
    priors().update(
        {"analyses": weights, "analysis confidence": fitted(examples + examples[:1] * 9)}
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["forms", "analyses"])
    options = parser.parse_args()
    for name, job in ("forms", for_forms), ("analyses", for_analyses):
        if options.only in (None, name):
            job(options)
    text = yaml.safe_dump(priors(), allow_unicode=True, sort_keys=False)
    path = Path(package.__file__).with_name("priors.yaml")
    path.write_text(f"# benchmarks/priors.py writes this file.\n{text}", encoding="utf-8")


if __name__ == "__main__":
    main()
