"""`studentforce serve` in Chromium, with a small model that has been kept."""

import shutil
from urllib.parse import urljoin

import openpyxl
import pytest
from programs import answer_by_keyboard, served
from toy import CASES, csv_rows, shorten

from onmt_studentforce import fill
from onmt_studentforce.tables.table import read_table

NOUNS = CASES / "nouns.csv"
PATIENCE = 120_000  # milliseconds, for a busy machine


def forms(path):
    return {(x.lemma, x.written_tags.split(";")[-1]): x.form for x in read_table(path).rows}


@pytest.fixture(scope="module")
def flags(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept") / "model"
    with pytest.MonkeyPatch.context() as monkeypatch:
        shorten(monkeypatch, 100)
        fill(NOUNS, keep=folder, effort="quick")
    return "--effort", "quick", "--keep", folder


@pytest.fixture(scope="module")
def server(flags, tmp_path_factory):
    path = shutil.copy(NOUNS, tmp_path_factory.mktemp("served") / "nouns.csv")
    with served(path, *flags) as (address, _):
        yield address, path


def sheet(visit, address, word):
    page = visit(f"{address}#/sheet", width=1200)
    page.get_by_role("searchbox").fill(word)
    return page


def cell(page, word, column):
    row = page.locator("#grid tr", has=page.locator(f"a[href='#{word}']"))
    return row.locator("td button").nth(csv_rows(NOUNS)[0].index(column) - 3)


def type_into(page, word, column, text):
    cell(page, word, column).click()
    page.locator("dialog[open] input").fill(text)
    page.keyboard.press("Enter")


def saved(page):
    page.locator("#saved:text-is('Saved')").wait_for()


def test_questions_by_keyboard_alone_give_the_file_just_their_answers(visit, server):
    (address, path), gold = server, forms(CASES / "nouns-complete.csv")
    before, page = forms(path), visit(address)
    page.locator(".choice").first.wait_for(timeout=PATIENCE)
    assert "like " in page.locator(".reason").inner_text()
    asked = [answer_by_keyboard(page, gold) for _ in range(12)]
    assert len({*asked}) == 12 and not any(before[key] for key in asked)
    saved(page)
    assert forms(path) == before | {key: gold[key] for key in asked}
    page.keyboard.press("Control+z")
    page.locator(".card h2", has_text=asked[-1][0]).wait_for()
    saved(page)
    assert not forms(path)[asked[-1]]
    page.keyboard.press("0")
    saved(page)
    assert sum(row.absent for row in read_table(path).rows) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert all(url.startswith(address) for url in page.requested)


def test_a_new_word_fills_and_its_guesses_follow_an_answer(visit, server, tmp_path):
    address, path = server
    page = sheet(visit, address, "dominus")
    page.get_by_role("button", name="Add a word").click()
    page.get_by_label("Gloss").fill("lord")
    page.get_by_label("Kind").select_option("m")
    page.get_by_role("button", name="Add", exact=True).click()
    page.locator("#grid .guess", has_text="dominorum").wait_for(timeout=PATIENCE)
    type_into(page, "dominus", "gen sg", "dominiki")
    type_into(page, "dominus", "dat sg", "dominiko")
    page.locator("#grid .changed", has_text="dominik").first.wait_for(timeout=PATIENCE)
    page.get_by_role("link", name="Downloads").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=".xlsx").click()
    download.value.save_as(book := tmp_path / download.value.suggested_filename)
    last = [*openpyxl.load_workbook(book).active.rows][-1]
    assert last[4].value == "dominiki" and not last[4].comment and last[8].comment
    page.goto(f"{address}#dominus")
    page.get_by_role("button", name="All 6 guesses are right").click()
    page.locator("#word .confirmed").nth(5).wait_for()
    assert csv_rows(path)[-1][:3] == ["dominus", "lord", "m"] and all(csv_rows(path)[-1])


def test_of_two_people_the_slower_is_shown_the_others_form(visit, server):
    address, path = server
    quick, slow = sheet(visit, address, "ventus"), sheet(visit, address, "ventus")
    cell(slow, "ventus", "gen sg").click()
    type_into(quick, "ventus", "gen sg", "ventí")
    saved(quick)
    slow.locator("dialog[open] input").fill("ventì")
    slow.keyboard.press("Enter")
    slow.locator("dialog .problem", has_text="ventí").wait_for()
    assert forms(path)["ventus", "gen sg"] == "ventí"
    assert slow.locator("dialog[open] input").input_value() == "ventì"
    slow.keyboard.press("Enter")
    quick.locator("#grid", has_text="ventì").wait_for()


def test_an_outside_edit_appears_and_its_markup_stays_text(visit, server):
    (address, path), markup = server, "<img src=x onerror=alert(1)>"
    page = sheet(visit, address, "terra")
    cell(page, "terra", "nom sg").wait_for()
    path.write_text(path.read_text("utf-8").replace("land", markup), "utf-8")
    page.locator("#grid .gloss", has_text=markup).wait_for()
    type_into(page, "terra", "acc sg", "terram<b>")
    page.locator("#grid td", has_text="terram<b>").wait_for()
    assert not page.locator("img, td b").count()
    assert f"{markup},f,terra,terrae,terrae,terram<b>" in path.read_text("utf-8")


def test_a_read_only_file_is_named_and_the_answer_kept(visit, server):
    address, path = server
    page = sheet(visit, address, "terra")
    path.chmod(0o444)
    type_into(page, "terra", "acc pl", "terrās")
    page.get_by_role("alert").get_by_text(
        "read-only. Kept until it can be saved: 1 answer"
    ).wait_for()
    assert page.locator("#saved").inner_text() == "Not saved"
    path.chmod(0o644)
    saved(page)
    assert forms(path)["terra", "acc pl"] == "terrās"


def test_without_the_key_there_is_no_page(visit, server):
    page = visit(urljoin(server[0], "/"))
    assert "whole address" in page.content() and "ventus" not in page.content()


def test_a_kill_loses_no_confirmed_answer_and_the_same_command_goes_on(visit, tmp_path):
    path, gold = shutil.copy(NOUNS, tmp_path / "nouns.csv"), forms(CASES / "nouns-complete.csv")
    flags, confirmed = ("--keep", tmp_path / "model"), {}
    for _ in range(2):
        with served(path, *flags) as (address, process):
            page = visit(address)
            page.locator("#activity", has_text="Training").wait_for()
            key = answer_by_keyboard(page, gold)
            saved(page)
            confirmed[key] = gold[key]
            answer_by_keyboard(page, gold)
            process.kill()
            page.get_by_text("The server does not answer.").wait_for()
            page.close()
        assert confirmed.items() <= forms(path).items()
    assert len(confirmed) == 2
