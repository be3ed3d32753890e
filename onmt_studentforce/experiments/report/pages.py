"""Writes the report: one HTML file, and the same as Markdown with CSV tables and SVG figures."""

import base64
import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from pooch import file_hash

from onmt_studentforce.experiments.report import added_tables, figures, looping, tables
from onmt_studentforce.experiments.report.analysis import label
from onmt_studentforce.experiments.report.tables import Summary
from onmt_studentforce.experiments.results import Result
from onmt_studentforce.support.files import write_files, write_text
from onmt_studentforce.tables.files.text import for_spreadsheet

_METHOD = (
    "Scores are on test. The checkpoint is the best on dev, and a language's tuned P is the value "
    "above 0 and up to 0.5 that gains most on dev. ± is the standard deviation over seeds. "
    "Distance is Levenshtein's, divided by the gold form's length. Each p is from a two-sided "
    "paired permutation test, over seeds within a language and over languages otherwise; "
    "with n pairs it cannot fall below 2 / 2ⁿ. In figures, whiskers and bands are the standard "
    "deviation over seeds."
)


class Section(NamedTuple):
    """One heading of the report, with its figures as SVG text, by name."""

    name: str
    title: str
    text: str
    figures: Mapping[str, str | None]
    tables: list[Summary]


def _sections(runs: Sequence[Result]) -> list[Section]:
    everything, searches = (label([r for r in runs if bool(r.search) == x]) for x in (False, True))
    words = [result for result in everything if result.bleu is None]
    results = [result for result in words if not result.added]
    sections = [
        Section(
            "remedies",
            "Remedies for loops",
            "An arrow goes from the plain model to the remedy. A ratio is the share of the fault "
            "that is left, with a 95% interval over seeds and lines together. At equal length, "
            "each output is cut to the length of its counterpart. An output runs on if it is over "
            "twice as long as its reference. Right repeats are the references' own repeated "
            "trigrams that the outputs have too.",
            {},
            [looping.summary(searches, "remedies")],
        ),
        Section(
            "added",
            "What added options gain",
            "Word accuracy with each set of options, against the same system without them. "
            "The figure has a dot for each seed.",
            {"added": figures.added_options(words)},
            [added_tables.accuracy(words)],
        ),
        Section(
            "own-shares",
            "Each option's own share",
            "A combination against the same combination without one of its options.",
            {},
            [added_tables.own_shares(words)],
        ),
        Section(
            "added-loops",
            "Distance and loops with added options",
            "Loops are the percentage of predictions that loop.",
            {},
            [added_tables.loops(words)],
        ),
        Section(
            "sentences",
            "Translation",
            "The checkpoint is the best by dev chrF. Repetitions are outputs in which a word or "
            "phrase loops.",
            {},
            [added_tables.sentences([result for result in everything if result.bleu is not None])],
        ),
        Section(
            "accuracy",
            "Accuracy beside the 2018 shared task",
            "Ours are single models. The published figures (Cotterell et al. 2018) "
            "are mostly of ensembles.",
            {},
            tables.accuracy_tables(results),
        ),
        Section(
            "by-language",
            "Student forcing by language and size",
            "Teacher forcing against the tuned P, "
            "as in Figures 2 and 3 of Nicolai and Silfverberg (2020).",
            {
                "by-language-" + re.sub(r"\W+", "-", system): figure
                for system, figure in figures.by_language(results).items()
            },
            [tables.by_language(results)],
        ),
        Section(
            "error-reduction",
            "Error reduction",
            "The share of the teacher's errors that the tuned P removes, as in their Figure 4.",
            {"error-reduction": figures.error_reduction(results)},
            [tables.error_reduction(results)],
        ),
        Section(
            "against-p",
            "Score against P",
            "Each P against P = 0, on the same languages and seeds.",
            {"against-p": figures.against_p(results)},
            [tables.against_p(results)],
        ),
        Section(
            "slips",
            "Insertions and deletions",
            "Runs of extra or missing symbols in one test set, and their mean length. In the "
            "examples, extra symbols are in brackets and each missing one is an underscore.",
            {},
            [tables.insertions_and_deletions(results)],
        ),
        Section(
            "loops",
            "The counter",
            "The percentage of predictions that loop, by epoch and mode. Each p is against mode n.",
            {"loops": figures.loops(results)},
            [tables.counter(results)],
        ),
        Section(
            "added-by-language",
            "Added options by language",
            "Word accuracy.",
            {},
            [added_tables.by_language(words)],
        ),
        Section(
            "remedies-by-language",
            "Trained remedies for loops, by language",
            "As above.",
            {},
            [looping.summary(looping.plainly_searched(searches), "remedies-by-language", True)],
        ),
    ]
    return [section for section in sections if any(table.rows for table in section.tables)]


def write_report(results: Sequence[Result], folder: Path, overwrite: bool = False) -> Path:
    """Write the report into a folder, and return the path of its HTML page."""
    write_files(folder, report_files(results), overwrite)
    return folder / "report.html"


def update_report(results: Sequence[Result], folder: Path, overwrite: bool) -> Path:
    """A grid's report grows with it, so a file that is still as it was written is replaced."""
    files, record = report_files(results), folder / ".report.json"
    written = json.loads(record.read_bytes()) if record.exists() else {}
    ours = [
        n for n in files if (folder / n).exists() and file_hash(str(folder / n)) == written.get(n)
    ]
    write_files(folder, {name: files[name] for name in files if name not in ours}, overwrite)
    write_files(folder, {name: files[name] for name in ours}, overwrite=True)
    write_text(record, json.dumps({name: file_hash(str(folder / name)) for name in files}))
    return folder / "report.html"


def report_files(results: Sequence[Result]) -> dict[str, str]:
    """The text of each of the report's files, by name."""
    sections = _sections(results)
    files: dict[str, str] = {}
    for section in sections:
        files |= {f"{name}.svg": figure for name, figure in section.figures.items() if figure}
        for table in section.tables:
            text = io.StringIO()
            csv.writer(text).writerows(
                map(for_spreadsheet, row) for row in (table.columns, *table.rows)
            )
            files[f"{table.name}.csv"] = text.getvalue()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    environment.filters["literal"] = lambda text: re.sub(
        r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split())
    )
    for name in "report.html", "report.md":
        files[name] = environment.get_template(f"{name}.jinja").render(
            sections=sections, runs=len(results), method=_METHOD
        )
    return files
