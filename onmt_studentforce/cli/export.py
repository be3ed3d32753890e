"""`studentforce export`."""

from argparse import Namespace

from onmt_studentforce.cli.parser import keywords
from onmt_studentforce.commands.export import export


def run(options: Namespace) -> None:
    """`studentforce export`: distil a model into one ONNX file."""
    export(**keywords(options), progress=True)
