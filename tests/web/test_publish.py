import os
import subprocess
import sys
import zipfile
from itertools import product

import pytest
from lxml import etree
from toy import CASES, write_table

from onmt_studentforce import InputError, publish
from onmt_studentforce.commands.publishing.layout import lay_out

SHEET = CASES / "published.csv"


def listed(folder):
    return (folder / "wordlist.tsv").read_text(encoding="utf-8").splitlines()


def test_it_needs_no_torch_and_says_what_it_left_out(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = sys.modules['numba'] = None\n"
        "from onmt_studentforce.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "publish", SHEET, "-o", tmp_path, "--language", "la"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    names = "index.html", "la.aff", "la.dic", "la.oxt", "wordlist.tsv"
    assert sorted(os.listdir(tmp_path)) == [*names] and not done.stdout
    for said in 'not published: "speaker".', "3 are marked", "1 guesses under 90%", "1 gaps":
        assert said in done.stderr
    for name in names:
        assert b"Name" not in (content := (tmp_path / name).read_bytes())
        assert b"lupum" not in content


@pytest.mark.parametrize(
    ("least", "guesses"), [(0.4, {"terrārum", "lupārum"}), (0.9, {"terrārum"}), (1, set())]
)
def test_weak_guesses_stay_out_of_the_word_list(tmp_path, least, guesses):
    publish(SHEET, tmp_path, "la", min_confidence=least)
    assert {*listed(tmp_path)} & {"terrārum", "lupārum"} == guesses
    assert {"rosārum", "loca", "locī", "populōrum"} <= {*listed(tmp_path)}


def test_a_guessed_headword_is_no_fact(tmp_path):
    text = SHEET.read_text(encoding="utf-8") + "murux,wall,m,,mūrī,mūrī,,,lemma: murux (50%)\n"
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
    publish(tmp_path / "sheet.csv", tmp_path / "out", "la")
    assert "mūrī" in listed(tmp_path / "out")
    assert "murux" not in (tmp_path / "out/la.dic").read_text(encoding="utf-8")


def test_the_word_list_has_counts_and_single_words_in_nfc(tmp_path):
    rows = [("lemma", "form", "tags", "count"), ("ir", "¡no vaya\u0301is!", "V;NEG;2;PL", "7")]
    rows += [("ir", "va", "V;3;SG", "30"), ("ver", "no veas", "V;NEG;2;SG", "2")]
    rows += [("-ito", "-itos", "N;PL", "1")]
    done = publish(write_table(tmp_path / "in.tsv", rows), tmp_path / "out", "es")
    assert listed(tmp_path / "out") == ["va\t30", "no\t9", "vayáis\t7", "veas\t2", "ir", "ver"]
    assert "2 affixes or signs, such as -ito, -itos" in str(done)


def test_phones_are_no_words(tmp_path):
    done = publish(CASES / "plain-lexicon.tsv", tmp_path, "en")
    lines = (CASES / "plain-lexicon.tsv").read_text(encoding="utf-8").splitlines()
    assert {*listed(tmp_path)} == {line.split("\t")[0] for line in lines}
    assert "no spellings" in str(done)


def test_a_title_stays_text_in_the_extension(tmp_path):
    publish(SHEET, tmp_path, "fi", title="<b> & {x}\x01")
    with zipfile.ZipFile(tmp_path / "fi.oxt") as archive:
        name = etree.fromstring(archive.read("description.xml")).find(".//{*}name")
        assert name.text == "<b> & {x} " and b">fi fi-FI<" in archive.read("dictionaries.xcu")


def test_a_folder_in_use_is_replaced_only_when_asked(tmp_path):
    for name in "index.html", "mine.txt":
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        publish(SHEET, tmp_path, "la")
    assert (tmp_path / "index.html").read_text() == "mine"
    publish(SHEET, tmp_path, "la", overwrite=True)
    assert (tmp_path / "mine.txt").read_text() == "mine" and "rosa" in listed(tmp_path)
    (tmp_path / "wordlist.tsv").write_text("rosa\trosae\tN;PL\n")
    with pytest.raises(InputError, match="would be replaced"):
        publish(tmp_path / "wordlist.tsv", tmp_path, "la", overwrite=True)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("noun,nom sg,nom pl\nrosa,,\nterra,,\n", {}, "has no forms"),
        ("rosa\trosae\tN;PL\n", {"language": "../la"}, "give a code"),
        ("rosa\trosae\tN;PL\n", {"min_confidence": 90}, "from 0 to 1"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, text, options, message):
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        publish(tmp_path / "in.csv", tmp_path / "out", **{"language": "la"} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_private_table_gives_private_files(tmp_path):
    write_table(tmp_path / "in.tsv", [("rosa", "rosae", "N;PL")]).chmod(0o600)
    publish(tmp_path / "in.tsv", tmp_path / "out", "la")
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


def shapes(labels, keeps_order=True):
    sections = lay_out(labels, keeps_order)
    cells = [cell for each in sections for _, row in each.rows for cell in row if cell is not None]
    assert sorted(cells) == [*range(len(labels))]
    return [(x.caption, x.columns, [heading for heading, _ in x.rows]) for x in sections]


def test_headings_become_rows_and_columns():
    cases, persons = ["nom", "gen", "dat"], ["1sg", "2sg", "3sg", "1pl", "2pl", "3pl"]
    assert shapes([*product(cases, ["sg", "pl"])]) == [("", ["sg", "pl"], cases)]
    assert shapes([*product(["now", "then"], persons)]) == [("", ["now", "then"], persons)]
    tenses = ["now", "then", "soon", "never"]
    assert shapes([*product(tenses, persons)]) == [(x, [""], persons) for x in tenses]
    assert shapes([("one",), ("many",)]) == [("", [""], ["one", "many"])]
    assert shapes([*product("123", "123")]) == [("", [*"123"], [*"123"])]


def test_unordered_tags_get_the_order_of_grammars():
    labels = [("NFIN",), *product(["FUT", "PRS", "PST"], "312", ["PL", "SG"])]
    tables = [(tense, ["SG", "PL"], [*"123"]) for tense in ("PRS", "PST", "FUT")]
    assert shapes(labels, keeps_order=False) == [*tables, ("", [""], ["NFIN"])]
