import shutil
import subprocess
import unicodedata
from itertools import product
from pathlib import Path
from random import Random

import pytest
from programs import hunspell, run
from publishing import near_misses
from toy import CASES

from onmt_studentforce import publish
from onmt_studentforce.commands.publishing import hunspell as writer


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def written(folder, families):
    for end, text in zip(("aff", "dic"), writer.hunspell_files(families, "xx"), strict=True):
        (folder / f"xx.{end}").write_text(text, encoding="utf-8")
    return folder / "xx"


def language(letters, size=40):
    """Words with chains of suffixes, prefixes, suppletion and holes, whose headword may be none."""
    random = Random(letters)

    def morphs(count, shortest, longest):
        sizes = (random.randint(shortest, longest) for _ in range(count))
        return ["".join(random.choices(letters, k=size)) for size in sizes]

    numbers, cases, (prefix, ending) = ["", *morphs(3, 2, 3)], morphs(5, 1, 2), morphs(2, 2, 2)
    families = {}
    for i, (stem, other) in enumerate(zip(morphs(size, 3, 6), morphs(size, 4, 5), strict=True)):
        words = {stem + number + case for number, case in product(numbers, cases)}
        words |= {prefix + stem + ending, *([other, other + ending] * (i % 5 == 0))}
        words |= {stem + ending} if i % 7 else set()
        families[stem + ending] = {x for x in sorted(words) if i % 3 or random.random() < 0.8}
    return families


@needs("hunspell")
@pytest.mark.parametrize(
    "letters", ["aeiktsmn", "aáąeêếkt", "αιϊΐκλόσ", "아하한할다달닭", "ак0/йёт"]
)
@pytest.mark.parametrize("flags", [35_000, 3])
def test_hunspell_accepts_just_the_words(tmp_path, monkeypatch, letters, flags):
    monkeypatch.setattr(writer, "_MOST_FIRST_FLAGS", flags)
    families = {h: {f"к{x}" for x in own} for h, own in language(letters).items()}
    families = {f"к{head}": own for head, own in families.items()}
    words, files = sorted(set().union(*families.values())), written(tmp_path, families)
    assert hunspell(files, [*words, *(unicodedata.normalize("NFD", x) for x in words)]) == []
    wrong = [x for x in near_misses(words)[:2000] if "/" not in x] + [*{*families} - {*words}]
    assert {*wrong} - {*hunspell(files, wrong)} <= {x for x in wrong if "/" in x}


@needs("hunspell")
def test_rules_are_few_and_find_the_headword(tmp_path):
    families = language("aeiktsmn")
    files, pairs = written(tmp_path, families), {(x, h) for h in families for x in families[h]}
    stems = hunspell(files, [word for word, _ in pairs], "-s")
    assert pairs <= {tuple(line.split()) for line in stems}
    size = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert size < sum(len(word) for word, _ in pairs) / 2


@needs("hunspell")
def test_apostrophes_capitals_and_missing_accents(tmp_path):
    files = written(tmp_path, {"ałʼą́ą́": {"ałʼą́ą́", "ałʼą́ą́dí"}, "éte": {"éte", "étérâ", "éte-éte"}})
    assert hunspell(files, ["ał'ą́ą́", "ał’ą́ą́dí", "ałʼą́ą́", "E\u0301te", "ÉTÉRÂ", "éte-éte"]) == []
    assert hunspell(files, ["éte-étérâ"]) == ["éte-étérâ"]
    answers = [x for x in hunspell(files, ["etera", "alʼaadi"], "-a") if x.startswith("&")]
    assert [x.split(": ")[1].split(",")[0] for x in answers] == ["étérâ", "ałʼą́ą́dí"]


@needs("nuspell")
def test_nuspell_reads_the_files(tmp_path):
    families = language("aáąeêếkt")
    words = sorted(set().union(*families.values()))
    typed = [*words, *(unicodedata.normalize("NFD", x) for x in words), *near_misses(words)[:5]]
    answers = run(["nuspell", "-d", f"{written(tmp_path, families)}.aff"], typed)
    assert ["* OK" in x for x in answers if x] == [True] * 2 * len(words) + [False] * 5


@needs("soffice")
@pytest.mark.parametrize(("code", "text_language"), [("phl", "phl"), ("fi", "fi-FI")])
def test_libreoffice_checks_a_text_with_the_extension(tmp_path, code, text_language):
    python = shutil.which("python3", path="/usr/bin")
    if not python or subprocess.run([python, "-c", "import uno"], capture_output=True).returncode:
        pytest.skip("LibreOffice's module for Python is not installed")
    publish(CASES / "published.csv", tmp_path, code)
    script, text = (
        Path(__file__).with_name("in_libreoffice.py"),
        "Rosae ventorum lupī terra\u0304rum",
    )
    assert run([python, script, tmp_path / f"{code}.oxt", text_language, text], []) == [
        "ventorum ventōrum"
    ]
