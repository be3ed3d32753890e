"""Roles that rest on evidence: features, lemmas, counts and tasks."""

from collections import defaultdict
from os.path import commonprefix
from random import Random

import pytest
from toy import CASES, csv_rows, write_table

from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.tasks import choose_task
from onmt_studentforce.tables.table import ReadOptions, read_table

NOUNS = csv_rows(CASES / "nouns.csv")
HEADINGS = ["semantic category", "elicited by", "page number", "speaker gender", "source", "zork"]
VALUES = [["y", "n"], ["AB", "CD", "EF"], [*"1234"], ["home", "body", "war", "art"], ["", "", "ok"]]


def roles(rows, **options):
    return read_table(rows, ReadOptions(**options)).reading.roles


def with_random_columns(header, rows, seed):
    """Three more columns. Each has one value for a word, or one for a row."""
    random, columns = Random(seed), []
    for _ in range(3):
        values, by_word = random.choice(VALUES), random.random() < 0.5
        drawn = defaultdict(lambda values=values: random.choice(values))
        columns.append([drawn[row[0] if by_word else i] for i, row in enumerate(rows)])
    added = zip(rows, *columns, strict=True)
    return [[*header, *random.sample(HEADINGS, 3)], *([*row, *more] for row, *more in added)]


def as_sheet(rows):
    cells, words = list(dict.fromkeys(tags for *_, tags in rows)), defaultdict(dict)
    for lemma, form, tags in rows:
        words[lemma].setdefault(tags, form)
    return ["word", *cells], [[w, *(own.get(c, "") for c in cells)] for w, own in words.items()]


def test_bookkeeping_is_unused():
    plain, kept = (read_table(CASES / name) for name in ("nouns.csv", "bookkeeping.csv"))
    assert kept.reading.roles == [*plain.reading.roles, *"----"]
    assert [row[:3] for row in kept.rows] == [row[:3] for row in plain.rows]


@pytest.mark.parametrize("seed", range(10))
def test_random_columns_are_unused_and_a_class_is_found_under_any_heading(seed):
    header = [*NOUNS[0][:2], "blorp", *NOUNS[0][3:]]
    found = roles(with_random_columns(header, NOUNS[1:], seed))
    assert found == ["lemma", "-", "feature", *["cell"] * 8, *"---"]


@pytest.mark.parametrize("size", ["low", "medium"])
@pytest.mark.parametrize("wide", [False, True])
def test_random_columns_change_no_published_table(shared, size, wide):
    for seed, path in enumerate(sorted(shared.glob(f"conll2017-paradigms/*-train-{size}"))):
        table = ["lemma", "form", "tags"], [[*r[:2], r.written_tags] for r in read_table(path).rows]
        header, rows = as_sheet(table[1]) if wide else table
        plain = roles([header, *rows])
        assert plain[0] == "lemma"
        assert roles(with_random_columns(header, rows, seed)) == [*plain, *"---"]


@pytest.mark.parametrize("language", ["german", "latin", "russian", "finnish", "turkish"])
def test_a_class_column_is_found_in_a_published_table(shared, language):
    rows = read_table(shared / f"conll2017-paradigms/{language}-train-medium").rows
    ending = {}
    for row in sorted(rows, key=lambda row: row.tags):
        if "PL" in row.tags and row.form != row.lemma:
            ending.setdefault(row.lemma, row.form[len(commonprefix([row.lemma, row.form])) :][-3:])
    names = {end: f"k{i}" for i, end in enumerate(sorted({*ending.values()}))}
    table = [[r.lemma, r.form, r.written_tags, names.get(ending.get(r.lemma), "")] for r in rows]
    assert roles([["lemma", "form", "tags", "blorp"], *table])[3] == "feature"


def test_a_column_that_tells_a_sheets_rows_apart_is_a_feature():
    header, *rows = csv_rows(CASES / "never-given-cell.csv")
    coded = [[row[0], row[1][:3] + "x", *row[2:]] for row in rows]
    assert roles([[header[0], "modo", *header[2:]], *coded])[1] == "feature"


def test_a_column_that_parts_one_pair_of_variants_is_named_and_unused():
    rows = [[f"w{i}a", f"w{i}at", "V;PST", "AB"[i % 2]] for i in range(40)]
    table = read_table([["lemma", "form", "tags", "who"], *rows, ["w0a", "w0it", "V;PST", "B"]])
    assert table.reading.roles[3] == "-" and "w0at and w0it are read as variants" in str(
        table.report()
    )


