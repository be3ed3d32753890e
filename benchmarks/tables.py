"""Prints Markdown tables, and keeps measurements in a file of JSON lines."""

import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def row(*cells: Any) -> None:
    texts = (
        f"{c:.3g}"
        if isinstance(c, float) and c < 100
        else f"{c:,.0f}"
        if isinstance(c, float)
        else str(c)
        for c in cells
    )
    print("| " + " | ".join(texts) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def add_record(path: Path, record: Record) -> None:
    with open(path, "a", encoding="utf-8") as file:
        print(json.dumps(record), file=file)
