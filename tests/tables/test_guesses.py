"""Guesses and facts stay apart through any edit of a filled table."""

import csv
import re
import shutil
import zipfile
from collections import Counter
from random import Random

import openpyxl
import pytest
import xlsxwriter
from toy import CASES, FIXTURES, csv_rows

from onmt_studentforce import InputError
from onmt_studentforce.data.rows import Origin, RemarkKind
from onmt_studentforce.support.files import ANYONE, Destination
from onmt_studentforce.tables.cells import Accepted, Guess
from onmt_studentforce.tables.files.grid import open_grid
from onmt_studentforce.tables.files.output import write_table
from onmt_studentforce.tables.guesses.record import GuessRecord, Recorded, recording
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import TableStream, read_table

NOUNS, COMPLETE = csv_rows(CASES / "nouns.csv"), csv_rows(CASES / "nouns-complete.csv")
FORMS = {(row[0], cell): row[i] for row in COMPLETE for i, cell in enumerate(COMPLETE[0])}
SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx"


def right_form(row):
    return FORMS.get((row.lemma, row.written_tags.rpartition(";")[2]), row.lemma + "o")


def fill(source, output, guess=right_form, kind=Guess, **options):
    """A round of `fill`, with a stand-in for the model."""
    table = TableStream(open_grid(source, options := ReadOptions(**options)), options)
    changes = []
    for record, rows in table:
        new = {row.column: kind(guess(row), 0.8, row.rejected) for row in rows if row.is_gap}
        cells = [new.get(i, record.cell(i)) for i in range(max([len(record.cells) - 1, *new]) + 1)]
        changes.append((record, cells if new else record.cells))
    write_table(table.listing_guesses(), changes, Destination(output, True), "utf-8")
    return output


def save(path, rows):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    else:
        with open(path, "w", encoding="utf-8", newline="") as file:
            delimiter = {".csv": ",", ".tsv": "\t", ".txt": ";"}[path.suffix]
            csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def load(path):
    rows = [record.cells for record in open_grid(path, ReadOptions()).records()]
    return [[*map(str, row), *[""] * (max(map(len, rows)) - len(row))] for row in rows]


def origins(source):
    return Counter(row.origin for row in read_table(source).rows if row.written_form)


class Ours(str):
    """A cell that the test knows to be a guess, wherever it is moved."""


def edit(rows, random, is_wide):
    """One edit, as a person would make it. The lemmas stay in the first column."""
    header, body = rows[0], rows[1:]
    listed = next(
        i for i, cell in enumerate(header) if cell.startswith("guessed") or "mach" in cell
    )
    cells = [i for i, cell in enumerate(header) if re.match("(nom|gen|dat|acc|form)", cell)]
    row, column, kind = random.choice(body), random.choice(cells), random.randrange(11)
    if kind == 0:
        body.sort(key=lambda row: row[column], reverse=random.random() < 0.5)
    elif kind == 1:
        header[column] = header[column] + "." if not is_wide else f"{header[column]} x{column}"
    elif kind == 2:
        body.remove(row)
    elif kind == 3:  # The user's own copy of a row, for a new word
        new = [f"re{x}" if x and (i in cells or not i) else str(x) for i, x in enumerate(row)]
        body.insert(random.randrange(len(body)), [*new[:listed], "", *new[listed + 1 :]])
    elif kind == 4:
        at = random.randint(1, len(header))
        for number, each in enumerate(rows):
            each.insert(at, f"see p. {number}; ask Bo" if number else f"notes {len(header)}")
    elif kind == 5 and len(cells) > 4:
        for each in rows:
            del each[column]
    elif kind == 6:
        source, target = random.sample(range(1, len(header)), 2)
        for each in rows:
            each.insert(target, each.pop(source))
    elif kind == 7:
        row[column] = row[column] + "que" if row[column] else ""
    elif kind == 8:
        row[0] += "x"
    elif kind == 9:
        header[listed] = "by machine"
    elif isinstance(row[column], Ours):  # It is cleared, or made like another of the word's forms.
        other = str(row[random.choice(cells)])
        row[column] = other if other != row[column] else ""
    return [header, *body]


@pytest.mark.parametrize("seed", range(40))
def test_no_edit_has_a_guess_learned_or_a_users_form_replaced(tmp_path, seed):
    random, is_wide = Random(seed), seed % 4 > 0
    rows = [NOUNS[0], *random.sample(NOUNS[1:], 14)]
    if not is_wide:
        long = ([r[0], r[i], f"N;{x}"] for r in rows[1:] for i, x in enumerate(NOUNS[0]) if i > 2)
        rows = [["lemma", "form", "tags"], *long]
    for _ in range(3):
        source = save(tmp_path / f"in{random.choice(SUFFIXES)}", rows)
        read = read_table(source).rows
        for row in read:
            cell = rows[row.line - 1][row.column]
            assert not (row.form and isinstance(cell, Ours))
            assert not (row.is_gap and cell and not isinstance(cell, Ours))
        assert sum(row.set_aside for row in read) <= len(read) / 5
        filled = load(fill(source, tmp_path / f"out{random.choice(SUFFIXES)}"))
        for new, old in zip(filled[1:], rows[1:], strict=True):
            for i, cell in enumerate(old):
                is_listed = rows[0][i] in ("guessed", "by machine")
                assert new[i] == cell or is_listed or not cell or isinstance(cell, Ours)
                if new[i] and not is_listed and (not cell or isinstance(cell, Ours)):
                    new[i] = Ours(new[i])
        rows = filled
        for _ in range(random.randint(1, 6)):
            rows = edit(rows, random, is_wide)


