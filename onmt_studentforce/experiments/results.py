"""Finished runs: one JSON record each, and all of them as one small CSV table."""

import csv
import io
import json
from collections.abc import Iterable
from dataclasses import MISSING, asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Any

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.files import write_text

FORMAT = 3


@dataclass(frozen=True)
class Result:
    """The checkpoint is the best on dev. Scores without `dev_` in their names are on test."""

    system: str
    language: str
    size: str
    student_forcing: str  # empty where it is left to the model
    counter: str
    added: str  # options added to the system, as `name=value ...`
    seed: int
    dev_accuracy: float
    dev_edit_distance: float
    accuracy: float
    edit_distance: float
    normalized_edit_distance: float
    loop_rate: float
    best_step: int
    last_step: int
    insertions: int
    inserted_symbols: int
    insertion_example: str
    deletions: int
    deleted_symbols: int
    deletion_example: str
    dev_loop_rates: str  # "epoch:percent ..." for each validation
    changes: str
    settings: str
    data: str
    key: str
    bleu: float | None = None  # for sentences, where the other scores count words, not symbols
    chrf: float | None = None
    # Where a recipe has `searches`, each is a run on each input. `repeats.py` explains the counts.
    input: str = ""
    search: str = ""  # options of `onmt_translate`, as `name=value ...`
    length_ratio: float | None = None
    own_repeats: float | None = None
    kept_repeats: float | None = None
    loops: str = ""
    runs_on: str = ""
    lengths: str = ""
    format: int = FORMAT


def _result(values: dict[str, Any], where: str) -> Result:
    if str(values.get("format")).isdecimal() and int(values["format"]) > FORMAT:
        raise InputError(f"{where} is in format {values['format']}: upgrade onmt-studentforce")
    if str(values.get("format")) == "1":
        values = {"added": ""} | values
    if str(values.get("format")) in ("1", "2"):
        defaults = {f.name: f.default for f in fields(Result) if f.default is not MISSING}
        values = defaults | values | {"format": FORMAT}
    try:
        return Result(**{f.name: _typed(f.type, values[f.name]) for f in fields(Result)})
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{where} is not a run's result: {error} is missing or wrong") from None


def _typed(kind: Any, value: Any) -> Any:
    if kind == float | None:
        return None if value in ("", None) else float(value)
    return kind(value)


def read_csv(path: Path) -> list[Result]:
    """The results in a table of any format so far."""
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file)
        return [_result(row, f"{path}, line {reader.line_num}") for row in reader]


def write_csv(path: Path, results: Iterable[Result]) -> None:
    """Write results as a sorted table, so that the same results give the same file."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Result))
    writer.writerows(sorted(map(astuple, results)))
    write_text(path, text.getvalue())


class Store:
    """A grid's folder.

    `runs/<key>.json` also holds a run's options, its time and its predictions. `models` keeps the
    checkpoints of a recipe with `searches`, so that a new search needs no training.
    """

    def __init__(self, folder: Path) -> None:
        self._runs, self.table = folder / "runs", folder / "results.csv"
        self.models = folder.absolute() / "models"

    def load(self) -> dict[str, Result]:
        """The records, and the rows of the table that have none."""
        results = read_csv(self.table) if self.table.exists() else []
        for path in sorted(self._runs.glob("*.json")):
            try:
                values = dict(json.loads(path.read_bytes())["result"])
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{path} is damaged: delete it to repeat that run") from None
            results.append(_result(values, str(path)))
        return {result.key: result for result in results}

    def add(self, result: Result, details: dict[str, Any]) -> None:
        """Store one finished run."""
        self._runs.mkdir(parents=True, exist_ok=True)
        record = json.dumps({"result": asdict(result), **details}, ensure_ascii=False)
        write_text(self._runs / f"{result.key}.json", record)
