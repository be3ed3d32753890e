"""Lexicons as CMUdict, Kaldi and forced aligners write them: a word, any numbers, its phones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Indel

from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.guesses.entries import read_entries
from onmt_studentforce.tables.signs import looks_spaced

NOTE = "It is a lexicon: a word, and then its phones. Probabilities and comments are unused."
_BEFORE_A_BLANK = re.compile(r"\s*(\S*)(\s*)(.*)")
_WORD = re.compile(rf"\s*+([^\t]*?\S) *+(\t\s*)(.*)|{_BEFORE_A_BLANK.pattern}")
_BEFORE_A_COLON = re.compile(r"\s*([^\t:：]*[^\s:：])( ?[:：]\s*)(.*)")
_ENDS_IN_A_NUMBER = re.compile(r"\S+ +[01]\.\d+")
_VARIANT = re.compile(r"(.+)\((\d+)\)")
_FRACTION = r"\d*\.\d+(?:[eE][-+]?\d+)?|\d[eE]-\d+"
# Some phones are digits. So 0 and 1 are numbers only before a tab, or if every entry has one.
_NUMBER = re.compile(rf"({_FRACTION}|[01](?=\t))(\s+|$)")
_ANY_NUMBER = re.compile(rf"({_FRACTION}|[01])(\s+|$)")
_REMARK = re.compile(r"(?:^|\s)#(\s.*|$)")
_LEAST_PROBABILITY = 0.01


class Lexicon(NamedTuple):
    """How a lexicon writes its entries."""

    gap: str = "\t"  # after the word
    numbers: tuple[str, ...] = ()  # the usual ones; the first is the pronunciation's probability
    number_gap: str = "\t"
    second: int = 0  # the number in brackets that marks a word's second entry, or 0 for no mark
    always_numbered: bool = False
    newline: str = "\n"

    def entries(self, ranked: Sequence[tuple[str, str, float]]) -> list[str]:
        """The lines for words, phones and chances. As in Kaldi, the best has a probability of 1."""
        lines, counts = [], Counter[str]()
        for word, phones, chance in ranked:
            mark = f"({self.second + counts[word] - 1})" if self.second and counts[word] else ""
            counts[word] += 1
            share = max(chance / (ranked[0][2] or 1), _LEAST_PROBABILITY)
            numbers = [str(round(share, 3)), *self.numbers[1:]] if self.numbers else []
            rest = self.number_gap.join([*numbers, phones])
            lines.append(word + mark + self.gap + rest + self.newline)
        return lines


class _Entry(NamedTuple):
    word: str
    variant: int
    gap: str
    numbers: list[tuple[str, str]]  # each with the blanks after it
    phones: str


def _is_comment(line: str, inventory: Set[str]) -> bool:
    """Whether a whole line is one. A word such as ##ing is told from it by the phones after it."""
    if not line.lstrip().startswith("##"):
        return line.lstrip().startswith(";;;")
    phones = [piece for piece in line.split()[1:] if not _NUMBER.fullmatch(piece)]
    return 2 * sum(phone in inventory for phone in phones) <= len(phones)


def _parse(
    line: str, inventory: Set[str] = frozenset(), numbered: bool = False, colon: bool = False
) -> _Entry:
    """A # begins a comment, unless only phones of the `inventory` follow it.

    With `colon`, one ends the word.
    """
    line = "" if _is_comment(line, inventory) else line.rstrip()
    if (remark := _REMARK.search(line)) and not inventory >= {*remark[1].split()} != set():
        line = line[: remark.start()]
    match = colon and _BEFORE_A_COLON.fullmatch(line) or _WORD.fullmatch(line)
    if match and match[1] and _ENDS_IN_A_NUMBER.fullmatch(match[1]):  # as Kaldi's scripts write
        match = _BEFORE_A_BLANK.fullmatch(line)
    word, gap, rest = (part for part in match.groups() if part is not None) if match else ("",) * 3
    numbers: list[tuple[str, str]] = []
    while number := (_ANY_NUMBER if numbered and not numbers else _NUMBER).match(rest):
        numbers.append((number[1], number[2]))
        rest = rest[number.end() :]
    marked = _VARIANT.fullmatch(word)
    return _Entry(
        marked[1] if marked else word, int(marked[2]) if marked else 0, gap, numbers, rest
    )


