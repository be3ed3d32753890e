"""Paradigm completion on the 2017 shared task's files. Prints its scores as Markdown."""

import argparse
from pathlib import Path
from statistics import mean

from models import model_of
from tables import heading, row

from onmt_studentforce import evaluate
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.tables.table import read_table

# Test accuracy of the best system for each language, on low and medium (Cotterell et al. 2017).
BEST = {
    "arabic": (80.4, 90.2),
    "english": (84.4, 84.0),
    "finnish": (76.3, 89.5),
    "german": (74.7, 77.6),
    "latin": (52.0, 84.6),
    "navajo": (35.5, 47.1),
    "russian": (46.2, 85.7),
    "turkish": (87.7, 98.7),
}
SIZES = ["low", "medium"]


def accuracies(model: Inflector, covered: Path, gold: Path) -> list[float]:
    """On the blank cells: with the known forms, and from the lemma alone."""
    alone = [(cell.lemma, cell.written_tags) for cell in read_table(covered).rows]
    predictions = (model.predict(table, guess=True) for table in (covered, alone))
    return [evaluate(gold, each, given=covered).accuracy for each in predictions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2017-paradigms/")
    parser.add_argument("models", type=Path, help="a model in this folder is not trained again")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    options = parser.parse_args()
    folder = options.data / "conll2017-paradigms"
    for size in options.sizes:
        heading(f"{size}, {options.split}", "Ours", "From the lemma alone", "Best of 2017, on test")
        lines = []
        for name, published in BEST.items():
            files = (folder / f"{name}-{x}-{options.split}" for x in ("covered", "uncovered"))
            model = model_of(folder / f"{name}-train-{size}", options.models)
            lines.append([*accuracies(model, *files), published[SIZES.index(size)]])
            row(name.title(), *lines[-1])
        row("Mean", *map(mean, zip(*lines, strict=True)))


if __name__ == "__main__":
    main()
