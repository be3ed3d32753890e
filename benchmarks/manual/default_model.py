"""The tables of the default model. Any other name is that of a table in `results/tables/`."""

from collections import defaultdict
from collections.abc import Callable
from statistics import mean

from records import read_records, read_table, shown

from manual import markdown
from onmt_studentforce.scoring.significance import sign_flip

ROWS = {"low": "100", "medium": "1,000", "high": "10,000"}
# Each lexicon's name, and the word error of the organisers' baseline on test (Ashby et al. 2021).
LEXICONS = {
    "ady": ("Adyghe", 22),
    "gre": ("Greek", 21),
    "ice": ("Icelandic", 12),
    "rum": ("Romanian", 10),
    "wel_sw": ("Welsh", 10),
    "kor": ("Korean", 16.3),
    "dut": ("Dutch", 14.7),
}


def __getattr__(name: str) -> Callable[[], str]:
    if name.startswith("_"):
        raise AttributeError(name)
    heading, *rows = read_table(name)
    return lambda: markdown(heading, rows)


def _side_by_side(tables: dict[str, str]) -> str:
    """Join tables that have the same rows. Each one's label stands before its first heading."""
    (heading, *rows), *others = (read_table(name) for name in tables.values())
    first, *labels = tables
    heading[1] = f"{first}: {heading[1].lower()}"
    for label, ((_, start, *rest), *own) in zip(labels, others, strict=True):
        heading += [f"{label}: {start.lower()}", *rest]
        rows = [[*a, *b[1:]] for a, b in zip(rows, own, strict=True)]
    return markdown(heading, rows)


def inflection() -> str:
    return _side_by_side({f"{ROWS[x]} rows": f"inflection_{x}" for x in ("low", "medium")})


def confidence() -> str:
    return _side_by_side({f"{ROWS[x]} rows": f"confidence_{x}" for x in ("low", "medium")})


def paradigms() -> str:
    return _side_by_side({"10 paradigms": "paradigms_low", "50 paradigms": "paradigms_medium"})


def cell_filling() -> str:
    return _side_by_side({"Two forms": "cell_filling_2", "Three": "cell_filling_3"})


def old_spelling() -> str:
    return _side_by_side({"1,000 tokens": "old_spelling_1000", "10,000": "old_spelling_10000"})


def headline() -> str:
    tables = {
        "Inflection from 100 rows, ten languages": "inflection_low",
        "From 1,000 rows": "inflection_medium",
        "Blank cells, from 10 whole paradigms, eight languages": "paradigms_low",
        "From 50 paradigms": "paradigms_medium",
    }
    rows = ([label, *read_table(name)[-1][1:]] for label, name in tables.items())
    return markdown(["Mean test accuracy", "This tool", "Each language's best entry"], rows)


def _of_sheets(columns: dict[str, str]) -> str:
    records = sorted(read_records("rounds"), key=lambda record: record["language"])
    rows = [[x["language"].title(), *(float(x[key]) for key in columns)] for x in records]
    rows.append(["Mean", *(mean(x[key] for x in records) for key in columns)])
    return markdown(["", *columns.values()], ([*map(shown, row)] for row in rows))


def filling() -> str:
    asked = {"as advised": "After 50 questions", "at random": "After 50 at random"}
    return _of_sheets({"expected": "Expected", "right": "Right"} | asked)


def rounds() -> str:
    times = {"round seconds": "Round (s)", "fresh seconds": "Fresh (s)"}
    return _of_sheets({"round": "Round", "fresh": "Fresh `fill`"} | times)


def lexicons() -> str:
    errors = {x["lexicon"]: x["word_error"] for x in read_records("lexicons")}
    names, baseline = zip(*LEXICONS.values(), strict=True)
    ours = (f"{errors[code]:g}" for code in LEXICONS)
    return markdown(["Word error", *names], [["Ours", *ours], ["Baseline", *baseline]])


def cmudict() -> str:
    rows = (
        [
            x["system"].title(),
            *map(shown, (x["word_error"], x["phone_error"], round(x["train_seconds"] / 60))),
        ]
        for x in read_records("lexicons")
        if x["lexicon"] == "cmudict"
    )
    return markdown(["CMUdict", "Word error", "Phone error", "Training (min)"], rows)


def related() -> str:
    scores = defaultdict(list)
    for record in read_records("related"):
        scores[record["language"].title()].append(record["test"])
    rows = (
        [x, *(shown(mean(own)) for own in zip(*pairs, strict=True))] for x, pairs in scores.items()
    )
    return markdown(["", "Without", "With `--related`"], rows)


def ingredients() -> str:
    scores: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for record in read_records("ingredients"):
        scores[record["model"], record["change"]][record["language"]] = record["dev"]
    rows = []
    for (kind, change), own in scores.items():
        gains = [score - scores[kind, "first stage"][name] for name, score in own.items()]
        if change != "first stage":
            rows.append([f"`{kind}`", change, f"{mean(gains):+.1f}", f"{sign_flip(gains):.2g}"])
    return markdown(["Network", "Change", "Dev accuracy", "p"], rows)
