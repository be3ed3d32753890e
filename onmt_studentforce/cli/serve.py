"""`studentforce serve`."""

import os
import signal
import sys
from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.web.serve import serve


def run(options: Namespace) -> None:
    """`studentforce serve`: let people do the rounds in a browser."""
    sys.setswitchinterval(0.0005)  # Else each step of a request waits 5 ms for the guessing.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Ending a training kills its workers, and their locks are then cleared up with a warning.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    serve(**keywords(options), progress=True)