@pytest.mark.parametrize("first", ["gloss", "word", "source"])
def test_the_lemma_is_the_column_that_resembles_the_forms(first):
    header, *rows = csv_rows(CASES / "no-headword.csv")
    table = read_table([[first, *header[1:]], *rows])
    assert table.reading.roles == ["-", "feature", "lemma", *["cell"] * 7]
    assert [row.line for row in table.rows if row.is_headword] == [6]
    assert "herbam" not in {row.form for row in table.filled()}


def test_a_column_that_many_words_lack_is_not_their_lemma():
    rows = [["" if i % 2 else row[0], *row[1:]] for i, row in enumerate(NOUNS[1:])]
    found = roles([NOUNS[0], *rows])
    assert found[0] == "cell" and found.count("lemma") == 1


@pytest.mark.parametrize("header", [[], [("word", "spelling out", "frequency")]])
def test_counts_are_no_tags(tmp_path, header):
    rows = [
        line.split("\t") for line in (CASES / "with-counts.tsv").read_text("utf-8").splitlines()
    ]
    table = read_table(write_table(tmp_path / "t", [*header, *rows[::-1]]))
    assert table.reading.roles == ["lemma", "form", "count"]
    assert {row.lemma: row.forms for row in by_cell(table.rows)}["кот"] == ("kot", "cot")


def test_a_last_column_of_classes_is_no_count():
    rows = [(f"w{i}a", f"w{i}a" + "tkm"[i % 3], str(1 + i % 3)) for i in range(60)]
    assert roles(rows) == ["lemma", "form", "tags"]


PARALEX = "form_id,lexeme,cell,phon_form,orth_form,overabundance_tag"


def paralex(tmp_path, lexeme, spelled=True):
    lines = [PARALEX]
    for i, (noun, _, _, *forms) in enumerate(csv_rows(CASES / "nouns-complete.csv")[1:]):
        cells = [
            (cell.replace(" ", "."), x, "") for cell, x in zip(NOUNS[0][3:], forms, strict=True)
        ]
        for cell, form, tag in [*cells[::-1], ("gen.pl", forms[5][:-4] + "um", "old")]:
            written = form if spelled else "#MISSING#"
            lines.append(
                f"f{len(lines)},{lexeme.format(noun, i)},{cell},{' '.join(form)},{written},{tag}"
            )
    (tmp_path / "forms.csv").write_text("\n".join(lines))
    return read_table(tmp_path / "forms.csv")


@pytest.mark.parametrize("lexeme", ["{}", "{}_{}", "L{1:04}"])
def test_a_paralex_lexeme_may_be_an_identifier(tmp_path, lexeme):
    table = paralex(tmp_path, lexeme)
    assert table.reading.roles == ["-", "lemma", "tags", "-", "form", "-"]
    cells = {row.tags: row for row in by_cell(table.filled()[:9])}
    assert cells["GEN", "PL"].forms == ("ventorum", "ventum")
    lemmas = {row.lemma for row in cells.values()}
    assert lemmas == {"ventus"} or "L" in lexeme and lemmas < {row.form for row in cells.values()}


def test_paralex_phones_serve_where_the_spelling_is_missing(tmp_path):
    table = paralex(tmp_path, "{}", spelled=False)
    assert table.rows[0][:3] == ("v e n t u s", "v e n t o s", ("ACC", "PL"))
    assert choose_task(table.filled(), table.reading.notation).name == "inflection"


def task_of(source, name=None):
    table = read_table(source)
    return choose_task(table.filled(), table.reading.notation, name).name


def test_the_task_follows_how_much_of_a_word_its_form_keeps():
    words = [row[0] for row in NOUNS[1:]]
    old = [(word.replace("s", "ſ").replace("r", "ꝛ").replace("d", "ꝺ"), word) for word in words]
    phonetic = [(word, word.replace("u", "ʊ").replace("e", "ɛ")) for word in words]
    assert task_of(old) == task_of(CASES / "old-spelling.tsv") == "inflection"
    assert task_of(phonetic) == task_of(CASES / "slashed-ipa.txt") == "pronunciation"
    assert task_of(old, "pronunciation") == "pronunciation"


def test_a_little_old_german_is_no_pronunciation(shared):
    lines = (shared / "histnorm/german-ridges.train.txt").read_text("utf-8").splitlines()
    assert task_of([line.split("\t") for line in lines[:1000] if line]) == "inflection"
