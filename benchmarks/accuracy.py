"""Trains the default model on shared tasks, and prints its scores and times as Markdown."""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import cast

from models import folder_of
from tables import Record, add_record, heading, read_records, row

from onmt_studentforce import train
from onmt_studentforce.config.training_options import EFFORTS
from onmt_studentforce.data.rows import Row
from onmt_studentforce.experiments.report.tables import load_published
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.model.networks import search_settings
from onmt_studentforce.model.pooling import pool
from onmt_studentforce.model.predictions import Prediction
from onmt_studentforce.nn.groups import Group
from onmt_studentforce.nn.runtime import small_network_mode
from onmt_studentforce.scoring.evaluation import judge
from onmt_studentforce.tables.table import read_table

PUBLISHED = load_published()
LANGUAGES = list(PUBLISHED["accuracy"])
# The best system for each language on the small sets of 2022 (Kodner et al. 2022).
BEST_OF_2022 = {"ara": 66.6, "got": 61.4, "hun": 65.0, "kor": 50.5, "pol": 78.4, "tur": 85.8}
BINS = 5


def accuracy(gold: Sequence[Row], forms: Sequence[str]) -> float:
    guesses = [r._replace(form=form) for r, form in zip(gold, forms, strict=True)]
    return round(judge(gold, guesses, spaced=False).accuracy, 2)


def networks(model: Inflector, dev: Sequence[Row]) -> dict[str, list[float]]:
    """For each kind of network, its accuracy alone and that of the others without it."""
    ensemble = model.networks.ensemble
    groups = cast(list[Group], ensemble.proposers)
    weights, power = ensemble.weights, ensemble.power
    if len(groups) == 1:
        return {}
    queries = (model.question(r, guess=True).queries or [r.key] for r in dev)
    sources = [model.task.source(*own[0]) for own in queries]
    settings = search_settings(1)
    with small_network_mode():
        proposals = [group.propose(sources, settings, None) for group in groups]

    def pooled(chosen: list[int]) -> float:
        words = zip(*(proposals[i] for i in chosen), strict=True)
        best = (pool(word, [weights[i] for i in chosen], power)[0] for word in words)
        return accuracy(dev, [model.task.form(candidate.tokens) for candidate in best])

    places = defaultdict(list)
    for i, group in enumerate(groups):
        places[group.networks[0].settings.kind + " backward" * group.backward].append(i)
    return {
        kind: [pooled(own), pooled([i for i in range(len(groups)) if i not in own])]
        for kind, own in places.items()
    }


def calibration(gold: Sequence[Row], predictions: Sequence[Prediction]) -> list[list[float]]:
    """For each range of confidence: the words, their summed confidence, and the right ones."""
    bins = [[0.0, 0.0, 0.0] for _ in range(BINS)]
    for r, prediction in zip(gold, predictions, strict=True):
        totals = bins[min(int(prediction.confidence * BINS), BINS - 1)]
        for i, value in enumerate([1, prediction.confidence, prediction.form == r.form]):
            totals[i] += value
    return [[round(total, 2) for total in totals] for totals in bins]


def files(options: argparse.Namespace, size: str, language: str) -> list[Path]:
    if size == "2022":
        return [
            options.data / f"sigmorphon2022/{language}{end}"
            for end in ("_small.train", ".dev", ".gold")
        ]
    sources = Sources(options.data)
    return list(map(sources.path, sources.names(language, size)))


def read_gold(path: Path) -> list[Row]:
    """Every row of a shared task's file. Its scorer counts a starred form like any other."""
    return [r._replace(form=r.form or r.written_form) for r in read_table(path).rows]


def measure(table: Path, others: Sequence[Path], effort: str, models: Path | None) -> Record:
    """Training sees the training table alone, so the dev set is as new to it as the test set."""
    dev, test = map(read_gold, others)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        model = train(
            table, folder_of(table, models) if models else folder, effort=effort, overwrite=True
        )
        seconds = round(time.perf_counter() - start)
    on_dev, on_test = (
        [each.prediction for each in model.results(rows, guess=True)] for rows in (dev, test)
    )

    def unseen(
        rows: list[Row], predictions: list[Prediction]
    ) -> tuple[list[Row], list[Prediction]]:
        places = [i for i, r in enumerate(rows) if r.tags not in model.inventory.sets]
        return [rows[i] for i in places], [predictions[i] for i in places]

    new_rows, on_new_rows = unseen(test, on_test)
    return {
        "seconds": seconds,
        "dev": accuracy(dev, [p.form for p in on_dev]),
        "test": accuracy(test, [p.form for p in on_test]),
        "unseen": accuracy(new_rows, [p.form for p in on_new_rows]),
        "networks": networks(model, dev),
        "calibration": calibration(dev, on_dev),
        "unseen calibration": calibration(*unseen(dev, on_dev)),
    }


def report(effort: str, size: str, records: Sequence[Record]) -> None:
    others = ["Unseen tag sets", "Best"] if size == "2022" else PUBLISHED["systems"]
    heading(f"`{effort}`, {size}", "Seconds", "Dev", "Test", *others)
    lines = {}
    for r in records:
        name = r["language"]
        rest = (
            [r["unseen"], BEST_OF_2022[name]]
            if size == "2022"
            else PUBLISHED["accuracy"][name][size]
        )
        lines[name] = [r["dev"], r["test"], *rest]
        row(name.title(), r["seconds"], *(f"{x:.1f}" for x in lines[name]))
    means = (f"{mean(column):.1f}" for column in zip(*lines.values(), strict=True))
    row("Mean", round(mean(r["seconds"] for r in records)), *means)
    if kinds := records[0]["networks"]:
        heading("Network", "Dev, alone", "Dev, the others")
        for kind in kinds:
            row(kind, *(mean(r["networks"][kind][i] for r in records) for i in (0, 1)))
    for key, title in ("calibration", "all"), ("unseen calibration", "unseen tag sets"):
        heading(f"Confidence on dev, {title}", "Words", "Mean (%)", "Right (%)")
        for i in range(BINS):
            words, *totals = map(sum, zip(*(r[key][i] for r in records), strict=True))
            if words:
                shares = (100 * total / words for total in totals)
                row(f"{i / BINS:g} to {(i + 1) / BINS:g}", int(words), *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="what is in this file is not measured again")
    parser.add_argument("--data", type=Path, help="the shared-task files (default: download them)")
    parser.add_argument("--models", type=Path, help="keep the models here, for other benchmarks")
    parser.add_argument("--effort", choices=EFFORTS, default="normal")
    parser.add_argument(
        "--sizes",
        nargs="*",
        choices=["low", "medium", "high", "2022"],
        default=[],
        help="2022 needs --data",
    )
    parser.add_argument("--languages", nargs="+", choices=[*LANGUAGES, *BEST_OF_2022])
    options = parser.parse_args()
    done = {(r["effort"], r["size"], r["language"]) for r in read_records(options.records)}
    for size in options.sizes:
        for language in options.languages or (BEST_OF_2022 if size == "2022" else LANGUAGES):
            run = {"effort": options.effort, "size": size, "language": language}
            if tuple(run.values()) not in done:
                table, *others = files(options, size, language)
                add_record(
                    options.records, run | measure(table, others, options.effort, options.models)
                )
    groups = defaultdict(list)
    for record in read_records(options.records):
        groups[record["effort"], record["size"]].append(record)
    for (effort, size), records in groups.items():
        report(effort, size, sorted(records, key=lambda record: record["language"]))


if __name__ == "__main__":
    main()
