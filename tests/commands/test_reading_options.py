"""The ways of reading a table, through the commands."""

import shutil

from toy import CASES, FIXTURES, shorten, write_table

import onmt_studentforce as sf
from onmt_studentforce.commands.predict import predict


def test_predict_from_python_returns_what_it_fills(cli, tmp_path):
    rows = [("form", "lemma", "tags"), ("", "nse", "V;FUT"), ("mine", "tam", "V;FUT")]
    (prediction,) = predict(FIXTURES / "format-1", rows)
    assert prediction.form == sf.load(FIXTURES / "format-1").inflect("nse", "V;FUT")
    printed = cli(
        "predict", FIXTURES / "format-1", write_table(tmp_path / "t", rows), "--confidence"
    )[1]
    assert printed.startswith("form\tlemma\ttags\tmodel confidence\n")


def test_endings_are_added_by_any_command(cli, tmp_path):
    assert cli("prepare", CASES / "endings-only.csv", "-o", tmp_path, "--endings")[0] == 0
    assert "k a t a a n" in (tmp_path / "train.tgt").read_text()
    gold, forms = [("kat", "-aan", "N;PL")], [("kat", "kataan", "N;PL")]
    assert sf.evaluate(gold, forms, endings=True).accuracy == 100


def test_only_new_words_are_appended_each_with_its_colon(tmp_path, monkeypatch):
    shorten(monkeypatch, 100)
    lexicon = shutil.copy(CASES / "colon-lexicon.txt", tmp_path / "lexicon.txt")
    sf.train(lexicon, tmp_path / "model", effort="quick")
    predict(tmp_path / "model", CASES / "colon-words.txt", append=lexicon)
    added = lexicon.read_text("utf-8").splitlines()[20:]
    assert [line.partition(": ")[0] for line in added][:2] == ["山人", "大山"]
