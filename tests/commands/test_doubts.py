"""What training never showed gets no confident answer."""

import shutil
from dataclasses import replace
from functools import cache

import pytest
from toy import CASES, ROOT, csv_rows, shorten, toy_rows

import onmt_studentforce as sf
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tasks.pronunciation import Pronunciation
from onmt_studentforce.ensemble.evaluation import fit_confidence
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.confidence import confidences, verdicts
from onmt_studentforce.model.lexicon import Lexicon
from onmt_studentforce.model.paradigms.known_forms import KnownForms
from onmt_studentforce.model.screening import never_given
from onmt_studentforce.tables.table import read_table

QUICK = {"effort": "quick"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(table):
        folder = tmp_path_factory.mktemp("model")
        sf.train(CASES / table, folder, **QUICK)
        return folder

    return train


@pytest.fixture
def briefly(tmp_path, monkeypatch):
    shorten(monkeypatch, 150)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)


def test_a_word_is_read_in_the_case_of_training_and_written_in_its_own(trained):
    model = sf.load(trained(ROOT / "examples/english-train.tsv"))
    for lemma, tags in ("carry", "V;PST"), ("study", "V;PRS;3;SG"), ("blorf", "V.PTCP;PRS"):
        small, title, capitals = model.predict(
            [(x, tags) for x in (lemma, lemma.title(), lemma.upper())]
        )
        assert (title.form, capitals.form) == (small.form.title(), small.form.upper())
        assert small.confidence == title.confidence == capitals.confidence


@pytest.mark.parametrize(
    ("lemma", "shape"),
    [("walk away", "a space"), ("co-own", "a hyphen"), ("mp3", "a digit"), ("гулять", "Cyrillic")],
)
def test_a_word_of_a_new_shape_is_named_and_gets_a_low_confidence(trained, lemma, shape):
    (prediction,) = sf.load(trained(ROOT / "examples/english-train.tsv")).predict(
        [(lemma, "V;PST")]
    )
    assert prediction.form and prediction.confidence <= 0.3 and shape in prediction.doubts[0]


def pronounced(model, words):
    return [prediction.form for prediction in sf.load(model).predict(CASES / words)]


def test_capitals_follow_turkish_rules_where_the_table_has_a_dotless_i(trained):
    model = trained("dotless-lexicon.tsv")
    expected = [sf.load(model).inflect(x) for x in ("ışık", "kız", "sınır", "sinir", "ırmak")]
    assert pronounced(model, "dotless-words.txt") == expected and expected[1] == "k ɯ z"


def test_apostrophes_and_compounds_in_a_lexicon(trained):
    model = trained("plain-lexicon.tsv")
    assert pronounced(model, "curly-words.txt") == ["K AE N T", "W OW N T", "DH EH R"]
    parts = [("ice", "cream"), ("one", "way"), ("half", "time")]
    expected = [" ".join(map(sf.load(model).inflect, each)) for each in parts]
    assert pronounced(model, "hyphen-words.txt") == expected and expected[0] == "AY S K R IY M"


def test_the_commonest_form_comes_first_with_its_share(trained):
    found = sf.load(trained("old-spelling.tsv")).predict(CASES / "old-words.txt", n_best=2)
    assert [prediction.form for prediction in found[:3]] == ["the", "be", "then"]
    assert found[0].confidence == pytest.approx(30 / 34, abs=1e-3)
    assert found[0].alternatives == (("thee", pytest.approx(4 / 34, abs=1e-3)),)
    assert found[4].form and found[4].confidence <= 0.3


def test_in_python_a_bad_word_gets_its_doubts_and_the_others_their_forms(model):
    rows = [("k" * 300, "V;PST"), ("kamo", "V;PST"), ("", "V;PST"), (1.5, "V;PST"), ("kamo", "V")]
    found = sf.load(model).predict(rows, guess=True)
    assert [prediction.form for prediction in found] == ["", "kamota", "", "", ""]
    causes = ["300 characters", "", "lemma is missing", "1.5 is not text", "names no cell"]
    assert all(cause in " ".join(p.doubts) for cause, p in zip(causes, found, strict=True))


