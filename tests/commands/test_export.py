"""`export`. test_runners.py has the three ways to run what it writes."""

import json
import math
import subprocess
import sys
from random import Random

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from exporting import Graph
from toy import BIN, CASES, FIXTURES, shorten, toy_rows, write_table

from onmt_studentforce import InputError, export, fill, load, train
from onmt_studentforce.commands.export import _trial, _with_new_words
from onmt_studentforce.config.settings import ModelSettings, TrainingSettings
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tasks.inflection import Inflection
from onmt_studentforce.data.vocabulary import END, START, UNKNOWN
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.portable import distillation
from onmt_studentforce.portable.graph import build_graph
from onmt_studentforce.portable.inflector import Inflector
from onmt_studentforce.portable.questions import Questioner
from onmt_studentforce.tables.table import read_table
from onmt_studentforce.training import fit

ROWS = [*toy_rows(150), ("kamo", "sip", "V;PST"), ("tupa", "-", "N;PL")]
NEW = [row for row in toy_rows(250)[150:] if row[0] != "kamo"]


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distillation, "QUESTIONS", 1500)
        shorten(patch, 150)
        return export(model, ROWS, tmp_path_factory.mktemp("export") / "out")


@torch.no_grad()
def plain_search(network, example):
    """The likeliest action at each of the network's own steps, and the path's chance."""
    memory, rows = network.encode([example]), network.rows(1)
    state, path, chance = network.start(memory, rows), [START], 1.0
    while path[-1] != END:
        chances, state = network.step(memory, rows, state, torch.tensor(path[-1:]), len(path) - 1)
        chances[0, UNKNOWN] = 0
        path.append(int(chances.argmax()))
        chance *= float(chances.max() / chances.sum())
    return network.vocabulary.decode(network.spell(example, path[1:]), example), chance


@pytest.mark.parametrize(
    "shape",
    [
        {"tag_attention": True, "repeat_action": True},
        {"learned_costs": True, "encoder_layers": 2},
    ],
)
def test_the_graph_takes_the_steps_of_the_network(shape):
    """The network is half trained, and some words have a letter that it has never read."""
    rows = [Row(w, f + "é", (*t.split(";"),)) for w, f, t in ROWS[:150]]
    corpus, model = Corpus.of(Inflection().pairs(rows)), ModelSettings("edit", 16, 32, **shape)
    settings = TrainingSettings(model, seed=1, optim="adam", learning_rate=0.02, train_steps=40)
    network, vocabulary = fit(settings, corpus, [], print).averaged.eval(), corpus.vocabulary
    words = [(w + "zé"[i % 4 : i % 4 + 1], t.split(";")) for i, (w, _, t) in enumerate(NEW[:60])]
    sources = [Inflection().source(*word) for word in words]
    graph = build_graph(network, growth=10)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    forms, scores = zip(*(x for (x,) in Graph(session, vocabulary).propose(sources)), strict=True)
    ended = [i for i, form in enumerate(forms) if form]
    assert len({forms[i] for i in ended}) > 15
    for i in ended:
        form, chance = plain_search(network, vocabulary.encode(sources[i]))
        assert (forms[i], math.exp(scores[i])) == (form, pytest.approx(chance, abs=1e-3))
    hurried = build_graph(network, growth=-5).SerializeToString()  # Short words run out of steps.
    propose = Graph(onnxruntime.InferenceSession(hurried), vocabulary).propose
    together = [x.tokens for (x,) in propose(sources)]
    assert together == [propose([source])[0][0].tokens for source in sources] != [*forms]


def test_an_export_is_scored_on_a_trial_and_keeps_the_table(exported):
    assert exported.from_trial and exported.scored_rows == 15 and exported.accuracy > 70
    assert {("kamo", "sip", "V;PST"), ("tupa", "-", "N;PL")} <= {*exported.stored}
    assert "kamo" in str(exported) or len(exported.stored) > 5
    onnx.checker.check_model(graph := onnx.load(exported.path))
    assert [opset.domain for opset in graph.opset_import] == [""]
    pairs, forms = [(lemma, tags) for lemma, _, tags in ROWS], [(form, 1) for _, form, _ in ROWS]
    assert Inflector(exported.path).predict(pairs) == forms
    assert [(p.form, p.confidence) for p in load(exported.path.parent).predict(pairs)] == forms
    spelled = {
        lemma for lemma, *_ in ROWS if f'"{lemma}":{{'.encode() in exported.path.read_bytes()
    }
    assert spelled == {lemma for lemma, *_ in exported.stored}


