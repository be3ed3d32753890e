"""Rounds of work on a sheet: kept models, reasons, classes, accepting and marked suspects."""

import shutil
import subprocess
from collections import Counter

import openpyxl
import pytest
from openpyxl.styles import PatternFill
from toy import CASES, csv_rows, shorten

from onmt_studentforce import InputError, check, fill, load
from onmt_studentforce.commands.checking.causes import with_common_causes
from onmt_studentforce.commands.checking.suspects import Found, Suspect
from onmt_studentforce.commands.filling.classes import find_classes
from onmt_studentforce.config import sizes
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.rows import Origin
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.tables.table import read_table

NOUNS, COMPLETE = CASES / "nouns.csv", csv_rows(CASES / "nouns-complete.csv")
QUICK = {"effort": "quick", "model": "hard"}
GREEN = "FF00FF00"


@pytest.fixture(autouse=True)
def briefly(tmp_path, monkeypatch):
    shorten(monkeypatch, 200)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The folder of a first round, and its result."""
    folder = tmp_path_factory.mktemp("round")
    with pytest.MonkeyPatch.context() as patch:
        shorten(patch, 200)
        return folder, fill(NOUNS, keep=folder / "model", classes=folder / "classes.csv", **QUICK)


@pytest.fixture
def again(first, tmp_path):
    """The keywords for a later round."""
    return QUICK | {"keep": shutil.copytree(first[0] / "model", tmp_path / "model")}


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save(path)
    return path


def shade(cell):
    return cell.fill.fgColor.rgb if cell.fill.patternType == "solid" else None


def test_a_later_round_goes_on_and_learns_the_corrections(again):
    rows, events = csv_rows(NOUNS), []
    rows[2][7] = "undabus"
    done = fill(rows, progress=events.append, **again)
    assert "Going on from" in (log := "\n".join(map(str, events))) and "with 1 new" in log
    assert "Training" not in log and done.expected_accuracy > 80
    assert load(again["keep"]).inflect("unda", "gender=f;nom pl") == "undabus"


@pytest.mark.parametrize("change", ["rows", "options"])
def test_a_round_starts_afresh_after_much_change(again, change):
    events, rows = [], csv_rows(NOUNS)[: 20 if change == "rows" else None]
    fill(rows, progress=events.append, seed=1 + (change == "options"), **again)
    assert "changed too much" in "\n".join(map(str, events))


def test_a_round_goes_on_also_where_a_fresh_model_would_have_other_networks(again, monkeypatch):
    monkeypatch.setattr(sizes, "SIZES", (sizes.SIZES[1]._replace(rows=0),))
    rows, before = csv_rows(NOUNS), load(again["keep"]).metadata.members
    rows[2][7] = "undae"
    fill(rows, **again)
    for old, new in zip(before, load(again["keep"]).metadata.members, strict=True):
        assert (new.settings, {*new.symbols["source"]}) == (old.settings, {*old.symbols["source"]})
        assert new.sha256 != old.sha256


def test_another_model_is_not_replaced_unasked(model, again):
    other = [
        [f"x{cell}" if i and cell and k != 2 else cell for k, cell in enumerate(row)]
        for i, row in enumerate(csv_rows(NOUNS))
    ]
    for table, folder in (NOUNS, model), (other, again["keep"]):
        with pytest.raises(InputError, match="already holds a model"):
            fill(table, keep=folder, **QUICK)


def test_each_guess_names_a_word_that_it_is_like(first):
    forms = {row[0]: row[3:] for row in csv_rows(NOUNS)}
    for guess in first[1].predictions:
        source, target = guess.reason.removeprefix("like ").partition(",")[0].split(" → ")
        assert any(target in own and source in [lemma, *own] for lemma, own in forms.items())
        assert target[-1] == guess.form[-1]


def test_classes(first):
    header, *rows = csv_rows(first[0] / "classes.csv")
    assert header[:6] == ["class", "words", "told apart by", "members", "lemma", "nom sg"]
    assert sorted((row[4], row[header.index("gen pl")], row[1]) for row in rows) == [
        ("…a", "…arum", "12"),
        ("…um", "…orum", "12"),
        ("…us", "…orum", "12"),
    ]


def test_classes_that_a_lemma_cannot_tell_apart():
    endings = [("e", "en"), ("e", "es"), ("er", "es")]
    stems = [a + b + c for a in "kmt" for b in "aiou" for c in ("lt", "nk")]
    rows = [[x, x + "s", *(x + end for end in endings[i % 3])] for i, x in enumerate(stems)]
    table = read_table([["noun", "gen sg", "nom pl", "dat pl"], *rows])
    found = find_classes(table.rows, [], Stages(table, TrainingOptions()).paradigms)
    assert [each.telling for each in found] == [["dat pl"], ["nom pl", "dat pl"], ["nom pl"]]


@pytest.mark.parametrize("through", ["openpyxl", "soffice"])
def test_an_accepted_guess_gets_its_own_shade_back(again, tmp_path, through):
    if through == "soffice" and not shutil.which(through):
        pytest.skip("LibreOffice is not installed")
    book = openpyxl.load_workbook(path := workbook(tmp_path / "in.xlsx", csv_rows(NOUNS)))
    book.active["H3"].fill = PatternFill("solid", fgColor=GREEN)
    book.active["A2"].fill = PatternFill("solid", fgColor="FFDDEBF7")  # nearly one of ours
    book.save(path)
    fill(path, path, overwrite=True, **again)
    sheet = (book := openpyxl.load_workbook(path)).active
    assert "Why: like " in sheet["H3"].comment.text and "To accept" in sheet["H3"].comment.text
    assert shade(sheet["H3"]) not in (GREEN, None)
    assert (
        sheet["L3"].value.startswith("nom pl: undae (") and "gen pl: undarum" in sheet["L3"].value
    )
    sheet["L3"] = None
    sheet["J3"] = "undabus"
    book.save(path)
    if through == "soffice":
        command = (
            "soffice",
            f"-env:UserInstallation={tmp_path.as_uri()}/office",
            "--convert-to",
            "xlsx",
        )
        subprocess.run([*command, "--outdir", tmp_path / "saved", path], check=True)
        path = tmp_path / "saved" / path.name
    fill(path, path, overwrite=True, **again)
    sheet = openpyxl.load_workbook(path).active
    assert [
        (sheet[x].value, shade(sheet[x]), sheet[x].comment) for x in ("H3", "I3", "J3", "A2")
    ] == [
        ("undae", GREEN, None),
        ("undarum", None, None),
        ("undabus", None, None),
        ("ventus", "FFDDEBF7", None),
    ]
    assert any(cell.comment for row in sheet.iter_rows() for cell in row)
    fill(path, path, overwrite=True, accept=0, **again)
    marked = [
        c for row in openpyxl.load_workbook(path).active for c in row if c.comment or shade(c)
    ]
    assert [cell.coordinate for cell in marked] == ["A2", "H3"]


def test_accepted_guesses_are_learned_and_stay_ours(first, again, tmp_path):
    level = sorted(p.confidence for p in first[1].predictions)[9] + 1e-9
    fill(NOUNS, tmp_path / "out.csv", accept=level, **again)
    origins = Counter(row.origin for row in read_table(tmp_path / "out.csv").rows)
    assert (origins[Origin.GUESS], origins[Origin.ACCEPTED]) == (10, len(first[1].predictions) - 10)
    with pytest.raises(InputError, match="from 0 to 1"):
        fill(NOUNS, accept=95)


def test_a_cleared_guess_is_not_offered_again(again, tmp_path):
    events, path, offered = [], tmp_path / "out.csv", []
    fill(NOUNS, path, progress=events.append, **again)
    assert "It holds the table's words" in str(events[-1])
    for _ in range(2):
        rows = csv_rows(path)
        offered.append(rows[2][7])
        rows[2][7] = ""
        fill(rows, path, overwrite=True, **again)
    (row,) = (row for row in read_table(path).rows if row.rejected)
    assert {*row.rejected} == {*offered} - {""} and offered[0] == "undae"
    assert row.written_form not in row.rejected


def test_a_column_that_no_word_has_is_one_question():
    asked = fill(CASES / "ask-list.csv", **QUICK).to_ask
    assert [(cell.lemma, cell.tags) for cell in asked[2:]] == [("katii", "imp 1sg")]
    assert {cell.lemma for cell in asked[:2]} == {"zoo"}


def test_check_marks_a_copy(tmp_path):
    rows = [list(row) for row in COMPLETE]
    rows[4][8] = "cibrum"
    found = check(workbook(tmp_path / "in.xlsx", rows), tmp_path / "out.xlsx", **QUICK)
    assert [(x.cell, x.form, x.expected) for x in found] == [("I5", "cibrum", "ciborum")]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [[cell.value for cell in row] for row in sheet] == rows
    assert [c.coordinate for row in sheet for c in row if c.comment and shade(c)] == ["I5"]
    assert "ciborum\nWhy: like " in sheet["I5"].comment.text
    assert not any(row.is_gap for row in read_table(tmp_path / "out.xlsx").rows)


@pytest.mark.parametrize(("column", "odd", "right"), [(0, "mruus", "murus"), (2, "f", "m")])
def test_one_odd_cell_stands_for_the_suspects_that_it_explains(first, column, odd, right):
    rows = [list(row) for row in COMPLETE]
    rows[7][column] = odd
    table = read_table(rows)

    def search(rewrite):
        """Doubts three forms of murus, unless both its headword and its gender are right."""
        own = [row for x in table.rows if x.line == 8 and (row := rewrite(x))][1:4]
        own = [row for row in own if row.lemma != "murus" or "GENDER=M" not in row.tags]
        return [Found(row, Suspect(row.lemma, row.form, "", "x", 2, 8)) for row in own]

    ((row, suspect),) = with_common_causes(
        search, load(first[0] / "model").pipeline, table.rows, table.reading
    )
    assert (row.line, row.column, suspect.form, suspect.expected) == (8, column, odd, right)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_words_across_the_top(again, tmp_path, suffix):
    source, output = CASES / "transposed.csv", tmp_path / f"out{suffix}"
    fill(
        workbook(tmp_path / "in.xlsx", csv_rows(source)) if suffix == ".xlsx" else source,
        output,
        **again,
    )
    sheet = openpyxl.load_workbook(output).active.values if suffix == ".xlsx" else csv_rows(output)
    assert [list(column) for column in zip(*sheet, strict=True)][:-1] == COMPLETE
    gaps = [[row.key for row in read_table(x).rows if row.is_gap] for x in (output, NOUNS)]
    assert gaps[0] == gaps[1]


def test_a_table_for_each_word(tmp_path):
    source = CASES / "one-table-for-each-word.csv"
    fill(source, tmp_path / "out.csv", effort="quick")
    rows = csv_rows(tmp_path / "out.csv")
    assert len(rows) == len(csv_rows(source))
    for i, (lemma, _, _, *forms) in enumerate(COMPLETE[1:]):
        assert rows[6 * i][:3] == [lemma, "sg", "pl"]
        assert [row[k] for k in (1, 2) for row in rows[6 * i + 1 : 6 * i + 5]] == forms
    assert sum(row.guessed for row in read_table(tmp_path / "out.csv").rows) > 20


def test_a_word_may_stand_above_its_table(tmp_path):
    lines = ["Some nouns", ""]
    for lemma, _, _, *forms in COMPLETE[1:8]:
        lines += [lemma, ";sg;pl", f"nom;{forms[0]};{forms[4]}", f"gen;{forms[1]};", ""]
    (path := tmp_path / "t.csv").write_text("\n".join(lines))
    rows = read_table(path).rows
    assert [(r.lemma, r.form, r.written_tags) for r in rows[:4]] == [
        ("ventus", "ventus", "nom sg"),
        ("ventus", "venti", "gen sg"),
        ("ventus", "venti", "nom pl"),
        ("ventus", "", "gen pl"),
    ]


def test_new_words_come_back_as_rows_of_the_sheet(first, cli):
    status, output, _ = cli("predict", first[0] / "model", CASES / "new-nouns.csv")
    assert status == 0 and output.splitlines() == [
        ",".join(COMPLETE[0]),
        "annus,,m,annus,anni,anno,annum,anni,annorum,annis,annos",
        "cena,,f,cena,cenae,cenae,cenam,cenae,cenarum,cenis,cenas",
    ]
    cells = load(first[0] / "model").paradigm("annus", "gender=m")
    assert [cell.tags.partition(";")[2] for cell in cells] == COMPLETE[0][3:]
