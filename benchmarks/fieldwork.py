"""The tables from fieldwork of the 2021 shared task. Prints their scores as Markdown."""

import argparse
import time
from pathlib import Path

from models import model_of
from tables import heading, row

from onmt_studentforce import evaluate, fill
from onmt_studentforce.tables.table import read_table

# Test accuracy of the best system for each language (Pimentel, Ryskina et al. 2021).
RECORD = {"see": 90.65, "vro": 98.26, "evn": 59.12}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has sigmorphon2021/")
    parser.add_argument("models", type=Path, help="a model in this folder is not trained again")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    options = parser.parse_args()
    columns = "Asked alone", "Beside the table", "Answers that differ", "`fill`", "Expected"
    heading(options.split, "Record, on test", *columns, "`fill` (s)")
    for name, record in RECORD.items():
        table, gold = (
            options.data / f"sigmorphon2021/{name}.{x}" for x in ("train", options.split)
        )
        given = [(r.lemma, r.written_form, r.written_tags) for r in read_table(table).rows]
        gaps = [(r.lemma, "", r.written_tags) for r in read_table(gold).rows]
        model = model_of(table, options.models)
        alone = model.predict([gap[::2] for gap in gaps], guess=True)
        beside = model.predict(given + gaps, guess=True, n_best=3)[len(given) :]
        differ = sum(a.form != b.form for a, b in zip(alone, beside, strict=True))
        start = time.perf_counter()
        filled = fill(given + gaps, guess=True)
        seconds = round(time.perf_counter() - start)
        scores = [f"{evaluate(gold, x).accuracy:.2f}" for x in (alone, beside, filled.predictions)]
        row(name, f"{record}", *scores[:2], differ, scores[2], filled.expected_accuracy, seconds)


if __name__ == "__main__":
    main()
