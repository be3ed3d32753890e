"""`studentforce words`."""

import sys
from argparse import Namespace

from onmt_studentforce.data.grid import read_lines
from onmt_studentforce.data.tokens import join_tokens


def run(options: Namespace) -> None:
    for line in read_lines(options.file, "utf-8"):
        tokens, tab, score = line.rstrip("\r\n").partition("\t")
        word = join_tokens(tokens.split(), options.spaced)
        sys.stdout.buffer.write(f"{word}{tab}{score}\n".encode())
