import csv
from dataclasses import replace

import pytest
from toy import FIXTURES, ROOT

from onmt_studentforce import InputError
from onmt_studentforce.experiments.repeats import Outputs
from onmt_studentforce.experiments.report.pages import update_report, write_report
from onmt_studentforce.experiments.results import FORMAT, Store, read_csv, write_csv

BASE = read_csv(FIXTURES / "results-format-1/results.csv")[0]


def result(share, seed, dev, test, **rest):
    values = {
        "system": "s",
        "student_forcing": share,
        "seed": seed,
        "dev_accuracy": dev,
        "accuracy": test,
    }
    return replace(BASE, **values | rest)


def table(folder, name):
    with open(folder / f"{name}.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_p_is_chosen_on_dev_and_scored_on_test(tmp_path):
    scores = {"0": (50, 48, 52), "0.1": (60, 59, 61), "0.3": (55, 90, 90), "1": (99, 99, 99)}
    results = [
        result(p, seed, dev, test[seed - 1])
        for p, (dev, *test) in scores.items()
        for seed in (1, 2)
    ]
    write_report([*results, result("0", 3, 0, 0)], tmp_path)  # The third seed has no partner.
    (row,) = table(tmp_path, "by-language")
    assert (row["P"], row["teacher accuracy"], row["student accuracy"], row["p"]) == (
        "0.1",
        "50.0 ± 2.8",
        "60.0 ± 1.4",
        "0.5",
    )
    assert table(tmp_path, "error-reduction")[0]["error reduction (%)"] == "20.0"


def test_other_settings_are_never_averaged_together(tmp_path):
    write_report(
        [result("0", 1, 0, 10, settings="aaaa"), result("0", 2, 0, 30, settings="bbbb")], tmp_path
    )
    (row,) = table(tmp_path, "accuracy-low")
    assert (row["s [aaaa], P = 0"], row["s [bbbb], P = 0"]) == ("10.0", "30.0")


def test_users_text_stays_text(tmp_path):
    text = "=1|<script>$\\x$"
    write_report(
        [result(p, 1, 1, 1, system=text, insertion_example=text) for p in ("0", "0.1")], tmp_path
    )
    for name in "report.html", "report.md", "by-language--1-script-x-.svg":
        assert "<script>" not in (tmp_path / name).read_text(encoding="utf-8")
    assert table(tmp_path, "by-language")[0]["system"] == f"'{text}"


def test_results_of_format_1_still_open():
    """Never change this fixture: every later release has to read it as it is."""
    results = Store(FIXTURES / "results-format-1").load()
    assert [(r.language, r.accuracy) for r in results.values()] == [
        ("english", 88.2),
        ("finnish", 20.8),
    ]


def test_the_committed_report_is_that_of_the_committed_results(cli, tmp_path):
    assert cli("report", ROOT / "results/results.csv", "-o", tmp_path)[0] == 0
    assert (tmp_path / "report.md").read_bytes() == (ROOT / "results/report.md").read_bytes()


def test_added_options_are_paired_by_language_and_seed(tmp_path):
    scores = {"": (10, 30), "a=1": (14, 32), "b=2": (50, 50), "a=1 b=2": (58, 62)}
    results = [
        result("", seed, 0, both[i] + seed * bool(added), added=added, language=language)
        for added, both in scores.items()
        for i, language in enumerate("xy")
        for seed in (1, 2)
    ]
    write_report([*results, result("", 3, 0, 99, added="a=1", language="x")], tmp_path)
    row = table(tmp_path, "added")[0]
    assert [row[k] for k in ("added", "without", "with", "gain by seed", "better on", "p")] == [
        *("a 1", "20.0", "24.5", "4.0, 5.0", "2", "0.5")
    ]
    assert table(tmp_path, "added")[2]["error reduction (%)"] == "51.9"
    shares = {row["option"]: row["gain"] for row in table(tmp_path, "own-shares")}
    assert shares == {"a 1": "10.0", "b 2": "37.0"}
    assert table(tmp_path, "accuracy-low")[0]["s"] == "10.0 ± 0.0"


def test_results_of_format_1_are_written_back_in_todays(tmp_path):
    old = list(Store(FIXTURES / "results-format-1").load().values())
    write_csv(tmp_path / "results.csv", old)
    assert sorted(read_csv(tmp_path / "results.csv"), key=lambda r: r.language) == old
    assert {(r.added, r.bleu, r.format) for r in old} == {("", None, FORMAT)}


def test_a_report_of_the_users_is_replaced_only_when_asked(cli, tmp_path):
    arguments = "report", FIXTURES / "results-format-1/results.csv", "-o", tmp_path
    (tmp_path / "report.md").write_text("mine")
    assert cli(*arguments)[0] == 1 and [path.name for path in tmp_path.iterdir()] == ["report.md"]
    assert cli(*arguments, "--overwrite")[0] == cli(*arguments)[0] == 0


def test_a_grids_report_grows_but_an_edited_one_stays(tmp_path):
    update_report([BASE], tmp_path, overwrite=False)
    before = (tmp_path / "report.md").read_text()
    update_report([BASE, result("0", 2, 1, 1)], tmp_path, overwrite=False)
    assert (tmp_path / "report.md").read_text() != before
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(InputError, match="report.md exists and would change"):
        update_report([BASE], tmp_path, overwrite=False)


def test_results_of_format_2_still_open():
    """Never change this fixture either."""
    results = Store(FIXTURES / "results-format-2").load()
    assert [(r.added, r.accuracy, r.bleu) for r in results.values()] == [
        ("", 14.9, None),
        ("student_noise=0.3", 76.7, None),
    ]


def test_results_of_format_3_still_open():
    """Nor this one."""
    (stored,) = Store(FIXTURES / "results-format-3").load().values()
    outputs = Outputs.of(stored)
    assert (stored.input, stored.search, stored.own_repeats) == ("long", "beam_size=1", 3)
    assert outputs.lengths.tolist() == [10, 8, 7, 7] and outputs.onsets.tolist() == [4] * 4
