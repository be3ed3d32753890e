"""What `inflector.py` has to know of a model. docs/export.md lists the keys."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from onmt_studentforce.data.letter_case import LetterCase
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import listed_tags, part_of_speech, value_of
from onmt_studentforce.data.tokens import join_tokens, source_tokens
from onmt_studentforce.data.vocabulary import CONTROLS, Vocabulary
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.shapes import APOSTROPHES, mark_of
from onmt_studentforce.portable.inflector import FORMAT


def tag_columns(model: Pipeline, vocabulary: Vocabulary) -> dict[str, int]:
    """Each tag's column in the graph's input."""
    tokens = {
        token: i for i, token in enumerate(vocabulary.tokens[vocabulary.alphabet.first_tag :])
    }
    named = ((tag, source_tokens("", [tag])[0]) for tag in sorted(model.inventory.tags))
    return {tag: tokens[token] for tag, token in named if token in tokens}


def card_of(model: Pipeline, vocabulary: Vocabulary, stored: Sequence[Row]) -> dict[str, Any]:
    """Make the card of an export with this vocabulary. The `stored` rows are given as they are."""
    columns = tag_columns(model, vocabulary)
    forms: dict[str, dict[str, str]] = defaultdict(dict)
    for row in stored:
        key = ";".join(map(str, sorted(columns[tag] for tag in row.tags if tag in columns)))
        forms[row.lemma][key] = model.metadata.spelling.write(row.form) or row.written_form
    words, tags = _words(model, vocabulary), _tags(model, columns)
    return {"format": FORMAT, **words, **tags, "forms": forms}


def _words(model: Pipeline, vocabulary: Vocabulary) -> dict[str, Any]:
    task, shapes, spelling = model.task, model.metadata.shapes, model.metadata.spelling
    symbols = [join_tokens([token]) for token in vocabulary.tokens[: vocabulary.alphabet.first_tag]]
    first = CONTROLS if task.copies else vocabulary.alphabet.first_source
    letters = {symbol: i for i, symbol in enumerate(symbols) if i >= first}
    text = "".join(letters)
    if task.letters.decomposed:  # A word is usual if its letters' parts are.
        text += "".join(
            c
            for c in map(chr, range(0xD7A4))
            if {*unicodedata.normalize("NFD", c)} <= letters.keys()
        )
    usual = {c for c in text if shapes.marks is None or mark_of(c) in ("", *shapes.marks)}
    known = shapes.apostrophes
    if task.notation.spaced:
        symbols = list(map(spelling.write, symbols))
    return {
        "symbols": [""] * CONTROLS + symbols[CONTROLS:],
        "letters": letters,
        "reads": "NFD" if task.letters.decomposed else "NFC",
        "writes": "" if task.notation.spaced else "NFD" if spelling.decomposed else "NFC",
        "reads_phones": task.notation.spaced_lemmas,
        "joint": " " * task.notation.spaced,
        "copies": task.copies,
        "caseless": task.letters.caseless,
        "dotless": task.letters.dotless,
        "apostrophes": {c: known[0] for c in APOSTROPHES if known and c not in known},
        "usual": "".join(sorted(usual or letters)),
        "new_letters": model.metadata.unmeasured,
    }


def _tags(model: Pipeline, columns: dict[str, int]) -> dict[str, Any]:
    inventory, shapes = model.inventory, model.metadata.shapes

    def numbered(tags: Iterable[str]) -> list[int]:
        return sorted(columns[tag] for tag in tags if tag in columns)

    implied = inventory.read("").tags
    names = {value_of(tag): inventory.read(value_of(tag)).tags for tag in columns}
    short = {name: {*tags} - {*implied} for name, tags in names.items()}
    sets = {";".join(listed_tags(text)): numbered(tags) for tags, text in inventory.sets.items()}
    of_cells = {tag for tags in inventory.sets for tag in model.paradigms.cell(tags)}
    needed = [
        *inventory.required.values(),
        {tag for tag in of_cells if not part_of_speech((tag,)) or "." in tag},
    ]
    cases = [
        [i, shapes.cases[pos]]
        for tag, i in columns.items()
        if (pos := part_of_speech((tag,))) and pos in shapes.cases
    ]
    caseless = [LetterCase.LOWER] if model.task.letters.caseless else []
    return {
        "tags": {name: ids[0] for name, tags in short.items() if len(ids := numbered(tags)) == 1}
        | columns,
        "width": max(len(columns), 1),
        "sets": sets or {"": []},
        "only_sets": bool(inventory.order) or any("'(" in tag for tag in columns),
        "implied": numbered(implied),
        "needed": list(map(numbered, needed)),
        "new_sets": model.metadata.unmeasured if shapes.has_all_cells else 1.0,
        "cases": [*cases, [None, caseless or shapes.cases.get("", [])]],
    }
