import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from toy import FIXTURES, ROOT, toy_rows, write_table

LAYERS = [
    *(
        "cli",
        "experiments",
        "web",
        "commands",
        "host",
        "portable",
        "ensemble",
        "training",
        "nn",
        "methods",
    ),
    *("model", "kernels", "tables", "scoring", "data", "config", "support"),
]
PACKAGE = ROOT / "onmt_studentforce"


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way():
    wrong = []
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        banned = {f"onmt_studentforce.{above}" for above in LAYERS[: LAYERS.index(layer)]}
        banned |= {"onmt"} if layer != "host" else set()
        banned |= {"torch"} if layer in LAYERS[LAYERS.index("model") :] else set()
        wrong += [
            (path.name, name)
            for name in imports_of(path)
            if any(f"{name}.".startswith(f"{b}.") for b in banned)
        ]
    assert wrong == []


def test_prediction_needs_no_torch():
    program = """
import contextlib, pathlib, sys
sys.modules["torch"] = None
import onmt_studentforce.commands.predict, onmt_studentforce.kernels.beam
from onmt_studentforce.model.storage.folder import read_metadata
from onmt_studentforce import Inflector
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.pooling import Candidate, Ensemble

class Suffixer:
    running = contextlib.nullcontext
    def propose(self, sources, settings, limits):
        return [[Candidate((*(t for t in source if len(t) == 1), "!"), -0.1)] for source in sources]

metadata = read_metadata(pathlib.Path(sys.argv[1]))
print(Inflector(Pipeline(metadata, lambda *_: Ensemble([Suffixer()], [1]))).inflect("nse", "V;FUT"))
"""
    command = [sys.executable, "-c", program, FIXTURES / "format-1"]
    assert subprocess.check_output(command, text=True) == "nse!\n"


def test_both_install_routes_have_the_same_packages():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    own = {line for line in declared if not line.startswith(("torch", "OpenNMT"))}
    assert own <= set((ROOT / "requirements.txt").read_text().split("\n"))


def test_the_wheel_has_the_hook_and_every_file(tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(
            ".*", "runs", "build", "__pycache__", "*.egg-info", "node_modules"
        ),
    )
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "-q",
            "--no-deps",
            "--no-build-isolation",
            "--no-index",
            "-w",
            tmp_path,
            source,
        ],
        check=True,
    )
    expected = {"onmt_studentforce.pth", "onmt_studentforce_hook.py"}
    expected |= {str(path.relative_to(source)) for path in source.glob("onmt_studentforce/**/*.*")}
    expected |= {
        f"onmt_studentforce/{path.relative_to(source)}"
        for folder in ("recipes", "data_prep")
        for path in source.glob(f"{folder}/*.yaml")
    }
    assert expected <= set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())


def test_the_manual_cites_tests_that_exist():
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/host/*.py"))
    cited = re.findall(r"`(test_\w+)`", (ROOT / "docs/pipeline.md").read_text(encoding="utf-8"))
    assert cited and [name for name in cited if f"def {name}(" not in tests] == []


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--overwrite"], 0)])
def test_prepare_spares_an_edited_config(cli, tmp_path, flags, status):
    arguments = "prepare", write_table(tmp_path / "table", toy_rows(9)), "-o", tmp_path
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    (tmp_path / "config.yaml").write_text("mine")
    assert cli(*arguments, *flags)[0] == status
    assert ((tmp_path / "config.yaml").read_text() == "mine") == bool(status)
