"""Changes one ingredient of a default network at a time, and records dev accuracy on low."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from accuracy import accuracy
from models import LANGUAGES
from records import add_record, read_records

from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.ensemble.job import train_member
from onmt_studentforce.ensemble.plan import first_jobs, second_jobs
from onmt_studentforce.ensemble.scheduling import choose
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.nn.stored import build_pipeline
from onmt_studentforce.tables.table import read_table

BASE, SECOND_STAGE = "first stage", "with the second stage"
CHANGES = {
    "edit": [
        BASE,
        SECOND_STAGE,
        "no made-up pairs",
        "no weight average",
        "no student forcing",
        "counter s",
    ],
    "pointer": [BASE, "no student forcing", "counter s"],
}


def measure(task: tuple[Sources, str, str, str]) -> float:
    sources, kind, change, language = task
    table, dev = (read_table(sources.path(name)) for name in sources.names(language, "low")[:2])
    plan = TrainingOptions(model=kind, counter="s" if change == "counter s" else "n")
    stages = Stages(
        table, replace(plan, student_forcing=0) if change == "no student forcing" else plan
    )
    split = hold_out(stages.rows, table.name).split
    with tempfile.TemporaryDirectory() as folder:
        (job,) = first_jobs(
            stages.options, stages.training_set(split.train), split.dev, Path(folder)
        )
        if change == "no made-up pairs":
            job = replace(job, settings=replace(job.settings, made_up_rate=0))
        elif change == "no weight average":
            job = replace(job, settings=replace(job.settings, average_decay=0))
        train_member(job)
        if change == SECOND_STAGE:
            (job,) = second_jobs([job], stages.training_set(stages.rows), Path(folder, "whole"))
            train_member(job)
        members, weights = choose([job])
    metadata = stages.metadata(None if change == SECOND_STAGE else split)
    model = build_pipeline(replace(metadata, members=members), weights)
    found = model.results([x._replace(form="") for x in dev.rows], 1, True, model.without_forms())
    return round(accuracy(dev.rows, [result.prediction.form for result in found]), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the shared-task files (default: download them)")
    parser.add_argument("--jobs", type=int, help="runs at once (default: one for each core)")
    options = parser.parse_args()
    done = {(x["model"], x["change"], x["language"]) for x in read_records("ingredients")}
    runs = [(kind, x, name) for kind, own in CHANGES.items() for x in own for name in LANGUAGES]
    tasks = [(Sources(options.data), *run) for run in runs if run not in done]
    for (_, kind, change, language), future in Workers(options.jobs).run(measure, tasks):
        record = {"model": kind, "change": change, "language": language, "dev": future.result()}
        add_record("ingredients", record)


if __name__ == "__main__":
    main()
