"""`analyze`, and the scores of analyses, of running text and of segmentation."""

import json
import subprocess
from dataclasses import astuple

import pytest
from toy import BIN, CASES, csv_rows, shorten, toy_rows, write_table

from onmt_studentforce import InputError, analyze, evaluate, load, train
from onmt_studentforce.tables.table import read_table

FEATURES = {
    "V;PST": "VERB\t_\tTense=Past",
    "V;FUT": "VERB\t_\tTense=Fut",
    "N;PL": "NOUN\t_\tNumber=Plur",
}
ROWS = [(lemma, form.replace(" ", ""), tags) for lemma, form, tags in toy_rows(280)]
LEARNED, NEW = [*ROWS[:240], ("kamo", "sip", "V;PST"), ("sipa", "sip", "N;PL")], ROWS[240:]


def treebank(rows):
    words = (
        f"{i % 5 + 1}\t{f}\t{x}\t{FEATURES[t]}\t0\troot\t_\t_\n" for i, (x, f, t) in enumerate(rows)
    )
    return "".join(word + "\n" * (i % 5 == 4) for i, word in enumerate(words))


@pytest.fixture(scope="module")
def analyzer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzer")
    (folder / "train.conllu").write_text(treebank(LEARNED))
    with pytest.MonkeyPatch.context() as patch:
        shorten(patch, 300)
        train(folder / "train.conllu", folder / "model", analyzer=True, model="hard")
    return folder / "model"


def test_words_get_their_analyses_and_a_score(analyzer, cli, tmp_path):
    words = write_table(tmp_path / "words", [[form] for _, form, _ in NEW] + [["книга"], ["sip"]])
    status, output, log = cli("analyze", analyzer, words, "--n-best", 2)
    header, *rows = (line.split("\t") for line in output.splitlines())
    assert (status, header) == (0, ["form", "lemma", "tags", "confidence", "lemma confidence"])
    assert "line 41: no analysis fits" in log and ["книга", "", "", "", ""] in rows
    assert sorted(row[1:3] for row in rows[-2:]) == [
        ["kamo", "VERB;Tense=Past"],
        ["sipa", "NOUN;Number=Plur"],
    ]
    (tmp_path / "found").write_text(output)
    (tmp_path / "gold").write_text(treebank(NEW))
    scores = json.loads(cli("evaluate", tmp_path / "gold", tmp_path / "found", "--json")[1])
    assert scores["count"] == 40 and scores["accuracy"] >= 85 and scores["among_first"]["2"] >= 85


def test_a_dictionary_wins_where_it_fits(analyzer):
    model = load(analyzer)
    for lemma in "kimota", "mukimo":
        assert model.analyze("mukimota", lemmas={lemma, "pans"})[0].lemma == lemma
    assert model.analyze("kimolili", lemmas={"kima"})[0].lemma == "kimo"


def test_a_lemma_is_sure_where_only_its_tags_are_open(tmp_path, monkeypatch):
    shorten(monkeypatch, 150)
    rows = [(w, w + "ta", "V;PST" if i % 2 else "V;PTCP") for i, (w, *_) in enumerate(ROWS[:120])]
    model = train(rows, tmp_path, analyzer=True, effort="quick")
    (first, second, *_), (other, *_) = model.analyze(["kimota", "pasunta"])
    assert (first.lemma, second.lemma, other.lemma) == ("kimo", "kimo", "pasun")
    assert first.confidence + 0.15 < first.lemma_confidence == second.lemma_confidence <= 1


def test_a_pipe_is_answered_as_it_arrives(analyzer):
    command = [BIN / "studentforce", "analyze", analyzer, "--n-best", "1"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, bufsize=0) as process:
        for word, start in ("kimota", b"form"), ("form", b"kimota\tkimo"), ("книга", b"form\t"):
            process.stdin.write(f"{word}\n".encode())
            assert process.stdout.readline().startswith(start)
        output, log = process.communicate(b"a\tb\n")
    assert output.startswith("книга".encode()) and process.returncode
    assert b"line 4: this has several cells" in log


def test_only_the_blanks_of_a_treebank_change(analyzer, cli, tmp_path):
    lines = [
        '# text = "Kimota"',
        '1\t"\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No',
        "2-3\tKimotasusalili\t_\t_\t_\t_\t_\t_\t_\t_",
        "2\tKimota\t_\t_\tXX\t_\t0\troot\t_\t_",
        "3\tsusalili\tsusa\t_\t_\t_\t2\tobj\t_\t_",
        "4\tmukimota\t_\tVERB\t_\tTense=Fut\t_\t_\t_\t_",
        "5\tmukimota\t_\tVERB\t_\tTense=Past\t_\t_\t_\t_",
        "6\tkimota\tkimo\tVERB\t_\t_\t_\t_\t_\t_",
        "7\tкнига\t_\t_\t_\t_\t_\t_\t_\t_",
        "",
    ]
    (path := tmp_path / "in.conllu").write_bytes("\r\n".join([*lines, ""]).encode())
    status, _, log = cli("analyze", analyzer, path, "-o", tmp_path / "out.conllu")
    lines[1] = '1\t"\t"\tPUNCT\t_\t_\t_\t_\t_\tSpaceAfter=No'
    lines[3] = "2\tKimota\tkimo\tVERB\tXX\tTense=Past\t0\troot\t_\t_"
    lines[4] = "3\tsusalili\tsusa\tNOUN\t_\tNumber=Plur\t2\tobj\t_\t_"
    lines[5], lines[6] = (lines[i].replace("_", x, 1) for i, x in ((5, "kimota"), (6, "mukimo")))
    found = (tmp_path / "out.conllu").read_bytes().decode().split("\r\n")
    assert status == 0 and "line 9: no analysis" in log
    assert found == [*lines, ""]
    assert evaluate(tmp_path / "out.conllu", tmp_path / "out.conllu").among_first == {1: 100}


