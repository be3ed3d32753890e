"""Tables that people bring: the best reading, and questions that are read as training was."""

import zipfile

import openpyxl
import pytest
from toy import CASES, csv_rows, write_table

from onmt_studentforce import InputError
from onmt_studentforce.data.rows import RemarkKind
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.support.files import Destination
from onmt_studentforce.tables.cells import Guess
from onmt_studentforce.tables.files.grid import open_grid
from onmt_studentforce.tables.files.output import write_table as write_changes
from onmt_studentforce.tables.reading import Purpose, ReadOptions
from onmt_studentforce.tables.table import TableStream, read_table

NOUNS = csv_rows(CASES / "nouns.csv")
STRONG = [  # a learner's list, with cognates in English and Dutch
    line.split(",")
    for line in """\
beginnen,beginnt,begann,hat begonnen,begin,beginnen
bleiben,bleibt,blieb,ist geblieben,stay,blijven
bringen,bringt,brachte,hat gebracht,bring,brengen
denken,denkt,dachte,hat gedacht,think,denken
essen,isst,aß,hat gegessen,eat,eten
fahren,fährt,fuhr,ist gefahren,drive,rijden
finden,findet,fand,hat gefunden,find,vinden
geben,gibt,gab,hat gegeben,give,geven
gehen,geht,ging,ist gegangen,go,gaan
helfen,hilft,half,hat geholfen,help,helpen
kommen,kommt,kam,ist gekommen,come,komen
lesen,liest,las,hat gelesen,read,lezen
nehmen,nimmt,nahm,hat genommen,take,nemen
schlafen,schläft,schlief,hat geschlafen,sleep,slapen
schreiben,schreibt,schrieb,hat geschrieben,write,schrijven
sehen,sieht,sah,hat gesehen,see,zien
sein,ist,war,ist gewesen,be,zijn
singen,singt,sang,hat gesungen,sing,zingen
sprechen,spricht,sprach,hat gesprochen,speak,spreken
trinken,trinkt,trank,hat getrunken,drink,drinken""".splitlines()
]


def roles(source, **options):
    return ",".join(read_table(source, ReadOptions(**options)).reading.roles)


def saved(tmp_path, text, name="t.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "expected", "gaps"),
    [
        ("translation.csv", "lemma,cell,-", 1),
        ("pronouns.csv", "lemma,cell,cell,cell,cell", 8),
        ("blocks-one-capital.csv", "lemma" + ",cell" * 8, 30),
        ("variant-columns.csv", "lemma,feature,form,-,variant", 6),
        ("further-forms.tsv", "lemma,form,variant", 0),
        ("markdown.md", "lemma,cell,cell", 2),
        ("syllables.txt", "lemma,form", 0),
    ],
)
def test_the_best_reading(name, expected, gaps):
    table = read_table(CASES / name)
    assert (",".join(table.reading.roles), sum(row.is_gap for row in table.rows)) == (
        expected,
        gaps,
    )


@pytest.mark.parametrize(
    ("gloss", "column"),
    [("English", 4), ("Englisch", 4), ("Dutch", 5), ("meaning", 5)],
)
@pytest.mark.parametrize("first", [False, True])
def test_strong_verbs_are_forms_and_cognates_are_not(tmp_path, gloss, column, first):
    rows = [["Infinitiv", "Präsens", "Präteritum", "Perfekt", gloss]]
    rows += [[*row[:4], row[column]] for row in STRONG]
    path = write_table(tmp_path / "t", [[row[4], *row[:4]] if first else row for row in rows])
    assert roles(path) == ("-,lemma,cell,cell,cell" if first else "lemma,cell,cell,cell,-")


def test_two_readings_that_fit_alike_are_both_named():
    rows = [["Infinitiv", "Präsens", "Präteritum", "Perfekt", "Sinn"], *(x[:5] for x in STRONG)]
    with pytest.raises(InputError, match="'lemma,cell,cell,cell,cell' or .*'lemma,cell,cell,cell'"):
        read_table(rows)