def test_a_mistyped_keyword_is_named(model):
    with pytest.raises(sf.InputError, match=r"train\(\) has no keyword efort: did you mean effort"):
        sf.train(toy_rows(9), "unused", efort="quick")
    with pytest.raises(TypeError, match="did you mean n_best"):
        sf.load(model).predict([("kamo", "V;PST")], nbest=2)


def test_a_cell_that_no_word_has_stays_empty(briefly):
    table = CASES / "never-given-cell.csv"
    left, guessed = (sf.fill(table, guess=guess, **QUICK) for guess in (False, True))
    assert {(p.form, p.doubts) for p in left.predictions} == {
        ("", ("no word has a form for mood=imperative;1sg",))
    }
    assert all(p.form for p in guessed.predictions) and guessed.expected_accuracy <= 30


def test_a_rare_class_may_lack_a_cell_by_chance():
    header, *rows = csv_rows(CASES / "nouns.csv")
    rows[1][2] = "c"  # the only word of its gender, with three gaps
    assert never_given(read_table([header, *rows]).rows) == set()
    for row in rows:
        row[4] = "" if row[2] == "n" else row[4]
    assert never_given(read_table([header, *rows]).rows) == {("GEN", "GENDER=N", "SG")}


def test_predict_fills_a_new_tag_set_but_doubts_it_where_all_others_were_seen_often(model):
    (prediction,) = sf.load(model).predict([("kamo", "N;PST")])
    assert prediction.form and prediction.confidence <= 0.3


def test_a_word_that_lacks_its_headword_is_filled_and_stays_a_guess(briefly, tmp_path):
    output = tmp_path / "out.csv"
    sf.fill(CASES / "no-headword.csv", output, **QUICK)
    assert csv_rows(output)[5][:-1] == csv_rows(CASES / "nouns-complete.csv")[5][1:]
    before, after = (read_table(path).rows for path in (CASES / "no-headword.csv", output))
    assert [row[:3] for row in after] == [row[:3] for row in before]


def test_a_model_no_better_than_copying_writes_nothing(briefly, cli, tmp_path):
    table = shutil.copy(CASES / "no-headword.csv", tmp_path)
    misread = "--columns", "-,lemma," + ",".join(["cell"] * 8), "--effort", "quick"
    status, _, log = cli("fill", table, "-o", tmp_path / "out.csv", *misread)
    assert status == 1 and "likely misread" in log and not (tmp_path / "out.csv").exists()
    status, _, log = cli("fill", table, "-o", tmp_path / "out.csv", *misread, "--guess")
    assert status == 0 and "Resuming" in log


@pytest.mark.parametrize(("right", "least", "most"), [(0, 0, 0.14), (25, 0.86, 1)])
def test_no_prior_outweighs_the_dev_score(right, least, most):
    probability = 0.01 if right else 0.99
    traits = {"from forms": 1}
    fitted = fit_confidence("confidence", verdicts([(probability, traits, bool(right))] * 25))
    assert least <= confidences([probability], traits, fitted["confidence"])[0] <= most


@pytest.mark.parametrize(
    ("count", "accuracy", "copying", "verdict"),
    [
        (10, 20, 20, False),
        (10, 0, 0, False),
        (40, 20, 20, True),
        (40, 40, 20, False),
        (50, 98, 98, False),
    ],
)
def test_only_enough_rows_can_show_that_a_model_is_no_better_than_copying(
    model, count, accuracy, copying, verdict
):
    dev = {"new lemmas": {"count": count, "accuracy": accuracy, "copy_accuracy": copying}}
    assert replace(sf.load(model).metadata, dev=dev).seems_misread == verdict


def test_a_training_paradigm_counts_once_on_dev():
    stages = Stages(read_table(CASES / "nouns.csv"), TrainingOptions())
    known = KnownForms(
        stages.paradigms, Lexicon(stages.metadata().lexicon, stages.paradigms), stages.rows
    )
    assert sum(pattern.words for pattern in known._patterns) == 36


def test_a_phone_that_begins_with_a_hash_is_no_tag():
    task = Pronunciation(Notation(spaced_lemmas=True))
    pair = task.pair(Row("a #1 b", "ab", ("N",))).reversed()
    assert task.form(pair.source[:3]) == "b#1a" and pair.tags == ["#N"]
