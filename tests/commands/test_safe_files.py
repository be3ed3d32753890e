"""A guess is known as ours in every format, and no file is lost, mixed up or laid open."""

import os
import shutil
import subprocess
import time
import zipfile

import openpyxl
import pytest
from toy import BIN, CASES, FIXTURES, shorten, toy_rows, write_table

import onmt_studentforce as sf
from onmt_studentforce.commands.preparation import TrainingStarted
from onmt_studentforce.ensemble.workplace import ABANDONED, Workplace
from onmt_studentforce.support.events import Milestone
from onmt_studentforce.support.files import write_text
from onmt_studentforce.tables.table import read_table

TABLE = [
    ("lemma", "form", "tags"),
    ("kamo", "", "V;PST"),
    ("sip", "", "N;PL"),
    ("pat", "paten", "N;PL"),
]
GAPS = [(a, b if i % 8 else "", c) for i, (a, b, c) in enumerate(toy_rows(120))]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (folder := tmp_path / "cache").mkdir()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)
    return folder


@pytest.fixture
def briefly(monkeypatch):
    shorten(monkeypatch, 150)


def forms(path):
    return {row.lemma: row.form for row in read_table(path).rows}


def replace(path, old, new):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        for cell in (cell for row in book.active for cell in row if cell.value == old):
            cell.value = new
        book.save(path)
    else:
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.xlsx"])
@pytest.mark.parametrize("flags", [[], ["--confidence"]])
def test_a_guess_is_a_gap_and_a_correction_is_the_users(cli, model, tmp_path, name, flags):
    output = tmp_path / name
    log = cli("predict", model, write_table(tmp_path / "t", TABLE), "-o", output, *flags)[2]
    assert "The guesses are" in log and forms(output) == {"kamo": "", "sip": "", "pat": "paten"}
    replace(output, "siplili", "sipen")
    assert cli("predict", model, output, "-o", output, "--overwrite")[0] == 0
    assert forms(output) == {"kamo": "", "sip": "sipen", "pat": "paten"}
    replace(output, "kamota", "kamoti")
    assert "kamoti" in cli("predict", model, output)[1]


def test_the_record_follows_sorted_rows_and_edited_tags(cli, model, tmp_path):
    output, record = tmp_path / "out.tsv", tmp_path / "out.tsv.guesses"
    cli("predict", model, write_table(tmp_path / "t", TABLE), "-o", output)
    replace(output, "V;PST", "V;PST;IND")
    assert forms(output)["kamo"] == ""
    replace(output, ";IND", "")
    header, *lines = output.read_text().splitlines(True)
    output.write_text("".join([header, "tu\ttulili\tN;PL\n", *lines[::-1]]))
    assert forms(output) == {"tu": "tulili", "pat": "paten", "sip": "", "kamo": ""}
    record.write_text("".join(x for x in record.read_text().splitlines(True) if "sip" not in x))
    assert forms(output)["sip"] == "siplili"
    record.write_text("junk")
    with pytest.raises(sf.InputError, match="out.tsv.guesses is damaged"):
        forms(output)


def test_a_form_beside_our_confidence_with_no_record_is_neither_learned_nor_replaced(
    cli, model, tmp_path
):
    printed = cli("predict", model, write_table(tmp_path / "t", TABLE), "--confidence")[1]
    (tmp_path / "t").write_text(edited := printed.replace("siplili", "sipen"))
    assert [row.form for row in read_table(tmp_path / "t").filled()] == ["paten"]
    assert cli("predict", model, tmp_path / "t")[1] == edited


def on_start(action):
    return lambda event: isinstance(event, TrainingStarted) and action()


def test_fill_writes_from_what_it_read_and_spares_an_edit(briefly, tmp_path):
    table, output = write_table(tmp_path / "t.tsv", GAPS), tmp_path / "out.tsv"
    edit = on_start(lambda: write_table(table, [(c, a, b) for a, b, c in GAPS[::-1]]))
    sf.fill(table, output, effort="quick", progress=edit)
    assert [line.split("\t")[:3:2] for line in output.read_text().splitlines()] == [
        [*r[::2]] for r in GAPS
    ]
    edited = table.read_bytes()
    with pytest.raises(sf.InputError, match="has changed since this run began"):
        sf.fill(write_table(table, GAPS), table, effort="quick", overwrite=True, progress=edit)
    assert table.read_bytes() == edited


