"""Older model folders, in the terms of today's. The folder itself is never changed."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from onmt_studentforce.config.settings import TAG_PREFIX
from onmt_studentforce.data.corpora.form_pairs import SOURCE
from onmt_studentforce.data.letter_case import LetterCase, has_dotless_i
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tags import normal_tag, parse_tags, part_of_speech
from onmt_studentforce.data.tasks.task import Letters
from onmt_studentforce.data.tokens import is_tag, join_tokens
from onmt_studentforce.model.confidence import RowKind, platt
from onmt_studentforce.model.lexicon import Entry
from onmt_studentforce.model.loglinear import priors
from onmt_studentforce.model.paradigms.analogy import Pattern
from onmt_studentforce.model.paradigms.words import find_word_tags
from onmt_studentforce.model.shapes import (
    APOSTROPHES,
    CAPITAL_INSIDE,
    SEVERAL_SCRIPTS,
    Shapes,
    mark_of,
)
from onmt_studentforce.model.storage.digests import Digests
from onmt_studentforce.model.storage.metadata import NetworkRole
from onmt_studentforce.tables.reading import Column, Reading
from onmt_studentforce.tables.signs import SEPARATORS

_ANALYSIS = (  # the features of format 5's analyzer, in its order
    *("gives the form back", "tagger", "tagger, for the tags", "lemmatizers", "known word"),
    *("spelling", "shortness", "known tags", "listed"),
)


def migrated(values: dict[str, Any], version: int) -> dict[str, Any]:
    """Turn the content of a `model.json` of this format into today's."""
    if version == 1:
        values = _from_format_1(values)
    if version < 4:
        values = _from_format_3(values)
    if version < 6:
        values = _from_format_5(values)
    return _from_format_6(values) if version < 7 else values


def _from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    """Add the headings that format 1 lacks, and the task that its alphabets show."""
    members = [{**member, "symbols": _renamed(member["symbols"])} for member in old["members"]]
    read = {token for token in members[0]["symbols"]["source"] if len(token) == 1}
    written = {c for token in members[0]["symbols"]["target"] for c in token}
    spaced, tagged = old["spaced"], bool(old["tag_sets"])
    notation = Notation(spaced, "".join(sign for sign in SEPARATORS if sign in written))
    # Its alphabets are all that shows its task.
    lost = len({c.lower() for c in read} - {c.lower() for c in written})
    is_apart = lost > 0.5 * len(read) or not tagged and (spaced or lost > max(2, 0.1 * len(read)))
    rows = (Row(str(i), "", parse_tags(tags)) for i, tags in enumerate(old["tag_sets"]))
    return {
        "reading": asdict(Reading(tuple(map(Column, old["columns"])), notation=notation)),
        "task": "pronunciation" if is_apart else "inflection",
        "tag_sets": old["tag_sets"],
        "word_tags": find_word_tags(rows),
        "spelling": {},
        "members": members,
        "finished": old["finished"],
        "dev": {"all rows": old["dev"]} if old["dev"] else {},
        "calibration": {RowKind.NEW: old["calibration"]},
        "attested": {},
        "patterns": [],
    }


