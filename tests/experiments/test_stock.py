"""Recipes with the host's own decoders, added options, and sentences."""

from collections import Counter
from dataclasses import replace

import pytest
from toy import toy_rows, write_table

from onmt_studentforce import InputError
from onmt_studentforce.data.tokens import Pair, form_tokens
from onmt_studentforce.experiments.execute import Family, execute
from onmt_studentforce.experiments.recipe import Narrowing, load_recipe, plan_runs
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.experiments.stock import StockRuns
from onmt_studentforce.tables.table import read_table

SMALL = ["hidden_size=32", "word_vec_size=32", "dropout=[0]", "learning_rate=0.02"]


def planned(**narrowing):
    return plan_runs(load_recipe("stock"), Narrowing(seeds=1, **narrowing), Sources())


def test_a_baseline_uses_nothing_of_ours_and_a_variant_only_adds():
    baseline, *variants = planned(languages=["zulu"], sizes=["low"], systems=["lstm"])
    assert baseline.last_stage == baseline.stages[0]
    assert variants and all(run.last_stage == baseline.last_stage | run.added for run in variants)
    assert len({run.key for run in (baseline, *variants)}) == 1 + len(variants)


def test_sentences_and_tables_go_to_their_own_systems():
    pairs = {(run.system, run.language) for run in planned(languages=["zulu", "multi30k"])}
    assert pairs == {
        *(("lstm", "zulu"), ("transformer", "zulu")),
        *(("subword-lstm", "multi30k"), ("subword-transformer", "multi30k")),
    }
    with pytest.raises(InputError, match="none of these systems suits"):
        planned(languages=["multi30k"], systems=["lstm"])


def test_each_size_can_have_its_own_added_options():
    recipe = load_recipe("noise") | {"added": {"medium": [{"counter": "s"}]}}
    narrowing = Narrowing(languages=["zulu"], sizes=["low", "medium"], seeds=1)
    runs = [(run.size, run.added) for run in plan_runs(recipe, narrowing, Sources())]
    assert runs == [("low", {}), ("medium", {}), ("medium", {"counter": "s"})]


@pytest.mark.parametrize("key", ["languages", "added"])
def test_an_unknown_size_in_a_recipe_is_named(key):
    with pytest.raises(InputError, match=f"{key} is one value, or one for each .* not meduim"):
        plan_runs(load_recipe("noise") | {key: {"meduim": []}}, Narrowing(seeds=1), Sources())


def test_the_users_setting_is_not_overridden_by_a_variant():
    runs = planned(set=["made_up_rate=0.1"])
    assert {run.last_stage["made_up_rate"] for run in runs} == {0.1}


def test_each_size_can_have_its_own_seeds_shares_and_changes():
    runs = plan_runs(load_recipe("figure2"), Narrowing(languages=["zulu"]), Sources())
    grid = Counter((run.size, run.last_stage["student_forcing"], bool(run.added)) for run in runs)
    assert grid == {
        **{("low", share, False): 5 for share in (0, 0.1, 0.3, 0.5)},
        ("low", 0.3, True): 5,  # the blank student, once and not for each P
        **{("medium", share, False): 1 for share in (0, 0.1, 0.3)},
        **{("high", share, False): 1 for share in (0, 0.1)},
    }
    patience = {run.size: run.last_stage["early_stopping"] for run in runs}
    assert patience == {"low": 0, "medium": 4, "high": 3}


def test_a_stock_run_learns_a_table(tmp_path):
    paths = [
        str(write_table(tmp_path / str(i), toy_rows(n, i))) for i, n in enumerate([200, 30, 30])
    ]
    changes = [*SMALL, "train_steps=240", "valid_steps=120"]
    run = planned(table=paths, systems=["lstm"], sizes=["low"], set=changes)[-1]
    ((result, details),) = execute(Family.of([run], list(map(read_table, paths))))
    assert result.added == "made_up_rate=auto weight_shrink=auto" and result.bleu is None
    assert [step for step, _ in details["dev_accuracies"]] == [120, 240]
    assert result.normalized_edit_distance < 0.35


def test_the_checkpoint_that_ranks_best_is_tested(tmp_path):
    pairs = [Pair(form_tokens(lemma), form_tokens(form)) for lemma, form, _ in toy_rows(20)]
    options = planned(sizes=["low"], set=[*SMALL, "train_steps=45", "valid_steps=15"])[0].last_stage
    ranks = iter([0, 2, 1])
    runs = StockRuns(pairs, pairs, lambda lines: next(ranks), tmp_path)
    model = runs.model([options | {"seed": 1}])
    assert model.best_step == 30
    assert runs.decode(model.path, pairs, {"beam_size": 1}) == model.dev[30] != model.dev[45]


def test_sentences_are_scored_as_words():
    words = [lemma for lemma, _, _ in toy_rows(8)]
    source = [" ".join(words[(i + k) % 8] for k in range(5)) for i in range(8)]
    target = [line.upper() for line in source]
    changes = [*SMALL, "train_steps=80", "valid_steps=80", "bucket_size=8"]
    run = replace(planned(languages=["multi30k"], set=changes)[0], pieces=60)
    data = [source * 4, target * 4] + [source, target] * 2
    ((result, details),) = execute(Family.of([run], data))
    assert result.bleu > 50 and result.chrf > 50 and set(details["predictions"]) & set(target)
