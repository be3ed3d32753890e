"""Plain rows skip the checks. These tests hold that shortcut to what the checks give."""

import re
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from onmt_studentforce.tables import parsing
from onmt_studentforce.tables.formats.long import LongTable
from onmt_studentforce.tables.reading import ReadOptions
from onmt_studentforce.tables.table import read_table

WORD = st.text("abé1 '’-/?*(\u0301\xa0_", min_size=1, max_size=5)
ROW = st.tuples(WORD, WORD, st.text("NV;1 (#=.", max_size=5))
USUAL = [(f"ka{i}", f"ka{i}ta", "V;PST") for i in range(60)]


@given(ROW)
def test_a_plain_row_is_read_as_the_checks_would_read_it(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "plain.tsv"
    path.write_text("".join("\t".join(x) + "\n" for x in [*USUAL, row]), "utf-8")
    options = ReadOptions(columns="lemma,form,tags", header=0)
    quick = read_table(path, options).rows
    never = property(lambda _: False, lambda *_: None)
    with (
        patch.object(parsing, "_PLAIN", re.compile("(?!)")),
        patch.object(LongTable, "_is_plain", never, create=True),
    ):
        assert read_table(path, options).rows == quick
