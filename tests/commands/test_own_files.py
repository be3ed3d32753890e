"""What people's own tables once got wrong in silence."""

import csv
import io
import json
import shutil
import subprocess
import time
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import BIN, toy_rows, write_table

from onmt_studentforce import InputError, evaluate, load, train
from onmt_studentforce.commands import predict as command
from onmt_studentforce.data.vocabulary import END
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.loglinear import priors
from onmt_studentforce.tables.table import read_table

LEMMAS = sorted({lemma for lemma, _, _ in toy_rows(40, seed=3) if len(lemma) > 3})[:16]
OWNERS = {"my": "ni", "your": "ku"}
NOUNS = [
    (lemma, gender, "Ana", OWNERS[owner] + lemma + ending * (number == "plural"), owner, number)
    for lemma, (gender, ending) in zip(LEMMAS, [("f", "lé"), ("m", "ro")] * 8, strict=True)
    for owner in OWNERS
    for number in ("singular", "plural")
]
HEADER = "Wort", "gender", "speaker", "heard", "owner", "number"
ODD = [
    ("pata", "m", "Ana", "zuzu/zizi", "my", "plural"),
    ("pata", "m", "Ana", "—", "your", "plural"),
]


@pytest.fixture(scope="module")
def nouns(tmp_path_factory):
    """A model of feature columns, with headings of the user's own and its forms in NFD."""
    folder = tmp_path_factory.mktemp("nouns")
    rows = [[unicodedata.normalize("NFD", cell) for cell in row] for row in NOUNS + ODD]
    table = write_table(folder / "t.tsv", [HEADER, *rows])
    train(table, folder / "model", effort="quick", columns="lemma,feature,-,form,feature,feature")
    return folder / "model"


@pytest.fixture
def predict(cli, model, tmp_path):
    def run(content, *options, model=model, names=("in.csv", "out.csv")):
        source, output = (tmp_path / name for name in names)
        source.write_bytes(content.encode())
        status, _, errors = cli("predict", model, source, "-o", output, "--overwrite", *options)
        assert status == 0, errors
        return output.read_bytes().decode(), errors

    return run


@pytest.mark.parametrize(
    ("table", "filled"),
    [
        (
            "number,owner,Wort,gender\nplural,my,tomi,m\n",
            "number,owner,Wort,gender,heard\nplural,my,tomi,m,nitomiro\n",
        ),
        (
            "tomi,,m my plural\nsip,nisip,f my plural\n",
            "tomi,nitomiro,m my plural\nsip,nisip,f my plural\n",
        ),
        ("tomi,m,Bo,,your,plural\n", "tomi,m,Bo,kutomiro,your,plural\n"),
        ("lemma,form,tags\ntomi,,plural my m\n", "lemma,form,tags\ntomi,nitomiro,plural my m\n"),
    ],
)
def test_a_model_remembers_its_columns(predict, nouns, table, filled):
    assert predict(table, model=nouns)[0] == filled


def test_features_from_python(nouns):
    model, features = load(nouns), {"gender": "m", "owner": "my", "number": "plural"}
    for tags in features, ["m", "my", "plural"], "owner=my;number=plural;gender=m":
        assert model.inflect("tomi", tags) == "nitomiro"
    with pytest.raises(InputError, match="no number is given"):
        model.inflect("tomi", ["m", "my"])
    with pytest.raises(InputError, match="NUMBER=PLURL .the nearest is NUMBER=PLURAL"):
        model.inflect("tomi", features | {"number": "plurl"})


def test_forms_are_spelled_as_the_table_spells(nouns):
    model = load(nouns)
    assert model.inflect("tomi", "f my plural") == "nitomile\u0301"
    assert model.inflect("tomé", "f my plural").endswith("lé")


def test_an_attested_form_wins(nouns):
    model = load(nouns)
    (odd,) = model.predict([("pata", "m my plural")], n_best=2)
    assert (odd.form, odd.confidence, odd.alternatives) == ("zuzu", 1, (("zizi", 1),))
    assert model.inflect("pata", "m your plural") == "—"
    rows = [(lemma, form, f"{gender} {a} {b}") for lemma, gender, _, form, a, b in NOUNS]
    assert evaluate(rows, model.predict(rows)).accuracy == 100


def test_new_lemmas_and_new_cells_are_scored_apart(nouns):
    metadata = load(nouns).metadata
    assert metadata.dev[RowKind.NEW]["count"] == len(NOUNS) + 1  # Folds have scored every lemma.
    assert metadata.dev[RowKind.KNOWN]["count"] == 6
    name = "from lemma, known word"
    assert metadata.features["confidence"][name] != priors()["confidence"][name]


