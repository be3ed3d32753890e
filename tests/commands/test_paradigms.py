"""Known forms, `fill` and `check`, in a language whose lemmas do not show their plurals."""

import csv
import os
import subprocess
import time
from random import Random

import openpyxl
import pytest
from toy import BIN, shorten, write_table

from onmt_studentforce import InputError, Prediction, check, fill, load, train
from onmt_studentforce.commands.filling.asking import most_worth_asking
from onmt_studentforce.data.corpora.form_pairs import FormPairs
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.model.paradigms.analogy import Analogies, Pattern, without_stem
from onmt_studentforce.model.paradigms.words import LEMMA
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.tables.table import read_table

HEADER = ["noun", "gloss", "one", "many", "of many", "to many"]
RANDOM = Random(0)
STEMS = ["".join(RANDOM.choice(x) for x in ["kmnpst", "aiou"] * 2 + ["kmpt"]) for _ in range(24)]
PLURALS = [stem + ["er", "e", "en"][i % 3] for i, stem in enumerate(STEMS)]
SHEET = [
    [s, f"thing {i}", s, p, p, p + "s"] for i, (s, p) in enumerate(zip(STEMS, PLURALS, strict=True))
]
GAPS = [
    [*row[:3], *("" if k == i % 4 else c for k, c in enumerate(row[3:]))]
    for i, row in enumerate(SHEET)
]


@pytest.fixture(autouse=True)
def briefly(tmp_path, monkeypatch):
    """Trainings are short, and resume from a folder of their own."""
    shorten(monkeypatch, 120)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)


def test_a_known_form_decides_the_others(tmp_path):
    train([HEADER, *SHEET[:18]], tmp_path / "model", effort="quick", dev=[HEADER, *SHEET[18:19]])
    model = load(tmp_path / "model")
    assert [member.role for member in model.metadata.members] == ["inflector", "reinflector"]
    for ending in "er", "e", "en":
        rows = [
            ("tomak", f"tomak{ending}", "many"),
            ("tomak", "", "to many"),
            ("tomak", "", "of many"),
        ]
        predictions = model.predict(rows)[1:]
        assert [p.form for p in predictions] == [f"tomak{ending}s", f"tomak{ending}"]
        assert min(p.confidence for p in predictions) > 0.8
    # A form that is given is predicted from the lemma alone, or its score would be too good.
    alone = model.predict([("tomak", "to many")])[0]
    assert model.predict([("tomak", "tomake", "many"), ("tomak", "x", "to many")])[1] == alone


def test_a_workbook_is_filled_and_its_guesses_come_back_as_gaps(cli, tmp_path):
    book = openpyxl.Workbook()
    for row in [HEADER, *GAPS, ["pomit", "none", "pomit", "-", "—", "#DEF#"]]:
        book.active.append([cell or None for cell in row])
    book.save(source := tmp_path / "in.xlsx")
    output, listed = tmp_path / "out.xlsx", tmp_path / "guesses.csv"
    status, printed, log = cli(
        "fill", source, "-o", output, "--guesses", listed, "--effort", "quick", "--model", "hard"
    )
    assert (status, printed) == (0, "") and "Filled 18 of 18 gaps. About " in log
    assert log.partition("a speaker for:\n")[2].count("? (") == 10
    book = openpyxl.load_workbook(output)
    rows = list(book.active.iter_rows(min_row=2))
    assert [[cell.value for cell in row[:-1]] for row in rows[:-1]] == SHEET
    assert [cell.value for cell in rows[-1][3:-1]] == ["-", "—", "#DEF#"]
    for row, given in zip(rows, GAPS, strict=False):
        for cell, text in zip(row[:-1], given, strict=True):
            assert bool(cell.comment) == (cell.fill.patternType == "solid") == (not text)
    assert len(list(csv.DictReader(listed.open(encoding="utf-8")))) == 18
    assert cli("fill", source, "-o", output)[0] == 1

    rows[0][3].value = "corrected"
    book.save(output)
    again = read_table(output).rows
    assert again[1].form == "corrected" and sum(row.is_gap for row in again) == 17


