"""Recipes that decode each model in several ways, and the comparison of their loops."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from toy import FIXTURES, toy_rows, write_table

from onmt_studentforce import InputError
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tokens import Pair, form_tokens
from onmt_studentforce.experiments.execute import Family, execute
from onmt_studentforce.experiments.inputs import compounds, joined
from onmt_studentforce.experiments.recipe import Narrowing, load_recipe, plan_runs
from onmt_studentforce.experiments.repeats import count_repeats
from onmt_studentforce.experiments.report.looping import trials
from onmt_studentforce.experiments.results import read_csv
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.experiments.stock import StockRuns
from onmt_studentforce.scoring.significance import mean_interval, ratio_interval
from onmt_studentforce.tables.table import read_table

BASE = read_csv(FIXTURES / "results-format-1/results.csv")[0]
TINY = {"hidden_size": 16, "word_vec_size": 8, "train_steps": 8, "valid_steps": 8, "layers": 1}
TINY |= {"decoder_type": "rnn", "global_attention": "mlp", "bucket_size": 20, "param_init": 0.8}


@pytest.fixture
def host():
    return pytest.importorskip("onmt_studentforce.host.stock.run")


def test_each_stage_is_trained_once_for_all_searches_and_later_ones(tmp_path, monkeypatch, host):
    trained, train = [], host.train
    monkeypatch.setattr(host, "train", lambda *given: trained.append(given[0]) or train(*given))
    system = {"start": {"options": TINY}, "options": {"train_steps": 2, "valid_steps": 2}}
    system |= {"added": [{"counter": "s"}], "remedies": [{"beam_size": 1, "max_length": 2}]}
    recipe = {"languages": [], "sizes": ["low"], "seeds": 1, "systems": {"tiny": system}}
    recipe |= {"inputs": ["test", "long"], "searches": [{"beam_size": 1}]}
    paths = [str(write_table(tmp_path / str(i), toy_rows(20, i))) for i in range(3)]
    runs = plan_runs(recipe, Narrowing(table=paths), Sources())
    assert len({run.key for run in runs}) == 6 and len({run.family for run in runs}) == 1
    tables, models = list(map(read_table, paths)), tmp_path / "models"
    results = [
        r for part in (runs[:3], runs[3:]) for r, _ in execute(Family.of(part, tables, models))
    ]
    assert [("train_from" in c, c.get("counter")) for c in trained] == [
        *((False, None), (True, None), (True, "s"))
    ]
    found = {(t.input, t.remedy): t.pair.gain("length_ratio") for t in trials(results)}
    assert len(found) == 4 and found["test", "max_length=2"] < 0


@pytest.mark.parametrize("beam_size", [1, 3])
def test_the_ban_is_the_hosts_on_single_sentences(tmp_path, monkeypatch, host, beam_size):
    pairs = [Pair(form_tokens(lemma), form_tokens(form)) for lemma, form, _ in toy_rows(12)]
    runs = StockRuns(pairs, pairs, len, tmp_path)
    model = runs.model([TINY | {"seed": 1, "learning_rate": 0.1}]).path
    search = {"beam_size": beam_size, "block_ngram_repeat": 2, "ignore_when_blocking": ["a"]}
    ours = runs.decode(model, pairs, search)
    assert ours != runs.decode(model, pairs, {"beam_size": beam_size})
    monkeypatch.setattr(host, "ban_by_sentence", nullcontext)
    assert ours == runs.decode(model, pairs, search | {"batch_size": 1})


def test_quicker_training_gives_the_hosts_weights(tmp_path, monkeypatch, host):
    import torch

    pairs = [Pair(form_tokens(lemma), form_tokens(form)) for lemma, form, _ in toy_rows(12)]
    options = TINY | {"seed": 1, "dropout": [0], "learning_rate": 0.1}
    quick = StockRuns(pairs, pairs, len, tmp_path / "quick").model([options])
    monkeypatch.setattr(host, "quicker_training", nullcontext)
    plain = StockRuns(pairs, pairs, len, tmp_path / "plain").model([options])
    weights = (torch.load(model.path)["model"] for model in (quick, plain))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-4)


def outputs(*lines, **labels):
    pairs = [(list("abcabc"), line.split()) for line in lines]
    return replace(BASE, input="test", search="beam_size=1", **labels, **count_repeats(pairs))


def test_stopping_early_is_no_gain_at_equal_length():
    plain = outputs("a x x x x", "x x x x b", "y " * 13, "a b c a b c")
    (trial,) = trials([plain, outputs("a x x", "a b c d e", "a b c d", "a b c", added="counter=s")])
    assert trial.rates("repeats").tolist() == [75, 0]
    assert trial.rates("repeats at equal length").tolist() == [50, 0]
    assert trial.rates("runs on").tolist() == [25, 0]
    assert plain.own_repeats == 4 and trial.kept() == ["1.0", "0.0"]


def test_the_interval_is_wide_if_either_seeds_or_lines_disagree():
    ones = np.ones((4, 400))
    by_line, by_seed = ones * (np.arange(400) % 2), ones * (np.arange(4) % 2)[:, None]
    narrow, wide = (ratio_interval([np.array([ones, half])]) for half in (by_line, by_seed))
    assert narrow == pytest.approx((0.45, 0.55), abs=0.01) and wide == (0, 1)
    assert mean_interval([1, 2, 3]) == pytest.approx((-0.484, 4.484), abs=1e-3)


def test_inputs_unlike_trainings():
    assert joined(["a .", "b .", "c ."]) == ["a . b ."]
    rows = [Row("walk", "walked", ("PST",)), Row("go", "went", ("PST",))]
    assert compounds(rows, rows) == [Row("gowalk", "gowalked", ("PST",))]
    names = Sources().names("multi30k-reversed", "high", news=True)
    assert [name[-2:] for name in names] == ["en", "de"] * 4 and names[-1] == "pud/news.de"


@pytest.mark.parametrize("change", [{"inputs": ["long"]}, {"searches": [5]}])
def test_a_wrong_input_or_search_is_refused(change):
    with pytest.raises(InputError, match="inputs"):
        plan_runs(load_recipe("loops") | change, Narrowing(), Sources())
