"""Models that several benchmarks share, each trained once."""

import tempfile
from pathlib import Path

from onmt_studentforce import load
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.model.storage.folder import INDEX, write_folder
from onmt_studentforce.tables.table import read_table


def folder_of(table: Path, models: Path) -> Path:
    return models / table.parent.name / table.name


def model_of(table: Path, models: Path, analyzer: bool = False) -> Inflector:
    """What `studentforce train` gives, but for the folds: they only score, and change no form."""
    if not ((folder := folder_of(table, models)) / INDEX).exists():
        stages = Stages(read_table(table), TrainingOptions())
        stages.analyzes = analyzer
        with tempfile.TemporaryDirectory() as runs:
            learned = stages.learn(hold_out(stages.rows, table.name)._replace(folds=()), Path(runs))
        folder.mkdir(parents=True, exist_ok=True)
        write_folder(folder, learned.metadata, learned.weights)
    return load(folder)
