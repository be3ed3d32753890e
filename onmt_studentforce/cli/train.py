"""`studentforce train`."""

from argparse import Namespace

from onmt_studentforce.api.training import train


def run(options: Namespace) -> None:
    train(
        **{name: value for name, value in vars(options).items() if name != "command"}, progress=True
    )
