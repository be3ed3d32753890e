"""Fills the page's templates, and packs words for its script."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

import jinja2

from onmt_studentforce.commands.publishing.dictionary import Dictionary, Entry, Form
from onmt_studentforce.commands.publishing.letters import APOSTROPHES, base_of
from onmt_studentforce.tables.workbook.styles import SHADES

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
_STEM = "\t"  # No form has one.
_MOST_LETTERS = 60


def render(template: str, title: str, **values: Any) -> str:
    """A page, with its styles and scripts in it."""
    shades = [(least, f"#{colour[2:]}") for least, colour in SHADES]
    return _TEMPLATES.get_template(template).render(title=title, shades=shades, **values)


def outline(dictionary: Dictionary, language: str) -> dict[str, Any]:
    """What the page needs besides the words: their paradigms, their script and its letters."""
    forms = (form.text for entry in dictionary.entries for form in (entry.headword, *entry.forms))
    characters, ways = Counter("".join(forms).lower()), Counter[str]()
    for character, count in characters.items():
        ways[unicodedata.bidirectional(character)] += count
    bases = {c: base_of(c) for c in unicodedata.normalize("NFD", "".join(characters))}
    return {
        "language": language.replace("_", "-"),
        "direction": "rtl" if ways["R"] + ways["AL"] > ways["L"] else "ltr",
        "bases": {c: base for c, base in bases.items() if c != base}
        | dict.fromkeys(APOSTROPHES, ""),
        "paradigms": [
            {"labels": [" ".join(label) for label in each.labels], "sections": each.sections}
            for each in dictionary.paradigms
        ],
    }


def special_letters(dictionary: Dictionary) -> list[str]:
    """The commonest of the table's characters that an English keyboard lacks, and its digits."""
    uses = Counter("".join(row.lemma + row.form for row in dictionary.table.rows))
    own = [c for c, _ in uses.most_common() if c.isdigit() or not c.isascii() and not c.isspace()]
    return sorted(own[:_MOST_LETTERS], key=lambda c: (c.isupper(), unicodedata.normalize("NFD", c)))


def packed(entries: Sequence[Entry]) -> dict[str, Any]:
    """The words, with each form as the number of an ending that other words have too."""
    endings: dict[tuple[int, str, str], int] = {}
    words = []
    for entry in entries:
        forms = [*{form[:3]: form for form in (entry.headword, *entry.forms)}.values()]
        stem = _stem(forms)
        own = ((x.cell, x.text.replace(stem, _STEM, 1) if stem else x.text, x.state) for x in forms)
        numbers = [endings.setdefault(ending, len(endings)) for ending in own]
        percents = [_percent(form.confidence) for form in forms if form.is_guess]
        words.append([entry.name, entry.gloss, entry.kind, entry.paradigm, stem, numbers, percents])
    return {"endings": [*endings], "words": words}


def _stem(forms: list[Form]) -> str:
    """What the headword shares with the middle of its forms, at its start."""
    texts = sorted(form.text for form in forms if form.text) or [""]
    return commonprefix([forms[0].text, texts[len(texts) // 4], texts[-1 - len(texts) // 4]])


def _percent(confidence: float | None) -> int | None:
    return None if confidence is None else min(round(100 * confidence), 99)
