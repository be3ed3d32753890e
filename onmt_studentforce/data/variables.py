"""Parts of a word that double or change places, and the variables that stand for them.

With `rumah-rumah` as `rumah-` and COPY, and `führe vor` as `führe ` and MOVED, such forms are as
plain as any other.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from rapidfuzz.distance import Indel

MOVED, COPY = "\ufdd0", "\ufdd1"  # Unicode keeps these for a program's own use.
SHORTEST_COPY, SHORTEST_PART = 3, 2


def _stem(lemma: str, form: str) -> str:
    start, _, size = SequenceMatcher(None, lemma, form, autojunk=False).find_longest_match()
    return lemma[start : start + size]


def fold_copy(lemma: str, form: str) -> str:
    """Put COPY in place of the second copy of the stem, if the form has two and its lemma one."""
    starts = range(len(lemma) - SHORTEST_COPY + 1)
    if not any(form.count(lemma[i : i + SHORTEST_COPY]) > 1 for i in starts):
        return form
    stem = _stem(lemma, form)
    folded = COPY.join(form.rsplit(stem, 1))
    is_doubled = form.count(stem) > lemma.count(stem)
    return folded if is_doubled and unfold_copy(lemma, folded) == form else form


def unfold_copy(lemma: str, form: str) -> str:
    """Write COPY out: it is the longest run that the form shares with its lemma."""
    return form.replace(COPY, _stem(lemma, form)) if COPY in form else form


def find_moved(lemma: str, forms: Iterable[str]) -> str:
    """Find the part that stands in front of the stem in one form, and apart after it in another."""
    for form in forms:
        for joined, split in ((lemma, form), (form, lemma)) if " " in lemma + form else ():
            word, (*before, part) = joined.rpartition(" ")[2], split.split(" ")
            rest = word.removeprefix(part)
            if min(len(part), len(rest)) >= SHORTEST_PART and rest != word:
                stems = (x for x in before if x[:1] == rest[0] and not x.startswith(part))
                if any(Indel.normalized_similarity(x, rest) >= 0.4 for x in stems):
                    return part
    return ""


def exchange(form: str, part: str, other: str) -> str:
    """Put another part in place of one that ends the form as a word, or else begins a word."""
    if not part or form.endswith(f" {part}"):
        return form.removesuffix(part) + other if part else form
    return re.sub(f"(?<![^ ]){re.escape(part)}", lambda _: other, form, count=1)
