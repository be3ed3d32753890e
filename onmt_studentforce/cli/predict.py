"""`studentforce predict`."""

import gc
from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.commands.predict import predict


def run(options: Namespace) -> None:
    """Fill the table."""
    gc.set_threshold(200_000, 50)  # A full collection would walk through all of torch.
    predict(**keywords(options), progress=True, prints=True)
