"""`--related`."""

import pytest
import xlsxwriter
from toy import shorten, toy_rows, write_table

import onmt_studentforce
from onmt_studentforce import InputError
from onmt_studentforce.commands.preparation import read_related, related_rows
from onmt_studentforce.tables.table import read_table

OWN, DEV = toy_rows(30), toy_rows(5, 2)
OTHER = [(lemma, f"{form}do", tags) for lemma, form, tags in OWN]


def lent(related):
    said = []
    rows = related_rows(
        read_related(related, "utf-8"), read_table(OWN), read_table(DEV).rows, said.append
    )
    return [(row.lemma, row.form, row.written_tags) for row in rows], "\n".join(map(str, said))


def test_a_related_table_is_learned_from_but_not_scored_or_answered_with(tmp_path, monkeypatch):
    shorten(monkeypatch, 300)
    own = toy_rows(60)
    related = [(a, b.replace("ta", "do"), c) for a, b, c in toy_rows(300, 1)] + [("pa", "pam", "X")]
    model = onmt_studentforce.train(own, tmp_path / "model", related=related, effort="quick")
    mine, mixed = model.metadata.members
    assert ("d" in mine.symbols["target"], "d" in mixed.symbols["target"]) == (False, True)
    assert sum(scores["count"] for scores in model.metadata.dev.values()) == 6
    assert "X" not in model.pipeline.inventory.tags
    verbs = [row for row in related if row[2] == "V;PST"]
    assert sum(p.form == p.lemma + "ta" for p in model.predict(verbs)) > 0.9 * len(verbs)
    with pytest.raises(InputError, match="has tags"):
        onmt_studentforce.train(own, tmp_path / "other", related=[row[:2] for row in related])


def test_copies_of_scored_rows_are_left_out_and_named(tmp_path):
    rows, said = lent(write_table(tmp_path / "both.tsv", [OWN[3], DEV[0], *OTHER]))
    assert rows == OTHER
    assert "both.tsv: copies of your own rows are left out: lines 1, 2." in said
    assert "cannot help" not in said
    with pytest.raises(InputError, match="only your own rows"):
        lent(OWN + DEV)


def test_tags_that_it_lacks_or_spells_otherwise_are_named():
    rows, said = lent([(*row[:2], row[2].replace("FUT", "LATER").lower()) for row in OTHER])
    assert len(rows) == len(OTHER) and "the tags that it lacks: FUT." in said


def test_no_error_advises_an_option_that_does_not_reach_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "both.xlsx") as book:
        for rows in OWN, OTHER:
            sheet = book.add_worksheet()
            for i, row in enumerate([("lemma", "form", "tags"), *rows]):
                sheet.write_row(i, 0, row)
    with pytest.raises(InputError, match="sheet=...\nThat option does not hold for related="):
        lent(tmp_path / "both.xlsx")
