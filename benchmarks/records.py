"""Prints measurements, and keeps them in `results/`, from where the manual takes them."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

RESULTS = Path(__file__).parents[1] / "results"
Record = dict[str, Any]


def shown(cell: Any) -> str:
    """Write a figure with one decimal, or with three digits if it is small."""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 200 else f"{cell:.1f}" if cell >= 10 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


@contextmanager
def table(name: str, *columns: str, means: bool = False) -> Iterator[Callable[..., None]]:
    """Give a function that adds a row. A finished table replaces `results/tables/NAME.csv`.

    With `means`, a last row has the mean of each column but the first.
    """
    rows: list[tuple[Any, ...]] = []

    def row(*cells: Any) -> None:
        rows.append(cells)
        print(*map(shown, cells), sep="\t", flush=True)

    row(*columns)
    yield row
    if means:
        row("Mean", *map(mean, [*zip(*rows[1:], strict=True)][1:]))
    with open(RESULTS / "tables" / f"{name}.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(shown, cells) for cells in rows)


def read_table(name: str) -> list[list[str]]:
    """Read a table back, its heading first."""
    with open(RESULTS / "tables" / f"{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_records(name: str) -> list[Record]:
    """Read the finished runs of a benchmark that can resume."""
    path = RESULTS / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def add_record(name: str, record: Record) -> None:
    """Keep one more run."""
    print(record, flush=True)
    with open(RESULTS / f"{name}.jsonl", "a", encoding="utf-8") as file:
        print(json.dumps(record), file=file)
