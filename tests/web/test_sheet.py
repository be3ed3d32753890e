"""What `serve` does to its file, without a server and without a model."""

import io
import shutil
import zipfile

import openpyxl
import pytest
from toy import CASES, FIXTURES, csv_rows

from onmt_studentforce import InputError
from onmt_studentforce.commands.checking.suspects import Suspect
from onmt_studentforce.commands.publishing.dictionary import State
from onmt_studentforce.commands.serving import sheet as editing
from onmt_studentforce.commands.serving.session import Session
from onmt_studentforce.commands.serving.sheet import Conflict, Edit, about
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.rows import Origin
from onmt_studentforce.support.events import ignore
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import read_table
from onmt_studentforce.web.routes import MOST_BYTES, make_app

NOUNS = CASES / "nouns.csv"
FILLED = {
    "recorded": FIXTURES / "guesses-1/no-headword.csv",
    "noted": FIXTURES / "guesses-1/notes.xlsx",
    "listed": FIXTURES / "guesses-2/nouns.csv",
}
KINDS = "nouns", "xlsx", "long", *FILLED


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setattr(editing, "_SETTLING", 0)


def opened(path):
    return Session(path, (TrainingOptions(), ReadOptions()), None, ignore)


def news(session, skipped=frozenset()):
    return session.news(-1, "page", "", skipped)


def answer(session, word, label, text, state=State.GIVEN, seen=""):
    entry = next(entry for entry in news(session).entries if entry.name == word)
    return session.edit([Edit(word, about(entry), label, seen, state, text)])


def cells(path):
    rows = read_table(path).rows
    return {(x.lemma, x.written_tags.split(";")[-1]): (x.written_form, x.origin) for x in rows}


def as_kind(kind, folder):
    """The sheet of nouns, in which `unda` lacks its nom pl, gen pl and dat pl."""
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in csv_rows(NOUNS):
            book.active.append([cell or None for cell in row])
        book.save(path := folder / "sheet.xlsx")
    elif kind == "long":
        rows = (f"{x.lemma}\t{x.form}\tN;{x.written_tags[9:]}" for x in read_table(NOUNS).rows)
        (path := folder / "sheet.tsv").write_text("\n".join(rows), encoding="utf-8")
    else:
        source = FILLED.get(kind, CASES / f"{kind}.csv")
        for each in source.parent.glob(f"{source.name}*"):
            shutil.copy(each, folder)
        path = folder / source.name
    return path


@pytest.fixture
def path(tmp_path):
    return as_kind("nouns", tmp_path)


@pytest.mark.parametrize("kind", [*KINDS, "transposed", "one-table-for-each-word"])
def test_the_file_gets_just_the_answers_and_undo_takes_them_back(tmp_path, kind):
    before, session = cells(path := as_kind(kind, tmp_path)), opened(path)
    undoings = [
        answer(session, "unda", "nom pl", "undae", State.CONFIRMED),
        answer(session, "unda", "gen pl", "=unda\u0304rum"),
        answer(session, "unda", "acc sg", "", State.ABSENT, seen="undam"),
        answer(session, "ventus", "gen sg", "venty", seen="venti"),
    ]
    assert all(is_saved for _, is_saved in undoings)
    assert cells(path) == before | {
        ("unda", "nom pl"): ("undae", Origin.ACCEPTED),
        ("unda", "gen pl"): ("=undārum", Origin.GIVEN),
        ("unda", "acc sg"): ("-", Origin.GIVEN),
        ("ventus", "gen sg"): ("venty", Origin.GIVEN),
    }
    assert news(opened(path)).status.tally == news(session).status.tally
    for edits, _ in reversed(undoings):
        session.edit(edits)
    assert cells(path) == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_word_is_added_renamed_and_taken_back(tmp_path, kind):
    before, session = cells(path := as_kind(kind, tmp_path)), opened(path)
    own = news(session).entries[0].kind
    assert session.add("annuz", "year", own) == "annuz"
    answer(session, "annuz", None, "annus", seen="annuz")
    added = {key: cell for key, cell in cells(path).items() if key not in before}
    assert {lemma for lemma, _ in added} == {"annus"} and len(added) >= 7
    assert {*added.values()} == {("", Origin.GIVEN)}
    with pytest.raises(InputError, match="already"):
        session.add("annus", "year", own)
    undoing, _ = answer(session, "annus", "gen sg", "anni")
    with pytest.raises(Conflict):
        session.remove("annus")
    session.edit(undoing)
    session.remove("annus")
    assert cells(path) == before


def test_answers_keep_the_spelling_and_the_other_lines(path):
    text = "\ufeff" + NOUNS.read_text().replace("orum", "o\u0304rum").replace(",", ";")
    path.write_bytes((text := text.replace("\n", "\r\n")).encode())
    answer(opened(path), "unda", "gen pl", "undōrum")
    assert path.read_bytes().decode() == text.replace("undam;;;", "undam;;undo\u0304rum;")


def test_an_outside_edit_is_taken_in_and_never_written_over(path):
    session, (header, *lines) = opened(path), path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(sorted(lines)).replace("undam,,", "undam,undai,"))
    answer(session, "unda", "gen pl", "undarum")
    with pytest.raises(Conflict, match="now has “undai”"):
        answer(session, "unda", "nom pl", "undae")
    assert "undam,undai,undarum," in path.read_text()
    assert path.read_text().splitlines()[1].startswith("aqua")