def _renamed(symbols: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1's symbols, without the last full stop and full-width letters of its tags."""
    tokens = list(symbols["source"])
    for i, token in enumerate(tokens):
        if token.startswith(TAG_PREFIX) and TAG_PREFIX + normal_tag(token[1:]) not in tokens:
            tokens[i] = TAG_PREFIX + normal_tag(token[1:])
    return {**symbols, "source": tokens}


def _from_format_3(old: Mapping[str, Any]) -> dict[str, Any]:
    """Infer the shapes of words, which formats 2 and 3 lack, from the networks' symbols."""
    members = [
        {**member, "reads_forms": any(t.startswith(TAG_PREFIX + SOURCE) for t in source)}
        for member in old["members"]
        for source in [member["symbols"]["source"]]
    ]
    symbols = next(member["symbols"] for member in members if not member["reads_forms"])
    read = join_tokens([token for token in symbols["source"] if not is_tag(token)])
    letters = Letters(*old.get("letters", ()))
    letters = letters._replace(dotless=has_dotless_i([read]), escapes_prefix=False)
    shapes = Shapes()
    if not Notation(*old["reading"]["notation"]).spaced_lemmas:
        marks = {SEVERAL_SCRIPTS, *map(mark_of, read)} - {""}
        cases = []
        if read.islower() or read.isupper():
            cases = [LetterCase.LOWER if read.islower() else LetterCase.UPPER]
        parts = {part_of_speech(parse_tags(tags)) or "" for tags in ["", *old["tag_sets"]]}
        written = read + join_tokens(symbols["target"])
        shapes = Shapes(
            cases={} if letters.caseless else {pos: [*cases] for pos in parts},
            marks=sorted(marks if cases else marks | {CAPITAL_INSIDE}),
            apostrophes="".join(c for c in APOSTROPHES if c in written),
        )
    return {**old, "members": members, "letters": letters, "shapes": asdict(shapes)}


def _from_format_5(old: Mapping[str, Any]) -> dict[str, Any]:
    """Make one lexicon of the shapes in which formats 4 and 5 kept the table."""
    new, lexicon = dict(old), defaultdict[str, list[Entry]](list)
    analyzer, words, lemmas = new.pop("analyzer", None), new.pop("words", []), new.pop("lemmas", 0)
    for lemma, forms in [] if analyzer else words:
        lexicon[lemma] += [Entry(tags, [form]) for tags, form in forms.items()]
    for form, analyses in analyzer["attested"].items() if analyzer else ():
        for lemma, tags, count in analyses:
            lexicon[lemma].append(Entry(tags, [form], count))
    members = [_with_role(member, NetworkRole.INFLECTOR) for member in old["members"]]
    features = {"confidence": _confidence(new.pop("calibration"))}
    if lemmas:  # Without that number, a model used no known forms.
        features["forms"] = priors()["forms"]
    if analyzer:
        tagger, *others = analyzer["members"]
        members.append(_with_role(tagger, NetworkRole.TAGGER))
        members += [_with_role(member, NetworkRole.LEMMATIZER) for member in others]
        features["analyses"] = dict(zip(_ANALYSIS, analyzer["ranking"].values(), strict=True))
        features["analysis confidence"] = platt("any word", *analyzer["calibration"])
    patterns = [Pattern(*pattern) for pattern in new.pop("patterns")]
    new["digests"] = Digests(**new.pop("attested"), patterns=patterns, lemmas=lemmas)
    new["changes"], _ = (new.pop("rounds", None) or {}).get("changes"), new.pop("ranking", None)
    return new | {"members": members, "features": features, "lexicon": lexicon}


def _from_format_6(old: Mapping[str, Any]) -> dict[str, Any]:
    """Give an analyzer the prior weights of a dictionary, and of the lemma's own confidence."""
    features, usual = dict(old["features"]), priors()
    for name in ("analyses", "analysis confidence") * ("analyses" in features):
        features[name] = features[name] | {k: x for k, x in usual[name].items() if "listed" in k}
        features["lemma confidence"] = usual["lemma confidence"]
    return {**old, "features": features}


def _with_role(member: Mapping[str, Any], role: NetworkRole) -> dict[str, Any]:
    own = dict(member)
    role = NetworkRole.REINFLECTOR if own.pop("reads_forms") else role
    return own | {"role": role}


def _confidence(fits: Mapping[str, Any]) -> dict[str, float]:
    """Keep the calibration of forms from the lemma. The others have a new ranker, and its prior."""
    weights = {k: x for k, x in priors()["confidence"].items() if k.startswith("from forms")}
    slope, offset = usual = fits.get(RowKind.NEW, (1, 0))
    for trait, kind in ("known word", RowKind.KNOWN), ("guess", "guesses"):
        own = fits.get(kind, usual)
        weights |= platt(f"from lemma, {trait}", own[0] - slope, own[1] - offset)
    return weights | platt("from lemma", slope, offset)
