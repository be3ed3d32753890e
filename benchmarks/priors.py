"""Fits the weights that every model starts from on dev sets, and writes `model/priors.yaml`."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import yaml
from models import (
    CELL_FILLING,
    COMMON,
    LANGUAGES,
    WITH_PARADIGMS,
    Trained,
    as_rows,
    blanked,
    parser_for,
    sheet_of,
    trained,
)
from old_spelling import CORPORA, READING, old_tokens, respeller

from onmt_studentforce import model as package
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble import evaluation
from onmt_studentforce.ensemble.evaluation import Outcome
from onmt_studentforce.model.analysis.analyzer import Analyzer
from onmt_studentforce.model.loglinear import NOISE, Example, fit, priors, rank
from onmt_studentforce.model.pipeline import Context
from onmt_studentforce.model.storage.folder import read_weights
from onmt_studentforce.model.storage.metadata import NetworkRole
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.tables.table import read_table

MOST, ENOUGH = 700, 300  # rows that are asked of one set, and that it counts for at most
GIVEN = 0.18  # the share of a new word's forms, about as in the shared task
PRECISION = 2.0
COVERED = 0.9  # the share of the lemmas that a dictionary is taken to have
# In inflection a list is not known to help, so it starts with no say beside the networks.
NO_SAY = {"list: networks": 0.7, "list: is none of these": -2.5}
TREEBANK = 5000  # tokens
Sets = Iterator[tuple[Trained, list[Outcome]]]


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


def dev_sets(options: argparse.Namespace) -> Sets:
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


def without_lemmas(options: argparse.Namespace) -> Sets:
    """The given cells that large sheets hold out, and the gaps of small ones."""
    large = [f"{x}-{n}" for x in CELL_FILLING for n in (2, 3)] + [f"{x}-common" for x in COMMON]
    for name in large:
        if not (model := trained(options, f"cell-filling/{name}.csv")).pipeline.task.has_lemmas:
            yield model, model.outcomes
    for name in "arabic", "latin", "navajo", "russian":
        dev = read_table(options.data / f"conll2017-paradigms/{name}-uncovered-dev").filled()
        gaps = blanked(sheet := sheet_of(dev, 50, 12), 0.65)
        cells = sorted({tags for _, tags in sheet})
        lemmas = sorted({lemma for lemma, _ in sheet})
        wide = read_table([{x: gaps.get((lemma, x), "-") for x in cells} for lemma in lemmas])
        model = trained(options, f"sheets/{name}-no-lemma", table=wide)
        gold = [
            row._replace(form=sheet[lemmas[row.line - 1], row.written_tags])
            for row in wide.rows
            if row.is_gap
        ]
        yield model, asked(model, wide.rows, gold)


def with_lists(options: argparse.Namespace) -> Sets:
    """The words of old spelling that training lacks."""
    for name, run in product(CORPORA, range(2)):
        model = respeller(options, name, 1000, run, has_list=True)
        dev = read_table(old_tokens(options.data / f"histnorm/{name}.dev.txt"), READING).filled()
        new = [row for row in by_cell(dev) if not model.pipeline.lexicon.has_lemma(row.lemma)]
        yield model, asked(model, [], new)


def fitted(sets: Sequence[Sequence[Example]], noise: float = 0.0) -> dict[str, float]:
    """Fit on all sets together. A large one counts no more than `ENOUGH` rows."""
    examples = [x._replace(share=min(ENOUGH / len(own), 1)) for own in sets for x in own]
    names = Counter(name for x in examples for own in x.candidates.values() for name in own)
    return fit(examples, dict.fromkeys(sorted(names), 0.0), PRECISION, noise)


def for_forms(
    options: argparse.Namespace, sources: Callable[[argparse.Namespace], Sets], *bases: str
) -> None:
    """Fit the weights of those features that these sets have, and the calibration of `bases`."""
    sets = list(sources(options))
    with_forms = ([x for x in outcomes if x.ranking.candidates] for _, outcomes in sets)
    priors()["forms"] |= fitted(list(map(evaluation.examples_to_rank, with_forms)), NOISE)
    examples = []
    for model, outcomes in sets:
        held = len(model.outcomes)
        weights, fair = evaluation.fit_ranker(outcomes[:held])
        ranked = fair + [outcome.ranked_by(weights) for outcome in outcomes[held:]]
        examples.append(evaluation.examples_to_calibrate(ranked))
    priors()["confidence"] |= {k: x for k, x in fitted(examples).items() if k.startswith(bases)}


def for_analyses(options: argparse.Namespace) -> None:
    """The medium sets, some with a dictionary too, and running text with its function words."""
    text, dev = (read_table(next(options.data.glob(f"ud/*-{x}.conllu"))) for x in ("train", "dev"))
    text.rows[TREEBANK:] = []
    models = [(trained(options, "ud/treebank", True, text), dev.filled())]
    for name in LANGUAGES:
        rows = read_table(options.data / f"conll2018/{name}-dev").filled()[:ENOUGH]
        models.append((trained(options, f"conll2018/{name}-train-medium", True), rows))
    analyzers = [(Analyzer(model.pipeline), rows) for model, rows in models]
    for (model, rows), name in zip(models[1::2], LANGUAGES[::2], strict=False):
        large = read_table(options.data / f"conll2018/{name}-train-high").filled()
        analyzers.append((analyzer := Analyzer(model.pipeline), rows))
        lemmas = {row.lemma for row in (*large, *rows) if Random(row.lemma).random() < COVERED}
        analyzer.listed = WordList.of(lemmas)
    sets = [(each, evaluation.analyses_to_rank(each, rows)) for each, rows in analyzers]
    weights = fitted([[*own.values()] for _, own in sets], NOISE)
    examples = [
        evaluation.analyses_to_calibrate(
            each, {row: rank(x.candidates, weights) for row, x in own.items()}
        )
        for each, own in sets
    ]
    # The treebank is the only text, so it counts as much as the others together.
    priors()["analyses"] = weights
    for name in examples[0]:
        priors()[name] = fitted([own[name] for own in examples + examples[:1] * 9])


def main() -> None:
    parser = parser_for(__doc__)
    jobs: dict[str, Callable[[argparse.Namespace], None]] = {
        "forms": lambda x: for_forms(x, dev_sets, "from lemma", "from forms"),
        "no-lemma": lambda x: for_forms(x, without_lemmas, "no lemma"),
        "lists": lambda x: for_forms(x, with_lists, "from a list"),
        "analyses": for_analyses,
    }
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    options = parser.parse_args()
    for name in options.only:
        jobs[name](options)
    listed = (x for x in [*priors()["forms"]] if x.startswith("list, in respelling"))
    priors()["forms"] |= {x.replace(", in respelling", ""): 0.0 for x in listed} | NO_SAY
    text = yaml.safe_dump(priors(), allow_unicode=True, sort_keys=False)
    path = Path(package.__file__).with_name("priors.yaml")
    path.write_text(f"# benchmarks/priors.py writes this file.\n{text}", encoding="utf-8")


if __name__ == "__main__":
    main()
