"""A Toolbox dictionary, in the markers of the Multi-Dictionary Formatter (MDF), as a wide sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.reading import Role

_FIELD = re.compile(r"\ufeff?\\(_?[^\s_]+)(?:_\S*)?\s?(.*)", re.DOTALL)  # as \ge, or \ge_Eng
_STYLE = re.compile(r"\|\w+\{([^}]*)\}|\bf[venrsl]:")
_NUMBERS = {"s": "sg", "d": "du", "p": "pl"}
# The markers that MDF had for cells before \pdl and \pdv. Its fourth person is the non-animate.
_CELLS = {f"{person}{x}": f"{person} {_NUMBERS[x]}" for person in "1234" for x in _NUMBERS}
_CELLS |= {"sg": "sg", "pl": "pl", "1e": "1 pl excl", "1i": "1 pl incl", "rd": "reduplication"}
_GLOSSES = "ge", "de", "gn", "dn", "gr", "dr"  # The first that a word has is its gloss.
_COLUMNS = {
    "lx": ("lemma", Role.LEMMA),
    "hm": ("homonym", Role.UNUSED),
    "ge": ("gloss", Role.UNUSED),
    "ps": ("part of speech", Role.FEATURE),
    "pd": ("class", Role.FEATURE),
}
_USED = {*_COLUMNS, *_GLOSSES, *_CELLS, "lc", "se", "sn", "pdl", "pdv"}
# A label is no cell of a whole part of speech if so few of its words have it: it may be a slip.
_FEW, _SMALL_SHARE = 2, 0.1


@dataclass
class _Word:
    """An entry or subentry, in one part of speech."""

    line: int
    fields: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    forms: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by label

    def first(self, *markers: str) -> str:
        """The first value of the first of these markers that it has."""
        return next((value for marker in markers for value in self.fields.get(marker, ())), "")

    def cells(self) -> dict[str, str]:
        """Its cells of `_COLUMNS`."""
        senses = next((self.fields[marker] for marker in _GLOSSES if marker in self.fields), [])
        gloss = _STYLE.sub(lambda match: match[1] or "", "; ".join(dict.fromkeys(senses)))
        own = {marker: self.first(marker) for marker in _COLUMNS}
        return own | {"lx": self.first("lc", "lx"), "ge": gloss.replace("_", " ")}


def is_dictionary(lines: Iterable[str]) -> bool:
    """Whether a text begins with a marker, and soon has an entry."""
    markers = [_FIELD.match(line) for line in islice(lines, 200) if line.strip("\ufeff \r\n")]
    return any(markers[:1]) and any(match and match[1] == "lx" for match in markers)


def as_sheet(lines: Iterable[str]) -> tuple[list[Record], dict[int, Role], tuple[str, ...]]:
    """A header and a record for each word, the roles of their columns, and notes for the user.

    A cell is a gap if other words of the same part of speech have it, and else has no form.
    """
    unused = Counter[str]()
    words = [word for word in _words(_fields(lines), unused) if word.first("lc", "lx")]
    spellings = Counter(label for word in words for label in word.forms)
    headings: dict[str, str] = {}  # The commonest spelling of each label stands for all.
    for label, _ in spellings.most_common():
        headings.setdefault(_key(label), label)
    sizes = Counter(word.first("ps").casefold() for word in words)
    uses = Counter((x.first("ps").casefold(), key) for x in words for key in {*map(_key, x.forms)})
    usual = {
        at for at, count in uses.items() if count > _FEW or count >= _SMALL_SHARE * sizes[at[0]]
    }
    keys = list(dict.fromkeys(map(_key, spellings)))
    rows = [word.cells() for word in words]
    columns = [marker for marker in _COLUMNS if marker == "lx" or any(x[marker] for x in rows)]
    records = [Record(0, [*(_COLUMNS[x][0] for x in columns), *(headings[key] for key in keys)])]
    for word, row in zip(words, rows, strict=True):
        forms: dict[str, list[str]] = defaultdict(list)
        for label, own in word.forms.items():
            forms[_key(label)] += own
        blanks = ("" if (row["ps"].casefold(), key) in usual else "-" for key in keys)
        cells = (", ".join(dict.fromkeys(forms[k])) or x for k, x in zip(keys, blanks, strict=True))
        records.append(Record(word.line, [*(row[marker] for marker in columns), *cells]))
    roles = [*(_COLUMNS[marker][1] for marker in columns), *[Role.CELL] * len(keys)]
    notes = ["It is an MDF dictionary, which is read as a sheet with a row for each word."]
    if rare := sorted({headings[key] for _, key in uses.keys() - usual}):
        notes.append(
            f"Rare in a part of speech, so not asked of its other words: {'; '.join(rare)}."
        )
    if unused:
        notes.append(f"Unused markers: {' '.join(sorted(unused))}.")
    return records, dict(enumerate(roles)), tuple(notes)


def _key(label: str) -> str:
    """A label without its letter case and punctuation."""
    return " ".join(re.findall(r"[^\s,;.()]+", label.casefold()))


def _fields(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """The line, marker and value of each field. A value goes on until the next marker."""
    start, marker, value = 0, "", list[str]()
    for number, line in enumerate(lines, 1):
        if match := _FIELD.match(line):
            yield start, marker, clean(" ".join(value))
            start, marker, value = number, match[1], []
        value += (match[2] if match else line).split()
    yield start, marker, clean(" ".join(value))


def _words(fields: Iterable[tuple[int, str, str]], unused: Counter[str]) -> list[_Word]:
    """An entry, a subentry and a further part of speech each begin a word."""
    words, label = list[_Word](), ""
    for line, marker, value in fields:
        if marker == "lx" or marker == "se" and value and words:
            words.append(_Word(line))
            marker, label = "lx", ""
        if not words or not value:
            label = "" if marker == "pdl" else label
            continue
        if marker == "ps" and words[-1].first("ps") not in ("", value):
            names = {x: words[-1].fields[x] for x in ("lx", "lc", "hm")}
            words.append(_Word(line, defaultdict(list, names)))
            label = ""
        label = value if marker == "pdl" and _key(value) else label
        if cell := label if marker == "pdv" else _CELLS.get(marker):
            words[-1].forms[cell].append(value)
        elif marker == "pdv" or marker not in _USED:
            unused[rf"\pdv (with no \pdl, line {line})" if marker == "pdv" else f"\\{marker}"] += 1
        else:
            words[-1].fields[marker].append(value)
    return words
