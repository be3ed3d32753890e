"""Inputs unlike those of training, on which a decoder is likelier to loop."""

from collections.abc import Sequence
from itertools import cycle

from onmt_studentforce.data.rows import Row
from onmt_studentforce.support.errors import InputError

LONGER = 1.5  # times the longest lemma of training
_SHARED_START = 2  # letters


def joined(lines: Sequence[str]) -> list[str]:
    """Each two sentences as one line."""
    return [f"{first} {second}" for first, second in zip(lines[::2], lines[1::2], strict=False)]


def compounds(rows: Sequence[Row], training: Sequence[Row]) -> list[Row]:
    """Made-up compounds, with other lemmas in front of each lemma and its form alike.

    Only single words whose form starts as the lemma does can be lengthened in that way.
    """
    words = [row for row in rows if " " not in row.lemma + row.form]
    kept = [row for row in words if row.form.startswith(row.lemma[:_SHARED_START])]
    if not kept:
        raise InputError("long words need forms that start as their lemmas do")
    least = LONGER * max(len(row.lemma) for row in training)
    others, long = cycle(row.lemma for row in reversed(words)), []
    for row in kept:
        front = ""
        while len(front + row.lemma) < least:
            front += next(others)
        long.append(row._replace(lemma=front + row.lemma, form=front + row.form))
    return long
