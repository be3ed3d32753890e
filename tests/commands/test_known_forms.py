"""A model's own forms as evidence, the ranking that weighs them, and steps that follow dev."""

import json
from random import Random

import pytest
from toy import FIXTURES, shorten

from onmt_studentforce import load, train
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.augment import Augmenter
from onmt_studentforce.ensemble.job import train_member
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.training_data import Diet
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.paradigms.ranking import (
    USUAL_WEIGHTS,
    Clues,
    Contest,
    fit_weights,
    no_worse_than_the_lemma,
)
from onmt_studentforce.model.paradigms.rules import find_changes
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
NO_CLUES = Clues(*[0.0] * len(Clues._fields))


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
    corpora = stages.data(stages.rows).corpora()
    corpus, random = corpora(Diet.OWN_ROWS, False), Random(0)
    assert len(corpus.optional) == len(STEMS)
    seen = [Augmenter(corpus, 0, 0)(example, random) for example in corpus.examples]
    assert 0.6 < sum(not corpus.optional.isdisjoint(e.source) for e in seen) / len(seen) < 0.9
    assert not any("word:" in token for token in corpora(Diet.FORM_PAIRS, False).vocabulary.tokens)


def test_a_network_stops_once_dev_shows_no_more_gain(tmp_path):
    words = [f"{a}{b}" for a in STEMS[:30] for b in STEMS[:32]]
    stages = Stages(
        read_table([(w, w + "s", "N;PL") for w in words]), TrainingOptions(model="hard")
    )
    (job,) = stages.jobs(stages.options, hold_out(stages.rows, "").split, tmp_path)
    train_member(job)
    assert job.status().done and job.result()[0].step < job.settings.train_steps / 2


def contests(lemma_is_right):
    """Analogy and the lemma always disagree."""
    clues = [NO_CLUES._replace(lemma=-0.1, analogy=-4), NO_CLUES._replace(lemma=-2, analogy=0)]
    contest = Contest(["by lemma", "by analogy"], clues, [])
    return [(contest, [contest.forms[not right]]) for right in lemma_is_right]


def test_weights_follow_many_cells_and_not_a_few():
    usual = USUAL_WEIGHTS[RowKind.NEW_GIVEN]
    ((contest, _),) = contests([True])
    for count, winner in (3, "by analogy"), (300, "by lemma"):
        assert next(iter(contest.decide(fit_weights(contests([True] * count), usual)))) == winner
    assert fit_weights([], usual) == usual


def test_known_forms_may_not_do_worse_than_the_lemma():
    usual, trials = USUAL_WEIGHTS[RowKind.NEW_GIVEN], contests([True, True, False])
    assert next(iter(trials[0][0].decide(no_worse_than_the_lemma(usual, trials)))) == "by lemma"
    assert no_worse_than_the_lemma(usual, contests([True, False, False])) == usual


def test_changes_are_found_at_the_start_inside_and_at_the_end():
    assert find_changes("sprechen", "gesprochene") == (("", "ge"), ("e", "o"), ("", "e"))


def test_a_model_of_format_5_still_loads():
    """Never change this fixture. It has stored words, their tags, and the ranking's weights."""
    expected = json.loads((FIXTURES / "format-5-predictions.json").read_text("utf-8"))
    predictions = load(FIXTURES / "format-5").predict([row[:3] for row in expected])
    assert [[p.form, p.confidence] for p in predictions] == [
        [form, pytest.approx(confidence, abs=1e-3)] for *_, form, confidence in expected
    ]
