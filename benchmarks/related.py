"""Records what `--related` adds on language pairs of the 2019 shared task."""

import argparse
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

from accuracy import accuracy
from records import Record, add_record, read_records

from onmt_studentforce import train
from onmt_studentforce.ensemble.plan import RELATED
from onmt_studentforce.model.storage.folder import read_weights
from onmt_studentforce.nn.stored import build_pipeline
from onmt_studentforce.tables.table import read_table

PAIRS = {"occitan": "spanish", "czech": "latin", "greek": "bengali"}


def measure(data: Path, language: str, seed: int) -> Record:
    """The option only adds networks, so the model without it is the rest."""
    source = data / f"sigmorphon2019/{PAIRS[language]}--{language}"
    related = source / f"{PAIRS[language]}-train-high"
    with tempfile.TemporaryDirectory() as folder:
        model = train(source / f"{language}-train-low", folder, related=related, seed=seed)
        own = [m for m in model.metadata.members if not m.name.startswith(RELATED)]
        weights = read_weights(Path(folder), model.metadata)
    models = build_pipeline(replace(model.metadata, members=own), weights), model.pipeline
    splits = {split: read_table(source / f"{language}-{split}").rows for split in ("dev", "test")}
    return {
        split: [
            round(accuracy(rows, [x.prediction.form for x in m.results(rows, guess=True)]), 2)
            for m in models
        ]
        for split, rows in splits.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sigmorphon2019/")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    done = {(r["seed"], r["language"]) for r in read_records("related")}
    for seed, language in product(range(1, options.seeds + 1), PAIRS):
        if (seed, language) not in done:
            run = {"seed": seed, "language": language}
            add_record("related", run | measure(options.data, language, seed))


if __name__ == "__main__":
    main()
