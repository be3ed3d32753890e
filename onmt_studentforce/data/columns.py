"""Which column is which: from the user, the header or the content."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

from rapidfuzz.distance import Indel

from onmt_studentforce.data.rows import clean, looks_spaced
from onmt_studentforce.data.tags import looks_like_tags, parse_tags
from onmt_studentforce.errors import InputError

# Header names for each role, without spaces or punctuation. The first group wins over the second.
_NAMES = {
    "lemma": (
        "lemma lemmas lemmata lexeme citationform dictionaryform baseform headword",
        "base stem root infinitive source src input word spelling orthography grapheme graphemes",
    ),
    "form": (
        "form forms inflected inflectedform inflectedword wordform surfaceform targetform",
        "inflection surface target tgt output word prediction predicted "
        "pronunciation phones phonemes ipa transcription",
    ),
    "tags": (
        "tags tag features feats msd tagset featurebundle unimorph",
        "feature morphology morph analysis grammar inflection gloss",
    ),
}
Cells = Sequence[str]


class Ambiguous(InputError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"{name}: the columns are ambiguous: {cause}. Add a header row, or name them in order "
            "with --columns, as in --columns lemma,form,tags (- skips a column)"
        )


@dataclass(frozen=True)
class Columns:
    """Positions from 0. Tags may be spread over several columns."""

    lemma: int
    form: int | None = None
    tags: tuple[int, ...] = ()

    @classmethod
    def parse(cls, roles: str | Sequence[str]) -> "Columns":
        listed = roles.split(",") if isinstance(roles, str) else roles
        names = [role.strip().lower() for role in listed]
        unknown = set(names) - {"lemma", "form", "tags", "-", "_", "", "skip"}
        if unknown or names.count("lemma") != 1 or names.count("form") > 1:
            raise InputError(
                f"--columns {','.join(names)}: name one lemma column, at most one form column "
                "and any tags columns, with - for the others"
            )
        tags = tuple(i for i, name in enumerate(names) if name == "tags")
        return cls(names.index("lemma"), names.index("form") if "form" in names else None, tags)

    @property
    def roles(self) -> list[str]:
        """The inverse of `parse`."""
        named = {self.lemma: "lemma"} | dict.fromkeys(self.tags, "tags")
        named |= {} if self.form is None else {self.form: "form"}
        return [named.get(i, "-") for i in range(max(named) + 1)]


def _plain(cell: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", clean(cell).lower())


def from_header(cells: Cells, name: str, alone: bool = False) -> Columns | None:
    """None unless the row names two roles, or is `lemma` in a table of that column `alone`."""
    names, found = [_plain(cell) for cell in cells], dict[str, list[int]]()
    for rank in 0, 1:
        for role, groups in _NAMES.items():
            taken = [i for columns in found.values() for i in columns]
            matches = [
                i for i, x in enumerate(names) if x in groups[rank].split() and i not in taken
            ]
            if matches and role not in found:
                found[role] = matches
    if "lemma" not in found or any(re.search(r"\w;\w", cell) for cell in cells):
        return None
    if len(found) == 1:
        return (
            Columns(found["lemma"][0])
            if alone and names[found["lemma"][0]] in ("lemma", "word")
            else None
        )
    if len(set(filter(None, names))) < len(found):
        return None
    for role in "lemma", "form":
        if len(found.get(role, ())) > 1:
            raise Ambiguous(name, f"{len(found[role])} columns are headed as the {role}")
    return Columns(
        found["lemma"][0],
        found["form"][0] if "form" in found else None,
        tuple(found.get("tags", ())),
    )


def is_unknown_header(first: Cells, rest: Sequence[Cells], columns: Columns) -> bool:
    """A first row in other words: its tags cell is like no other row's, or it names a role."""
    cells = [*first, *[""] * len(columns.roles)]
    named = any(
        _plain(cell) in _NAMES[role][0].split()
        for cell, role in zip(cells, columns.roles, strict=False)
        if role != "-"
    )
    if not columns.tags:
        return named and _plain(cells[columns.lemma]) not in "".join(
            map(_plain, cells[columns.lemma + 1 :])
        )
    own = cells[columns.tags[0]]
    others = [row[columns.tags[0]] for row in rest if len(row) > columns.tags[0]]
    if (
        not own
        or looks_like_tags(own)
        or set(parse_tags(own)) & {t for x in others for t in parse_tags(x)}
    ):
        return False
    return named or (bool(others) and sum(map(looks_like_tags, others)) >= 0.9 * len(others))