@pytest.fixture
def filled(tmp_path):
    return load(fill(CASES / "sheet.csv", tmp_path / "filled.csv", lambda row: row.lemma + "e"))


def test_an_entry_has_the_heading_the_form_and_the_confidence(filled):
    assert [filled[i][-1] for i in (0, 1)] == ["guessed", "gen pl: amicuse (80%)"]


@pytest.mark.parametrize("heading", range(7))
def test_any_one_heading_may_change(filled, heading):
    filled[0][heading] = ["Wort", "Genus", *(f"{x} II" for x in filled[0][2:])][heading]
    assert origins(filled) == {Origin.GIVEN: 120, Origin.GUESS: 30}


def test_of_two_equal_forms_neither_is_learned_or_replaced(tmp_path):
    rows = [[*row[:3], *row[4:6]] for row in COMPLETE]
    rows[2][4] = ""
    rows = load(fill(rows, tmp_path / "out.csv"))
    assert rows[2][3:] == ["undae", "undae", "dat sg: undae (80%, 1 of 2)"]
    rows[0][3:5] = "sg genitive", "sg dative"
    for _ in range(2):
        table = read_table(rows)
        unsure = [row for row in table.rows if row.origin is Origin.UNSURE]
        assert [(row.line, row.form, row.is_gap) for row in unsure] == [(3, "", False)] * 2
        assert [remark.kind for remark in table.remarks] == [RemarkKind.UNSURE]
        rows = load(fill(rows, tmp_path / "out.csv"))
    rows[2][-1] = ""
    assert origins(rows).keys() == {Origin.GIVEN}


def test_accepting_and_rejecting(tmp_path):
    rows = load(fill(NOUNS, tmp_path / "out.csv"))
    first, second, third = rows[2][-1].split("; ")
    rows[2][-1], rows[2][8] = f"{second}; {third}", ""
    for kind in Accepted, Guess:
        cells = [row for row in read_table(rows).rows if row.line == 3][4:7]
        rows = load(fill(rows, tmp_path / "out.csv", lambda _: "undum", kind))
    assert [(row.origin, row.form, row.rejected, row.confidence) for row in cells] == [
        (Origin.GIVEN, "undae", (), None),
        (Origin.ACCEPTED, "undum", ("undarum",), 0.8),
        (Origin.ACCEPTED, "undum", (), 0.8),
    ]
    assert rows[2][-1].startswith("gen pl: undum (80%, accepted, 1 of 2); gen pl: undarum (rej")


@pytest.mark.parametrize("text", ["ask again", "gen pl: amicuse", "gen pl: dat sg: x (80%)"])
def test_other_text_among_the_entries_is_refused(filled, text):
    filled[1][-1] = text
    with pytest.raises(InputError, match="line 2: .* is no entry"):
        read_table(filled)


def test_a_table_that_was_sorted_without_the_column_is_refused(filled):
    body = sorted(filled[1:], reverse=True)
    rows = [filled[0], *([*new[:-1], old[-1]] for new, old in zip(body, filled[1:], strict=True))]
    with pytest.raises(InputError, match="sorted without"):
        read_table(rows)


def test_a_column_of_the_users_may_be_headed_guessed(tmp_path):
    rows = [[*row, "yes" if i else "guessed"] for i, row in enumerate(NOUNS)]
    filled = load(fill(rows, tmp_path / "out.csv"))
    assert filled[0][-2:] == ["guessed", "model guessed"] and filled[1][-2] == "yes"
    assert origins(filled)[Origin.GUESS] == sum(row.is_gap for row in read_table(NOUNS).rows)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("name", ["transposed", "one-table-for-each-word", "no-headword"])
def test_every_arrangement_has_the_column(tmp_path, name, suffix):
    source, output = CASES / f"{name}.csv", tmp_path / f"out{suffix}"
    gaps = sum(row.is_gap for row in read_table(source).rows)
    first = load(fill(source, output, lambda row: (row.lemma or "porta") + "o"))
    assert first[0][-1].startswith("guessed")
    assert origins(save(tmp_path / "renamed.tsv", first))[Origin.GUESS] == gaps
    assert len(load(fill(output, output, lambda row: (row.lemma or "porta") + "i"))[0]) == len(
        first[0]
    )
    assert origins(output)[Origin.GUESS] == gaps


