"""The models that several benchmarks share. Their networks are trained once, and then resumed."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from onmt_studentforce import Inflector, export
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.evaluation import Outcome, pipeline_of
from onmt_studentforce.ensemble.split import hold_out, hold_out_like
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.experiments.report.tables import load_published
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.storage.folder import write_folder
from onmt_studentforce.model.word_list import Ranks
from onmt_studentforce.tables.table import Table, read_table

PUBLISHED = load_published()
LANGUAGES = list(PUBLISHED["accuracy"])  # of 2018
WITH_PARADIGMS = "arabic", "english", "finnish", "german", "latin", "navajo", "russian", "turkish"
FIELDWORK = {"see": "Seneca", "vro": "Võro", "evn": "Evenki"}
CELL_FILLING = "german-nouns", "finnish-nouns", "latin-nouns", "spanish-verbs", "finnish-verbs"
COMMON = "finnish-nouns", "spanish-verbs"  # which also have a sheet of their commonest forms
Cells = dict[tuple[str, str], str]  # forms, by lemma and tags


class Trained(NamedTuple):
    """A model, and how it did on its held-out rows."""

    pipeline: Pipeline
    outcomes: list[Outcome]
    folder: Path

    @property
    def inflector(self) -> Inflector:
        return Inflector(self.pipeline)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of the shared tasks' files")
    parser.add_argument("models", type=Path, help="networks in this folder are not trained again")
    return parser


def trained(
    options: argparse.Namespace,
    name: str,
    analyzer: bool = False,
    table: Table | None = None,
    words: Ranks | None = None,
) -> Trained:
    """Train as `train` does, or on a table with gaps as `fill` does.

    The folds are left out: they change no form, and only score and calibrate on new lemmas.
    """
    table, runs = table or read_table(options.data / name), options.models / name
    stages, gaps = Stages(table, TrainingOptions()), [row for row in table.rows if row.is_gap]
    stages.analyzes, stages.words = analyzer, words or {}
    trial = hold_out_like(gaps, stages.rows, name) if gaps else hold_out(stages.rows, name)
    metadata, weights, outcomes = stages.learn(trial._replace(folds=()), runs)
    (folder := runs / "model").mkdir(exist_ok=True)
    write_folder(folder, metadata, weights)
    return Trained(pipeline_of(metadata, weights), outcomes, folder)


def exported(options: argparse.Namespace, language: str) -> tuple[Trained, Path]:
    """Train on a medium set of 2018 with an analyzer, and export. `dev` only spares the trial."""
    rows, dev = (f"conll2018/{language}-{x}" for x in ("train-medium", "dev"))
    model, folder = trained(options, rows, analyzer=True), options.models / rows / "export"
    if not (folder / "model.onnx").exists():
        export(model.folder, options.data / rows, folder, dev=options.data / dev)
    return model, folder


def read_gold(path: Path) -> list[Row]:
    """Read every row of a shared task's file. Its scorer counts a starred form like any other."""
    return [row._replace(form=row.form or row.written_form) for row in read_table(path).rows]


def sheet_of(rows: Sequence[Row], words: int, cells: int) -> Cells:
    """Take so many of a table's words, each with at most so many cells: the commonest."""
    lemmas = sorted({row.lemma for row in rows})
    chosen, kept = Random(0).sample(lemmas, min(words, len(lemmas))), Counter[str]()
    uses, sheet = Counter(row.written_tags for row in rows), Cells()
    for row in sorted(rows, key=lambda row: (-uses[row.written_tags], row.written_tags)):
        kept[row.lemma] += 1
        if row.lemma in chosen and kept[row.lemma] <= cells:
            sheet[row.lemma, row.written_tags] = row.form
    return dict(sorted(sheet.items()))


def blanked(sheet: Cells, share: float) -> Cells:
    """Blank a random share of the forms."""
    return sheet | dict.fromkeys(Random(1).sample(sorted(sheet), round(share * len(sheet))), "")


def as_rows(sheet: Cells) -> list[tuple[str, str, str]]:
    return [(lemma, form, tags) for (lemma, tags), form in sheet.items()]
