"""Corrupts 2% of each table's forms, and counts those that `check` lists near its top."""

import argparse
from pathlib import Path
from random import Random

from records import table

from onmt_studentforce import check
from onmt_studentforce.data.rows import Row
from onmt_studentforce.tables.table import read_table

CORRUPTED, TOP = 0.02, 0.05
TABLES = {
    "Russian paradigms": "conll2017-paradigms/russian-train-medium",
    "English paradigms": "conll2017-paradigms/english-train-medium",
    "Finnish, with few forms of each word": "conll2018/finnish-train-medium",
}


def corrupt(cell: Row, rows: list[Row], random: Random) -> str:
    """A letter dropped, added, replaced or out of order, or else the form of another cell."""
    form, letter = cell.form, random.choice(random.choice(rows).form.replace(" ", ""))
    i = random.randrange(len(form))
    others = [other.form for other in rows if other.lemma == cell.lemma]
    slips = [
        form[:i] + form[i + 1 :],
        form[:i] + letter + form[i:],
        form[:i] + letter + form[i + 1 :],
        form[:i] + form[i + 1 : i + 2] + form[i] + form[i + 2 :],
        random.choice(others),
    ]
    slip = " ".join(random.choice(slips).split())
    return slip if slip not in ("", form) else corrupt(cell, rows, random)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2017-paradigms/ and conll2018/")
    data, columns = parser.parse_args().data, ("Forms", "Listed", "Corrupted")
    with table("checking", "", *columns, f"Of those, in the first {TOP:.0%} of forms") as row:
        for name, path in TABLES.items():
            rows, random = read_table(data / path).rows, Random(1)
            chosen = random.sample(range(len(rows)), round(CORRUPTED * len(rows)))
            wrong = {i: corrupt(rows[i], rows, random) for i in chosen}
            found = check(
                [(r.lemma, wrong.get(i, r.form), r.written_tags) for i, r in enumerate(rows)]
            )
            first = {suspect.line - 1 for suspect in found[: round(TOP * len(rows))]}
            row(name, len(rows), len(found), len(wrong), len(first & wrong.keys()))


if __name__ == "__main__":
    main()
