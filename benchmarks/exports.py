"""Exports beside their models and beside CTranslate2. Prints Markdown."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from accuracy import LANGUAGES, accuracy, read_gold
from default_model import many_rows, time_ctranslate2
from measure import Measurement, measure
from models import folder_of, model_of
from tables import heading, row

from onmt_studentforce import export
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.portable.inflector import Inflector

PROGRAM = sys.executable, "-m", "onmt_studentforce"


def scores(sources: Sources, models: Path, size: str, languages: list[str]) -> None:
    """`--dev` only spares the trial: the student is the same without it."""
    heading(f"Test, {size}", "Model", "Export", "Its mean confidence", "KB")
    lines = []
    for name in languages:
        table, dev, test = map(sources.path, sources.names(name, size))
        model, output = model_of(table, models), folder_of(table, models / "exports")
        if not (output / "model.onnx").exists():
            export(folder_of(table, models), table, output, dev=dev)
        gold = [
            cell for cell in read_gold(test) if not model.inventory.read(cell.written_tags).unseen
        ]
        pairs = [(cell.lemma, cell.written_tags) for cell in gold]
        both = model.predict(pairs), Inflector(output / "model.onnx").predict(pairs)
        own = [accuracy(gold, [p.form for p in found]) for found in both]
        kilobytes = (output / "model.onnx").stat().st_size / 1000
        lines.append([*own, 100 * mean(p.confidence for p in both[1]), kilobytes])
        row(name.title(), *lines[-1])
    row("Mean", *(f"{mean(column):.2f}" for column in zip(*lines, strict=True)))


def filtered(python: Path, folder: Path, words: Path, output: Path) -> Measurement:
    """Time an export's own program, from a file to a file."""
    return measure(
        ["sh", "-c", 'exec "$0" "$1" <"$2" >"$3"', python, folder / "inflector.py", words, output]
    )


def bare_python(folder: Path) -> Path:
    """That of a fresh environment with only ONNX Runtime."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "onnxruntime"], check=True)
    return folder / "bin/python"


def speed(sources: Sources, work: Path) -> None:
    python, lines = (
        bare_python(work / "bare"),
        [f"{r.lemma}\t{r.written_tags}\n" for r in many_rows(sources)],
    )
    heading("English", "Seconds", "Peak MB")

    def timed(name: str, result: Measurement) -> None:
        row(name, result.seconds, result.megabytes)

    for size in "low", "medium":
        table, model, out = (
            sources.path(f"conll2018/english-train-{size}"),
            work / size,
            work / f"{size}-onnx",
        )
        timed(f"`train`, {size}", measure([*PROGRAM, "train", table, "-o", model]))
        timed(f"`export`, {size}", measure([*PROGRAM, "export", model, table, "-o", out]))
        for name, count in ("100,000 rows", len(lines)), ("one word", 1):
            (words := work / "words.tsv").write_text("".join(lines[:count]), "utf-8")
            for what, folder in ("model", model), ("export", out):
                command: list[str | Path] = [
                    *PROGRAM,
                    "predict",
                    folder,
                    words,
                    "-o",
                    work / "out.tsv",
                    "--overwrite",
                ]
                timed(f"`predict` with the {what}, {name}", measure(command))
            timed(f"`inflector.py`, {name}", filtered(python, out, words, work / "out.tsv"))
    time_ctranslate2(sources, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="what is in this folder is not trained again")
    parser.add_argument("--data", type=Path, help="the shared-task files (default: download them)")
    parser.add_argument("--only", nargs="+", choices=["low", "medium", "speed"])
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    options = parser.parse_args()
    for part in options.only or ["low", "medium", "speed"]:
        if part == "speed":
            with tempfile.TemporaryDirectory() as work:
                speed(Sources(options.data), Path(work))
        else:
            scores(Sources(options.data), options.models, part, options.languages)


if __name__ == "__main__":
    main()
