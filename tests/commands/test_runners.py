"""`predict`, `inflector.py` and `inflector.js` give what the model's own pipeline gives."""

import json
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from unicodedata import normalize

import pytest
from exporting import NODE_MODULES, awkward_word, needs_npm, quick_export
from programs import chromium
from toy import CASES, ROOT, toy_rows

from onmt_studentforce import InputError, load
from onmt_studentforce.data.rows import Remark, RemarkKind, Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.model.pipeline import Context
from onmt_studentforce.portable.inflector import Inflector
from onmt_studentforce.tables.parsing import BadRow, Slot, parse_row

WORDS = sorted({word for word, *_ in toy_rows(60) if len(word) > 3})
ENDINGS = {"V;1;SG;3;PL": "ma", "V;3;SG;1;PL": "né", "V;NOM(3,SG)": "'s", "V.PTCP;PST": "ọ̀"}
LONG = [
    *((w, normalize("NFD", w + end), tags) for w in WORDS[:20] for tags, end in ENDINGS.items()),
    *((w.title(), f"{w}-{w}".title(), "N;PL") for w in WORDS[20:]),
    *(("kamo", form, "ADJ;CMPR") for form in ("sip", "sip", "kamoi")),
    *(("Tupa", "-", "N;PL"), ("l'ami ko", "l'ami koma", "V;1;SG;3;PL")),
]
SCRIPT = str.maketrans("aeioukmnpst", "аеиоукмнпст")
TABLES = {
    "long": LONG,
    "irregular": CASES / "irregular.tsv",
    "sheet": CASES / "sheet.csv",
    "paralex": CASES / "paralex-forms.csv",
    "upper": CASES / "upper.dict",
    "dotless": CASES / "dotless-lexicon.tsv",
    "script": [(word, word.translate(SCRIPT)) for word in WORDS],
    "phones": [("lemma", "form"), *((" ".join(w).replace("t", "tʃ"), w) for w in WORDS)],
}
ODD_TAGS = [
    "NEW",
    "pts",
    "N",
    "x=y",
    "a(b,c)",
    "A(c);a(B)",
    "ＰＬ",
    "(",
    "=",
    ".",
    "$&",
    "__proto__",
]
NODE_PROGRAM = """
import { readFileSync } from "node:fs";
import { load } from "./long/inflector.js";
const found = {};
for (const [name, cases] of Object.entries(JSON.parse(readFileSync(0)))) {
  const inflect = await load(readFileSync(`${name}/model.onnx`));
  found[name] = [];
  for (const [word, tags, guess] of cases) {
    const { form, confidence, doubts, reason } = await inflect(word, tags, { guess });
    found[name].push([form, confidence, doubts, reason]);
  }
}
console.log(JSON.stringify(found));
"""


