import pytest
from toy import CASES

from onmt_studentforce import publish


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    publish(CASES / "published.csv", folder, "la", title="<i>Verba</i>")
    return (folder / "index.html").as_uri()


def hits(page, text):
    page.get_by_role("searchbox").fill(text)
    return [" ".join(hit.split()) for hit in page.locator("#results a").all_text_contents()]


def rows(page):
    return [row.locator("> *").all_text_contents() for row in page.locator("#entry tr").all()]


def test_any_form_finds_its_word_and_cells(visit, address):
    page = visit(address)
    for typed in "ventī", "venti\u0304", "VENTI ":
        assert hits(page, typed) == ["ventus m galeventī nom pl · gen sg"]
    for slip in "ventorm", "ventorrum", "ventarum", "vnetorum":
        assert hits(page, slip) == ["≈ ventus m galeventōrum gen pl"]
    assert hits(page, "earth") == ["terra f land, earth"]
    assert hits(page, "loca")[0].endswith("loca nom pl")
    assert hits(page, "vantarum") == hits(page, "Secret") == []
    assert page.requested == [address]


def test_a_word_has_a_paradigm_and_a_link_by_keyboard_alone(visit, address):
    page = visit(address)
    page.keyboard.type("auri")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="aurum").wait_for()
    assert rows(page) == [["", "sg", "pl"], ["nom", "aurum", "—"], ["gen", "aurī", "—"]]
    assert page.locator("#entry mark").all_inner_texts() == ["aurī"]
    assert page.url.endswith("#aurum") and page.locator("#results").is_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.go_back()
    page.locator("#results").wait_for()
    page = visit(f"{address}#populus~2", width=1200)
    assert page.locator("#entry .gloss").inner_text() == "tree"
    assert page.get_by_role("columnheader").all_inner_texts() == ["sg", "pl"]
    assert page.get_by_role("rowheader").all_inner_texts() == ["nom", "gen"]


def test_guesses_are_marked_and_can_be_hidden(visit, address):
    page = visit(f"{address}#lupus")
    assert page.locator("#entry .guess").all_text_contents() == ["lupārum guess, 41%"]
    marked = ["guess, 95%" in hit for hit in hits(page, "populorum")]
    assert marked == [False, True]  # A person accepted the first, and its confidence the second.
    page.get_by_label("Show guesses").uncheck()
    assert hits(page, "luparum") == [] and hits(page, "lupus")
    assert "lupārum" not in page.locator("#entry").text_content()


def test_users_text_stays_text(visit, address):
    page = visit(f"{address}#locus")
    assert page.locator("#entry .gloss").inner_text().startswith("</script><img src=x")
    assert page.locator("h1").inner_text() == "<i>Verba</i>" and not page.locator("img, i").count()


def test_paper_has_every_word_of_the_list(visit, address):
    page = visit(address)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("table:visible").count() == 8 and page.locator("#query").is_hidden()


def test_a_long_table_from_right_to_left(visit, tmp_path):
    words = [("كِتَاب", "كُتُب", "N;PL"), ("كِتَاب", "كِتَاب", "N;SG"), ("قَلَم", "أَقْلَام", "N;PL")]
    publish(words, tmp_path, "ar")
    page = visit((tmp_path / "index.html").as_uri())
    assert page.locator("html").get_attribute("dir") == "rtl"
    assert hits(page, "اقلام") == ["قَلَم N أَقْلَام PL"]
