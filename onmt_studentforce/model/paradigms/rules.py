"""How one form of a word differs from another: as a rule to apply, and as changes to compare."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

STEM = "…"  # what stands for a stem
Change = tuple[str, ...]  # what is dropped and what is put in its place, once or several times


class Rule(NamedTuple):
    """What `matcher` captures stays, between the `pieces`."""

    matcher: str
    pieces: tuple[str, ...]


@lru_cache(maxsize=1 << 16)
def find_rule(source: str, target: str) -> Rule:
    """Find the rule that makes one form of another.

    The stem may be of any length. Other shared runs keep theirs, or are endings.
    """
    blocks = list(Levenshtein.editops(source, target).as_matching_blocks())[:-1]
    stem = max(blocks, key=lambda b: (STEM in source[b.a : b.a + b.size], b.size), default=None)
    matcher, pieces, i, j = "", [], 0, 0
    for block in blocks:
        matcher += re.escape(source[i : block.a]) + (
            "(.+)" if block is stem else f"(.{{{block.size}}})"
        )
        pieces.append(target[j : block.b])
        i, j = block.a + block.size, block.b + block.size
        if block is stem and STEM in source:
            break
    return Rule(matcher + re.escape(source[i:]), (*pieces, target[j:]))


_compiled = lru_cache(maxsize=1 << 14)(re.compile)


@lru_cache(maxsize=1 << 16)
def apply_rule(rule: Rule, word: str) -> str | None:
    """Apply a rule to a word. Returns None if it does not fit."""
    match = _compiled(rule.matcher).fullmatch(word)
    if not match:
        return None
    form = "".join(new + kept for new, kept in zip(rule.pieces, (*match.groups(), ""), strict=True))
    return form if form.count(STEM) <= word.count(STEM) else None


def shared_runs(a: str, b: str) -> list[tuple[int, int, int]]:
    """Find where two words have a stem or several letters in common: two starts and a length."""
    *blocks, _ = Indel.editops(a, b).as_matching_blocks()
    return [(i, j, size) for i, j, size in blocks if size > 1 or a[i] == STEM]


@lru_cache(maxsize=1 << 16)
def find_changes(source: str, target: str) -> tuple[Change, Change, Change]:
    """Find the changes at the start, inside and at the end. Each can agree with another word's."""
    runs = shared_runs(source, target)
    if not runs:
        return (source, target), (), ("", "")
    (first_i, first_j, _), (i, j, size) = runs[0], runs[-1]
    inside = [
        piece
        for (a, b, length), (next_a, next_b, _) in pairwise(runs)
        for piece in (source[a + length : next_a], target[b + length : next_b])
    ]
    ends = source[i + size :], target[j + size :]
    return (source[:first_i], target[:first_j]), tuple(inside), ends
