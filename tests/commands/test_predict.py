import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from toy import BIN, FIXTURES, toy_rows

from onmt_studentforce import InputError, evaluate, load
from onmt_studentforce.data.vocabulary import DELETE, END
from onmt_studentforce.model.confidence import confidences, platt, verdicts
from onmt_studentforce.model.loglinear import fit
from onmt_studentforce.tables.table import read_table


@pytest.fixture
def predict(cli, model, tmp_path):
    def run(content, *options):
        (tmp_path / "in.txt").write_bytes(content.encode())
        status, _, errors = cli(
            "predict",
            model,
            tmp_path / "in.txt",
            "-o",
            tmp_path / "out.txt",
            "--overwrite",
            *options,
        )
        assert status == 0, errors
        return (tmp_path / "out.txt").read_bytes().decode(), errors

    return run


@pytest.mark.parametrize(
    ("table", "filled"),
    [
        ("kamo\t\tV;PST\n\nsip\tMINE\tN;PL\n", "kamo\tkamota\tV;PST\n\nsip\tMINE\tN;PL\n"),
        ("kamo\tV;PST\n", "kamo\tkamota\tV;PST\n"),
        ("kamo;V;PST\n", "kamo;kamota;V;PST\n"),
        ("kamo\tpst;v\t\n", "kamo\tpst;v\tkamota\n"),
        (
            '\ufeffMy list\r\n\r\nnote;tags;lemma;form\r\n"a\nb";"V;FUT";kamo;\r\n'
            '"x";"N;PL";sip;y\r\n',
            '\ufeffMy list\r\n\r\nnote;tags;lemma;form\r\n"a\nb";"V;FUT";kamo;mu '
            'kamo\r\n"x";"N;PL";sip;y\r\n',
        ),
        ("lemma,tags\nkamo,V;PST", "lemma,tags,form\nkamo,V;PST,kamota\n"),
        ('"kamo","","V;PST"\n', '"kamo","kamota","V;PST"\n'),
    ],
)
def test_only_the_missing_forms_change(predict, table, filled):
    output, errors = predict(table)
    assert output == filled and errors.startswith("Read ") and "Left" not in errors


def test_a_complete_table_is_predicted_anew_but_never_in_place(predict, cli, model, tmp_path):
    output, errors = predict("kamo\tGOLD\tV;PST\n")
    assert output == "kamo\tkamota\tV;PST\n" and "no missing forms" in errors
    for flags in [], ["--paradigm"]:
        assert cli("predict", model, tmp_path / "in.txt", "-o", tmp_path / "in.txt", *flags)[0] == 1
    assert "GOLD" in (tmp_path / "in.txt").read_text()


def test_standard_input_and_output(model):
    done = subprocess.run(
        [BIN / "studentforce", "predict", model, "--guess"],
        input="kaжo\tV;PST;NEW\n".encode(),
        capture_output=True,
    )
    assert done.stdout.decode() == "kaжo\tkaжota\tV;PST;NEW\n"
    assert b"standard input, line 1: training never saw the tag NEW" in done.stderr


def test_one_bad_row_is_named_and_many_stop_predict_before_any_output(cli, model, tmp_path):
    good, bad = "kamo\t\tV;PST\n", "k" * 300 + "\t\tV;PST\n"
    (tmp_path / "in.tsv").write_text(good * 3000 + bad)
    status, output, errors = cli("predict", model, tmp_path / "in.tsv")
    assert (status, output) == (0, "kamo\tkamota\tV;PST\n" * 3000 + bad)
    assert "line 3001: the lemma has 300" in errors
    (tmp_path / "in.tsv").write_text(good * 20_000 + bad * 1000)
    status, output, errors = cli("predict", model, tmp_path / "in.tsv")
    assert (status, output) == (1, "") and "line 20001: the lemma has 300" in errors


def test_n_best_adds_columns(predict):
    header, row, given = (
        line.split("\t")
        for line in predict("lemma\tform\ttags\nkamo\t\tV;PST\nsip\tx\tN;PL\n", "--n-best", 3)[
            0
        ].splitlines()
    )
    assert header[3:] == ["confidence", "form 2", "confidence 2", "form 3", "confidence 3"]
    assert row[1] == "kamota" and len({row[1], row[4], row[6]}) == 3
    assert 1 >= float(row[3]) >= float(row[5]) >= float(row[7]) >= 0
    assert given[3:] == [""] * 5


