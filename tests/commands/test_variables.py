"""Words whose parts double or change places."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import CASES, csv_rows

from onmt_studentforce import evaluate, fill, train
from onmt_studentforce.data.variables import COPY, find_moved, fold_copy, unfold_copy


@given(*[st.text("abk-", max_size=8)] * 4)
def test_a_folded_form_unfolds_to_itself(stem, ending, before, between):
    lemma, form = stem + ending, before + stem + between + stem
    assert unfold_copy(lemma, fold_copy(lemma, form)) == form


def test_only_a_stem_that_the_form_doubles_is_a_variable():
    assert fold_copy("lari", "berlari-larian") == f"berlari-{COPY}an"
    assert fold_copy("kurdua", "kurdukurdu") == f"kurdu{COPY}"
    assert fold_copy("kupu-kupu", "kupu-kupunya") == "kupu-kupunya"


@pytest.mark.parametrize(
    ("lemma", "form", "part"),
    [
        ("aufgeben", "gab auf", "auf"),
        ("sich vorstellen", "stelle mich vor", "vor"),
        ("slå av", "avslagen", "av"),
        ("puhua", "en puhu", ""),
        ("walk away", "walked away", ""),
    ],
)
def test_the_part_that_moves(lemma, form, part):
    assert find_moved(lemma, [form]) == part


def test_a_new_word_is_doubled(tmp_path):
    model, gold = train(CASES / "doubled.tsv", tmp_path, effort="quick"), CASES / "doubled-test.tsv"
    assert evaluate(gold, model.predict(gold)).accuracy == 100


def test_a_new_particle_goes_where_the_others_do(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    fill(CASES / "separable.csv", tmp_path / "out.csv", effort="quick")
    filled = [row[:-1] for row in csv_rows(tmp_path / "out.csv")]
    assert filled == csv_rows(CASES / "separable-complete.csv")
