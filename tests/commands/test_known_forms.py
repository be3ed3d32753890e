"""A model's own forms as evidence, the ranking that weighs them, and steps that follow dev."""

import json
from random import Random

import pytest
from toy import FIXTURES, shorten

from onmt_studentforce import load, train
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.augment import Augmenter
from onmt_studentforce.ensemble.job import train_member
from onmt_studentforce.ensemble.plan import ROUND_RATE, first_jobs, round_job
from onmt_studentforce.ensemble.scheduling import choose
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.loglinear import Example, fit, priors, rank
from onmt_studentforce.model.paradigms.analogy import Analogy
from onmt_studentforce.model.paradigms.candidates import Evidence, rank_forms
from onmt_studentforce.model.paradigms.rules import find_changes
from onmt_studentforce.model.storage.metadata import NetworkRole
from onmt_studentforce.tables.table import read_table

RANDOM = Random(0)
STEMS = sorted({"".join(RANDOM.choice(x) for x in ["kmnpst", "aiou"] * 2) for _ in range(70)})
ENDINGS = {"N;NOM;PL": "", "N;GEN;PL": "n", "N;DAT;PL": "m", "N;ACC;PL": "s"}
ENDINGS |= {f"{tags};DEF": ending + "ti" for tags, ending in ENDINGS.items()}
# Nothing in a lemma shows which vowel its plural has.
CELLS = [
    (stem, f"{stem}l{vowel}{ending}", tags)
    for stem, vowel in zip(STEMS, RANDOM.choices("aiu", k=len(STEMS)), strict=True)
    for tags, ending in ENDINGS.items()
]
GAPS = CELLS[::9]
GIVEN = [cell for cell in CELLS if cell not in GAPS]


def test_a_gap_gets_one_answer_however_it_is_asked(tmp_path, monkeypatch):
    shorten(monkeypatch, 150)
    model = train(GIVEN, tmp_path, effort="quick")
    alone = model.predict([(lemma, tags) for lemma, _, tags in GAPS])
    assert [p.form for p in alone] == [form for _, form, _ in GAPS]
    assert not any(p.doubts or p.unseen_tags for p in alone)
    beside = model.predict(GIVEN + [(lemma, "", tags) for lemma, _, tags in GAPS], n_best=3)
    as_test_set = model.predict([(lemma, lemma + "x", tags) for lemma, _, tags in GAPS])
    for other in beside[len(GIVEN) :], as_test_set:
        assert [(p.form, p.confidence) for p in other] == [
            (p.form, pytest.approx(p.confidence, abs=1e-4)) for p in alone
        ]
    assert model.inflect(*GAPS[0][::2]) == GAPS[0][1]
    assert sorted(model.metadata.tag_sets) == sorted(ENDINGS)


def test_a_words_own_tag_is_dropped_at_random_and_rare_words_have_none():
    stages = Stages(read_table([*GIVEN, ("rara", "raralu", "N;NOM;PL")]), TrainingOptions())
    corpora = stages.training_set(stages.rows).corpus
    corpus, random = corpora(NetworkRole.INFLECTOR, False, False), Random(0)
    assert len(corpus.optional) == len(STEMS)
    seen = [Augmenter(corpus, 0, 0)(example, random) for example in corpus.examples]
    assert 0.6 < sum(not corpus.optional.isdisjoint(e.source) for e in seen) / len(seen) < 0.9
    assert not any(
        "word:" in token
        for token in corpora(NetworkRole.REINFLECTOR, False, False).vocabulary.tokens
    )


def test_a_network_stops_once_dev_shows_no_more_gain(tmp_path):
    words = [f"{a}{b}" for a in STEMS[:30] for b in STEMS[:32]]
    stages = Stages(
        read_table([(w, w + "s", "N;PL") for w in words]), TrainingOptions(model="hard")
    )
    rows, dev = hold_out(stages.rows, "").split
    (job,) = first_jobs(stages.options, stages.training_set(rows), dev, tmp_path)
    train_member(job)
    assert job.status().done and job.result()[0].step < job.settings.train_steps / 2


def test_every_role_and_every_round_has_the_rate_of_the_first_training(tmp_path, monkeypatch):
    shorten(monkeypatch, 10)
    stages = Stages(read_table(GIVEN), TrainingOptions(model="edit"))
    data = stages.training_set(stages.rows)
    jobs = first_jobs(stages.options, data, [], tmp_path, analyzer=True)
    assert stages.task.has_paradigms and {job.role for job in jobs} == {*NetworkRole}
    assert {job.settings.learning_rate for job in jobs} == {0.008}  # A sparse table has 0.012.
    train_member(jobs[0])
    (member,), weights = choose(jobs[:1])
    later = round_job((member, weights[member.sha256]), stages.options, data, 5, tmp_path)
    assert later.settings.learning_rate == pytest.approx(ROUND_RATE * 0.008)


def test_weights_follow_many_cells_and_not_a_few():
    candidates = {"by lemma": {"lemma": -0.1, "analogy": -4}, "by analogy": {"lemma": -2}}
    prior, example = {"lemma": 0.2, "analogy": 0.5}, Example(candidates, ["by lemma"])
    for count, winner in (0, "by analogy"), (3, "by analogy"), (300, "by lemma"):
        assert next(iter(rank(candidates, fit([example] * count, prior, 100)))) == winner


def test_a_rule_gains_with_the_words_that_follow_it_and_loses_by_one_that_breaks_it():
    def chance(following, breaking):
        pairs = {("…a", "…as"): following} | ({("…o", "…i"): breaking} if breaking else {})
        rule = Analogy("kama", {"kamas": 1.0}, following, pairs, {})
        evidence = Evidence([rule, rule], set(), 50)
        candidates = evidence.candidates([("kama", {"kamat": 0.99})], ["any word"])
        return rank_forms(candidates, priors()["forms"])["kamas"]

    assert chance(20, 0) > max(chance(20, 1), chance(2, 0), 0.9)


def test_a_model_stores_every_weight(tmp_path, monkeypatch):
    shorten(monkeypatch, 20)
    train(GIVEN, tmp_path, effort="quick")
    asked = [(lemma, tags) for lemma, _, tags in GAPS] + [("a b", "N;NOM;PL")]
    before = load(tmp_path).predict(asked)
    for weights in priors().values():
        for name in weights:
            monkeypatch.setitem(weights, name, 0.0)
    assert load(tmp_path).predict(asked) == before
    stored = json.loads((tmp_path / "model.json").read_text("utf-8"))
    assert all(json.dumps(stored).count(f'"{form}"') == 1 for _, form, _ in GIVEN)


def test_changes_are_found_at_the_start_inside_and_at_the_end():
    assert find_changes("sprechen", "gesprochene") == (("", "ge"), ("e", "o"), ("", "e"))


def test_a_model_of_format_5_still_loads():
    """Never change this fixture. It has stored words, their tags, and the ranking's weights."""
    expected = json.loads((FIXTURES / "format-5-predictions.json").read_text("utf-8"))
    predictions = load(FIXTURES / "format-5").predict([row[:3] for row in expected])
    assert [p.form for p in predictions] == [form for *_, form, _ in expected]
    for prediction, (*_, confidence) in zip(predictions, expected, strict=True):
        assert prediction.confidence == pytest.approx(confidence, abs=0.1)  # Its ranker is new.