def test_the_program_and_the_package_agree(exported):
    odd = [("KAMI", "V;PST"), ("Kami", "pst v"), ("kazi", "N;PL"), ("kami", "V;NEW"), ("kami", "V")]
    pairs = [(lemma, tags) for lemma, _, tags in NEW] + odd
    alone, loaded = Inflector(exported.path).predict(pairs * 50), load(exported.path).predict(pairs)
    assert [p.form for p in alone] == [p.form for p in loaded] * 50
    assert [p.form for p in loaded[-5:]] == ["KAMITA", "Kamita", "kazilili", "", ""]
    chances = [[p.confidence for p in each[: len(NEW)]] for each in (alone, loaded)]
    assert chances[0] == pytest.approx(chances[1], abs=1e-3)
    right = [p.form == form for p, (_, form, _) in zip(alone, NEW, strict=False)]
    assert np.mean(right) > 0.9 and np.mean(chances[0]) == pytest.approx(np.mean(right), abs=0.2)
    with pytest.raises(ValueError, match="never saw the tag NEW"):
        Inflector(exported.path).inflect("kami", "V;NEW")


def blocking(*modules):
    return f"import runpy, sys; sys.modules |= dict.fromkeys({modules}); sys.argv = sys.argv[1:]; "


def test_the_filter_needs_only_the_runtime_and_answers_line_by_line(exported):
    program = (
        blocking("torch", "onnx", "onmt_studentforce")
        + "runpy.run_path(sys.argv[0], {}, '__main__')"
    )
    command = [sys.executable, "-c", program, exported.path.with_name("inflector.py")]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True, bufsize=1) as process:
        for line, form in ("kami\tV;PST\r", "kamita"), ("", ""), ("kami\tV;NEW", ""):
            print(line, file=process.stdin)
            assert process.stdout.readline().split("\t")[0] == form
        assert process.communicate() == (
            "",
            "line 3: training never saw the tag NEW (the nearest is N)\n",
        )


def test_predict_takes_an_export_without_torch_and_streams(exported):
    program = blocking("torch", "numba") + "runpy.run_module('onmt_studentforce', {}, '__main__')"
    command = [sys.executable, "-c", program, "-", "predict", exported.path.parent]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True, bufsize=1) as process:
        for lemma in "kami", "lemma", "suto":
            print(f"{lemma}\tV;PST", file=process.stdin)
            assert process.stdout.readline() == f"{lemma}\t{lemma}ta\tV;PST\n"
        output, log = process.communicate("kami\tV;NEW\n\n")
    assert output == "kami\t\tV;NEW\n\n" and "line 4: training never saw the tag NEW" in log


def test_a_piped_table_with_a_header_is_read_whole(model):
    command = [BIN / "studentforce", "predict", model]
    text = "tags,lemma\n" + "V;PST,kami\n" * 20_000
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.stdout.count("kamita") == 20_000 and done.stdout.count("lemma") == 1


def test_a_lexicon_is_exported_from_a_model_of_another_kind(tmp_path, monkeypatch, cli):
    monkeypatch.setattr(distillation, "QUESTIONS", 1000)
    shorten(monkeypatch, 200)
    entries = {w: " ".join(f"{c.upper()}1" for c in w) for w, *_ in toy_rows(200)}.items()
    table, dev = (
        write_table(tmp_path / "t", [*entries][30:]),
        write_table(tmp_path / "d", [*entries][:30]),
    )
    train(table, tmp_path / "model", model="hard")
    arguments = "export", tmp_path / "model", table, "-o", tmp_path / "out", "--dev", dev
    status, printed, log = cli(*arguments)
    assert (status, printed) == (0, "") and "On 30 rows that neither learned, the" in log
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        *("inflector.d.ts", "inflector.js", "inflector.py"),
        "model.onnx",
    ]
    found = Inflector(tmp_path / "out/model.onnx").predict([("Kami", ""), ("kazi", "")])
    assert [p.form for p in found] == ["K1 A1 M1 I1", ""]
    assert "--overwrite" in cli(*arguments)[2]


