"""Resolves both install routes to wheels, for each system and Python, into `results/wheels.jsonl`.

It needs `uv` on the path, and downloads only the wheels' metadata.
"""

import json
import os
import subprocess
import tomllib
from itertools import product
from typing import Any

from manual import RESULTS, ROOT

SYSTEMS = {
    "Linux, x86-64": "x86_64-manylinux_2_31",
    "Linux, ARM": "aarch64-manylinux_2_31",
    "macOS 14, ARM": "aarch64-apple-darwin",
    "Windows, x86-64": "x86_64-pc-windows-msvc",
}
PYTHONS = "3.11", "3.12", "3.13"
ROUTES = "pyproject.toml", "requirements.txt"


def resolve(system: str, python: str, route: str) -> dict[str, Any]:
    """What a route would download. It fails if any package has no wheel."""
    command = ["uv", "pip", "compile", "-q", route, "--only-binary", ":all:"]
    command += ["--python-platform", SYSTEMS[system], "--python-version", python]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    lock = subprocess.check_output([*command, "--format", "pylock.toml"], cwd=ROOT, env=environment)
    packages = {each["name"]: each for each in tomllib.loads(lock.decode())["packages"]}
    size = sum(max(wheel["size"] for wheel in each["wheels"]) for each in packages.values())
    return {
        "system": system,
        "python": python,
        "route": route,
        "torch": packages["torch"]["version"],
        "plugin": "pyonmttok" in packages,
        "gigabytes": round(size / 1e9, 2),
    }


if __name__ == "__main__":
    records = [resolve(*each) for each in product(SYSTEMS, PYTHONS, ROUTES)]
    (RESULTS / "wheels.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
