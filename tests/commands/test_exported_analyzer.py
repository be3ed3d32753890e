"""An export analyzes as its model does, in Python and in JavaScript."""

import json
import shutil
import subprocess
import sys
from random import Random

import pytest
from exporting import NODE_MODULES, awkward_word, needs_npm
from toy import FIXTURES, shorten, toy_rows

from onmt_studentforce import export, load, train
from onmt_studentforce.portable import distillation
from onmt_studentforce.portable.inflector import Analyzer, Inflector

ROWS = [(lemma, form, tags.replace(";", " ")) for lemma, form, tags in toy_rows(260)]
LEARNED = [*ROWS[:200], ("kamo", "sip", "V PST"), *[("sipa", "sip", "N PL")] * 3]
NODE_PROGRAM = """
import { readFileSync } from "node:fs";
import { loadAnalyzer } from "./inflector.js";
const [analyze, found] = [await loadAnalyzer(readFileSync("analyzer.onnx")), []];
for (const word of JSON.parse(readFileSync(0))) found.push(Object.values(await analyze(word)));
console.log(JSON.stringify(found));
"""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzer")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distillation, "QUESTIONS", 1500)
        shorten(patch, 200)
        train(LEARNED, folder / "model", analyzer=True, effort="quick")
        return export(folder / "model", LEARNED, folder / "out", dev=ROWS[200:230])


@pytest.fixture(scope="module")
def words():
    random = Random(0)
    return [awkward_word([form for _, form, _ in ROWS], random) for _ in range(1000)]


def run_filter(folder, text):
    command = [sys.executable, folder / "inflector.py", "--analyze"]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")


def test_new_words_get_their_lemma_and_tags(done):
    new = [*ROWS[230:], ("sipa", "Sip", "N PL"), ("?", "?", ""), ("", "книга", "")]
    result = run_filter(done.path.parent, "".join(f"{form}\n" for _, form, _ in new))
    found = [line.split("\t") for line in result.stdout.splitlines()]
    assert sum(x[:2] == [lemma, tags] for x, (lemma, _, tags) in zip(found, new, strict=True)) > 26
    assert found[-3:] == [["sipa", "N PL", "0.731"], ["?", "", "1.000"], ["", "", "0.000"]]
    assert result.stderr == "line 33: no analysis fits the word\n"
    assert done.analyses.lemma > 80 and "analyzer.onnx" in str(done)


def test_it_reads_a_word_as_the_model_does(done, words):
    model = load(done.path.parent.with_name("model"))
    ours, shapes = Analyzer(done.path.with_name("analyzer.onnx")), model._analyzer.shapes
    attested = model._analyzer.statistics.analyses
    for word, own, theirs in zip(words, ours.analyze(words), model.analyze(words), strict=True):
        form = shapes.adapted(theirs[0].form) if theirs else ""
        if form in attested or theirs and not shapes.is_readable(form):
            assert own[:2] == (theirs[0].lemma, theirs[0].tags), word
        elif form and shapes.is_unlike(form) and any(map(str.isalpha, form)):
            assert own.confidence <= 0.3, word


@needs_npm
def test_javascript_agrees_with_python(done, words):
    (folder := done.path.parent).joinpath("node_modules").symlink_to(NODE_MODULES)
    (folder / "package.json").write_text('{"type": "module"}')
    command = [shutil.which("node"), "--input-type=module", "-e", NODE_PROGRAM]
    found = subprocess.check_output(command, input=json.dumps(words).encode(), cwd=folder)
    expected = Analyzer(folder / "analyzer.onnx").analyze(words)
    assert json.loads(found) == [[*x[:2], pytest.approx(x[2], abs=1e-3)] for x in expected]


def test_an_export_with_no_analyzer_says_so(done, tmp_path):
    shutil.copy(done.path.with_name("inflector.py"), tmp_path)
    assert "has no analyzer" in run_filter(tmp_path, "sip\n").stderr
    with pytest.raises(ValueError, match="takes model.onnx"):
        Inflector(done.path.with_name("analyzer.onnx"))


def test_a_stored_analyzer_still_opens():
    """Never change this fixture."""
    folder = FIXTURES / "export-2-analyzer"
    expected = json.loads((folder / "analyses.json").read_text("utf-8"))
    found = Analyzer(folder / "analyzer.onnx").analyze(expected)
    assert [[*x[:2], pytest.approx(x[2], abs=1e-3)] for x in found] == [*expected.values()]
