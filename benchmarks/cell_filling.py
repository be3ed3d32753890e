"""Scores sheets with no lemma, on the gaps of Silfverberg and Hulden's (2018) benchmark."""

import csv
from argparse import Namespace
from statistics import mean

from models import CELL_FILLING, COMMON, parser_for, trained
from records import table

from onmt_studentforce.commands.filling.context import survey
from onmt_studentforce.model.screening import never_given
from onmt_studentforce.tables.table import read_table

# Scored from the published outputs of their ensemble.
RECORDS = {
    "2": dict(zip(CELL_FILLING, (84.6, 81.7, 83.6, 87.4, 87.7), strict=True)),
    "3": dict(zip(CELL_FILLING, (93.4, 93.1, 91.0, 94.8, 94.6), strict=True)),
    "common": dict(zip(COMMON, (63.6, 27.3), strict=True)),
}


def scored(options: Namespace, name: str, given: str) -> tuple[float, float]:
    """Return the accuracy on a sheet's gaps, and the one that `fill --guess` expects."""
    sheet, gold = (
        f"cell-filling/{name}-{x}.csv" for x in (given, "common-" * (given == "common") + "gold")
    )
    cells, forms = (
        [*csv.reader((options.data / path).read_text("utf-8").splitlines())]
        for path in (sheet, gold)
    )
    model, rows = trained(options, sheet).pipeline, read_table(options.data / sheet).rows
    context = survey(model, rows, sheet)._replace(never_given=never_given(rows))
    results = model.results([row for row in rows if row.is_gap], guess=True, context=context)
    right = sum(x.form == forms[row.line - 1][row.column or 0] for row, x, *_ in results)
    expected = mean(x.confidence for _, x, *_ in results if x.form)
    return 100 * right / sum(row.count("") for row in cells), 100 * expected


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--given", nargs="+", choices=RECORDS, default=RECORDS)
    options = parser.parse_args()
    for given in options.given:
        with table(f"cell_filling_{given}", "", "Ours", "Expected", "Record", means=True) as row:
            for name, record in RECORDS[given].items():
                row(name.replace("-", " ").capitalize(), *scored(options, name, given), record)


if __name__ == "__main__":
    main()
