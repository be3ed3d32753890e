"""Simulated rounds of `fill --keep`, and rules for what to ask. Prints Markdown."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import mean

from measure import measure
from tables import heading, row

from onmt_studentforce import Completion, Prediction, evaluate, fill
from onmt_studentforce.tables.table import read_table

LANGUAGES = "finnish", "german", "latin", "navajo", "russian"
MOST_CELLS, BLANKED = 16, 0.4
Cells = dict[tuple[str, str], str]  # forms, by lemma and tags
Rule = Callable[[Completion], list[Prediction]]
# Each rule, with the cells that it names in a round, and its rounds.
RULES: dict[str, tuple[Rule, int]] = {
    "As advised, 50": (lambda done: done.to_ask, 5),
    "At random, 100": (lambda done: Random(0).sample(done.predictions, 50), 2),
}


def sheet_of(path: Path) -> Cells:
    """The table's 50 words, each with at most 16 cells: the commonest."""
    rows, kept = read_table(path).filled(), Counter[str]()
    uses, cells = Counter(r.written_tags for r in rows), Cells()
    for r in sorted(rows, key=lambda r: (-uses[r.written_tags], r.written_tags)):
        kept[r.lemma] += 1
        cells |= {(r.lemma, r.written_tags): r.form} if kept[r.lemma] <= MOST_CELLS else {}
    return dict(sorted(cells.items()))


def measured(whole: Cells, work: Path) -> tuple[list[float], list[float]]:
    """The figures of a second round, and each rule's share of right cells among the first gaps."""
    gaps = set(Random(1).sample(sorted(whole), round(BLANKED * len(whole))))

    def rows(blank: set[tuple[str, str]]) -> list[tuple[str, str, str]]:
        return [(x, "" if (x, tags) in blank else form, tags) for (x, tags), form in whole.items()]

    def command(blank: set[tuple[str, str]], model: str) -> tuple[float, float]:
        (table := work / "table.tsv").write_text(
            "".join("\t".join(x) + "\n" for x in rows(blank)), "utf-8"
        )
        flags = "--keep", str(work / model), "-o", str(work / "out.tsv"), "--guess", "--overwrite"
        seconds = measure(
            [sys.executable, "-m", "onmt_studentforce", "fill", str(table), *flags]
        ).seconds
        return seconds, evaluate(rows(set()), work / "out.tsv", given=table).accuracy

    def wrong(done: Completion) -> list[tuple[str, str]]:
        return [(p.lemma, p.tags) for p in done.predictions if p.form != whole[p.lemma, p.tags]]

    first, before = command(gaps, "first")
    start = fill(rows(gaps), keep=work / "first", guess=True)
    left = gaps - {*Random(2).sample(wrong(start), min(10, len(wrong(start))))}
    shutil.copytree(work / "first", work / "second")
    (second, quick), (_, fresh) = command(left, "second"), command(left, "fresh")
    expected = fill(rows(left), keep=work / "second", guess=True).expected_accuracy
    shares = [before]
    for name, (rule, count) in RULES.items():
        done, blank, folder = start, set(gaps), shutil.copytree(work / "first", work / name)
        for _ in range(count):
            blank -= {(cell.lemma, cell.tags) for cell in rule(done)}
            done = fill(rows(blank), keep=folder, guess=True)
        shares.append(100 - 100 * len(wrong(done)) / len(gaps))
    return [first, second, quick, expected, fresh], shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2017-paradigms/")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES)
    options, lines = parser.parse_args(), []
    rounds = "First round (s)", "Second (s)", "Its accuracy", "Expected", "Trained afresh"
    heading("Sheet", *rounds, "No questions", *RULES)
    for name in options.languages:
        with tempfile.TemporaryDirectory() as work:
            parts = measured(
                sheet_of(options.data / f"conll2017-paradigms/{name}-train-medium"), Path(work)
            )
        lines.append([figure for part in parts for figure in part])
        row(name.title(), *lines[-1])
    row("Mean", *map(mean, zip(*lines, strict=True)))


if __name__ == "__main__":
    main()
