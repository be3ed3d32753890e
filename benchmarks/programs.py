"""Runs Chromium, Hunspell and the server, for the tests and benchmarks of the two pages."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_QUESTION = """card => [...card.querySelectorAll("h2, p.cell, .choice .form")]
    .map(element => element.textContent)"""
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


@contextmanager
def served(table: Path, *flags: Any) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """The address and the process of `studentforce serve`, which is killed in the end."""
    command = [sys.executable, "-m", "onmt_studentforce", "serve", str(table), "--port", "0"]
    command += map(str, flags)
    no_browser = os.environ | {"BROWSER": "true"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=no_browser) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


def answer_by_keyboard(page: Any, gold: Mapping[tuple[str, str], str]) -> tuple[str, str]:
    """Give the served page's question its form in `gold`, and return its headword and cell."""
    (card := page.locator("#question .card")).wait_for()
    word, cell, *guesses = card.evaluate(_QUESTION)
    if (form := gold[word, cell]) not in guesses:
        page.keyboard.type(form)
    page.keyboard.press(str(guesses.index(form) + 1) if form in guesses[1:] else "Enter")
    return word, cell