def awkward_tags(sets, own, random):
    tags = split_tags(own if random.random() < 0.6 else random.choice(sets))
    changes = [
        lambda: random.sample(tags, len(tags)),
        lambda: [tag.split("=")[-1] for tag in tags],
        lambda: [re.sub(r"\w=", " = ", tag) + "." for tag in tags],
        lambda: [".".join(tags)],
        lambda: random.sample(tags, len(tags) // 2),
        lambda: tags + split_tags(random.choice(sets))[-1:],
        lambda: [*tags[1:], random.choice(ODD_TAGS)],
        lambda: list(map(str, range(random.choice([0, 101])))),
    ]
    while random.random() < 0.35:
        tags = random.choice(changes)()
    return random.choice([str, str.lower])(random.choice([";", ";", " ", ", ", "|"]).join(tags))


def cases_of(model):
    """Make 1,000 words and tags, some with leave to guess."""
    rows, random = [*model.lexicon.rows(), *model.lexicon.rows("absent")], Random(0)
    words, sets = [row.lemma for row in rows], [row.written_tags for row in rows]
    return [
        (
            awkward_word([row.lemma] * len(words) + words, random),
            awkward_tags(sets, row.written_tags, random),
            random.random() < 0.3,
        )
        for row in random.choices(rows, k=1000)
    ]


def ask(model, cases):
    """Have a pipeline answer cases, each spelled as if it were the only one."""
    rows = []
    for word, tags, _ in cases:
        try:
            rows.append(parse_row(Slot(word, "", tags), 1, model.task.notation))
        except BadRow as fault:
            rows.append(Row("", "", (), remarks=(Remark(RemarkKind.FAULT, str(fault)),)))
    both = [model.results(rows, guess=guess, context=Context()) for guess in (False, True)]
    results = [both[guess][i] for i, (*_, guess) in enumerate(cases)]
    usual, found = model.metadata.spelling, []
    for row, x, *_ in results:
        is_own = model.task.copies and not model.task.notation.spaced
        spelling = Spelling.of([row.written_lemma]).before(usual) if is_own else usual
        found.append([spelling.write(x.form), x.confidence, list(x.doubts), x.reason])
    return found, results


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("runners")


@pytest.fixture(scope="module")
def models(folder):
    return {name: quick_export(table, folder / name) for name, table in TABLES.items()}


@pytest.fixture(scope="module")
def cases(models):
    return {name: cases_of(model) for name, model in models.items()}


@pytest.fixture(scope="module")
def expected(models, cases):
    return {name: ask(model, cases[name]) for name, model in models.items()}


@pytest.fixture(scope="module")
def node(folder, models):
    (folder / "node_modules").symlink_to(NODE_MODULES)
    (folder / "package.json").write_text('{"type": "module"}')
    command = [shutil.which("node"), "--input-type=module", "-e", NODE_PROGRAM]
    return lambda cases: json.loads(
        subprocess.check_output(command, input=json.dumps(cases).encode(), cwd=folder)
    )


def differences(cases, expected, found):
    return [
        (case, a, b)
        for case, a, b in zip(cases, expected, found, strict=True)
        if [a[0], *a[2:]] != [b[0], *b[2:]] or abs(a[1] - b[1]) > 1e-3
    ]


def test_the_cases_are_of_every_kind(expected):
    doubts = {d.kind.name for _, own in expected.values() for x in own for d in x.doubts}
    assert doubts >= {
        *("UNSEEN_TAG", "MISSING_FEATURE", "TAG_ORDER", "UNSEEN_SYMBOL", "UNSEEN_SHAPE"),
        *("RARE_SHAPE", "UNSEEN_CELL", "NO_CELL", "BAD_ROW"),
    }
    for found, _ in expected.values():
        reasons = Counter(reason for *_, reason in found)
        assert len(reasons) == 3 and min(reasons.values()) > 50
    assert any(re.fullmatch(r"(\w{4,})-\1", x[0].lower()) and x[1] < 1 for x in expected["long"][0])


@pytest.mark.parametrize("name", TABLES)
def test_predict_agrees_with_the_model(name, folder, cases, expected):
    found, results = ask(load(folder / name).pipeline, cases[name])
    assert differences(cases[name], expected[name][0], found) == []
    assert [(x.doubts, x.kind) for x in results if x.prediction.form] == [
        (x.doubts, x.kind) for x in expected[name][1] if x.prediction.form
    ]


@pytest.mark.parametrize("name", TABLES)
def test_python_agrees_with_the_model(name, folder, cases, expected):
    model, pairs = Inflector(folder / name / "model.onnx"), [case[:2] for case in cases[name]]
    both = model.predict(pairs), model.predict(pairs * 3, guess=True)[-len(pairs) :]
    own = (both[guess][i] for i, (*_, guess) in enumerate(cases[name]))
    found = [[*x, list(x.doubts), x.reason] for x in own]
    assert differences(cases[name], expected[name][0], found) == []


@needs_npm
def test_javascript_agrees_with_the_model(node, cases, expected):
    found = node(cases)
    assert [
        x for name in TABLES for x in differences(cases[name], expected[name][0], found[name])
    ] == []


@needs_npm
def test_a_form_of_the_table_is_sure_in_any_letter_case(folder, node):
    right = {
        "upper": ("mr", "", "M IH S T ER"),
        "irregular": ("Go", "V;PST", "Went"),
        "dotless": ("KIZ", "", "k ɯ z"),
        "sheet": ("campus", "m;gen pl", "camporum"),
    }
    found = node({name: [(word, tags, False)] for name, (word, tags, _) in right.items()})
    for name, (word, tags, form) in right.items():
        assert found[name] == [[form, 1, [], "the table has it"]]
        assert Inflector(folder / name / "model.onnx").predict([(word, tags)]) == [(form, 1)]


def run_filter(folder, content):
    command = [sys.executable, folder / "inflector.py"]
    done = subprocess.run(command, input=content, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_filter_prints_those_forms_and_doubts(folder, cases, expected):
    own = zip(cases["long"], expected["long"][0], strict=True)
    asked = [
        (f"{w}\t{t}", x) for (w, t, guess), x in own if w.strip() and not guess and "\t" not in w
    ]
    status, output, log = run_filter(folder / "long", "\r\n".join(x for x, _ in asked).encode())
    printed = [line.split("\t") for line in output.split("\n")[:-1]]
    assert [(form, float(chance)) for form, chance in printed] == [
        (form, pytest.approx(chance, abs=1e-3)) for _, (form, chance, *_) in asked
    ]
    doubted = [f"line {i}: {'; '.join(x[2])}\n" for i, (_, x) in enumerate(asked, 1) if x[2]]
    assert (status, log) == (0, "".join(doubted))


@pytest.mark.parametrize(
    "line, cause", [(b"caf\xe9\tV;PST\n", "is not UTF-8"), (b"a" * 200_000, "is longer than")]
)
def test_the_filter_stops_at_what_is_no_line_of_text(folder, models, line, cause):
    command = [sys.executable, folder / "irregular/inflector.py"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, bufsize=0) as process:
        process.stdin.write(b"\xef\xbb\xbfgo\tV;PST\n" + line)  # The pipe stays open.
        assert process.wait(30) == 1 and process.stdout.read() == b"went\t1.000\n"
        assert process.stderr.read().decode().startswith(f"inflector.py: line 2 {cause}")


@needs_npm
def test_one_changed_bit_is_refused_by_every_runner(folder, node, capfd):
    shutil.copytree(folder / "irregular", damaged := folder / "damaged")
    content = bytearray((damaged / "model.onnx").read_bytes())
    content[len(content) // 3] ^= 1  # in the weights
    (damaged / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match="damaged.*checksum"):
        load(damaged)
    status, output, log = run_filter(damaged, b"go\tV;PST\n")
    assert (status, output) == (1, "") and log.startswith("inflector.py: the model is damaged")
    with pytest.raises(subprocess.CalledProcessError):
        node({"damaged": []})
    assert "Error: the model is damaged" in capfd.readouterr().err


@needs_npm
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_of_the_manual_runs_in_a_browser(folder, models):
    pytest.importorskip("playwright", reason="Playwright is not installed")
    site, manual = folder / "irregular", (ROOT / "docs/export.md").read_text(encoding="utf-8")
    (site / "index.html").write_text(re.search("```html\n(.*?)```", manual, re.DOTALL)[1])
    (site / "node_modules").symlink_to(NODE_MODULES)
    handler, requested = partial(SimpleHTTPRequestHandler, directory=site), []
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, chromium() as browser:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page, address = browser.new_page(), f"http://127.0.0.1:{server.server_port}/"
        page.on("request", lambda request: requested.append(request.url.removeprefix(address)))
        page.goto(address)
        text = page.wait_for_selector("output:not(:empty)").inner_text()
        server.shutdown()
    assert text == "walked 1.00"
    runtime = {name.rpartition("/")[2] for name in requested if name.startswith("node_modules")}
    assert runtime == {"ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"}
