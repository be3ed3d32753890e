"""Words and tags as the space-separated tokens of an OpenNMT-py corpus, and back.

A character is one token, so any longer token is free to mean something else: `<sp>` is a space,
`<U+00A0>` is a character that OpenNMT-py would mangle, and `#PST` is a tag.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from onmt_studentforce.config.settings import TAG_PREFIX

SPACE = "<sp>"
_FEATURE_SEPARATOR = "\uffe8"  # OpenNMT-py splits source tokens at it.
_ESCAPE = re.compile(r"<sp>|<U\+(10[0-9A-F]{4}|[0-9A-F]{4,5})>")


class Pair(NamedTuple):
    """What a network learns from: a word's tokens and then its tags', and the form's tokens."""

    source: list[str]
    target: list[str]

    def reversed(self) -> "Pair":
        """Both words from right to left. The tags stay last."""
        word = [token for token in self.source if not token[1:] or not is_tag(token)]
        return Pair(word[::-1] + self.tags, self.target[::-1])

    @property
    def tags(self) -> list[str]:
        """The source's tokens that are tags."""
        return [token for token in self.source if token[1:] and is_tag(token)]


def is_tag(token: str) -> bool:
    """Whether a source token is a tag. A lone `#` is a letter."""
    return token.startswith(TAG_PREFIX) and token != TAG_PREFIX


@lru_cache(maxsize=1 << 16)
def _escape(symbol: str) -> str:
    if symbol == " ":
        return SPACE
    special = _FEATURE_SEPARATOR + ("<" if len(symbol) > 1 else "")
    return "".join(
        f"<U+{ord(c):04X}>" if c.isspace() or c in special or unicodedata.category(c) == "Cc" else c
        for c in symbol
    )


def form_tokens(form: str, spaced: bool = False) -> list[str]:
    """One token for each character, or with `spaced` for each space-separated symbol."""
    if not spaced and form.isalpha():
        return list(form)
    return [_escape(symbol) for symbol in (form.split(" ") if spaced and form else form)]


def escape_prefix(token: str) -> str:
    """A phone's token, such that one like `#1` is not taken for a tag."""
    return f"<U+{ord(TAG_PREFIX):04X}>{token[1:]}" if is_tag(token) else token


def source_tokens(lemma: str, tags: Iterable[str]) -> list[str]:
    """The tokens of a lemma's characters, and then of its tags."""
    return form_tokens(lemma) + [TAG_PREFIX + _escape(tag) for tag in tags]


def join_tokens(tokens: Sequence[str], spaced: bool = False) -> str:
    """The inverse of `form_tokens`."""
    if not spaced and len(text := "".join(tokens)) == len(tokens):
        return unicodedata.normalize("NFC", text)
    symbols = (
        _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", token) if token[1:] else token
        for token in tokens
        if not spaced or token != SPACE
    )
    return unicodedata.normalize("NFC", (" " if spaced else "").join(symbols))


def is_character(token: str) -> bool:
    """Whether a token stands for one character."""
    return len(token) == 1 or bool(_ESCAPE.fullmatch(token))
