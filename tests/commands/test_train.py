import os
import re
import resource
import signal
import subprocess
import time

import pytest
from toy import BIN, ROOT, shorten, toy_rows, write_table

import onmt_studentforce
from onmt_studentforce import InputError, load
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.ensemble.job import train_member
from onmt_studentforce.ensemble.plan import first_jobs, second_jobs
from onmt_studentforce.ensemble.scheduling import choose
from onmt_studentforce.ensemble.split import hold_out
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.tables.table import read_table


def test_no_row_is_on_both_sides():
    rows = read_table([*toy_rows(50) * 2, *((a, b + "x", c) for a, b, c in toy_rows(50))]).rows
    (train, dev), folds, _ = hold_out(by_cell(rows), "table")
    assert (len(train), len(dev), folds, len(dev[0].forms)) == (45, 5, [], 2)
    assert not {row.key for row in train} & {row.key for row in dev}


def test_the_readmes_python_example(tmp_path, monkeypatch, capfd):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    example = re.search(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S
    )[1]
    exec(example, {})
    output, errors = capfd.readouterr()
    assert (output.split()[0], errors) == ("walked", "")
    assert float(output.split()[-1]) > 75


def test_an_ensemble_learns_pronunciation_with_no_tags(tmp_path, monkeypatch):
    shorten(monkeypatch, 200)
    rows = [(a, " ".join(a).replace("k", "t͡ʃ")) for a, _, _ in toy_rows(60)]
    inflector = onmt_studentforce.train(rows, tmp_path / "model")
    assert len(inflector.metadata.members) > 1
    assert inflector.inflect("moka") == load(tmp_path / "model").inflect("moka") == "m o t͡ʃ a"
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}


def test_auto_keeps_the_p_that_is_best_on_dev(cli, tmp_path, monkeypatch):
    shorten(monkeypatch, 100)
    table, dev = (
        write_table(tmp_path / "t", toy_rows(20)),
        write_table(tmp_path / "d", [*toy_rows(60, 1), ("go", "went", "V;PST")]),
    )
    options = "--model", "hard", "--effort", "quick", "--student-forcing", "auto", "--counter", "s"
    status, _, log = cli("train", table, "--dev", dev, "-o", tmp_path / "model", *options)
    tried = {
        float(p): float(score)
        for p, score in re.findall(r"-P([\d.]+): done, dev accuracy ([\d.]+)", log)
    }
    (member,) = load(tmp_path / "model").metadata.members
    assert status == 0 and sorted(tried) == [0, 0.1, 0.3, 0.5]
    assert (tried[member.student_forcing], member.settings.counter.name) == (
        max(tried.values()),
        "s",
    )
    assert "Dev accuracy" in log and "go V;PST: predicted" in log and "should be went" in log


def test_the_second_stage_of_auto_keeps_the_winners_p(tmp_path, monkeypatch):
    shorten(monkeypatch, 20)
    stages = Stages(read_table(toy_rows(30)), TrainingOptions(model="hard", student_forcing="auto"))
    train, dev = hold_out(stages.rows, "table").split
    first = first_jobs(stages.options, stages.training_set(train), dev, tmp_path)[:2]
    for job in first:
        train_member(job)
    (second,), used = second_jobs(first, stages.training_set(stages.rows), tmp_path / "whole"), []
    monkeypatch.setattr(
        "onmt_studentforce.training.fit", lambda settings, *_: used.append(settings)
    )
    train_member(second)
    assert used[0].forcing.first == choose(first)[0][0].student_forcing == 0


def test_members_have_seeds_of_their_own(tmp_path):
    stages = Stages(read_table(toy_rows(100)), TrainingOptions())
    data = stages.training_set(stages.rows)
    seeds = [
        job.settings.seed
        for seed in (1, 2)
        for job in first_jobs(TrainingOptions(effort="best", seed=seed), data, [], tmp_path, True)
    ]
    assert len(set(seeds)) == len(seeds)