def test_an_output_that_cannot_be_written_is_found_before_training(tmp_path):
    fail = on_start(lambda: pytest.fail("training began"))
    book = openpyxl.Workbook()
    for row in GAPS:
        book.active.append([cell or None for cell in row])
    book.active["B1"] = openpyxl.worksheet.formula.ArrayFormula("B1:B2", '=""')
    book.save(tmp_path / "t.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx") as old,
        zipfile.ZipFile(tmp_path / "u.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<c r="B1"', b'<c r="B1" t="str"'))
    for output, message in (
        ("/proc/out.tsv", "cannot be written"),
        (tmp_path / "o.xlsx", "array formula"),
    ):
        with pytest.raises(sf.InputError, match=message):
            sf.fill(tmp_path / "u.xlsx", output, progress=fail)


def test_predict_does_not_print_into_its_input(model, tmp_path):
    table = write_table(tmp_path / "t", TABLE)
    before = table.read_bytes()
    with open(table, "a") as file:
        done = subprocess.run(
            [BIN / "studentforce", "predict", model, table], stdout=file, stderr=-1
        )
    assert done.returncode == 1 and b"the very file" in done.stderr and table.read_bytes() == before


def test_append_adds_each_new_word_once_in_the_lexicons_own_phones(cli, tmp_path):
    lexicon = tmp_path / "lexicon.dict"
    shutil.copy(CASES / "nasal-phones.dict", lexicon)
    before, model = lexicon.read_bytes(), tmp_path / "model"
    sf.train(lexicon, model, effort="quick")
    words = (CASES / "nasal-words.txt").read_text("utf-8") + "\nbola mala\nçapo\n"
    (tmp_path / "words").write_text(words, encoding="utf-8")
    for _ in range(2):
        status, printed, log = cli("predict", model, tmp_path / "words", "--append", lexicon)
        assert (status, printed) == (0, "") and "with a blank" in log and "letter 'ç'" in log
    assert lexicon.read_bytes().startswith(before + b"\n")
    added = [line.split() for line in lexicon.read_bytes()[len(before) + 1 :].splitlines()]
    assert [line[0].decode() for line in added] == ["pente", "filé"]
    assert {phone for line in added for phone in line[1:]} < {*before.split()}
    assert "e\u0303" in cli("predict", model, CASES / "nasal-words.txt")[1]
    assert len(read_table(lexicon).filled()) == 30

    after = lexicon.read_bytes()
    (tmp_path / "words").write_bytes(b"bolo\n\xff\n")
    assert cli("predict", model, tmp_path / "words", "--append", lexicon)[0] == 1
    assert lexicon.read_bytes() == after


def test_what_is_made_from_a_private_file_is_private(briefly, cli, tmp_path):
    table, public = write_table(tmp_path / "t", GAPS), write_table(tmp_path / "public", TABLE)
    table.chmod(0o600), public.chmod(0o644)
    (made := tmp_path / "made").mkdir()
    (made / "filled.csv").touch(0o666)
    sf.train(table, made / "model", effort="quick")
    sf.fill(table, made / "filled.csv", guesses=made / "list.xlsx", effort="quick")
    cli("predict", made / "model", public, "-o", made / "predicted.tsv")
    cli("prepare", table, "-o", made)
    assert len(paths := list(made.rglob("*"))) > 10
    assert [path.name for path in paths if path.stat().st_mode & 0o077] == []
    cli("predict", FIXTURES / "format-1", public, "-o", tmp_path / "open.tsv")
    assert (tmp_path / "open.tsv").stat().st_mode == write_table(
        tmp_path / "usual", []
    ).stat().st_mode


def test_stale_drafts_and_abandoned_trainings_are_removed(tmp_path, cache):
    with subprocess.Popen(["true"]) as gone:
        pass
    stale, live = (tmp_path / f".out.{pid}.part" for pid in (gone.pid, os.getppid()))
    stale.touch(), live.touch()
    write_text(tmp_path / "out", "")
    assert not stale.exists() and live.exists()

    places = {name: Workplace.in_cache("fill", name, 1) for name in ("old", "edited", "other")}
    for place in places.values():
        with pytest.raises(KeyboardInterrupt), place.claimed(overwrite=False):
            raise KeyboardInterrupt
    for path in places["old"].folder, *places["old"].folder.iterdir():
        os.utime(path, (time.time() - 2 * ABANDONED,) * 2)
    new = Workplace.in_cache("fill", "edited", 2)
    assert {*cache.iterdir()} == {new.folder, places["other"].folder}


@pytest.mark.parametrize("damage", [lambda x: x[:999], lambda x: x[:-8] + b"12345678"])
def test_a_damaged_checkpoint_gets_one_line(briefly, cli, tmp_path, damage):
    def interrupt(event):
        if isinstance(event, Milestone):
            raise KeyboardInterrupt

    table, folder = write_table(tmp_path / "t", toy_rows(60)), tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        sf.train(table, folder, effort="quick", progress=interrupt)
    path = next(folder.glob(".training/runs/*.safetensors"))
    path.write_bytes(damage(path.read_bytes()))
    command = "train", table, "-o", folder, "--effort", "quick"
    status, _, log = cli(*command)
    assert status == 1 and "is damaged: --overwrite" in log.splitlines()[-1]
    assert cli(*command, "--overwrite")[0] == 0