def test_paradigms(predict, model):
    verbs = "kamo\tmu kamo\tV;FUT\nkamo\tkamota\tV;PST\n"
    assert (
        predict("kamo\tV\nsip\tN;PL\nkamo\tV;PST\n", "--paradigm")[0]
        == verbs + "sip\tsiplili\tN;PL\n"
    )
    assert predict("kamo\n", "--paradigm", "--pos", "v")[0] == verbs
    assert predict("kamo\tMINE\tV;FUT\n", "--paradigm")[0] == verbs.replace("mu kamo", "MINE")
    assert [p.form for p in load(model).paradigm("kamo", "V")] == ["mu kamo", "kamota"]
    with pytest.raises(InputError, match="needs a part of speech: give one of"):
        load(model).paradigm("kamo")


def test_workbooks_keep_their_other_content_and_words_stay_text(cli, model, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ("lemma", "form", "tags", "n"),
        ("=kamo", None, "V;PST", "=1+1"),
        ("-kamo", None, "V;PST", 7),
    ):
        book.active.append(row)
    book.active["A2"].data_type = "s"
    book.create_sheet("notes")["A1"] = "keep me"
    book.save(tmp_path / "in.xlsx")
    (tmp_path / "in.tsv").write_text("lemma\tform\ttags\n=kamo\t\tV;PST\n-kamo\t\tV;PST\n")
    for source in "in.tsv", "in.xlsx":
        output = "-o", tmp_path / "out.xlsx", "--overwrite"
        assert cli("predict", model, tmp_path / source, *output)[0] == 0
        written = openpyxl.load_workbook(tmp_path / "out.xlsx")
        cells = [written.active[name] for name in ("A2", "B2", "B3")]
        assert [(cell.value, cell.data_type) for cell in cells] == [
            ("=kamo", "s"),
            ("=kamota", "s"),
            ("-kamota", "s"),
        ]
    assert (
        written.active["D2"].value,
        written.active["D3"].value,
        written["notes"]["A1"].value,
    ) == ("=1+1", 7, "keep me")


def test_the_api_takes_rows_and_prints_nothing(model, capfd):
    inflector, rows = load(model), toy_rows(40, seed=1)
    predictions = inflector.predict([{"lemma": a, "tags": c} for a, _, c in rows])
    assert predictions == inflector.predict([(a, c) for a, _, c in rows])
    assert evaluate(rows, predictions).accuracy >= 90
    assert inflector.predict([("noun", "V;PST;NEW")])[0].unseen_tags == ("NEW",)
    with pytest.raises(InputError, match="the tags are missing"):
        inflector.inflect("kamo")
    assert inflector.predict([]) == [] and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("model.json", lambda content: content[:100], "damaged"),
        ("model.json", lambda content: content.replace(b'"k"', b'"q"'), "damaged"),
        ("model.json", lambda content: content.replace(b'"format": ', b'"format": 9'), "upgrade"),
        ("model.json", None, "it has no model.json"),
        ("*.safetensors", lambda content: content[:-4] + b"oops", "damaged"),
        ("*.safetensors", None, "is missing"),
    ],
)
def test_a_damaged_folder_gives_a_plain_error(cli, model, tmp_path, pattern, damage, message):
    path = next(shutil.copytree(model, tmp_path / "copy").glob(pattern))
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    status, _, errors = cli("predict", tmp_path / "copy", tmp_path / "unread")
    assert status == 1 and message in errors


def test_a_model_of_format_1_still_loads():
    """Never change this fixture: every later release has to read it as it is."""
    expected = json.loads((FIXTURES / "format-1-predictions.json").read_text(encoding="utf-8"))
    inflector = load(FIXTURES / "format-1")
    predictions = inflector.predict([(lemma, tags) for lemma, tags, *_ in expected])
    assert [p.form for p in predictions] == [row[2] for row in expected]
    assert [p.confidence for p in predictions] == pytest.approx(
        [row[3] for row in expected], abs=1e-3
    )
    assert {member.settings.kind for member in inflector.metadata.members} == {
        "pointer",
        "hard",
        "edit",
    }