@pytest.mark.parametrize(("lemmas", "has_folds"), [(12, True), (400, False)])
def test_held_out_lemmas_are_new(lemmas, has_folds):
    rows = read_table(
        [(f"w{i}a", f"w{i}a{k}", f"V;T{k}") for i in range(lemmas) for k in range(5)]
    ).rows
    split, folds, _ = hold_out(rows, "table")
    assert hold_out(rows[::-1], "table")[0].dev == split.dev
    kinds = {row.lemma in {other.lemma for other in split.train} for row in split.dev}
    assert (bool(folds), kinds) == (has_folds, {True} if has_folds else {True, False})
    for fold in folds:
        assert not {row.lemma for row in fold.train} & {row.lemma for row in fold.dev}


def test_a_paradigm_keeps_what_is_given_and_follows_the_gender(predict, nouns):
    header = "Wort,gender,gloss,heard,owner,number\n"
    table = header + "tomi,m,cat,,,\nsuna,f,sun,MINE,your,plural\nsuna,f,sun,x,my,plural\n"
    rows = list(csv.reader(io.StringIO(predict(table, "--paradigm", model=nouns)[0])))
    assert rows[0] == header.strip().split(",")
    assert sorted(rows[1:]) == [
        ["suna", "f", "sun", "MINE", "your", "plural"],
        ["suna", "f", "sun", "kusuna", "your", "singular"],
        ["suna", "f", "sun", "nisuna", "my", "singular"],
        ["suna", "f", "sun", "x", "my", "plural"],
        ["tomi", "m", "cat", "kutomi", "your", "singular"],
        ["tomi", "m", "cat", "kutomiro", "your", "plural"],
        ["tomi", "m", "cat", "nitomi", "my", "singular"],
        ["tomi", "m", "cat", "nitomiro", "my", "plural"],
    ]
    assert len(load(nouns).paradigm("tomi", "m")) == 4


def test_a_row_with_an_unseen_tag_stays_empty(predict, model):
    table = "lemma,form,tags\nkamo,,V;PST\nkamo,?,V;PAST\nsip,-,N;PL\n"
    output, errors = predict(table)
    assert output == table.replace("kamo,,", "kamo,kamota,")
    assert "line 3: training never saw the tag PAST (the nearest is PST). Left empty" in errors
    assert "?" not in predict(table, "--guess")[0]
    assert predict("kamo,GOLD,V;PAST\n")[0] == "kamo,,V;PAST\n"
    with pytest.raises(InputError, match="PAST.*guess=True"):
        load(model).inflect("kamo", "V;PAST")
    assert load(model).inflect("kamo", ["V", "PAST"], guess=True)


@pytest.mark.parametrize("table", ["Kamo,,Foo\nsip,,N;PL\npat,,N;PL\n", "Kamo,foo\nsip,bar\n"])
def test_a_first_row_with_an_unseen_tag_is_a_row(predict, table):
    assert "line 1: training never saw the tag FOO" in predict(table)[1]


def test_a_search_that_never_ends_is_no_answer(model):
    inflector = load(model)
    ((network,), _), *_ = inflector.pipeline.networks.ensemble.proposers
    network.output.bias.data[END] -= 1000
    (prediction,) = inflector.predict([("kamo", "V;PST")], guess=True)
    assert (prediction.form, prediction.confidence) == ("", 0) and prediction.doubts


def test_letters_are_not_copied_into_phones(cli, tmp_path):
    rows = [(a, " ".join(a).replace("k", "t͡ʃ")) for a, _, _ in toy_rows(90)]
    table, dev = (write_table(tmp_path / n, r) for n, r in (("t", rows[:80]), ("d", rows[70:])))
    status, _, log = cli("train", table, "--dev", dev, "-o", tmp_path / "m", "--effort", "quick")
    assert status == 0 and "for pronunciation" in log
    assert (
        "rows are in training too, and are left out: lines 1, 2" in log and "of 20 words" not in log
    )
    words = ["word", "moka", "Moka", "MOKA", "mökaç", "# moka"]
    predictions = load(tmp_path / "m").predict(words)
    assert [p.lemma for p in predictions] == words
    assert predictions[1].form and {p.form for p in predictions[1:4]} == {predictions[1].form}
    assert predictions[4].form == "" and "'ç'" in predictions[4].doubts[1]
    assert load(tmp_path / "m").inflect("mökaç", guess=True) == predictions[1].form


@pytest.mark.parametrize(
    ("table", "filled"),
    [
        (
            "lemma,tags,variant spelling\nkamo,V;PST,camo\n",
            "lemma,tags,variant spelling,form\nkamo,V;PST,camo,kamota\n",
        ),
        ("kamo,V;PST,to walk\n", "kamo,kamota,V;PST,to walk\n"),
        (
            "lemma,gold,tags\nkamo,kamoti,V;PST\n",
            "lemma,gold,tags,form\nkamo,kamoti,V;PST,kamota\n",
        ),
    ],
)
def test_a_column_of_the_users_is_never_overwritten(predict, table, filled):
    assert predict(table)[0] == filled


