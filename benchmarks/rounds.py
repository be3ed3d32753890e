"""Simulates work on half-filled sheets: `fill`, its rounds beside fresh runs, and what to ask."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from statistics import mean

from measure import measure
from models import Cells, as_rows, blanked, sheet_of
from records import Record, add_record, read_records

from onmt_studentforce import Completion, evaluate, fill
from onmt_studentforce.tables.table import read_table

LANGUAGES = "finnish", "german", "latin", "navajo", "russian"
WORDS, CELLS, BLANKED, ROUNDS = 30, 12, 0.4, 5


def right(done: Completion, whole: Cells) -> int:
    return sum(p.form == whole[p.lemma, p.tags] for p in done.predictions)


def edits(sheet: Cells, first: Cells, whole: Cells, done: Completion) -> Iterator[Cells]:
    """Six single edits: a form added, corrected and deleted, each a regular and an irregular one.

    `first` is the `sheet` with one wrong form. The first round has guessed the regular ones.
    """
    random, (slip,) = Random(2), (key for key in sheet if sheet[key] != first[key])
    guessed = {(p.lemma, p.tags): p.form == whole[p.lemma, p.tags] for p in done.predictions}
    given = [key for key in sheet if sheet[key] and key != slip]
    for is_regular in True, False:
        key = random.choice([key for key in guessed if guessed[key] == is_regular] or [*guessed])
        yield first | {key: whole[key]}
    yield sheet
    yield first | {(key := random.choice(given)): irregular(key, whole)}
    yield first | {random.choice(given): ""}
    yield first | {slip: ""}


def irregular(key: tuple[str, str], whole: Cells) -> str:
    """Another form of the same word."""
    others = {form for (lemma, _), form in whole.items() if lemma == key[0]} - {whole[key]}
    return Random(3).choice(sorted(others) or [whole[key] + key[0][0]])


def command(sheet: Cells, whole: Cells, model: Path) -> tuple[float, float]:
    """Run `fill`. Returns its accuracy and its processor time, start-up included."""
    source, output = model.with_name("sheet.tsv"), model.with_name("filled.tsv")
    source.write_text("".join("\t".join(row) + "\n" for row in as_rows(sheet)), "utf-8")
    flags = "--keep", model, "-o", output, "--guess", "--overwrite"
    run = measure([sys.executable, "-m", "onmt_studentforce", "fill", source, *flags])
    return evaluate(as_rows(whole), output, given=source).accuracy, run.processor_seconds


def asking(sheet: Cells, whole: Cells, model: Path, at_random: bool) -> float:
    """The share of the first gaps that are right after fifty questions, ten in each round."""
    sheet, gaps = dict(sheet), [*sheet.values()].count("")
    done = fill(as_rows(sheet), keep=model, guess=True)
    for _ in range(ROUNDS):
        cells = Random(0).sample(done.predictions, 10) if at_random else done.to_ask
        sheet |= {(x.lemma, x.tags): whole[x.lemma, x.tags] for x in cells}
        done = fill(as_rows(sheet), keep=model, guess=True)
    return 100 - 100 * (len(done.predictions) - right(done, whole)) / gaps


def simulate(whole: Cells, work: Path) -> Record:
    sheet = blanked(whole, BLANKED)
    slip = Random(4).choice([key for key in sheet if sheet[key]])
    first, kept = sheet | {slip: irregular(slip, whole)}, work / "first"
    done = fill(as_rows(first), keep=kept, guess=True)
    copies = (shutil.copytree(kept, work / str(i)) for i in count())
    figures = {
        "expected": done.expected_accuracy,
        "right": 100 * right(done, whole) / len(done.predictions),
        "as advised": asking(first, whole, next(copies), at_random=False),
        "at random": asking(first, whole, next(copies), at_random=True),
    }
    runs = [
        (*command(edited, whole, next(copies)), *command(edited, whole, work / f"fresh-{i}"))
        for i, edited in enumerate(edits(sheet, first, whole, done))
    ]
    names = "round", "round seconds", "fresh", "fresh seconds"
    figures |= zip(names, map(mean, zip(*runs, strict=True)), strict=True)
    return {name: round(figure, 2) for name, figure in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2017-paradigms/")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES)
    options, done = parser.parse_args(), {record["language"] for record in read_records("rounds")}
    for name in (name for name in options.languages if name not in done):
        rows = read_table(options.data / f"conll2017-paradigms/{name}-train-medium").filled()
        with tempfile.TemporaryDirectory() as work:
            figures = simulate(sheet_of(rows, WORDS, CELLS), Path(work))
        add_record("rounds", {"language": name} | figures)


if __name__ == "__main__":
    main()
