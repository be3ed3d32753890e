"""`studentforce publish`."""

from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.web.publish import publish


def run(options: Namespace) -> None:
    """`studentforce publish`: write a table's page, spell checker and word list."""
    publish(**keywords(options), progress=True)