def find_lexicon(head: Sequence[str], fewest: int) -> Lexicon | None:
    """The layout of a file that begins so, if half of its lines, or the `fewest`, are entries.

    Two plain columns with a tab between them are left to be read as any table is.
    """
    lines = [entry for entry in map(_parse, head) if entry.word]
    colons = [bool(re.match(r"[^:：]*\w ?[:：]", f"{x.word} {x.phones[:1]}")) for x in lines]
    if colon := sum(colons) > max(0.6 * sum(bool(entry.phones) for entry in lines), 1):
        lines = [entry for line in head if (entry := _parse(line, colon=True)).word]
    entries = [entry for entry in lines if entry.phones]
    if not entries or len(entries) < min(len(lines) / 2, fewest):
        return None
    numbered = all(e.numbers or _ANY_NUMBER.match(e.phones) for e in entries[1:] or entries)
    entries = [
        entry for line in head if (entry := _parse(line, frozenset(), numbered, colon)).phones
    ]
    if not entries or any("\t" in entry.phones for entry in entries):
        return None
    gap = Counter(entry.gap for entry in entries).most_common(1)[0][0]
    second = min((entry.variant for entry in entries if entry.variant), default=0)
    with_numbers = [entry.numbers for entry in entries if entry.numbers]
    is_marked = colon or second or with_numbers or any(line.startswith(";;;") for line in head)
    if "\t" in gap and not is_marked and all("\t" in entry.gap for entry in entries[1:]):
        return None
    words = sum(_is_word(entry) or bool(entry.numbers) for entry in entries)
    phones = [entry.phones for entry in entries]  # The first may be a title's words.
    has_syllables = sum(map(_are_syllables, entries)) > 0.7 * len(entries) and "\t" not in gap
    is_spaced = has_syllables or any(looks_spaced(x, True) for x in (phones, phones[1:]))
    if 2 * words <= len(entries) or not is_spaced:
        return None
    second = second or 2 * any(line.startswith(";;;") for line in head)
    if not with_numbers:
        return Lexicon(gap, second=second)
    usual = (
        str(round(median(float(numbers[i][0]) for numbers in with_numbers if numbers[i:]), 2))
        for i in range(max(map(len, with_numbers)))
    )
    return Lexicon(gap, tuple(usual), with_numbers[0][0][1] or gap, second, numbered)


def _is_word(entry: _Entry) -> bool:
    """Whether a line starts with a word, as against a phone or the first of a row of cells."""
    if re.search("[,;|]", entry.word + entry.phones[:1]):
        return False
    is_sign = unicodedata.east_asian_width(entry.word[0]) == "W"
    letters = sum(character.isalpha() or character.isdigit() for character in entry.word)
    return letters > 2 or is_sign or entry.gap != " "


def _are_syllables(entry: _Entry) -> bool:
    """Whether the pieces after a word spell it out, in another script or roughly in its own."""
    word, pieces = entry.word.casefold(), entry.phones.casefold().split()
    joined = "".join(pieces)
    if not word[0].isalpha() or joined.isascii() and not joined.isalnum():
        return False
    if _script(word) not in (_script(joined), "LATIN"):
        return len(pieces) <= 2 * len(word) and _script(joined) != ""
    is_short = len(joined) < 1.5 * len(word) and max(map(len, pieces)) < len(word)
    return len(pieces) > 1 and is_short and Indel.normalized_similarity(word, joined) > 0.4


def _script(text: str) -> str:
    """The script of most of the letters, with a phonetic alphabet's among the Latin ones."""
    names = Counter(unicodedata.name(c, "").partition(" ")[0] for c in text if c.isalpha())
    return max(names, key=names.__getitem__, default="")


def lexicon_records(head: Sequence[str], lines: Iterable[str], layout: Lexicon) -> Iterator[Record]:
    """A cell for the word, and one for its phones and one for any entries of our guesses.

    `lines` begin with the `head`.
    """
    colon = bool(re.search("[:：]", layout.gap))
    counts = Counter(phone for line in head for phone in _parse(line, colon=colon).phones.split())
    inventory = set(counts)
    for number, line in enumerate(lines, 1):
        word, *_, phones = entry = _parse(line, inventory, layout.always_numbered, colon)
        is_prose = any(counts[piece] == 1 and piece[3:].isalpha() for piece in phones.split())
        if (
            not word or number == 1 and is_prose and not _are_syllables(entry)
        ):  # a comment or a title
            yield Record(number, [f"# {line.strip()}" if line.strip() else ""], line)
        else:
            remark = _REMARK.search(line.rstrip())
            ours = [remark[1].strip()] if remark and read_entries(remark[1])[0] else []
            yield Record(number, [word, phones, *ours], line)
