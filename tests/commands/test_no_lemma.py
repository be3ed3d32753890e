"""Sheets whose words are known only by some of their forms."""

import csv
from random import Random

import pytest
from toy import csv_rows, shorten

import onmt_studentforce as sf
from onmt_studentforce import InputError
from onmt_studentforce.tables.reading import ReadOptions, Role
from onmt_studentforce.tables.table import read_table

# Only two forms together show a word's class: the first and the second have the same in one cell.
CLASSES = [("a", "am", "ix", "or"), ("a", "em", "ul", "es"), ("u", "em", "ix", "ut")]
CELLS = ["N;NOM;SG", "N;ACC;SG", "N;NOM;PL", "N;ACC;PL"]
QUICK = {"effort": "quick"}


def paradigms(count, seed=0):
    random = Random(seed)
    stems = ("".join(map(random.choice, ["kpstn", "aeio"] * 2 + ["kpstn"])) for _ in range(count))
    return [[stem + ending for ending in CLASSES[i % 3]] for i, stem in enumerate(stems)]


def thinned(words, given=2):
    kept = (Random(i).sample(range(4), given) for i in range(len(words)))
    return [[x * (i in own) for i, x in enumerate(w)] for w, own in zip(words, kept, strict=True)]


def write(path, rows, header=CELLS, **dialect):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


WORDS = paradigms(150)
GIVEN = thinned(WORDS)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("no-lemma")
    with pytest.MonkeyPatch.context() as patch:
        shorten(patch, 500)
        sheet = write(folder / "sheet.csv", GIVEN)
        return folder, sf.fill(sheet, folder / "out.csv", keep=folder / "model", **QUICK)


def test_the_gaps_are_filled_from_both_forms(filled):
    folder, completion = filled
    header, *rows = csv_rows(folder / "out.csv")
    right = sum(row[:4] == word for row, word in zip(rows, WORDS, strict=True))
    assert header == [*CELLS, "guessed"] and right >= 0.9 * len(WORDS)  # One form gives 2 in 3.
    assert completion.expected_accuracy > 80
    assert all(any(cell.lemma in word for word in GIVEN) for cell in completion.to_ask)
    scores = sf.evaluate(write(folder / "gold.csv", WORDS), folder / "out.csv")
    wrong = sum(
        a != b for x, y in zip(rows, WORDS, strict=True) for a, b in zip(x, y, strict=False)
    )
    assert (scores.count, len(scores.mistakes)) == (300, wrong)


def test_a_filled_sheet_comes_back_with_no_lemma_and_its_model_goes_on(filled, tmp_path):
    folder, events = filled[0], []
    header, first, *rows = csv_rows(folder / "out.csv")
    first[GIVEN[0].index("")] = "corrected"
    sheet = write(tmp_path / "again.csv", [first, *rows], header)
    options = {"keep": folder / "model", "progress": events.append, **QUICK}
    assert len(sf.fill(sheet, tmp_path / "out.xlsx", **options).predictions) == 299
    assert any("with 1 new or corrected" in str(event) for event in events)
    assert sum(row.is_gap for row in read_table(tmp_path / "out.xlsx").rows) == 299
    with pytest.raises(InputError, match="already holds a model"):
        sf.fill(write(tmp_path / "other.csv", thinned(paradigms(30, 1))), **options)


def test_its_model_fills_another_sheet_and_says_that_it_knows_no_lemmas(filled, tmp_path):
    model, (word,) = filled[0] / "model", paradigms(1, seed=5)
    rows = [["one", word[0], word[1], "", ""], ["two", "", "", "", ""]]
    sheet = write(tmp_path / "new.csv", rows, ["gloss", *CELLS])
    found = sf.predict(model, sheet, tmp_path / "out.csv")
    assert [(x.lemma, x.form) for x in found[:3]] == [
        ("one", word[2]),
        ("one", word[3]),
        ("two", ""),
    ]
    assert sum(row.is_gap for row in read_table(tmp_path / "out.csv").rows) == 6
    with pytest.raises(InputError, match="knows no lemmas"):
        sf.load(model).inflect("kotin", "N;NOM;PL")
    with pytest.raises(InputError, match="had none"):
        sf.export(model, sheet, tmp_path / "export")


def test_it_is_published_under_its_forms(filled, tmp_path):
    sf.publish(filled[0] / "out.csv", tmp_path / "site", language="xx", min_confidence=1)
    listed = {line.split()[0] for line in (tmp_path / "site/wordlist.tsv").read_text().splitlines()}
    assert {x for x in listed if x[0] != "#"} == {form for word in GIVEN for form in word if form}


def test_check_finds_a_typo(tmp_path, monkeypatch):
    shorten(monkeypatch, 300)
    rows = thinned(WORDS[:90], 3)
    rows[4], rows[5] = [*WORDS[4][:3], WORDS[4][3][:-2] + "se"], ["", "", *WORDS[5][2:]]
    sheet = write(tmp_path / "sheet.csv", rows)
    worst = sf.check(sheet, columns="cell,cell,cell,cell", **QUICK)[0]
    assert (worst.cell, worst.expected) == ("D6", WORDS[4][3])


@pytest.mark.parametrize("header", [CELLS, ["eins", "zwei", "drei", "vier"]])
@pytest.mark.parametrize(
    "name, label", [("gloss", "thing {}"), ("no.", "{}"), ("word", "{}"), ("lexeme", "L{}")]
)
def test_a_gloss_or_a_number_only_names_its_word(tmp_path, header, name, label):
    rows = [[label.format(i), *word] for i, word in enumerate(GIVEN[:40])]
    sheet = write(tmp_path / "sheet.csv", [[name, *header], [], *rows], ["Nouns"], delimiter=";")
    table = read_table(sheet)
    assert table.reading.roles == [Role.UNUSED, *[Role.CELL] * 4]
    assert [row.form for row in table.rows] == [form for word in GIVEN[:40] for form in word]
    assert table.rows[-1].written_lemma == label.format(39)


def test_numbers_are_no_lemmas_beside_a_full_column(tmp_path):
    rows = [[f"L{i}", *word] for i, word in enumerate(WORDS[:40])]
    sheet = write(tmp_path / "sheet.csv", rows, ["lexeme", *CELLS])
    assert read_table(sheet).reading.roles == [Role.UNUSED, Role.LEMMA, *[Role.CELL] * 3]


def test_a_lemma_that_many_words_lack_is_one_cell_among_the_others(tmp_path):
    sheet = write(tmp_path / "sheet.csv", GIVEN, ["lemma", *CELLS[1:]])
    assert read_table(sheet).reading.roles == [Role.CELL] * 4
    with pytest.raises(InputError, match="as in many rows.*cell,cell,cell,cell"):
        read_table(sheet, ReadOptions("lemma,cell,cell,cell"))


def test_a_sheet_in_which_no_word_has_two_forms_is_refused(tmp_path):
    with pytest.raises(InputError, match="no word has two forms"):
        sf.fill(write(tmp_path / "sheet.csv", thinned(WORDS, 1)))


def test_a_word_that_lacks_its_headword_teaches_the_others(tmp_path, monkeypatch):
    """Only such words show the fourth class."""
    shorten(monkeypatch, 150)
    stems = (word[0][:-1] for word in paradigms(9, seed=2))
    odd = [["", *(stem + x for x in ("oqq", "yzz", "iww"))] for stem in stems]
    rows = [*WORDS[:20], *odd, ["nikapa", "nikapoqq", "nikapyzz", ""]]
    (found,) = sf.fill(write(tmp_path / "sheet.csv", rows), **QUICK).predictions[-1:]
    assert found.form == "nikapiww"
