"""Scores old spelling, with and without a list of today's words from `pip install wordfreq`."""

import re
import unicodedata
from argparse import Namespace
from functools import cache
from importlib import import_module
from pathlib import Path
from statistics import mean

from models import Trained, parser_for, trained
from records import table

from onmt_studentforce.model.word_list import Ranks, ranks_of
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import read_table

CORPORA = {"german-ridges": "de", "slovene-goo300k-bohoric": "sl"}
# Token accuracy of the best system, by the number of training tokens (Bollmann 2019, Table 6).
RECORDS = {1000: (75.0, 82.9), 10_000: (82.7, 89.6)}
RUNS = {1000: 3, 10_000: 1}  # each of the next so many tokens
READING = ReadOptions(letters="/,;~-?*")


@cache
def old_tokens(path: Path) -> list[tuple[str, str]]:
    """As published: in lower case and NFC, with no punctuation, and zeros for unchanged digits."""
    tokens = []
    for line in path.read_text("utf-8").splitlines():
        old, _, new = unicodedata.normalize("NFC", line.lower()).partition("\t")
        if re.findall(r"\d", old) == re.findall(r"\d", new):
            old, new = re.sub(r"\d", "0", old), re.sub(r"\d", "0", new)
        if all(any(unicodedata.category(c)[0] not in "PZ" for c in word) for word in (old, new)):
            tokens.append((old.strip(), new.strip()))
    return tokens


@cache
def todays_words(name: str) -> Ranks:
    return ranks_of(import_module("wordfreq").get_frequency_dict(CORPORA[name]))


def respeller(options: Namespace, name: str, size: int, run: int, has_list: bool) -> Trained:
    text = old_tokens(options.data / f"histnorm/{name}.train.txt")[run * size :][:size]
    words = todays_words(name) if has_list else {}
    return trained(
        options, f"histnorm/{name}-{size}-{run}", False, read_table(text, READING), words
    )


def accuracy(model: Trained, gold: list[tuple[str, str]]) -> float:
    found = model.inflector.predict([(old,) for old, _ in gold])
    return 100 * mean(x.form == new for x, (_, new) in zip(found, gold, strict=True))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, choices=RECORDS, default=RECORDS)
    options = parser.parse_args()
    for size in options.sizes:
        with table(f"old_spelling_{size}", "", "Ours", "With a list", "Best") as row:
            for name, record in zip(CORPORA, RECORDS[size], strict=True):
                gold = old_tokens(options.data / f"histnorm/{name}.test.txt")
                scores = (
                    mean(
                        accuracy(respeller(options, name, size, run, has_list), gold)
                        for run in range(RUNS[size])
                    )
                    for has_list in (False, True)
                )
                row(name.partition("-")[0].title(), *scores, record)


if __name__ == "__main__":
    main()