def test_a_killed_fill_resumes(tmp_path):
    table, output = write_table(tmp_path / "t.tsv", [HEADER, *GAPS]), tmp_path / "out.tsv"
    command = [
        BIN / "studentforce",
        "fill",
        table,
        "-o",
        output,
        "--effort",
        "quick",
        "--model",
        "hard",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("%" in line or "done" in line for line in process.stderr)
        process.kill()
    time.sleep(0.3)  # The workers notice.
    assert not output.exists()
    done = subprocess.run(command, capture_output=True, text=True)
    assert "\nResuming" in done.stderr and "listed line by line" in done.stderr
    assert [line.split("\t")[:-1] for line in output.read_text().splitlines()] == [HEADER, *SHEET]
    assert sorted(os.listdir(tmp_path)) == ["out.tsv", "t.tsv"]


def test_check_lists_typos_and_swaps_and_no_other_word(cli, tmp_path):
    rows = [list(row) for row in SHEET]
    rows[3][2] = typo = rows[3][2][:-2] + rows[3][2][:-3:-1]
    rows[7][4:] = rows[7][:3:-1]
    table = write_table(tmp_path / "t.tsv", [HEADER, *rows])
    before = table.read_bytes()
    status, output, _ = cli("check", table, "--effort", "quick", "--model", "hard")
    found = list(csv.DictReader(output.splitlines(), delimiter="\t"))
    assert (status, table.read_bytes()) == (0, before)
    assert {(row["form"], row["tags"], row["expected"]) for row in found} >= {
        (typo, "one", STEMS[3]),
        (SHEET[7][5], "of many", SHEET[7][4]),
        (SHEET[7][4], "to many", SHEET[7][5]),
    }
    # A swapped form may also cast doubt on the cell that is always like it.
    assert {row["lemma"] for row in found} == {STEMS[3], STEMS[7]} and len(found) <= 4


def test_tables_that_cannot_be_filled_or_checked():
    with pytest.raises(InputError, match="no gaps"):
        fill([HEADER, *SHEET])
    with pytest.raises(InputError, match="too few forms"):
        check([HEADER, SHEET[0]])


def test_a_wide_sheet_has_no_columns_for_confidences(cli, model, tmp_path):
    table = write_table(tmp_path / "t", [("verb", "V;PST", "V;FUT"), ("kamo", "", "mu kamo")])
    assert cli("predict", model, table)[1] == "verb\tV;PST\tV;FUT\nkamo\tkamota\tmu kamo\n"
    assert "--guesses" in cli("predict", model, table, "--confidence")[2]


@pytest.mark.parametrize(
    ("words", "known", "expected"),
    [
        ([("Kind", "Kinder", "Kindern")], ("Brett", "Bretter"), "Brettern"),
        ([("Buch", "Bücher", "Buches")], ("Tuch", "Tücher"), "Tuches"),
        ([("katab", "yaktub", "maktub")], ("daras", "yadrus"), "madrus"),
        ([("kalem", "kalemlerde", "kalemlerden")], ("kitap", "kitaplarda"), "kitaplardan"),
    ],
)
def test_analogy(words, known, expected):
    patterns = [
        Pattern(without_stem(dict(zip([LEMMA, "A", "B"], w, strict=True))), ["N"], 1) for w in words
    ]
    analogies = Analogies(patterns, {LEMMA: known[0], "A": known[1]}, ["N"])
    forms = analogies.between("A", "B").forms
    assert max(forms, key=forms.get) == expected


def test_pairs_of_forms_are_new_in_each_epoch_and_no_more_than_the_rows():
    pairs = [Pair([*"ab", f"#T{i}"], [*"ab", str(i)]) for i in range(9)] + [
        Pair([*"c", "#T0"], [*"cd"])
    ]
    corpus = FormPairs(pairs, [range(9), [9]])
    first, second = (corpus.epoch(n, Random(n)) for n in (1, 2))
    assert first != second and first == corpus.epoch(1, Random(1))
    assert [e.target for e in first] == [e.target for e in corpus.examples]
    assert first[9] == corpus.examples[9]
    assert all(corpus.vocabulary.alphabet.lemma(e) != e.target for e in first)


def test_the_questions_for_a_speaker_are_doubtful_and_spread_over_words():
    cells = [
        Prediction(f"w{i}", "x", f"T{k}", 0.3 if i < 10 else 0.99)
        for i in range(30)
        for k in range(12)
    ]
    asked = most_worth_asking([Result(Row(cell.lemma, "", ()), cell, (), None) for cell in cells])
    assert sorted(cell.lemma for cell in asked) == [f"w{i}" for i in range(10)]
