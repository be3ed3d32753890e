import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from onmt_studentforce import InputError
from onmt_studentforce.support.files import Destination
from onmt_studentforce.tables.cells import Guess, Number, Written
from onmt_studentforce.tables.files.grid import open_grid
from onmt_studentforce.tables.files.output import write_table
from onmt_studentforce.tables.table import ReadOptions, read_table

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group:UserWarning")
SHEET = "xl/worksheets/sheet2.xml"
FAR_RIGHT = b"".join(b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (i, i) for i in range(9, 99))
STRICT = {
    b"schemas.openxmlformats.org/spreadsheetml/2006/main": (
        b"purl.oclc.org/ooxml/spreadsheetml/main"
    ),
    b"schemas.openxmlformats.org/officeDocument/2006/relationships": (
        b"purl.oclc.org/ooxml/officeDocument/relationships"
    ),
}


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, change):
    changed = {name: change(name, content) for name, content in parts(path).items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in changed.items():
            archive.writestr(name, content)
    return path


def strict(_, content):
    return re.sub(b"|".join(STRICT), lambda match: STRICT[match[0]], content)


def prefixed(name, content):
    tagged = re.sub(rb"<(/?)(?=\w+[ />])", rb"<\1x:", content).replace(b"xmlns=", b"xmlns:x=")
    return tagged if name == SHEET else content


@pytest.fixture
def book(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Collected in May.", "Ask before use."])
        sheet = book.add_worksheet("Verbs")
        sheet.merge_range("A1:D1", "My verbs")
        sheet.write_row("A2", ["lemma", "form", "tense", "n"])
        sheet.merge_range("A3:A4", "kamo")
        sheet.write_column("C3", ["past", "future", "past"])
        sheet.write_blank("B4", None, book.add_format({"italic": True}))
        sheet.write_formula("A5", "=ka", None, "#NAME?")
        sheet.write_formula("D3", "=1+1", None, 2)
        sheet.write_comment("B3", "Ask Ana")
        sheet.insert_textbox("F2", "A box")
        chart = book.add_chart({"type": "radar"})
        chart.add_series({"values": "=Verbs!$D$3:$D$4"})
        sheet.insert_chart("F9", chart)
        sheet.add_sparkline("E3", {"range": "D3:D4"})
    return tmp_path / "in.xlsx"


def edit(source, output, cells):
    grid = open_grid(source, ReadOptions())
    changes = [
        (r, [cells.get((r.line, i), text) for i, text in enumerate(r.cells)])
        for r in grid.records()
    ]
    write_table(grid, changes, Destination(output, overwrite=True), "utf-8")
    return output


@pytest.mark.parametrize("change", [lambda _, content: content, strict, prefixed])
def test_a_workbook_loses_nothing(book, tmp_path, change):
    before = parts(rewrite(book, change))
    assert [row[:3] for row in read_table(book).rows] == [
        ("kamo", "", ("TENSE=PAST",)),
        ("kamo", "", ("TENSE=FUTURE",)),
        ("=ka", "", ("TENSE=PAST",)),
    ]
    output = edit(book, tmp_path / "out.xlsx", {(3, 1): Written("=x"), (4, 1): Written("y")})
    after = parts(output)
    assert [row.form for row in read_table(output).rows] == ["=x", "y", ""]
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    assert changed == {SHEET, "xl/styles.xml", "xl/workbook.xml"}
    assert b"sparkline" in after[SHEET]
    assert re.findall(rb'c r="([A-Z])3"', after[SHEET]) == [b"A", b"B", b"C", b"D"]
    if change is not strict:
        sheet = openpyxl.load_workbook(output, data_only=True)["Verbs"]
        assert (sheet["D3"].value, sheet["B3"].data_type, sheet["B4"].font.i) == (2, "s", True)


@pytest.mark.parametrize("has_notes", [True, False])
def test_a_marked_guess_is_a_gap_until_it_is_corrected(book, tmp_path, has_notes):
    if not has_notes:
        book = edit(book, tmp_path / "plain.tsv", {})
        book.write_text("lemma\tform\ttense\n\nkamo\t\tpast\nkamo\t\tfuture\n")
    guess = Guess("kamota")
    guess.confidence, guess.runners_up = 0.7, (("kamot", 0.2),)
    output = edit(book, tmp_path / "out.xlsx", {(3, 1): guess, (4, 1): guess})
    opened = openpyxl.load_workbook(output)
    cell = opened.worksheets[-1]["B3"]
    note = "Ask Ana\n" * has_notes + "Guessed by studentforce: kamota (70%)\nOr: kamot (20%)"
    note += "\nTo accept it, delete this note."
    assert (cell.value, cell.fill.fgColor.rgb, cell.comment.text) == ("kamota", "FFFEE69B", note)
    cell.value = "kamoti"
    opened.save(output)
    assert [row.form for row in read_table(output).rows][:2] == ["kamoti", ""]
    sheet = openpyxl.load_workbook(edit(output, output, {})).worksheets[-1]
    assert (sheet["B3"].value, sheet["B3"].fill.patternType) == ("kamoti", None)
    assert (sheet["B3"].comment and sheet["B3"].comment.text) == ("Ask Ana" if has_notes else None)
    assert sheet["B4"].comment and sheet["B4"].fill.patternType == "solid"


def test_several_tables_need_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, word in ("Nouns", "cat"), ("Verbs", "walk"):
            book.add_worksheet(name).write_row(0, 0, [word, word + "s", "X;PL"])
    with pytest.raises(InputError, match='"Nouns", "Verbs" could each be .* sheet='):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", ReadOptions(sheet="verbs")).rows[0].form == "walks"
    with pytest.raises(InputError, match='no sheet "Words"'):
        read_table(tmp_path / "t.xlsx", ReadOptions(sheet="Words"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: content.index(b'<row r="4"')], "damaged"),
        (lambda content: b"junk", "damaged"),
        (
            lambda c: c.replace(b"</sheetData>", FAR_RIGHT + b"</sheetData>"),
            "limit",
        ),
    ],
)
def test_a_bad_workbook_gets_one_line(book, cli, damage, message):
    rewrite(book, lambda name, content: damage(content) if name == SHEET else content)
    status, _, errors = cli("evaluate", book, book)
    assert status == 1 and message in errors and errors.count("\n") == 1
    book.write_bytes(book.read_bytes()[:999])
    assert "damaged" in cli("evaluate", book, book)[2]