def from_content(rows: Sequence[Cells], name: str, known_tags: frozenset[str]) -> Columns:
    """`rows` are cleaned. Columns that are empty or hold numbers have no role."""
    width = max(map(len, rows))
    table = [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]
    filled = [list(filter(None, column)) for column in table]

    def mostly(column: int, test: Callable[[str], object]) -> bool:
        return sum(bool(test(x)) for x in filled[column]) > 0.6 * len(filled[column])

    used = [
        i for i in range(width) if filled[i] and not mostly(i, re.compile(r"[-+\d.,e]*\d$").match)
    ]
    tags = [
        i
        for i in used
        if mostly(i, lambda x: looks_like_tags(x) or known_tags >= {*parse_tags(x)} != set())
    ]
    words = [i for i in used if i not in tags]
    if not tags and len(words) == 3:  # Tags of the user's own: few, and unlike the two words.
        pair = max(combinations(words, 2), key=lambda p: _likeness(table[p[0]], table[p[1]]))
        (other,) = set(words) - set(pair)
        if 1 < len(set(filled[other][1:])) <= len(rows) / 2 or mostly(other, str.isupper):
            tags, words = [other], list(pair)
    if len(tags) > 1:
        raise Ambiguous(name, f"columns {_listed(tags)} all look like tags (are the tags quoted?)")
    if not words:
        raise Ambiguous(
            name,
            "no column looks like words, "
            "or the cells are not separated by tabs, commas or semicolons",
        )
    if len(words) > 2:
        raise Ambiguous(name, f"columns {_listed(words)} all look like words")
    if len(words) == 1:
        empty = [i for i in range(words[0], width) if not filled[i]]
        return Columns(words[0], empty[0] if empty else None, tuple(tags))
    if _second_is_lemma(table[words[0]], table[words[1]], table[tags[0]] if tags else [], name):
        words.reverse()
    return Columns(words[0], words[1], tuple(tags))


def _listed(columns: list[int]) -> str:
    return ", ".join(str(i + 1) for i in columns)


def _likeness(first: Cells, second: Cells) -> float:
    return sum(map(Indel.normalized_similarity, first, second))


def _second_is_lemma(first: Cells, second: Cells, tags: Cells, name: str) -> bool:
    """The lemma comes first unless the content says otherwise: forms have gaps, lemmas repeat."""
    if first.count("") > max(1, 0.1 * len(first)) and "" not in second:
        return True
    pairs = [pair for pair in zip(first, second, strict=True) if all(pair)]
    firsts, seconds = len({a for a, _ in pairs}), len({b for _, b in pairs})
    if not tags and looks_spaced(first) and not looks_spaced(second):
        raise Ambiguous(name, "the first word column looks like phones and the second like words")
    if not tags or firsts < 0.9 * seconds:
        return False
    if seconds <= 0.7 * firsts and firsts - seconds > 1:
        return True
    # Forms are mostly longer than lemmas, unless the lemmas have an ending of their own.
    shrinks, grows = sum(len(b) < len(a) for a, b in pairs), sum(len(b) > len(a) for a, b in pairs)
    has_ending = len(set(tags)) > 1 and max(Counter(x[-1:] for x in first).values()) >= 0.8 * len(
        first
    )
    if shrinks > 2 * max(grows, 1) and not has_ending:
        raise Ambiguous(name, "the first word column looks like forms and the second like lemmas")
    return False