def test_nothing_is_overwritten_unasked(model, tmp_path):
    before = (model / "model.json").read_bytes()
    (tmp_path / "notes").write_text("mine")
    for folder, message in (
        (model, "already holds a model"),
        (tmp_path, "is not empty"),
        (tmp_path / "notes", "is a file"),
    ):
        with pytest.raises(InputError, match=message):
            onmt_studentforce.train(toy_rows(150), folder, model="edit", effort="quick")
    with pytest.raises(InputError, match="is empty"):
        onmt_studentforce.train([], model, overwrite=True)
    assert (model / "model.json").read_bytes() == before


def test_ctrl_c_and_a_kill_leave_a_usable_model_and_resume(tmp_path):
    folder = tmp_path / "model"
    command = [
        BIN / "studentforce",
        "train",
        write_table(tmp_path / "t", toy_rows(100)),
        "-o",
        folder,
        "--model",
        "hard",
        "--effort",
        "best",
    ]

    def published():
        return (folder / "model.json").read_bytes() if (folder / "model.json").exists() else None

    for stop in lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL):
        before = published()
        process = subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # Tests that a script starts in the background inherit an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while published() == before and process.poll() is None:
            time.sleep(0.05)
        stop(process.pid)
        # This waits for the workers too, which share the pipe.
        _, log = process.communicate(timeout=60)
        assert process.returncode and "Traceback" not in log
        assert not load(folder).metadata.finished and load(folder).inflect("kamo", "V;PST")
    other = subprocess.run([*command, "--seed", "2"], capture_output=True, text=True)
    assert other.returncode == 1 and "interrupted model of other data or options" in other.stderr
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "\nResuming" in done.stderr
    assert load(folder).metadata.finished and load(folder).inflect("kamo", "V;PST") == "kamota"


def test_a_full_disk_gives_a_plain_error_and_spares_the_old_model(model, tmp_path):
    folder = tmp_path / "model"
    subprocess.run(["cp", "-r", model, folder], check=True)
    done = subprocess.run(
        [
            BIN / "studentforce",
            "train",
            write_table(tmp_path / "t", toy_rows(20)),
            "-o",
            folder,
            "--effort",
            "quick",
            "--overwrite",
        ],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search(r"error: .*model.*: File too large", done.stderr)
    assert load(folder).metadata == load(model).metadata


def test_held_out_rows_are_scored_first_and_then_learned(tmp_path):
    rows = [(a, a + chr(0x3B1 + i), f"V;T{i}") for i, (a, _, _) in enumerate(toy_rows(50))]
    inflector = onmt_studentforce.train(rows, tmp_path / "model", model="edit", effort="quick")
    assert inflector.dev_accuracy == 0  # Each row has a tag and an ending of its own.
    predicted = load(tmp_path / "model").predict(rows)
    assert [(p.form, p.unseen_tags) for p in predicted] == [(form, ()) for _, form, _ in rows]


def test_the_users_dev_rows_are_never_learned(tmp_path):
    dev = [("go", "wënt", "V;ODD")]
    inflector = onmt_studentforce.train(
        toy_rows(20), tmp_path / "model", dev=dev, model="hard", effort="quick"
    )
    assert "ë" not in inflector.metadata.members[0].symbols["target"]
    assert inflector.predict(dev)[0].unseen_tags == ("ODD",)


def test_a_kill_while_learning_the_held_out_rows_resumes(tmp_path):
    folder, table = tmp_path / "model", write_table(tmp_path / "t", toy_rows(100))
    command = [BIN / "studentforce", "train", table, "-o", folder, "--model", "hard"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE)
    while not list(folder.glob(".training/runs/whole/*.safetensors")) and process.poll() is None:
        time.sleep(0.02)
    process.kill()
    process.communicate(timeout=60)
    (before,) = load(folder).metadata.members
    assert not load(folder).metadata.finished
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "\nResuming" in done.stderr
    (after,) = load(folder).metadata.members
    assert (after.step, after.dev_accuracy) == (before.step * 4 // 3, before.dev_accuracy)
    assert load(folder).inflect("kamo", "V;PST") == "kamota"
