"""A table's letters: which are accented kinds of others, and which stand for one another."""

import re
import unicodedata
from collections.abc import Iterable

APOSTROPHES = "'’ʼ"  # that keyboards type for one another
_NAME = re.compile(r"(.* LETTER )(?:DOTLESS |BARRED )?(\w)(?: WITH .*| BAR)?")


def base_of(letter: str) -> str:
    """A letter without its marks, also those that Unicode cannot take off, as of ł and ı."""
    first = unicodedata.normalize("NFD", letter)[0]
    if match := _NAME.fullmatch(unicodedata.name(first, "")):
        try:
            return unicodedata.lookup(match[1] + match[2])
        except KeyError:
            return first
    return first


def letter_pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Matches a letter of these words with its accents, in NFC or NFD, or a syllable of Hangul."""
    characters = {*unicodedata.normalize("NFD", "".join(words))}
    marks = "".join(sorted(c for c in characters if unicodedata.combining(c)))
    return re.compile(f".[{marks}\u1161-\u11ff]*")
