"""`studentforce check`."""

from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.commands.check import check, suspect_rows
from onmt_studentforce.tables.files.grid import is_workbook
from onmt_studentforce.tables.files.output import write_rows


def run(options: Namespace) -> None:
    """`studentforce check`: list a table's likely typos."""
    suspects = check(**keywords(options), progress=True)
    if not options.output or is_workbook(options.output):
        write_rows(suspect_rows(suspects))
