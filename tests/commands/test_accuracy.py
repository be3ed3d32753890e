"""Small runs on shared-task data, which fail if the default model loses five points."""

from onmt_studentforce import evaluate, train


def test_inflection_from_100_rows(shared, tmp_path):
    model = train(shared / "conll2018/turkish-train-low", tmp_path)
    gold = shared / "conll2018/turkish-dev"
    assert evaluate(gold, model.predict(gold, guess=True)).accuracy > 49.7 - 5


def test_paradigms_from_ten_words(shared, tmp_path):
    folder = shared / "conll2017-paradigms"
    model, given = (
        train(folder / "russian-train-low", tmp_path, effort="quick"),
        folder / "russian-covered-dev",
    )
    found = model.predict(given, guess=True)
    assert evaluate(folder / "russian-uncovered-dev", found, given=given).accuracy > 76.0 - 5