TEXT = st.text("ab=+-@'\",;\t\n1_é ", max_size=5) | st.sampled_from(["_x0041_", "007", "TRUE"])
FORMATS = st.sampled_from([".tsv", ".csv", ".xlsx"])


@settings(max_examples=100)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4), FORMATS, FORMATS)
def test_no_cell_is_lost_or_changed(tmp_path_factory, pairs, first, second):
    """From Python into one format, and from that into another with a column filled in."""
    folder = tmp_path_factory.getbasetemp()
    rows = [["lemma", "note", "form", "tags"], *(["w", note, "", "V PST"] for note, _ in pairs)]
    source = edit(rows, folder / f"a{first}", {})
    written = {(line, 2): Written(form) for line, (_, form) in enumerate(pairs, 2)}
    lines = [record.line for record in open_grid(source, ReadOptions()).records()]
    cells = {(lines[line - 1], i): text for (line, i), text in written.items()}
    output = edit(source, folder / f"b{second}", cells)
    expected = [rows[0], *(["w", note, form, "V PST"] for note, form in pairs)]
    assert [record.cells for record in open_grid(output, ReadOptions()).records()] == expected


def guess_of(form):
    return Guess(form, 0.5)


def test_a_note_takes_no_buttons_id_and_the_users_keeps_its_font(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([("lemma", "form", "n"), ("a", "", "1"), ("b", "", "1")]):
            sheet.write_row(line, 0, row)
        sheet.write_comment("B2", "Ask Ana", {"font_name": "Charis"})
        sheet.insert_button("E2", {"caption": "Go"})
    button = b'id="_x0000_s1025"'
    rewrite(tmp_path / "in.xlsx", lambda _, xml: xml.replace(button, b'id="Go" o:sp' + button))
    cells = {(2, 1): guess_of("x_x00e9_"), (3, 1): guess_of("y"), (3, 2): Number("0.500")}
    output = edit(tmp_path / "in.xlsx", tmp_path / "out.xlsx", cells)
    ids = re.findall(rb'id="(_x0000_s\d+)"', parts(output)["xl/drawings/vmlDrawing1.vml"])
    assert len(ids) == len({*ids}) == 3
    assert openpyxl.load_workbook(output).active["C3"].value == 0.5
    assert b">x_x005F_x00e9_<" in parts(output)["xl/worksheets/sheet1.xml"]
    assert [row.guessed for row in read_table(output).rows] == [True, True]
    for path in output, edit(output, tmp_path / "again.xlsx", {(2, 1): Written("z")}):
        assert re.search(rb'"Charis"/>.{0,60}<t[^>]*>Ask Ana</t>', parts(path)["xl/comments1.xml"])


def test_a_blank_cell_may_hold_a_formula_that_others_share(book, tmp_path):
    first = b'<c r="B4" t="str"><f t="shared" ref="B4:B5" si="0">T(E4)</f><v/></c>'
    second = b'<c r="B5" t="str"><f t="shared" si="0"/><v/></c><c r="C5"'
    pattern = rb'<c r="B4"[^>]*/>|<c r="C5"'
    rewrite(book, lambda _, x: re.sub(pattern, lambda m: first if b"B4" in m[0] else second, x))
    sheet = openpyxl.load_workbook(edit(book, tmp_path / "out.xlsx", {(4, 1): Written("y")}))[
        "Verbs"
    ]
    assert (sheet["B4"].value, sheet["B5"].value) == ("y", "=T(E5)")


def test_a_blank_far_below_costs_no_rows(book, tmp_path):
    far = b'<row r="1048576"><c r="A1048576" t="inlineStr"><is><t> </t></is></c></row></sheetData>'
    expected = read_table(book).rows
    rewrite(book, lambda name, xml: xml.replace(b"</sheetData>", far) if name == SHEET else xml)
    assert [r.line for r in open_grid(book, ReadOptions()).records()] == [1, 2, 3, 4, 5, 1048576]
    assert read_table(book).rows == expected
    assert read_table(edit(book, tmp_path / "out.xlsx", {(4, 1): Written("y")})).rows[1].form == "y"
