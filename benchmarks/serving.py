"""Answers the served page in Chromium: what 50 questions gain, and how quick a large sheet is."""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from models import as_rows, blanked, sheet_of
from programs import answer_by_keyboard, chromium, served
from records import table
from rounds import BLANKED, CELLS, ROUNDS, WORDS, asking, right

from onmt_studentforce import fill
from onmt_studentforce.tables.table import read_table

PHONE = {"width": 375, "height": 700}
PATIENCE = 1_800_000  # milliseconds
WHOLE_WORDS, GIVEN, ANSWERS = 50, 3, 15  # of the large sheet
# For each answer, the milliseconds until it is saved, and until its word has other confidences.
STOPWATCH = """
const [percents, plain] = [new Map(), fetch];
window.times = [];
let last = null;
addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  const name = decodeURIComponent(document.querySelector(".card h2 a").hash.slice(1));
  times.push(last = { name, start: performance.now(), before: percents.get(name) });
}, true);
new MutationObserver(() => {
  if (last && document.querySelector("#saved").textContent === "Saved")
    last.saved ??= performance.now() - last.start;
}).observe(document, { childList: true, characterData: true, subtree: true });
window.fetch = async (path, options) => {
  const response = await plain(path, options);
  for (const word of path === "news" ? (await response.clone().json()).words.words : []) {
    const [name, own] = [word[0], word.at(-1)];
    const isOld = (_, i) => String(last.before.toSpliced(i, 1)) === String(own);
    if (name === last?.name && own.length < last.before.length && !last.before.some(isOld))
      last.followed ??= performance.now() - last.start;
    percents.set(name, own);
  }
  return response;
};
"""


def settle(page: Any) -> None:
    page.wait_for_timeout(1500)
    page.locator("body:not([data-behind]) .choice").first.wait_for(timeout=PATIENCE)


def gains(data: Path, work: Path, browser: Any) -> list[float]:
    """The gaps that are right at first, after 50 questions of `fill`, and after 50 on the page."""
    rows = read_table(data / "conll2017-paradigms/latin-train-medium").filled()
    sheet = blanked(whole := sheet_of(rows, WORDS, CELLS), BLANKED)
    (path := work / "latin.tsv").write_text("\n".join(map("\t".join, as_rows(sheet))), "utf-8")
    first, gaps = fill(path, keep=work / "page", guess=True), [*sheet.values()].count("")
    by_rounds = asking(sheet, whole, shutil.copytree(work / "page", work / "rounds"), False)
    keys = {(lemma, " ".join(tags.split(";")[1:])): (lemma, tags) for lemma, tags in whole}
    gold, answers = {shown: whole[key] for shown, key in keys.items()}, {}
    with served(path, "--keep", work / "page") as (address, _):
        page = browser.new_page(viewport=PHONE)
        page.goto(address)
        for _ in range(ROUNDS):
            settle(page)
            for _ in range(10):
                key = keys[answer_by_keyboard(page, gold)]
                answers[key] = whole[key]
                page.wait_for_timeout(1000)  # A speaker would take longer.
        settle(page)
        (book := work / "latin.xlsx").write_bytes(page.request.post(f"{address}workbook").body())
        page.close()
    stored = {(row.lemma, row.written_tags): row.form for row in read_table(path).rows}
    assert len(answers) == 10 * ROUNDS and stored == sheet | answers
    wrong = sum(x.written_form != whole[x.lemma, x.written_tags] for x in read_table(book).rows)
    return [100 * right(first, whole) / gaps, by_rounds, 100 - 100 * wrong / gaps]


def large_sheet(data: Path, path: Path) -> None:
    """Write 1,000 Spanish verbs, of which most have only three forms besides their infinitive."""
    with open(data / "cell-filling/spanish-verbs-gold.csv", encoding="utf-8") as file:
        (header, *words), random = csv.reader(file), Random(0)
    lemma, lines = header.index("V;NFIN"), [["verb", *header]]
    for number, forms in enumerate(words):
        given = {lemma, *random.sample(range(len(forms)), GIVEN)}
        own = (x if i in given or number < WHOLE_WORDS else "" for i, x in enumerate(forms))
        lines.append([forms[lemma], *own])
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)


def delays(data: Path, work: Path, browser: Any) -> list[float]:
    """The median and the longest delays after an answer, in seconds, during the first training."""
    large_sheet(data, path := work / "spanish.csv")
    with served(path, "--keep", work / "spanish") as (address, _):
        page = browser.new_page(viewport=PHONE)
        page.add_init_script(STOPWATCH)
        page.goto(address)
        page.locator(".choice").first.wait_for(timeout=PATIENCE)
        page.wait_for_timeout(10_000)
        for _ in range(ANSWERS):
            page.keyboard.press("Enter")
            page.wait_for_timeout(2000)
        assert page.locator("#activity").inner_text().strip() == "Training"
        times = page.evaluate("times")
    each = ([x[name] / 1000 for x in times if name in x] for name in ("saved", "followed"))
    return [figure(own) for own in each for figure in (median, max)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2017-paradigms/ and cell-filling/")
    parser.add_argument("--only", choices=["gains", "delays"])
    options = parser.parse_args()
    columns = {
        gains: ["Right at first", "After 50 questions of `fill`", "Of the page"],
        delays: ["Saved, with the next question", "Slowest", "Guesses follow", "Slowest"],
    }
    with tempfile.TemporaryDirectory() as work, chromium() as browser:
        for part in (x for x in columns if options.only in (None, x.__name__)):
            with table(f"serving_{part.__name__}", *columns[part]) as row:
                row(*part(options.data, Path(work), browser))


if __name__ == "__main__":
    main()
