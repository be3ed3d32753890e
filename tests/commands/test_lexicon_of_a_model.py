"""The table as a model stores it, and rounds that go on from that."""

import json
import shutil

import pytest
from toy import CASES, FIXTURES, csv_rows, shorten, toy_rows

from onmt_studentforce import fill, load
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.lexicon import Lexicon
from onmt_studentforce.tables.table import read_table


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)


def look_up(table, lemma):
    stages = Stages(read_table(table), TrainingOptions())
    row = next(row for row in stages.rows if row.lemma == lemma)
    return Lexicon(stages.metadata().lexicon, stages.paradigms).look_up(row)


def test_counted_forms_have_their_shares_and_listed_ones_are_all_right():
    assert look_up(CASES / "with-counts.tsv", "кот") == {"kot": 0.75, "cot": 0.25}
    rows = [(f"w{i}a", f"w{i}at") for i in range(30)]
    assert look_up([*rows, ("w1a", "w1it")], "w1a") == {"w1at": 1, "w1it": 1}


def go_on(table, folder, **options):
    events = []
    done = fill(table, keep=folder, progress=events.append, **options)
    assert "Going on from" in (log := "\n".join(map(str, events)))
    return {(p.lemma, p.tags.partition(";")[2]): p for p in done.predictions}, log


def test_a_round_spreads_no_irregular_form_and_unlearns_a_deleted_one(tmp_path):
    first = tmp_path / "first"
    fill(CASES / "wrong-form.csv", keep=first, effort="quick")
    for _ in range(2):  # The next round must not bring the form back either.
        found, _ = go_on(CASES / "wrong-form-deleted.csv", first, effort="quick")
        assert found["lupus", "dat sg"].form == "lupo" and found["lupus", "dat sg"].confidence > 0.8
    found, _ = go_on(
        CASES / "one-irregular.csv", shutil.copytree(first, tmp_path / "next"), effort="quick"
    )
    stems = "anim", "hort", "lup", "serv"
    assert [found[f"{x}us", "gen pl"].form for x in stems] == [f"{x}orum" for x in stems]


def test_a_round_learns_a_rule_that_only_the_networks_can_pass_on(tmp_path, monkeypatch):
    """Each word has one form, so no analogy helps."""
    shorten(monkeypatch, 200)
    rows = [*{row[0]: row for row in toy_rows(260) if row[0][-1] != "k"}.values()][:160]
    new = [(f"{a}{b}k", f"{a}{b}kuta", "V;PST") for a in "kmnpst" for b in "aeiou"]
    gaps, options = [(x, "", tags) for x, _, tags in new[::6]], {"effort": "quick", "model": "hard"}
    before = fill(rows + gaps, keep=tmp_path / "model", **options).predictions
    del new[::6]
    go_on(rows + new + gaps, tmp_path / "model", **options)
    after = load(tmp_path / "model").predict(gaps)
    assert [{p.form[3:] for p in each} for each in (before, after)] == [{"ta"}, {"uta"}]


def test_a_round_counts_the_corrections_of_a_lexicon(tmp_path, monkeypatch):
    shorten(monkeypatch, 30)
    rows = [tuple(row[0].split("\t")) for row in csv_rows(CASES / "plain-lexicon.tsv")]
    options = {"effort": "quick", "guess": True}
    fill([*rows, ("cast", "")], keep=tmp_path / "model", **options)
    rows[:9] = [(word, f"{phones} T") for word, phones in rows[:9]]
    assert (
        "with 9 new or corrected" in go_on([*rows, ("cast", "")], tmp_path / "model", **options)[1]
    )
    assert load(tmp_path / "model").inflect(rows[0][0]) == rows[0][1]


def stored(folder):
    return json.loads((FIXTURES / folder / "predictions.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["kept", "respelling"])
def test_a_model_of_format_6_still_loads(name):
    """Never change these fixtures. They have a withdrawn form, counts and alignment costs."""
    expected = stored("format-6")[name]
    predictions = load(FIXTURES / "format-6" / name).predict([row[:-2] for row in expected])
    assert [[p.form, p.confidence] for p in predictions] == [
        [form, pytest.approx(confidence, abs=1e-3)] for *_, form, confidence in expected
    ]


@pytest.mark.parametrize("name", ["no-lemma", "words"])
def test_a_model_of_format_7_still_loads(name):
    """Nor these."""
    rows, expected = stored("format-7")[name]
    found = load(FIXTURES / "format-7" / name).predict(rows)
    assert [[x.form, pytest.approx(x.confidence, abs=1e-3)] for x in found] == expected


@pytest.mark.parametrize("folder", ["format-5-analyzer", "format-6"])
def test_a_stored_analyzer_still_loads(folder):
    """Nor these."""
    model = load(FIXTURES / folder / "analyzer")
    for form, lemma, tags, confidence in stored(folder)["analyzer"]:
        best = model.analyze(form)[0]
        assert (best.lemma, best.tags, best.confidence) == (
            lemma,
            tags,
            pytest.approx(confidence, abs=1e-3),
        )
