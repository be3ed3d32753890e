"""Signs in a form's cell: between several right forms, for no form, and for one not known."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel

from onmt_studentforce.data.rows import are_segmented

SEPARATORS = "/,;~"
_SAMPLE = 10_000  # forms that show whether a table has phones
ALL_SIGNS = f"-?{SEPARATORS}"
NO_FORM = re.compile(r"[-‐‑‒–—―−]{1,3}|#DEF#|N/A", re.IGNORECASE)
NOT_KNOWN = re.compile(r"[?？]{1,3}|#MISSING#", re.IGNORECASE)
_MARK = re.compile(f"{NO_FORM.pattern}|{NOT_KNOWN.pattern}", re.IGNORECASE)
_ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")
HYPHENS = "-‐‑–"
_ENDING = re.compile(rf"(^|[{SEPARATORS}] ?)[{HYPHENS}]")
_ANY_SIGN = re.compile(f"[{ALL_SIGNS}]")


def is_mark(cell: str) -> bool:
    """Whether a cell is a sign for no form, or for one that is not known."""
    return bool(_MARK.fullmatch(cell))


def is_unknown(cell: str) -> bool:
    """Whether a cell is blank, or a sign for a form that is not known."""
    return bool(NOT_KNOWN.fullmatch(cell.strip() or "?"))


def is_sign(cell: str, lemma: str, letters: str, certain: bool) -> bool:
    """Whether the cell only says that there is no form, or that none is known.

    Unless the user has named the `letters`, one is a whole form only for a lemma as short.
    """
    if not is_mark(cell) or cell == lemma:
        return False
    return cell not in letters or not (certain or len(lemma) <= 1 + (cell in lemma))


def with_endings(cell: str, lemma: str) -> str:
    """The lemma with the ending that a cell gives, as in `-aan` or `-a/-i`. Else nothing.

    A form may begin with a hyphen too, if its lemma does or if it has the lemma's stem.
    """
    if len(cell) < 2 or cell[0] not in HYPHENS or not lemma or lemma[0] in HYPHENS or is_mark(cell):
        return ""
    stem, first = lemma.rstrip(HYPHENS), _ANY_SEPARATOR.split(cell)[0][1:]
    if (
        not any(map(str.isalpha, first))
        or len(first) > 3
        and Indel.normalized_similarity(first.lower(), stem.lower()) > 0.7
    ):
        return ""
    return _ENDING.sub(lambda match: match[1] + stem, cell)


def split_forms(cell: str, lemma: str, letters: str, certain: bool = False) -> list[str]:
    """The forms in a cell. A sign that is a letter still separates if it stands between spaces."""
    forms = [cell]
    for sign in SEPARATORS if _ANY_SEPARATOR.search(cell) else "":
        is_letter = sign in letters or sign in lemma
        if not is_letter or not (certain or f" {sign} " in lemma or looks_spaced([cell])):
            separator = f" {sign} " if is_letter else sign
            forms = [part.strip() for form in forms for part in form.split(separator)]
    if len(forms) == 1:
        return forms
    return [form for form in dict.fromkeys(forms) if form and not is_mark(form)] or [cell]


def find_letters(words: Iterable[tuple[str, str]]) -> str:
    """The signs that a table uses as letters, from each lemma with its form's cell."""
    signed = [
        (lemma, cell) for lemma, cell in words if _ANY_SIGN.search(cell) and not is_mark(cell)
    ]
    letters = "".join(sign for sign in "-?" if any(sign in cell for _, cell in signed))
    for sign in SEPARATORS:
        cells = [
            (lemma, [part.strip() for part in cell.split(sign)])
            for lemma, cell in signed
            if sign in cell
        ]
        # A piece that several lemmas share is an affix.
        uses = {(lemma, part) for lemma, parts in cells for part in parts}
        pieces = Counter(part for _, part in uses)
        votes = Counter(_vote(sign, lemma, parts, pieces) for lemma, parts in cells)
        if votes["letter"] > votes["forms"]:
            letters += sign
    return letters


def abridging_sign(cell: str, lemma: str, letters: str) -> str:
    """The separator in a list of forms that are not all written in full, if the cell is one."""
    for sign in SEPARATORS if _ANY_SEPARATOR.search(cell) and not is_mark(cell) else "":
        separates = sign in cell and sign not in lemma and sign not in letters
        if separates and _is_abridged(split_forms(cell, lemma, letters)):
            return sign
    return ""


def _vote(sign: str, lemma: str, parts: list[str], pieces: Counter[str]) -> str | None:
    if sign in lemma or not all(parts) or len(set(parts)) == 1:
        return "letter"
    alike = min(Indel.normalized_similarity(a, b) for a, b in pairwise(parts))
    if alike >= 0.5 and not _is_abridged(parts):
        return "forms"
    is_affix = any(pieces[part] > 2 and part[0] != "-" for part in parts)
    return "letter" if is_affix else None


def _is_abridged(parts: list[str]) -> bool:
    """Whether a variant gives only its ending, as in `dreamed/t` and `hablara/-se`."""
    forms = [part for part in parts if part and not is_mark(part)] or [""]
    dashed = {form[:1] == "-" for form in forms}
    return len(dashed) > 1 or min(map(len, forms)) < 0.4 * max(map(len, forms))


def looks_spaced(forms: Sequence[str], untagged: bool = False) -> bool:
    """Whether forms are written as phones with spaces between them, as in `t͡ʃ a o`.

    Phones look unlike words, or are few: in an `untagged` table, words would be new in most rows.
    """
    forms = forms[:: 1 + len(forms) // _SAMPLE]
    split = [form.split() for form in forms if form and not is_mark(form)]
    if 2 * sum(len(form) > 1 for form in split) <= len(split) or are_segmented(forms):
        return False
    pieces = Counter(piece for form in split for piece in form)
    if sum(pieces[piece] for piece in pieces if _is_phone(piece)) >= 0.9 * pieces.total():
        return True
    different = {tuple(form) for form in split if untagged}
    pieces = Counter(piece for form in different for piece in form)
    with_new = sum(any(pieces[piece] == 1 for piece in form) for form in different)
    return len(different) > 9 and with_new < 0.3 * len(different)


def _is_phone(piece: str) -> bool:
    is_short = sum(unicodedata.category(c) in ("Ll", "Lu", "Lo") for c in piece) < 3
    return is_short or bool(re.fullmatch(r"[^\W\d_]+(\d|_[A-Z]\d?)", piece))
