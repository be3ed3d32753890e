"""Tries what `publish` writes in the programs that it is for, into `results/publishing.jsonl`.

It needs hunspell, affixcompress, chromium, and g++ with Nuspell's headers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from measure import measure
from programs import chromium, hunspell, run
from records import RESULTS

from onmt_studentforce import publish

TABLES = {
    "Finnish nouns": ("fi", "cell-filling/finnish-nouns-gold.csv"),
    "Turkish": ("tr", "conll2017-paradigms/turkish-train-medium"),
    "Spanish verbs": ("es", "cell-filling/spanish-verbs-gold.csv"),
    "German": ("de", "conll2018/german-train-medium"),
    "Navajo": ("nv", "conll2017-paradigms/navajo-train-medium"),
    "Zulu": ("zu", "conll2018/zulu-train-medium"),
    "Russian": ("ru", "conll2017-paradigms/russian-train-medium"),
    "Arabic": ("ar", "conll2017-paradigms/arabic-train-medium"),
    "Sanskrit": ("sa", "conll2018/sanskrit-train-medium"),
    "Korean": ("ko", "sigmorphon2022/kor_small.train"),
}
MISSES = 10_000
TYPED = "incautariamos", "banqeu", "des"
# Nuspell's own command seeks suggestions for each wrong word, which would take hours.
NUSPELL = """
#include <iostream>
#include <nuspell/dictionary.hxx>
int main(int, char** arguments) {
    nuspell::Dictionary dictionary;
    dictionary.load_aff_dic(arguments[1]);
    for (std::string word; getline(std::cin, word);)
        if (!dictionary.spell(word)) std::cout << word << '\\n';
}
"""


def near_misses(words: list[str]) -> list[str]:
    """Words with one slip, and stems with another word's ending, that are none of these."""
    random, misses, known = Random(0), dict[str, None](), {word.lower() for word in words}
    letters = sorted({*"".join(known)})
    while len(misses) < MISSES:
        word, other, letter = *random.choices(words, k=2), random.choice(letters)
        i = random.randrange(len(word))
        slips = [
            word[:i] + new + word[i + gone :] for new, gone in [(letter, 0), (letter, 1), ("", 1)]
        ]
        miss = random.choice([*slips, word[:i] + other[-random.randint(1, 6) :].lower()])
        miss = unicodedata.normalize("NFC", miss)
        if miss[:1].isalpha() and miss[-1] not in "'’." and miss.lower() not in known:
            misses[miss] = None
    return [*misses]


def spelling(table: Path, code: str, folder: Path, nuspell: Path) -> dict[str, Any]:
    """The size of a table's spell checker beside affixcompress's, and both checkers' errors."""
    publish(table, folder, code)
    words = [x.split("\t")[0] for x in (folder / "wordlist.tsv").read_text("utf-8").splitlines()]
    (folder / "peer").write_text("".join(f"{word}\n" for word in sorted(words)), "utf-8")
    plain = os.environ | {"LC_ALL": "C"}
    subprocess.run(["affixcompress", "peer"], cwd=folder, env=plain, capture_output=True)
    right = sorted({*words, *(unicodedata.normalize("NFD", word) for word in words)})
    wrong, record = near_misses(words), dict[str, Any](words=len(words))
    for name, rejects in {
        "hunspell": lambda lines: hunspell(folder / code, lines),
        "nuspell": lambda lines: run([nuspell, folder / f"{code}.aff"], lines),
    }.items():
        errors = rejects(right), sorted({*wrong} - {*rejects(wrong)})
        record[name] = dict(zip(["rejected", "accepted"], map(len, errors), strict=True))
        if any(errors):
            print(code, name, *(each[:8] for each in errors), file=sys.stderr)
    for name, stem in ("bytes", code), ("peer_bytes", "peer"):
        record[name] = sum((folder / f"{stem}.{end}").stat().st_size for end in ("aff", "dic"))
    return record


def _busy(clock: Any) -> float:
    metrics = clock.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def speed(table: Path, folder: Path) -> dict[str, Any]:
    """The page's size, and the processor time to write it, to open it and for its slowest key."""
    command = [sys.executable, "-m", "onmt_studentforce", "publish", str(table), "-o", str(folder)]
    seconds = measure([*command, "--language", "es"]).processor_seconds
    with chromium() as browser:
        page = browser.new_page()
        clock = page.context.new_cdp_session(page)
        clock.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent(action: Callable[..., Any], *arguments: str) -> float:
            """The milliseconds for which an action keeps the page's thread busy."""
            start = _busy(clock)
            action(*arguments)
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            return 1000 * (_busy(clock) - start)

        opening, keys = spent(page.goto, (folder / "index.html").as_uri()), []
        page.wait_for_timeout(2000)
        for text in TYPED:
            keys += [spent(page.keyboard.press, key) for key in [*text, *["Backspace"] * len(text)]]
    return {
        "seconds": round(seconds, 1),
        "page_bytes": (folder / "index.html").stat().st_size,
        "opening_ms": round(opening),
        "keystroke_ms": round(max(keys)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders of TABLES")
    data, records = parser.parse_args().data, {}
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run(
            ["g++", "-std=c++17", "-xc++", "-", "-o", work / "nuspell", "-lnuspell", "-licuuc"],
            [NUSPELL],
        )
        for name, (code, path) in TABLES.items():
            records[name] = {"table": name} | spelling(
                data / path, code, work / code, work / "nuspell"
            )
        records["Spanish verbs"] |= speed(data / TABLES["Spanish verbs"][1], work / "timed")
    lines = (json.dumps(record) + "\n" for record in records.values())
    (RESULTS / "publishing.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
