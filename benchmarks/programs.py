"""The programs that published files are made for: Chromium, Hunspell and LibreOffice."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@contextmanager
def chromium() -> Iterator[Any]:
    """Playwright's handle on the Chromium of the path, which makes no requests of its own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        path = shutil.which("chromium")
        with driver.chromium.launch(executable_path=path, args=_QUIET.split()) as browser:
            yield browser


def run(command: list[Any], lines: Iterable[str]) -> list[str]:
    """The lines that a program answers these with, in UTF-8."""
    text, locale = "".join(f"{line}\n" for line in lines), os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, input=text, env=locale, encoding="utf-8", capture_output=True, check=True
    )
    if done.stderr.strip() and "error" in done.stderr.lower():
        raise RuntimeError(done.stderr)
    return done.stdout.splitlines()


def hunspell(dictionary: Path, lines: Iterable[str], mode: str = "-L") -> list[str]:
    """By default, the lines in which Hunspell finds a wrong word."""
    return run(["hunspell", "-i", "utf-8", "-d", dictionary, mode], lines)
