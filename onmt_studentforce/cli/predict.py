"""`studentforce predict`."""

import sys
from argparse import Namespace
from dataclasses import fields

from onmt_studentforce.api.fill import FillOptions, fill_table
from onmt_studentforce.api.inflector import load


def run(options: Namespace) -> None:
    def warn(text: str) -> None:
        print(f"studentforce: {text}", file=sys.stderr)

    model = load(options.model)
    if not model.description.finished:
        warn(f"the training of {options.model} has not finished; this is its best model so far.")
    settings = FillOptions(
        **{field.name: getattr(options, field.name) for field in fields(FillOptions)}
    )
    fill_table(model, options.table, options.output, settings, warn)
