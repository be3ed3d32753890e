"""`train --words`."""

from random import Random

import pytest
from toy import shorten, toy_rows

from onmt_studentforce import InputError, train
from onmt_studentforce.commands.word_lists import open_words, read_list
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.support.events import ignore


def old_spelling(count):
    """Nothing but a list tells whether an old `y` is today's `i`, `e` or `u`."""
    random = Random(0)
    words = {"".join(map(random.choice, ["kpstnml", "aoieu"] * 4)) for _ in range(count)}
    return [
        (x[:3] + x[3:4].translate(str.maketrans("ieu", "yyy")) + x[4:], x) for x in sorted(words)
    ]


def test_a_list_settles_what_the_networks_cannot(tmp_path, monkeypatch):
    shorten(monkeypatch, 300)
    rows, events = Random(0).sample(old_spelling(400), 390), []
    options = {"effort": "quick", "progress": events.append}
    model = train(rows[:300], tmp_path, words=[new.title() for _, new in rows], **options)
    found = model.predict([(old,) for old, _ in rows[300:]])
    assert sum(x.form == new for x, (_, new) in zip(found, rows[300:], strict=True)) >= 85
    assert "the list of words has it" in {x.reason for x in found}
    assert any(getattr(event, "is_used", False) for event in events)


def test_a_list_that_does_not_help_is_said_so_and_left_out(tmp_path, monkeypatch):
    shorten(monkeypatch, 200)
    events, rows = [], toy_rows(150)
    words = [word for row in rows for word in (row[0], row[0] + "ta", row[0] + "lili")]
    model = train(rows, tmp_path, words=words, effort="quick", progress=events.append)
    assert any("no clear gain" in str(event) for event in events) and not model.metadata.words


@pytest.mark.parametrize(
    "text",
    [
        "der\t900\nHaus\t20\nMaus\t3\n",
        "\ufeffword,count\r\nder,900\r\n\r\nHaus,20\r\nMaus,3\r\n",
        "der 900\nHaus 20\nMaus 3",
        "der 0.9\n00.00.0000 0.5\n00 0.4\nHaus 2e-05\nMaus 3e-06",
        "1999\t6\nund\t6.5\nder\t7.25\nHaus\t5.125\nMaus\t3.5\n",
        "    900 der\n     20 Haus\n      3 Maus\n",
        "1\tder\t0.9\n2\tHaus\t2e-05\n3\tMaus\t3e-06\n",
        'der;"1,900"\nHaus;20\nMaus;3\n',
    ],
)
def test_counts_are_read_as_people_save_them(tmp_path, text):
    (path := tmp_path / "words").write_text(text, "utf-8")
    words = WordList(read_list(open_words(path, "utf-8"), ignore))
    assert words.commonness("der") > words.commonness("haus") > words.commonness("MAUS") == 0
    assert "maus" in words and words.near(["Laus"], 2) == {"Laus": ["Haus", "Maus"]}


def test_a_count_that_is_none_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "words").write_text("der\t900\nHaus\t20\nMaus\tfew\nLaus\t1\n")
    with pytest.raises(InputError, match="line 3: few is no count"):
        train(toy_rows(20), tmp_path / "model", words=path)
