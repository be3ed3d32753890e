"""Dictionaries in MDF's markers."""

import pytest

from onmt_studentforce import InputError
from onmt_studentforce.tables.files.grid import open_grid
from onmt_studentforce.tables.files.output import check_kind
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import read_table

DICTIONARY = r"""\_sh v3.0  400  MDF 4.0

\lx kat-
\lc kata
\hm 1
\ps n
\sn 1
\ge small_cat
\sn 2
\ge kitten
\pd a-class
\pdl Gen
\pdv katan
\pde of a cat
\pl katat
\xv kata mola,
tumi
\ps v
\de to move like
a |fv{kata}
\1s kataŋ
\se kata mola
\ps n
\ge_Eng lynx
\pdl gen.
\pdv kata molan
\pdv kata molen

\lx sipu
\ps n
\ge ship
\pl -t
\pdl
\pdv

\lx -a
\ps sfx
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "words.db").write_bytes(DICTIONARY.replace("\n", "\r\n").encode("utf-8-sig"))
    return tmp_path / "words.db"


def test_a_dictionary_is_a_wide_sheet(path):
    assert [(record.line, record.cells) for record in open_grid(path, ReadOptions()).records()] == [
        (0, ["lemma", "homonym", "gloss", "part of speech", "class", "Gen", "pl", "1 sg"]),
        (3, ["kata", "1", "small cat; kitten", "n", "a-class", "katan", "katat", "-"]),
        (18, ["kata", "1", "to move like a kata", "v", "", "-", "-", "kataŋ"]),
        (22, ["kata mola", "", "lynx", "n", "", "kata molan, kata molen", "", "-"]),
        (29, ["sipu", "", "ship", "n", "", "", "-t", "-"]),
        (36, ["-a", "", "", "sfx", "", "-", "-", "-"]),
    ]
    table = read_table(path, ReadOptions(endings=True))
    forms = [form for row in table.rows for form in row.forms]
    assert forms == ["katan", "katat", "kataŋ", "kata molan", "kata molen", "siput"]
    assert r"Unused markers: \pde \xv." in str(table.report())


def test_a_dictionary_is_never_written_over(path):
    with pytest.raises(InputError, match="is written as a new .xlsx"):
        check_kind(open_grid(path, ReadOptions()), path)


def test_a_real_dictionary(shared):
    table = read_table(shared / "toolbox/palula.sfm")
    assert len({row.line for row in table.rows}) == 2700 and 2000 < len(table.filled()) < 2040
    assert not any(row.form.startswith("-") for row in table.rows)