def test_a_header_in_other_words_is_no_row(tmp_path):
    rows = [(row[0], row[i], f"V;T{i}") for row in STRONG for i in (1, 2)]
    table = read_table(write_table(tmp_path / "t", [("verbo", "flexión", "rasgos"), *rows]))
    assert [row[:2] for row in table.rows] == [row[:2] for row in rows]


@pytest.mark.parametrize(
    "header", [("Form 1", "Form 2", "Form 3"), ("1. Form", "2. Form", "3. Form")]
)
def test_numbered_headings_are_no_word(tmp_path, header):
    assert (
        roles(write_table(tmp_path / "t", [header, *(x[:3] for x in STRONG)])) == "lemma,cell,cell"
    )


def test_a_word_may_have_several_rows_of_a_sheet(tmp_path):
    tenses = ("ahora", "o", "as"), ("ayer", "é", "aste")
    rows = [(x[0], name, x[0][:-2] + a, x[0][:-2] + b) for x in STRONG for name, a, b in tenses]
    path = write_table(tmp_path / "t", [("verbo", "tiempo", "yo", "tú"), *rows])
    assert roles(path) == "lemma,feature,cell,cell"


def test_a_header_of_three_rows(tmp_path):
    header = [["", "past", "", "", "", "now", "", "", ""], ["", *["sg", "", "pl", ""] * 2]]
    header.append(["verb", *["a", "b"] * 4])
    rows = [[row[0], *(row[0][:-2] + x for x in "aeiouäöü")] for row in STRONG]
    table = read_table(write_table(tmp_path / "t", header + rows))
    assert [row.written_tags for row in table.rows[2:5]] == ["past pl a", "past pl b", "now sg a"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("past", "past 2"),
        ("past", "Past (alt.)"),
        ("past", "variant"),
        ("past", "past"),
        ("past", ""),
        ("past 1", "past 2"),
    ],
)
def test_variants_in_a_further_column_are_no_gaps(first, second):
    rows = [
        [row[0], row[2], row[0][:-2] + "te" if i < 4 else "", row[1]]
        for i, row in enumerate(STRONG)
    ]
    table = read_table([["verb", first, second, "present"], *rows])
    assert (
        table.rows[0].forms == ("begann", "beginnte")
        and len(table.filled()) == len(table.rows) == 40
    )


def test_a_sparse_column_of_a_person_has_gaps():
    rows = [
        [x[0], x[0][:-1], x[0][:-2] + "st" if i < 4 else "", x[1]] for i, x in enumerate(STRONG)
    ]
    assert roles([["verb", "sg 1", "sg 2", "sg 3"], *rows]) == "lemma,cell,cell,cell"


def test_an_ending_is_named_and_not_learned_unless_it_is_added():
    table = read_table(CASES / "endings-only.csv")
    assert not any("-" in row.form for row in table.rows) and not table.rows[0].is_gap
    assert [remark.kind for remark in table.remarks] == [RemarkKind.ENDING]
    added = read_table(CASES / "endings-only.csv", ReadOptions(endings=True))
    assert [row.form for row in added.rows[:2]] == ["kata", "kataan"] and not added.remarks
    again = read_table([("noun", "obl", "pl"), ("gos-", "-a/-i", "")], added.guide(ReadOptions()))
    assert again.rows[0].forms == ("gosa", "gosi")


def test_a_list_of_pairs_may_have_endings():
    rows = [("Hund", "-e"), ("Katze", "-n"), ("Haus", "Häuser")]
    assert [row.form for row in read_table(rows).rows] == ["", "", "Häuser"]


def test_a_form_may_begin_with_a_hyphen():
    rows = [
        ("-soma", "-somwa", "V;PASS"),
        ("penda", "-pendwa", "V;PASS"),
        ("ona", "onwa", "V;PASS"),
    ]
    assert len(read_table(rows).filled()) == 3


