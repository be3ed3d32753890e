import subprocess
import time

import pytest
import yaml
from distributed import Client
from toy import BIN, ROOT, toy_rows, write_table

from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.experiments import execute
from onmt_studentforce.experiments.recipe import Narrowing, load_recipe, plan_runs
from onmt_studentforce.experiments.results import read_csv
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.tables.table import read_table

OPTIONS = {
    "decoder_type": "hard",
    "hidden_size": 16,
    "word_vec_size": 8,
    "epochs": 50,
    "valid_epochs": 10,
}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """The arguments for six small runs, and their table when nothing goes wrong."""
    folder = tmp_path_factory.mktemp("grid")
    recipe = {
        "languages": [],
        "sizes": ["low"],
        "seeds": 3,
        "student_forcing": [0, 0.3],
        "systems": {"tiny": {"options": OPTIONS}},
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    tables = [
        write_table(folder / name, toy_rows(40, seed))
        for seed, name in enumerate(["toy", "dev", "test"])
    ]
    arguments = ["reproduce", folder / "recipe.yaml", "--table", *tables]
    subprocess.run(
        [BIN / "studentforce", *arguments, "-o", folder / "whole", "--jobs", "1"], check=True
    )
    return arguments, folder / "whole/results.csv"


def wait_for_a_record(folder, process):
    while not list(folder.glob("runs/*.json")) and process.poll() is None:
        time.sleep(0.02)


def test_a_killed_grid_finishes_to_the_same_table(cli, grid, tmp_path):
    arguments, table = grid
    process = subprocess.Popen([BIN / "studentforce", *arguments, "-o", tmp_path, "--jobs", "1"])
    wait_for_a_record(tmp_path, process)
    process.kill()
    process.wait()
    early = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*.json")}
    assert 0 < len(early) < 6
    assert cli(*arguments, "-o", tmp_path)[0] == 0
    assert (tmp_path / "results.csv").read_bytes() == table.read_bytes()
    assert early == {path: path.stat().st_mtime_ns for path in early}
    assert len({result.edit_distance for result in read_csv(table)}) > 1


def test_a_changed_setting_or_table_reuses_nothing(cli, grid, tmp_path):
    arguments, table = grid
    dry = "-o", tmp_path, "--results", table, "--dry-run"
    assert "6 runs, 6 of them finished" in cli(*arguments, *dry)[1]
    assert "6 runs, 0 of them" in cli(*arguments, *dry, "--set", "learning_rate=0.5")[1]
    assert "6 runs, 0 of them" in cli(*arguments[:-1], arguments[-2], *dry)[1]


def test_a_second_stage_goes_on_from_the_first(cli, grid, tmp_path):
    arguments = "reproduce", "risk", *grid[0][2:], "-o", tmp_path, "--seeds", "1"
    options = "--student-forcing 0.2 --counter s --set risk_samples=2 train_steps=2 valid_steps=1"
    assert cli(*arguments, *options.split())[0] == 0
    (result,) = read_csv(tmp_path / "results.csv")
    assert result.last_step == 2 and result.dev_accuracy > 30
    status, output, _ = cli(*arguments, "--student-forcing", "0", "--set", "learning_rat=1")
    assert status == 1 and "has no option learning_rat" in output


def test_minimum_risk_shares_its_teacher_and_gets_the_same_results(grid, monkeypatch):
    paths = list(map(str, grid[0][3:]))
    system = {"start": {"options": OPTIONS}, "options": {"risk_samples": 2, "epochs": 1}}
    recipe = yaml.safe_load(grid[0][1].read_text())
    recipe["systems"]["risk"] = system
    runs = plan_runs(recipe, Narrowing(table=paths, seeds=1), Sources())
    runs = [run for run in runs if run.family == runs[0].family]
    tables, trained, train = list(map(read_table, paths)), [], execute._train
    monkeypatch.setattr(execute, "_train", lambda *given: trained.append(1) or train(*given))
    together = [result for result, _ in execute.execute(execute.Family.of(runs, tables))]
    assert len(runs) == len(trained) == 3
    assert execute.execute(execute.Family.of(runs[-1:], tables))[0][0] == together[-1]


def test_the_committed_results_are_those_of_the_recipes():
    recipes = [path.stem for path in ROOT.glob("recipes/*.yaml")]
    runs = (run for name in recipes for run in plan_runs(load_recipe(name), Narrowing(), Sources()))
    unchanged = {r.settings for r in read_csv(ROOT / "results/results.csv") if not r.changes}
    assert unchanged and unchanged <= {run.settings for run in runs}


def test_a_failed_run_does_not_stop_the_rest(cli, grid, tmp_path):
    arguments, _ = grid
    options = "--seeds 1 --jobs 1 --student-forcing 0 --counter n s --set counter_gamma=5"
    status, output, _ = cli(*arguments, "-o", tmp_path, *options.split())
    assert status == 1 and "FAILED: InputError: -counter_gamma has no effect" in output
    assert [result.counter for result in read_csv(tmp_path / "results.csv")] == ["s"]


def test_a_worker_that_dies_takes_only_its_own_task():
    outcomes = dict(Workers(1).run(eval, ["1", "__import__('os')._exit(9)", "3"]))
    assert [future.exception() is None for future in outcomes.values()] == [True, False, True]


def test_a_job_that_is_not_ready_lets_later_ones_pass():
    done = []
    for job, _ in Workers(1).run(abs, [1, 2, 3], is_ready=lambda job: job != 1 or 2 in done):
        done.append(job)
    assert done == [2, 1, 3]


def test_a_dask_cluster_that_loses_a_worker(grid, tmp_path):
    arguments, table = grid
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path}
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "scheduler.json",
    ]
    processes = [subprocess.Popen([BIN / "dask", "scheduler", "--port", "0", *local], **quiet)]
    try:
        processes += [
            subprocess.Popen(
                [BIN / "dask", "worker", "--no-nanny", "--nthreads", "1", *local], **quiet
            )
            for _ in "ab"
        ]
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        processes.append(
            subprocess.Popen(
                [BIN / "studentforce", *arguments, "-o", tmp_path / "out", "--scheduler", address]
            )
        )
        wait_for_a_record(tmp_path / "out", processes[-1])
        processes[1].kill()
        assert processes[-1].wait(180) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert (tmp_path / "out/results.csv").read_bytes() == table.read_bytes()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("pointer", 1800),
        ("hard", 1800),
        ("risk", 1800),
        ("counter", 120),
        ("edit", 150),
        ("figure2", 300),
        ("figure3", 160),
        ("figure4", 520),
    ],
)
def test_recipes_hold_the_full_grids(cli, tmp_path, name, count):
    status, output, _ = cli("reproduce", name, "-o", tmp_path / "out", "--dry-run")
    assert status == 0 and output.startswith(f"{count} runs") and "Estimated time" in output
    assert len({run.key for run in plan_runs(load_recipe(name), Narrowing(), Sources())}) == count
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option", ["--languages klingon", "--sizes huge", "--student-forcing 2", "--set oops"]
)
def test_a_wrong_narrowing_is_refused(cli, tmp_path, option):
    status, _, errors = cli("reproduce", "hard", "-o", tmp_path, "--dry-run", *option.split())
    assert status == 1 and option.split()[1] in errors