def test_a_table_with_no_header_gets_none(tmp_path):
    rows = [("walk", "walked", "V;PST"), ("guess", "guessed", "V;PST"), ("talk", "", "V;PST")]
    output = fill(save(tmp_path / "in.tsv", rows), tmp_path / "out.csv")
    assert [row[3] for row in load(output)] == ["", "", "form: talko (80%)"]
    assert [row.form for row in read_table(output).rows] == ["walked", "guessed", ""]


def test_a_row_with_too_many_cells_stays_a_bad_one(tmp_path):
    rows = [("lemma", "form", "tags"), *((f"w{i}a", f"w{i}as", "PL") for i in range(99))]
    rows += [("wa", "", "PL"), ("wo", "wos", "PL", "woz")]
    table = read_table(fill(save(tmp_path / "in.csv", rows), tmp_path / "out.csv"))
    assert [(r.kind, lines) for r, lines in table.remarks.items()] == [(RemarkKind.FAULT, [102])]


def test_notes_only_show_a_guess_and_leave_threaded_comments_alone(tmp_path):
    output = fill(source := CASES / "threaded-and-phonetic.xlsx", tmp_path / "out.xlsx")
    before, after = (zipfile.ZipFile(x).read("xl/comments1.xml").decode() for x in (source, output))
    assert re.search('<comment ref="H3".*?</comment>', before, re.S)[0] in after
    assert re.search(
        r"確認</t></r><r>.*?undarum.*?</r><rPh.*?</rPh><phoneticPr[^>]*></text>", after, re.S
    )
    expected, book = origins(output), openpyxl.load_workbook(output)
    for cell in (cell for row in book.active for cell in row if cell.comment):
        cell.comment.text = "wrong, ask again"
    book.save(output)
    assert origins(output) == expected and expected[Origin.GUESS] > 20


def test_each_sheet_has_its_own_shape_ids(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        for name in "ab":
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["lemma", "form", "tags"])
            for line in range(1, 1100):
                sheet.write_row(line, 0, [f"w{line}a", "" if line > 9 else f"w{line}as", "N;PL"])
    for name in "ab":
        fill(path, path, sheet=name)
    with zipfile.ZipFile(path) as book:
        drawings = [book.read(name).decode() for name in book.namelist() if name.endswith(".vml")]
    blocks = [re.search('data="(.*?)"', drawing)[1] for drawing in drawings]
    ids = [[int(x) for x in re.findall(r'id="_x0000_s(\d+)', drawing)] for drawing in drawings]
    assert blocks == ["1,2", "3,4"] and [{x // 1024 for x in own} for own in ids] == [
        {1, 2},
        {3, 4},
    ]
    assert len({*ids[0], *ids[1]}) == 2 * 1090


def test_a_record_is_matched_by_its_forms_and_gives_way_to_the_column(tmp_path):
    lines = (CASES / "added-column.csv.guesses").read_text().splitlines()[1:]
    expected = {(line.split('"')[1], line.split('"')[3].partition(";")[2]) for line in lines}
    for path in CASES / "added-column.csv", fill(CASES / "added-column.csv", tmp_path / "out.csv"):
        rows = [row for row in read_table(path).rows if row.guessed]
        assert {(row.lemma, row.written_tags.rpartition(";")[2]) for row in rows} == expected


def test_a_record_whose_forms_cannot_be_placed_is_refused(tmp_path):
    shutil.copy(CASES / "added-column.csv.guesses", tmp_path / "t.csv.guesses")
    rows = csv_rows(CASES / "added-column.csv")
    rows[0][3:] = "a sg", "b sg", "c sg", "a pl", "b pl"
    with pytest.raises(InputError, match="may be our guess"):
        read_table(save(tmp_path / "t.csv", rows))


def test_a_record_fits_its_table_at_any_moment(tmp_path):
    table, record = save(tmp_path / "t.tsv", [("a", "as", "N;PL")]), tmp_path / "t.tsv.guesses"
    old, new = (GuessRecord([Recorded("a", "N;PL", form, 1, 0)], 1) for form in ("as", "an"))
    with recording(table, ANYONE) as write:
        write(old)
    before = record.read_bytes()
    with pytest.raises(OSError), recording(table, ANYONE) as write:
        write(new)
        assert b'"as"' in record.read_bytes() and b'"an"' in record.read_bytes()
        raise OSError("the disk is full")
    assert record.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "guesses", "accepted"),
    [("guesses-1/notes.xlsx", 19, 0), ("guesses-2/nouns.csv", 1, 18)],
)
def test_stored_guesses_still_open(tmp_path, name, guesses, accepted):
    """Never change these fixtures."""
    for found in origins(FIXTURES / name), origins(fill(FIXTURES / name, tmp_path / "out.csv")):
        assert (found[Origin.GUESS], found[Origin.ACCEPTED]) == (guesses, accepted)


def test_a_lexicon_lists_its_guesses_in_comments(tmp_path):
    text = (CASES / "nasal-phones.dict").read_text("utf-8").strip() + "\nbola\n"
    (path := tmp_path / "t.dict").write_text(text + "mala m a l a # form: m a l a (70%)\n", "utf-8")
    assert [row.origin for row in read_table(path).rows[-2:]] == [Origin.GIVEN, Origin.GUESS]