@pytest.mark.parametrize("header", ["", "lemma,form,tags\n"])
@pytest.mark.parametrize("flags", [["--confidence"], ["--n-best", 2]])
def test_a_second_confidence_updates_the_first(predict, header, flags):
    first, _ = predict(header + "kamo,,V;PST\nsip,,N;PL\npat,paten,N;PL\n", *flags)
    assert predict(first, *flags)[0] == predict(first.replace("siplili", "", 1), *flags)[0] == first


def test_the_users_own_confidence_stays(predict):
    output, _ = predict("lemma,form,tags,confidence\nkamo,,V;PST,high\n", "--confidence")
    assert output.startswith("lemma,form,tags,confidence,model confidence\nkamo,kamota,V;PST,high,")
    assert predict(output, "--confidence")[0] == output


def test_the_outputs_name_decides_its_separator(predict):
    table = "=kamo\t\tV;PST\n"
    assert predict(table, names=("in.tsv", "out.tsv"))[0] == "=kamo\t=kamota\tV;PST\n"
    assert predict(table, names=("in.tsv", "out.csv"))[0] == "'=kamo,'=kamota,V;PST\n"
    assert predict("=kamo;;V PST\n")[0] == "=kamo;'=kamota;V PST\n"
    assert predict("'=kamo,,V;PST\n", names=("in.csv", "out.tsv"))[0] == "=kamo\t=kamota\tV;PST\n"
    assert predict("7,kamo,V;PST\n", "--columns", "-,lemma,tags")[0] == "7,kamo,kamota,V;PST\n"


NOTE = st.text("a \"',;\t\n=é", max_size=5)
FORM = st.sampled_from(["", "?", "-", "mine", "mine/thine", " mine"])


@settings(max_examples=40)
@given(st.lists(st.tuples(NOTE, FORM), max_size=4), st.sampled_from("\t,;"))
def test_predict_changes_only_the_gaps(model, tmp_path_factory, cells, delimiter):
    rows = [["lemma", "note", "form", "tags"]]
    rows += [
        [lemma, *pair, "V PST"] for lemma, pair in zip(LEMMAS, [("", ""), *cells], strict=False)
    ]
    source, output = (tmp_path_factory.getbasetemp() / name for name in ("in.txt", "out.txt"))
    with open(source, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    command.predict(model, source, output=output, overwrite=True)
    with open(output, encoding="utf-8", newline="") as file:
        filled = list(csv.reader(file, delimiter=delimiter))
    for before, after in zip(rows, filled, strict=True):
        is_gap = before[2] in ("", "?")
        assert after == [*before[:2], after[2] if is_gap else before[2], before[3]]
        assert after[2] not in ("", "?")


@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx"])
def test_a_file_that_differs_is_replaced_only_when_asked(cli, model, tmp_path, name):
    arguments = "predict", model, write_table(tmp_path / "t", [("kamo", "", "V;PST")]), "-o"
    assert cli(*arguments, tmp_path / name)[0] == cli(*arguments, tmp_path / name)[0] == 0
    (tmp_path / name).write_text("corrected")
    status, _, errors = cli(*arguments, tmp_path / name)
    assert (status, (tmp_path / name).read_text()) == (1, "corrected") and "--overwrite" in errors
    assert cli(*arguments, tmp_path / name, "--overwrite")[0] == 0
    assert cli(*arguments, model / "model.json", "--overwrite")[0] == 1 and load(model)


@pytest.mark.parametrize("name", ["", "out.xlsx"])
def test_a_full_disk_gets_one_line(model, tmp_path, name):
    table = write_table(tmp_path / "t", [("kamo", "", "V;PST")])
    (tmp_path / "out.xlsx").symlink_to("/dev/full")
    command = [BIN / "studentforce", "predict", model, table, *["-o", tmp_path / name] * bool(name)]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.endswith("No space left on device\n")
    assert "Exception" not in done.stderr and "Traceback" not in done.stderr


def test_a_killed_overwrite_leaves_the_finished_model_whole(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    table = write_table(tmp_path / "t", toy_rows(100, seed=5))
    command = [BIN / "studentforce", "train", table, "-o", folder, "--model", "hard", "--overwrite"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("50%" in line or "75%" in line or "done" in line for line in process.stderr)
        time.sleep(0.1)
        process.kill()
    assert json.loads((folder / "model.json").read_bytes()) == json.loads(
        (model / "model.json").read_bytes()
    )
    assert load(folder).inflect("kamo", "V;PST") == "kamota"