def test_a_trial_is_trained_like_its_model_and_named_as_another(exported, model):
    table = read_table(ROWS)
    stages = _trial(table, hold_out(table.filled(), "").split, load(model).metadata)
    assert (stages.options.effort, stages.options.model) == ("quick", "edit")
    assert str(exported).startswith("A trial model, trained like yours")


def test_a_sheet_of_few_words_is_scored_on_new_ones_too():
    usual = hold_out(rows := read_table(CASES / "sheet.csv").filled(), "")
    train, dev = _with_new_words(usual)
    assert {row.lemma for row in usual.split.dev} <= {row.lemma for row in usual.split.train}
    assert len({row.lemma for row in dev} - {row.lemma for row in train}) == 4
    assert sorted(row.key for row in train + dev) == sorted(row.key for row in rows)


def test_a_sheet_in_nfd_has_one_class_and_no_stored_form(tmp_path, monkeypatch):
    monkeypatch.setattr(distillation, "QUESTIONS", 1000)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    shorten(monkeypatch, 150)
    sheet, folder = CASES / "decomposed.csv", tmp_path / "model"
    assert len(fill(sheet, keep=folder, classes=tmp_path / "c.csv", effort="quick").classes) == 1
    done = export(folder, sheet, tmp_path / "out", dev=[("verb", "prs"), ("tumíi", "tumáanu")])
    assert done.stored == [] and [*done.scores] == ["new lemmas"]


def test_new_words_are_scored_apart_from_new_cells(model, tmp_path, monkeypatch):
    monkeypatch.setattr(distillation, "QUESTIONS", 500)
    shorten(monkeypatch, 100)
    cells = [(w, w + "ko", "V;FUT") for w, _, tags in ROWS[:40] if tags == "N;PL" and w[4:]]
    new = [row for row in NEW if row[0][4:]]
    done = export(model, ROWS, tmp_path, dev=cells + new, jobs=1)
    assert done.scores["new cells of known lemmas"] == (len(cells), 0, 0)
    assert done.scores["new lemmas"].rows == len(new) and done.scores["new lemmas"].accuracy > 70
    assert f"new cells of known lemmas ({len(cells)} rows): the export 0.0%" in str(done)
    found = (Inflector(done.path).predict((w, t) for w, _, t in rows) for rows in (cells, new))
    known, unknown = (np.mean([p.confidence for p in each]) for each in found)
    assert known < 0.5 < unknown


def test_what_cannot_be_exported_or_loaded(model, exported, tmp_path):
    with pytest.raises(InputError, match="is not the table"):
        export(model, NEW, tmp_path)
    with pytest.raises(InputError, match="no rows that the model has not learned"):
        export(model, ROWS, tmp_path, dev=ROWS[:20])
    with pytest.raises(InputError, match="a folder of its own"):
        export(model, ROWS, model)
    (tmp_path / "model.onnx").write_bytes(exported.path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path)


def test_questions_have_new_words_and_new_sets_of_known_tags():
    sets = ["V;1;SG", "V;2;PL", "V;3;SG", "N;ACC"]
    rows = [
        Row(w, w, (*t.split(";"),), t)
        for w, t in zip(["kama", "samu", "tamak", "musa"], sets, strict=True)
    ]
    questioner, random = Questioner(rows, Notation()), Random(0)
    asked = [questioner.ask(random) for _ in range(500)]
    assert {row.written_tags for row in asked} == {
        "N;ACC",
        *(f"V;{p};{n}" for p in "123" for n in ("SG", "PL")),
    }
    assert len({row.lemma for row in asked}) > 30


@pytest.mark.parametrize("name", ["export-1", "export-1-of-model-6", "export-2"])
def test_an_export_of_each_format_still_opens(name):
    """Never change these fixtures."""
    expected = json.loads((FIXTURES / name / "predictions.json").read_text(encoding="utf-8"))
    found = load(FIXTURES / name).predict([tuple(row[:2]) for row in expected])
    assert [[p.form, p.confidence] for p in found] == [
        [form, pytest.approx(confidence, abs=1e-3)] for *_, form, confidence in expected
    ]
