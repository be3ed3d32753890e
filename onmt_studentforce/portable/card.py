"""What `inflector.py` and `inflector.js` have to know of a model. The format is theirs alone."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import Any
from unicodedata import normalize

import numpy as np

from onmt_studentforce.data.tags import PARTS_OF_SPEECH, split_tags
from onmt_studentforce.data.tokens import is_tag, join_tokens, source_tokens
from onmt_studentforce.data.variables import COPY
from onmt_studentforce.data.vocabulary import CONTROLS, Vocabulary
from onmt_studentforce.model.analysis.analyzer import UNATTESTED
from onmt_studentforce.model.analysis.forms import FormShapes
from onmt_studentforce.model.confidence import ODDS_UNIT
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.paradigms.candidates import BY_NETWORKS
from onmt_studentforce.model.pipeline import BY_TABLE, Pipeline
from onmt_studentforce.model.shapes import APOSTROPHES, HYPHENS, mark_of
from onmt_studentforce.model.storage.metadata import Member
from onmt_studentforce.portable.inflector import FORMAT
from onmt_studentforce.support.limits import MAX_LINE, MAX_TAGS, MAX_WORD

TAG = "\ufdd3"  # around each tag that an analyzer writes
_CHARACTERS = 0x40000  # Beyond these, Unicode has no letters, digits or signs.
_COMPOSED = 0xD7A4  # The letters that are made of parts end with Korean's syllables.


def card_of(model: Pipeline) -> dict[str, Any]:
    """Make the card of a model whose one network is an export's, without the table's words."""
    vocabulary = Vocabulary(**model.metadata.members[0].symbols)
    tables = {"words": "", "given": "", "forms": {}}
    own = _letters(model, vocabulary) | _shapes(model) | _tags(model, vocabulary) | _doubts(model)
    limits = {"longest": MAX_WORD, "most_tags": MAX_TAGS, "longest_line": MAX_LINE}
    return {"format": FORMAT, **own, **limits, "plain": _plain(model, own["letters"]), **tables}


def analyzer_card(model: Pipeline, member: Member, shapes: FormShapes) -> dict[str, Any]:
    """Make the card of a network that analyzes a model's forms, without the table's words."""
    vocabulary, written = Vocabulary(**member.symbols), model.inventory.sets.values()
    card = _letters(model, vocabulary)
    tags = {i: x for i, x in enumerate(vocabulary.tokens[: len(card["symbols"])]) if is_tag(x)}
    for i, token in tags.items():
        card["symbols"][i] = TAG + join_tokens([token[1:]]) + TAG
    letters = [x for x in card["letters"] if len(x) == 1 and x.isalpha()]
    script = Counter(map(mark_of, letters)).most_common(1)
    return card | {
        "format": FORMAT,
        "tag": TAG,
        "width": 1,
        "spelled": {key: x for x in written if (key := ";".join(split_tags(x))) != x},
        "is_of_treebank": model.metadata.reading.is_of_treebank,
        "set_aside": "".join(sorted(shapes.set_aside)),
        "marks": sorted(shapes.marks),
        "kinds": _kinds(),
        "cases": sorted(shapes.cases),
        "plain": "".join(x for x in letters if mark_of(x) == script[0][0] in shapes.marks),
        "shortest": shapes.shortest,
        "longest": MAX_WORD,
        "longest_line": MAX_LINE,
        "unmeasured": model.metadata.unmeasured,
        "unattested": UNATTESTED,
        "words": "",
        "forms": {},
    }


def packed(digests: Iterable[int]) -> str:
    """Write a set of digests as text."""
    return b64encode(np.array(sorted({*digests}), "<u4").tobytes()).decode()


def _letters(model: Pipeline, vocabulary: Vocabulary) -> dict[str, Any]:
    task, spelling = model.task, model.metadata.spelling
    symbols = [join_tokens([token]) for token in vocabulary.tokens[: vocabulary.alphabet.first_tag]]
    first = CONTROLS if task.copies else vocabulary.alphabet.first_source
    usual = spelling.phones if task.notation.spaced else spelling.usual
    if not spelling.decomposed and all(key == text for key, text in usual.items()):
        usual = {}
    return {
        "symbols": [""] * CONTROLS + symbols[CONTROLS:],
        "letters": {symbol: i for i, symbol in enumerate(symbols) if i >= first},
        "reads_phones": task.notation.spaced_lemmas,
        "writes_phones": task.notation.spaced,
        "copies": task.copies,
        "stem": COPY,
        "decomposed": task.letters.decomposed,
        "caseless": task.letters.caseless,
        "dotless": task.letters.dotless,
        "joints": "".join(c for c in f" \xa0{HYPHENS}" if task.parts(f"a{c}a")[1:]),
        "spelling": [bool(spelling.decomposed), usual],
    }


def _shapes(model: Pipeline) -> dict[str, Any]:
    shapes = model.metadata.shapes
    return {
        "cases": shapes.cases,
        "apostrophes": APOSTROPHES,
        "own_apostrophes": shapes.apostrophes,
        "marks": shapes.marks,
        "rare_marks": shapes.rare_marks,
        "kinds": {} if shapes.marks is None else _kinds(),
    }


@cache
def _kinds() -> dict[str, list[int]]:
    """List where each kind of character starts and ends. JavaScript cannot name a script."""
    edges, start = defaultdict[str, list[int]](list), 0
    for kind, run in groupby(map(mark_of.__wrapped__, map(chr, range(_CHARACTERS)))):
        edges[kind] += start, (start := start + len([*run]))
    return {kind: own for kind, own in edges.items() if kind}


def _plain(model: Pipeline, letters: Iterable[str]) -> str:
    """Find the characters whose words need no cleaning and raise no doubt, as a short cut."""
    task, shapes, parts = model.task, model.metadata.shapes, {*letters}
    if task.notation.spaced_lemmas:
        return ""
    own = parts.copy()
    if task.letters.decomposed:
        own |= {c for c in map(chr, range(_COMPOSED)) if normalize("NFD", c)[0] in parts}
    own |= {upper for c in own if len(upper := c.upper()) == 1}
    scripts = Counter(mark_of(c) for c in sorted(own) if c.isalpha() and mark_of(c))
    others = [script for script, _ in scripts.most_common()[1:]]
    return "".join(
        c
        for c in sorted(own)
        if c.isprintable() and c != " " and (c in shapes.apostrophes or c not in APOSTROPHES)
        if mark_of(c) not in others and not model.screen.of_shape(c)
        if task.copies or model.tokens >= {*task.symbols(c)}
    )


def _tags(model: Pipeline, vocabulary: Vocabulary) -> dict[str, Any]:
    inventory, tokens = model.inventory, vocabulary.tokens[vocabulary.alphabet.first_tag :]
    named = ((tag, source_tokens("", [tag])[0]) for tag in sorted(inventory.tags))
    cells = {model.paradigms.cell(tags) for tags in inventory.sets}
    return {
        "columns": {tag: tokens.index(token) for tag, token in named if token in tokens},
        "width": max(len(tokens), 1),
        "sets": [*inventory.sets],
        "cells": sorted(cells),
        "has_all_cells": model.metadata.shapes.has_all_cells,
        "features": inventory.features,
        "by_value": {value: sorted(tags) for value, tags in sorted(inventory.by_value.items())},
        "implied": inventory.only_cell,
        "required": [[name, sorted(values)] for name, values in inventory.required.items()],
        "order": inventory.order,
        "precedes": sorted(inventory.precedes),
        "parts_of_speech": sorted(PARTS_OF_SPEECH),
        "word_tags": model.metadata.word_tags,
    }


def _doubts(model: Pipeline) -> dict[str, Any]:
    weights = model.metadata.features["confidence"]

    def scaling(trait: str) -> list[float]:
        return [weights.get(f"{trait} × odds", 0) / ODDS_UNIT, weights.get(trait, 0)]

    return {
        "doubts": {
            kind.name: [Doubt(kind, "{0}").sentence(), [effect.name for effect in kind.effects]]
            for kind in DoubtKind
        },
        "reasons": [BY_NETWORKS, BY_TABLE],
        "unmeasured": model.metadata.unmeasured,
        "calibration": {x: scaling(f"from lemma, {x}") for x in ("known word", "guess")},
    }