def test_a_list_and_a_treebank_agree_and_what_training_had_wins(tmp_path, monkeypatch):
    shorten(monkeypatch, 60)
    train(CASES / "signs-train.conllu", tmp_path / "model", analyzer=True, effort="quick")
    analyze(tmp_path / "model", CASES / "signs-blank.conllu", tmp_path / "out")
    words = [x.split("\t") for x in (tmp_path / "out").read_text().splitlines() if x[:1].isdigit()]
    assert {form: (lemma, pos) for _, form, lemma, pos, *_ in words if not form.isalpha()} == {
        "&": ("&", "CCONJ"),
        "%": ("%", "SYM"),
        "$": ("$", "SYM"),
        ".": (".", "PUNCT"),
    }
    listed = analyze(tmp_path / "model", [form for _, form, *_ in words])
    assert [(x.lemma, x.tags.split(";")[0]) for x, *_ in listed] == [tuple(x[2:4]) for x in words]


@pytest.mark.parametrize("first", ["3,5", '"', ","])
def test_every_word_of_a_list_gets_a_row(analyzer, cli, tmp_path, first):
    words = [first, "kimota", "1,000", '"', "книга", "k" * 300]
    (path := tmp_path / "words").write_text("\n".join(words), "utf-8")
    output = tmp_path / "found.csv"
    assert cli("analyze", analyzer, path, "--n-best", 1, "-o", output)[0] == 0
    assert [row[0] for row in csv_rows(output)[1:]] == words


def test_marks_that_training_never_had_are_set_aside_and_named(analyzer):
    events = []
    plain, *marked = analyze(analyzer, ["kimota", "kimóta", "kīmota"], progress=events.append)
    assert all([astuple(x)[1:] for x in own] == [astuple(x)[1:] for x in plain] for own in marked)
    assert "line 2: training never saw the combining acute accent" in str(events[0])


def test_a_word_unlike_any_of_training_gets_a_low_confidence(analyzer):
    usual, *odd = analyze(analyzer, ["kimota", "k2mota", "ta"])
    assert usual[0].confidence > 0.5 and all(x.confidence <= 0.3 for own in odd for x in own)


def test_a_sheets_headwords_are_its_dictionary(tmp_path, monkeypatch):
    shorten(monkeypatch, 150)
    model = train(CASES / "lookup.csv", tmp_path, analyzer=True, effort="quick")
    assert model.analyze("yelilu")[0].lemma == "yelii"


def test_the_output_never_replaces_a_file_of_the_model(analyzer):
    with pytest.raises(InputError, match="a part of the model"):
        analyze(analyzer, ["kimota"], analyzer / "model.json", overwrite=True)


@pytest.mark.parametrize("lemma", ["kimo", "wrong"])
def test_the_header_says_that_analyses_are_scored_and_not_their_rightness(tmp_path, lemma):
    rows = [("form", "lemma", "tags", "confidence"), ("kimota", lemma, "V;PST", "0.9")]
    rows += [(f"other{i}", "x", "V;PST", "0.9") for i in range(3 * (lemma == "wrong"))]
    scores = evaluate([("kimo", "kimota", "V;PST")], write_table(tmp_path / "found", rows))
    assert scores.among_first[1] == scores.accuracy == 100 * (lemma == "kimo")


def test_what_cannot_serve_a_treebank_refuses(model, analyzer, cli, tmp_path):
    (path := tmp_path / "t.conllu").write_text(treebank(NEW))
    assert "does not know its tags" in cli("predict", model, path)[2]
    assert "--analyzer" in cli("analyze", model, path)[2]
    assert (
        "numbers the words"
        in cli("train", path, "-o", tmp_path / "m", "--columns", "form,lemma")[2]
    )
    path.write_text(treebank([("_", form, tags) for _, form, tags in NEW]))
    assert "have no lemmas" in cli("predict", analyzer, path)[2]
    with pytest.raises(InputError, match="keep their lemma's letters"):
        train(CASES / "plain-lexicon.tsv", tmp_path / "m", analyzer=True)


def test_tokens_count_each_time():
    gold = [("vnd", "und")] * 6 + [("dem", "dem"), ("dem", "den"), ("ſie", "sie"), ("jn", "ihn")]
    predicted = [("vnd", "und")] * 6 + [("dem", "dem")] * 2 + [("ſie", "sie"), ("jn", "in")]
    by_type, by_token = (evaluate(gold, predicted, tokens=tokens) for tokens in (False, True))
    assert (by_type.accuracy, by_type.count, by_token.accuracy, by_token.count) == (75, 4, 80, 10)
    assert all(
        "75.00% of 4 different words, and 80.00% of 10" in "".join(x.notes)
        for x in (by_type, by_token)
    )


def test_segmented_words_get_a_morph_score_and_need_no_categories(tmp_path):
    gold = [("unkind", "un @@kind", "010"), ("cats", "cat @@s", "100"), ("dog", "dog", "000")]
    table = write_table(tmp_path / "gold", [*gold, ("redoes", "re @@do @@es", "110")])
    assert not any(row.tags for row in read_table(table).rows)
    scores = evaluate(table, [*(row[:2] for row in gold), ("redoes", "redo @@es")])
    assert (scores.accuracy, scores.morph_f1) == (75, pytest.approx(200 * 6 / 15))