@pytest.mark.parametrize("trouble", ["read-only", "open in a spreadsheet", "is empty", "No such"])
def test_an_answer_waits_for_the_file(path, trouble):
    session, lock = opened(path), path.with_name(f"~${path.name}")
    {
        "read-only": lambda: path.chmod(0o444),
        "open in a spreadsheet": lock.touch,
        "is empty": lambda: path.write_text(""),
        "No such": path.unlink,
    }[trouble]()
    assert not answer(session, "unda", "nom pl", "undae")[1]
    assert not answer(session, "unda", "gen pl", "undarum")[1]
    assert trouble in (status := news(session).status).file_problem and status.unsaved == 2
    assert not path.exists() or "undarum" not in path.read_text()
    for each in lock, path:
        each.unlink(missing_ok=True)
    path.write_text(NOUNS.read_text().replace("undam,,", "undam,undai,"))
    assert answer(session, "unda", "dat pl", "undis")[1]
    assert "undam,undai,undarum,undis" in path.read_text()
    (lost,) = news(session).status.overruled
    assert "nom pl: undae" in lost and "undai" in lost


@pytest.mark.parametrize("text", ["a\tb", "x" * 300, "undae/i", "form: x (50%)"])
def test_what_is_no_form_is_refused(path, text):
    with pytest.raises(InputError):
        answer(opened(path), "unda", "nom pl", text)
    assert path.read_bytes() == NOUNS.read_bytes()


def test_a_format_that_is_not_written_goes_on_in_a_workbook(tmp_path):
    path = shutil.copy(CASES / "plain-lexicon.tsv", tmp_path / "words.tsv")
    (entry, *_), beside = news(session := opened(path)).entries, tmp_path / "words.xlsx"
    answer(session, entry.name, "", "k a n t", seen=entry.forms[0].text)
    assert read_table(beside).rows[0].form == "k a n t"
    assert news(opened(path)).entries[0].forms[0].text == "k a n t"
    assert path.read_bytes() == (CASES / "plain-lexicon.tsv").read_bytes()


def test_a_toolbox_dictionary_goes_on_in_a_workbook(tmp_path):
    words = [("kat", "kataan"), ("mol", "molaan"), ("pir", "piraan"), ("gos", "")]
    text = "".join(f"\\lx {x}\n\\ps n\n\\ge thing\n\\sg {x}\n\\pl {pl}\n\n" for x, pl in words)
    (path := tmp_path / "words.sfm").write_text(text)
    answer(opened(path), "gos", "pl", "gosaan")
    assert cells(tmp_path / "words.xlsx")["gos", "pl"][0] == "gosaan" and path.read_text() == text


def test_the_least_confident_cell_comes_first_but_not_for_two_people(tmp_path):
    session = opened(shutil.copy(CASES / "published.csv", tmp_path / "sheet.csv"))
    first, second, third = news(session).questions
    assert (first.word, second.word, third.word) == ("lupus", "terra", "locus")
    assert news(session, {(first.word, first.cell)}).questions[0] == second
    session.news(0, "another page", "lupus", set())
    assert news(session).questions == [second, third, first]


def test_a_doubt_stands_until_it_is_kept_or_corrected(path):
    found = [("ventus", "venti", "gender=m;gen sg"), ("terra", "terris", "gender=f;dat pl")]
    session = opened(path)
    session._learner.suspects = suspects = [Suspect(*each, "x", 1, 2) for each in found]
    assert [doubt.word for doubt in news(session).doubts] == ["ventus", "terra"]
    answer(session, "ventus", "gen sg", "venti", State.CONFIRMED, seen="venti")
    (session := opened(path))._learner.suspects = suspects
    assert [doubt.word for doubt in news(session).doubts] == ["terra"]
    answer(session, "terra", "dat pl", "x", seen="terris")
    assert news(session).doubts == []


def test_only_those_with_the_link_get_in(path):
    client = make_app(opened(path), "key", "127.0.0.1").test_client()
    page = client.get("/key/")
    assert page.status_code == 200 and "frame-ancestors" in page.headers["Content-Security-Policy"]
    for address in "/", "/kez/", "/këy/", "/news":
        assert client.get(address).status_code == client.post(address).status_code == 403
    assert client.get("/key/", headers={"Host": "other.test"}).status_code == 403
    assert client.post("/key/check", headers={"Origin": "http://other.test"}).status_code == 403
    for name in path.name, "static/page.css", "../nouns.csv":
        assert client.get(f"/key/{name}").status_code == 404
    assert client.post("/key/add", json={"headword": "a" * MOST_BYTES}).status_code == 413
    for body in [], {"edits": [{}]}, {"edits": "x"}:
        assert client.post("/key/edit", json=body).status_code == 400
    assert path.read_bytes() == NOUNS.read_bytes()


def test_downloads_have_answers_that_still_wait(path):
    client = make_app(session := opened(path), "key", "127.0.0.1").test_client()
    path.chmod(0o444)
    answer(session, "unda", "gen pl", "undarum")
    book = openpyxl.load_workbook(io.BytesIO(client.post("/key/workbook").data))
    assert book.active["I3"].value == "undarum"
    assert client.post("/key/published", json={"language": "?", "title": ""}).status_code == 422
    site = client.post("/key/published", json={"language": "la", "title": ""})
    with zipfile.ZipFile(io.BytesIO(site.data)) as archive:
        assert len(archive.namelist()) == 5 and b"undarum" in archive.read("wordlist.tsv")