def test_a_model_of_format_2_still_loads():
    """Never change this fixture either. It has features, attested forms, patterns and NFD."""
    expected = json.loads((FIXTURES / "format-2-predictions.json").read_text(encoding="utf-8"))
    predictions = load(FIXTURES / "format-2").predict([row[:3] for row in expected])
    assert [p.form for p in predictions] == [row[3] for row in expected]
    assert [p.confidence for p in predictions[:5]] == pytest.approx(
        [row[4] for row in expected[:5]], abs=1e-3
    )


@pytest.mark.parametrize("name", ["lexicon", "inflection"])
def test_a_model_of_format_3_still_loads(name):
    """Nor these. They have learned costs, graphones, split letters and attention to tags."""
    expected = json.loads((FIXTURES / "format-3-predictions.json").read_text("utf-8"))[name]
    predictions = load(FIXTURES / "format-3" / name).predict(
        [x[: 1 + bool(x[1])] for x in expected]
    )
    assert [[p.form, p.confidence] for p in predictions] == [
        [form, pytest.approx(confidence, abs=1e-3)] for *_, form, confidence in expected
    ]


def test_format_1_guesses_as_it_did_and_ignores_known_forms():
    inflector = load(FIXTURES / "format-1")
    (plain,) = inflector.predict([("nse", "V;FUT")])
    (guessed,) = inflector.predict([("nse", "V;FUT;NEW")], guess=True)
    assert (guessed.form, guessed.confidence) == (plain.form, plain.confidence)
    given = [("pam", "pamx", "V;PST"), ("pam", "pamy", "V;FUT"), ("nse", "nsex", "V;PST")]
    assert inflector.predict([*given, ("nse", "", "V;FUT")])[-1].confidence == pytest.approx(
        plain.confidence, abs=1e-4
    )


@pytest.mark.parametrize("n_best", [1, 100])
@pytest.mark.parametrize("push", [0, 20])
def test_no_form_is_empty(n_best, push):
    """With the push, ending at once is every network's likeliest path."""
    inflector = load(FIXTURES / "format-1")
    for (network,), _ in inflector.pipeline.networks.ensemble.proposers:
        network.output.bias.data[[END, DELETE]] += push
        for name, weight in network.named_parameters():
            if "gate.bias" in name:
                weight.data += -push if network.settings.kind == "pointer" else push
    for prediction in inflector.predict([("a", "V;PST"), ("go", "V;PST")], n_best=n_best):
        assert prediction.form
        assert all(form for form, _ in prediction.alternatives)


def test_calibration_recovers_the_true_chance():
    random = np.random.default_rng(0)
    logits = random.normal(3, 3, 5000)
    right = random.random(5000) < 1 / (1 + np.exp(1 - 0.6 * logits))
    judged = ((1 / (1 + np.exp(-x)), {"any": 1}, y) for x, y in zip(logits, right, strict=True))
    identity = platt("any", 1, 0)
    assert fit(verdicts(judged), identity, 3) == pytest.approx(platt("any", 0.6, -1), abs=0.15)
    assert confidences([0.5, 0.3, 0.1], {"any": 1}, identity) == pytest.approx([0.5, 0.3, 0.1])


@pytest.mark.parametrize("name", ["lexicon", "inflection"])
def test_a_model_of_format_4_still_loads(name):
    """Never change these fixtures. They have shapes, shares, Turkish letter case and phones."""
    expected = json.loads((FIXTURES / "format-4-predictions.json").read_text("utf-8"))[name]
    predictions = load(FIXTURES / "format-4" / name).predict([row[:-2] for row in expected])
    assert [[p.form, p.confidence] for p in predictions] == [
        [form, pytest.approx(confidence, abs=1e-3)] for *_, form, confidence in expected
    ]


def test_an_older_model_takes_its_shapes_from_its_symbols():
    small, capitals, phrase = load(FIXTURES / "format-1").predict(
        [(lemma, "V;FUT") for lemma in ("nse", "NSE", "nse 2")]
    )
    assert capitals.form == small.form.upper() and phrase.confidence <= 0.3


def test_a_record_of_guesses_of_format_1_still_opens():
    rows = read_table(FIXTURES / "guesses-1/no-headword.csv").rows
    assert sum(row.guessed for row in rows) == sum(row.is_gap for row in rows) == 55
