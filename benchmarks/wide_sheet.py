"""Times known forms on a made-up sheet of 300 columns, and the reading and scoring of a table."""

import argparse
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from random import Random

from records import table

from onmt_studentforce import evaluate, train
from onmt_studentforce.commands.filling.context import read_options, survey
from onmt_studentforce.tables.table import read_table

CELLS = list(product(range(6), range(5), range(10)))
HEADER = ["verb", *(f"V;T{a};M{b};P{c}" for a, b, c in CELLS)]
BLANKED = 0.05


def paradigm(random: Random) -> list[str]:
    """Its class, which shows in each suffix's vowel, cannot be told from its lemma."""
    stem = "".join(random.choice(x) for x in ["kmnpstl", "aeiou"] * 3)[:-1]
    v = random.choice("aiu")
    return [
        stem,
        *(
            f"{stem}{v}{'kmnpst'[a]}{v}{'lrjwh'[b]}{'eo'[c % 2]}{'kmnpt'[c // 2]}"
            for a, b, c in CELLS
        ),
    ]


def seconds(work: Callable[[], object]) -> float:
    """Of processor time, on all cores together."""
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a large one, with lemmas, forms and tags")
    large, random = parser.parse_args().table, Random(0)
    count = len(read_table(large).rows)
    jobs: dict[str, tuple[int, Callable[[], object]]] = {
        "Reading": (count, lambda: read_table(large)),
        "Scoring": (count, lambda: evaluate(large, large)),
    }
    with tempfile.TemporaryDirectory() as folder:
        learned = [HEADER, *(paradigm(random) for _ in range(20))]
        model = train(learned, folder, effort="quick", dev=[HEADER, paradigm(random)]).pipeline
    sheet = [
        [x if not i or random.random() > BLANKED else "" for i, x in enumerate(paradigm(random))]
        for _ in range(200)
    ]
    rows = read_table([HEADER, *sheet], read_options(model)).rows
    gaps = [cell for cell in rows if cell.is_gap]
    jobs["Gaps with known forms"] = (
        len(gaps),
        lambda: model.results(gaps, context=survey(model, rows, "")),
    )
    with table("rows_a_second", *jobs) as row:
        row(*(count / seconds(work) for count, work in jobs.values()))


if __name__ == "__main__":
    main()
