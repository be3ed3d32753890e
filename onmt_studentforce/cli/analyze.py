"""`studentforce analyze`."""

from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.commands.analyze import analyze


def run(options: Namespace) -> None:
    """`studentforce analyze`: give each word's lemmas and tags."""
    analyze(**keywords(options), progress=True, prints=True)
