import json
from dataclasses import replace
from functools import cache

import pytest
from toy import shorten, toy_rows

import onmt_studentforce
from onmt_studentforce.data.tasks import pronunciation
from onmt_studentforce.model.storage.folder import read_metadata, read_weights, write_folder
from onmt_studentforce.nn.stored import build_pipeline
from onmt_studentforce.tables.files.lexicon import Lexicon

WORDS = sorted({word for word, _, _ in toy_rows(150)} - {"moka", "tisu"})


def phones(word):
    return " ".join(word.upper()).replace("K", "K SH")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(columns=None):
        folder = tmp_path_factory.mktemp("lexicon")
        (folder / "lexicon").write_text("".join(f"{word}  {phones(word)}\n" for word in WORDS))
        onmt_studentforce.train(folder / "lexicon", folder / "m", effort="quick", columns=columns)
        return folder / "m"

    return train


@pytest.fixture
def predict(cli, tmp_path):
    def run(model, text, *options):
        (tmp_path / "input").write_text(text, encoding="utf-8")
        status, output, errors = cli("predict", model, tmp_path / "input", *options)
        assert status == 0, errors
        return output.splitlines(), errors

    return run


def test_a_list_of_words_becomes_entries(trained, predict):
    lines, errors = predict(trained(), "moka\nMOKA\n\nmoça\n")
    assert lines == ["moka  M O K SH A", "MOKA  M O K SH A"]
    assert "line 4: training never saw the letter 'ç'" in errors


def test_entries_take_no_mark_or_line_ending_from_the_list(trained, predict, tmp_path):
    predict(trained(), "\ufeffmoka\r\n", "-o", tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == b"moka  M O K SH A\n"


def test_further_entries_have_the_layouts_marks_and_numbers(trained, predict, tmp_path):
    metadata = read_metadata(trained())
    layout = Lexicon("\t", ("0.99", "0.2"), second=2)
    write_folder(
        tmp_path,
        replace(metadata, reading=replace(metadata.reading, lexicon=layout)),
        read_weights(trained(), metadata),
    )
    first, *others = (x.split("\t") for x in predict(tmp_path, "moka\n", "--n-best", 3)[0])
    assert first == ["moka", "1.0", "0.2", "M O K SH A"]
    assert [cells[0] for cells in others] == ["moka(2)", "moka(3)"]
    assert 1 > float(others[0][1]) >= float(others[1][1]) > 0


def test_a_lexicon_keeps_its_own_layout_and_lines(trained, predict):
    given = [";;; mine", "tak 0.5 T A K # odd", "tak(2) 0.1 T A", "mus 1.0 M U S"]
    lines, _ = predict(trained(), "\n".join([*given, "moka"]))
    assert lines == [*given, "moka 1.0 M O K SH A"]
    assert predict(trained(), "\n".join(given))[0][1:] == ["tak 1.0 T A K SH", "mus 1.0 M U S"]


def test_a_table_and_confidences_get_columns(trained, predict):
    assert predict(trained(), "word,note\nmoka,new\n")[0][1] == "moka,new,M O K SH A"
    (line,), _ = predict(trained(), "moka\n", "--confidence")
    assert line.startswith("moka\tM O K SH A\t0.")


def test_spelling_is_learned_from_sound(trained, predict):
    lines, errors = predict(trained("form,lemma"), "M O K SH A\nT I S U\nT I ZH\n")
    assert lines[:2] == ["moka  M O K SH A", "tisu  T I S U"]
    assert "never saw the phone 'ZH'" in errors


def test_any_listed_pronunciation_is_right(cli, tmp_path):
    (tmp_path / "gold").write_text("can  K AE1 N\ncan(2)  K AH0 N\nstan  S T AE1 N\ntan  T AE1 N\n")
    (tmp_path / "ours").write_text("can K AH0 N\nstan S T AH0\ntan\n")
    scores = json.loads(cli("evaluate", tmp_path / "gold", tmp_path / "ours", "--json")[1])
    assert scores["accuracy"] == pytest.approx(100 / 3)
    assert scores["phone_error_rate"] == pytest.approx(100 * (2 + 3) / (3 + 4 + 3))


def test_a_large_lexicon_keeps_graphones_that_have_a_say(tmp_path, monkeypatch):
    monkeypatch.setattr(pronunciation, "FEW_ROWS", len(WORDS) - 1)
    shorten(monkeypatch, 10)  # too few steps for a network to learn
    model = onmt_studentforce.train([(w, phones(w)) for w in WORDS], tmp_path, effort="quick")
    weights = read_weights(tmp_path, model.metadata)
    without = onmt_studentforce.Inflector(
        build_pipeline(replace(model.metadata, graphones=None), weights)
    )
    new = sorted({word for word, _, _ in toy_rows(100, seed=1)} - {*WORDS})
    right = [sum(p.form == phones(p.lemma) for p in m.predict(new)) for m in (model, without)]
    assert right[0] > right[1]


def test_another_script_is_learned_without_blanks(tmp_path):
    def cyrillic(word):
        return word.translate(str.maketrans("aeioukmnpst", "аеиоукмнпст")).replace("тс", "ц")

    rows = [(word, cyrillic(word)) for word in WORDS]
    model = onmt_studentforce.train(rows, tmp_path, effort="quick")
    new = [word for word, _, _ in toy_rows(60, seed=1) if "ts" not in word]
    assert sum(p.form == cyrillic(p.lemma) for p in model.predict(new)) >= 0.95 * len(new)