def asked(trained, questions):
    options = read_table(trained).guide(ReadOptions(purpose=Purpose.FILL))
    return [(row.lemma, row.form, row.written_tags) for row in read_table(questions, options).rows]


FINNISH = [(x, x + y, z) for x in ("sana", "pata") for y, z in [("ssa", "N;IN+ESS"), ("t", "PL")]]


@pytest.mark.parametrize(
    "questions",
    [
        [("talo", "N;IN+ESS")],
        [("talo", "IN+ESS"), ("kala", "AT+ALL")],
        [("c++", "N;IN+ESS"), ("a+B", "PL")],
        [("word", "PL"), ("noun", "PL")],
        [("past", "PL"), ("nom", "PL")],
        [("1", "PL"), ("22", "PL")],
    ],
)
def test_questions_are_read_as_training_was(tmp_path, questions):
    for source in questions, write_table(tmp_path / "t", questions):
        assert asked(FINNISH, source) == [(lemma, "", tags) for lemma, tags in questions]


def test_what_training_leaves_open_is_detected():
    assert asked(FINNISH, [("PL", "talo"), ("N;IN+ESS", "kala")])[0] == ("talo", "", "PL")
    assert asked(FINNISH, [("talo", "PL", "talot"), ("kala", "PL", "")])[0][1] == "talot"
    assert asked(FINNISH, [("talo", "PL", "house"), ("kala", "PL", "fish")])[0][1] == ""


def test_a_paralex_cell_is_asked_for_as_its_table_spells_it():
    table = read_table(CASES / "paralex-forms.csv")
    assert Inventory.of(table.rows, table.reading).read("nom.pl")[::2] == (("NOM", "PL"), ())
    assert asked(CASES / "paralex-forms.csv", [("kato", "nom.pl")]) == [("kato", "", "nom.pl")]


def test_markdown_is_written_back(tmp_path):
    lines = (CASES / "markdown.md").read_text().splitlines()
    lines[0], lines[1] = "| **verb** | past | gerund |", "|:--|---|--:|"
    before, after = ["# Verbs", "", "A few, from a | b."], ["", "That is all, so far."]
    path = saved(tmp_path, "\n".join([*before, "", *lines, *after, ""]), "t.md")
    table = TableStream(open_grid(path, ReadOptions()), ReadOptions())
    changes = [
        (r, [x or Guess("a|b", 0.5) for x in r.cells] if own else r.cells) for r, own in table
    ]
    for name in "out.md", "out.csv":
        write_changes(table.listing_guesses(), changes, Destination(tmp_path / name), "utf-8")
        rows = read_table(tmp_path / name).rows
        assert (len(rows), [x.written_form for x in rows if x.is_gap]) == (34, ["a|b"] * 2)
    written = (tmp_path / "out.md").read_text().splitlines()
    assert written[:3] == before and written[-2:] == after
    assert written[4:7] == [f"{lines[0]} guessed |", "|:--|---|--:| --- |", f"{lines[2]}  |"]
    with pytest.raises(InputError, match="line 21: a second table"):
        read_table(
            saved(tmp_path, "\n".join([*lines, "", "| noun | pl |", "|--|--|", "| a | as |"]))
        )


@pytest.mark.parametrize("gap", [": ", " : ", "：", ":\t", ":"])
def test_a_colon_may_end_a_lexicons_word(tmp_path, gap):
    text = (CASES / "colon-lexicon.txt").read_text("utf-8").replace(": ", gap)
    table = read_table(saved(tmp_path, text))
    assert table.rows[0][:2] == ("大学", "dà xué") and len(table.rows) == 20
    assert table.reading.lexicon.entries([("大山", "dà shān", 1)]) == [f"大山{gap}dà shān\n"]


@pytest.mark.parametrize(
    "text",
    [
        "banana bə ˈnæ nə\nwindow ˈwɪn doʊ\npencil ˈpɛn səl\ngarden ˈɡɑr dən\nbasket ˈbæs kət\n",
        "학교 hak kkyo\n사람 sa ram\n물 mul\n친구 chin gu\n",
        "vater v a: t ɐ\nsaal z a: l\nsee z e:\nboot b o: t\n",
    ],
)
def test_a_lexicons_phones_may_be_syllables_or_long(tmp_path, text):
    expected = [tuple(line.split(" ", 1)) for line in text.splitlines()]
    assert [row[:2] for row in read_table(saved(tmp_path, text)).rows] == expected


def test_a_list_of_phrases_is_no_lexicon(tmp_path):
    for text in "give up\nlook after\nput up with\n", "идти домой\nделать вид\nиграть роль\n":
        assert roles(saved(tmp_path, text)) == "lemma"


def test_a_treebank_has_no_quoting(tmp_path):
    def token(number, form, pos="NOUN"):
        return "\t".join([str(number), form, form.rstrip("s"), pos, *"______"]) + "\n"

    opening = token(1, "x", "PUNCT").replace("x\tx", '"\t_')
    text = opening + token(2, "cats") + "\n# text = a\n" + token(1, "dogs") + opening
    assert [row.form for row in read_table(saved(tmp_path, text)).rows] == ["cats", "dogs"]
    text += token(3, "%", "SYM") + token(4, "-", "SYM") + token(5, "-", "PUNCT")
    assert [row.form for row in read_table(saved(tmp_path, text)).rows[2:]] == [*"%--"]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('<?xml version="1.0"?>\n<!-- FLEx -->\n<lift version="0.13">\n<entry/></lift>', "LIFT"),
        ('<?xml version="1.0"?>\n<TEI/>', "XML"),
        ("<!DOCTYPE html>\n<table>", "a web page"),
        ('[\n  {"lemma": "walk", "form": "walked"}\n]', "JSON"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF file"),
        (b"PK\x03\x04\x14\0", "a zip archive"),
    ],
)
def test_a_kind_that_is_not_read_is_named(tmp_path, content, kind):
    with pytest.raises(InputError, match=f"t.txt is {kind}.* not read"):
        read_table(saved(tmp_path, content))


def test_an_ods_file_gives_what_its_twin_gives(tmp_path):
    book = openpyxl.Workbook()
    for record in open_grid(CASES / "merged.ods", ReadOptions()).records():
        book.active.append([str(cell) or None for cell in record.cells])
    book.active.merge_cells("B2:B11")
    book.save(tmp_path / "twin.xlsx")
    rows = read_table(CASES / "merged.ods").rows
    assert rows == read_table(tmp_path / "twin.xlsx").rows
    assert all(any(tag.startswith("GENDER=") for tag in row.tags) for row in rows)


def test_an_ods_file_has_notes_numbers_and_repeats(tmp_path):
    note = "<text:p>Guessed by studentforce: causam (90%)</text:p>"
    note = f"<office:annotation>{note}</office:annotation>"
    changes = {
        "<text:p>causam<": f"{note}<text:p>cau<text:span>sam</text:span><",
        "<text:p>fabulam<": "<text:p>ad<text:s/>fabulam<",
        'office:value-type="string" table:number-rows-spanned="10"><text:p>f<': (
            'office:value-type="float" office:value="1" table:number-rows-spanned="10"><text:p>1,0<'
        ),
    }
    with (
        zipfile.ZipFile(CASES / "merged.ods") as old,
        zipfile.ZipFile(tmp_path / "t.ods", "w") as new,
    ):
        content = old.read("content.xml").decode()
        for before, after in changes.items():
            content = content.replace(before, after, 1)
        new.writestr("content.xml", content)
    rows = read_table(tmp_path / "t.ods").rows
    assert [row.written_form for row in rows if row.guessed] == ["causam"]
    assert rows[7][1:3] == ("ad fabulam", ("ACC", "GENDER=1", "SG"))


def test_an_ods_file_has_limits():
    assert len(read_table(CASES / "far-cell.ods").rows) == 150
    with pytest.raises(InputError, match="line 32: .* past the limit"):
        read_table(CASES / "filled-down.ods")
