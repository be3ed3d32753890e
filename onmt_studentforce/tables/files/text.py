"""Text files with tabs, commas, semicolons or bars between their cells."""

import csv
import io
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.limits import MAX_LINE
from onmt_studentforce.tables.cells import Escaped, Record
from onmt_studentforce.tables.files import markdown
from onmt_studentforce.tables.files.lexicon import Lexicon, find_lexicon, lexicon_records
from onmt_studentforce.tables.guesses.entries import STATE

BOM = "\ufeff"
SAMPLE = 2000  # How many rows decide the separator, and the columns of a table that is streamed.
_SAMPLED_CHARACTERS = 1_000_000
_DELIMITERS = "\t,;|"
_LINES_IN_A_CELL = 50
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_QUOTED = re.compile(r' *"((?:[^"]|"")*+)" *(?=[\t\r\n]|\Z)')
_QUOTED_IN_CSV = re.compile(r'(?<=[,;|])"(?:[^"]|"")*+"(?=[,;|\r\n]|\Z)')
_ENTRY_END = re.compile(f"{STATE}(?:; )?")
_TOKEN = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){2}\t([A-Z]+|_)(\t[^\t]*){6}")  # of CoNLL-U
_PLAIN = re.compile(r"[^\t\r\n]*")
_RUNS = re.compile(r"'*(?:[=@\t\r]|[-+](?![-\d.,]*\Z))")  # A number or a dash is harmless.
_AS_TABLE = "save its table as .csv or .xlsx"
_OTHER_KINDS = [
    (rb"<(\?xml|!--|lift).*?(?<=<)lift\b|<lift\b", "LIFT", "export the dictionary as MDF or .csv"),
    (rb"(?i)<(!doctype html|html|table)[\s>]", "a web page", _AS_TABLE),
    (rb"<\?xml|<[\w:]+ [\w:]+=", "XML", _AS_TABLE),
    (rb'\[\s*[\[{]\s*"|\{\s*"[^"]*"\s*:|\[\s*"[^"]*"\s*,', "JSON", _AS_TABLE),
    (rb"%PDF-", "a PDF file", _AS_TABLE),
    (rb"\{\\rtf|\xd0\xcf\x11\xe0", "an older or locked office document", _AS_TABLE),
    (rb"PK\x03\x04", "a zip archive or a document", f"{_AS_TABLE}, or if it is one, name it so"),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ", "compressed", "unpack it"),
    (rb"SQLite format|PAR1[\0-\x1f]", "a database", _AS_TABLE),
]


@dataclass(frozen=True)
class Dialect:
    """How a text table is written, so that an output can look like its input."""

    delimiter: str = "\t"
    newline: str = "\n"
    quote_all: bool = False
    bom: bool = False
    is_csv: bool = False  # A spreadsheet opens it, and would run a cell like =ka.
    lexicon: Lexicon | None = None
    is_markdown: bool = False
    is_treebank: bool = False  # CoNLL-U, which has no quoting

    def format(self, cells: list[str]) -> str:
        """One row as a line of text."""
        if self.is_markdown:
            return markdown.as_line(cells) + self.newline
        if self.is_treebank:
            return "\t".join(cells) + self.newline
        if self.delimiter == "\t" and not self.quote_all:
            line = "\t".join(cells)
            is_plain = '"' not in line and line.replace("\t", "", len(cells) - 1).isprintable()
            return (line if is_plain else "\t".join(map(_quote_for_tabs, cells))) + self.newline
        text = io.StringIO()
        quoting: Any = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=self.delimiter, quoting=quoting).writerow(cells)
        return text.getvalue().removesuffix("\r\n") + self.newline


def for_spreadsheet(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would run it. Reading takes that off."""
    return f"'{cell}" if _RUNS.match(cell) else cell


def name_of(path: str | Path) -> str:
    """A path as a message names it."""
    return "standard input" if str(path) == "-" else str(path)


def open_bytes(path: str | Path) -> BinaryIO:
    """Open a file for reading. `-` is standard input."""
    try:
        return open(
            sys.stdin.fileno() if str(path) == "-" else path, "rb", closefd=str(path) != "-"
        )
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror}") from None


def refuse_other_kinds(content: bytes, name: str) -> None:
    """Refuse a file whose first bytes show it to be of a kind that is no text table."""
    head = content[:2000].removeprefix(BOM.encode()).lstrip()
    for pattern, kind, advice in _OTHER_KINDS:
        if re.match(pattern, head, re.DOTALL):
            raise InputError(f"{name} is {kind}, which is not read: {advice}")


def read_lines(content: BinaryIO, encoding: str, name: str) -> Iterator[str]:
    """Lines with their endings."""
    advice = f"the text is not {encoding}: name its encoding, as in {option('encoding', 'cp1252')}"
    try:
        with content, io.TextIOWrapper(content, encoding, "surrogateescape", "") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if _UNDECODED.search(line):
                    raise InputError(f"{name}, line {number}: {advice}")
                if len(line) > MAX_LINE:
                    raise InputError(
                        f"{name}, line {number}: over the limit of {MAX_LINE} characters"
                    )
                yield line
    except LookupError:
        raise InputError(f"{option('encoding', encoding)} is not a known text encoding") from None
    except UnicodeError:
        raise InputError(f"{name}: {advice}") from None


def find_dialect(
    lines: Iterator[str], name: str, entries: int = 0
) -> tuple[Dialect, Callable[[Iterator[str]], Iterator[Record]]]:
    """The dialect that a text's first lines show, and the function that splits all into records.

    So many `entries` can make the text a lexicon. With 0, it is none.
    """
    head, size = [], 0
    for line in islice(lines, SAMPLE):
        head.append(line)
        if (size := size + len(line)) > _SAMPLED_CHARACTERS:
            break
    bom = bool(head) and head[0].startswith(BOM)
    head = list(_without_bom(iter(head)))
    filled = [line for line in head if line.strip(_DELIMITERS + " \r\n") and line[:2] != "# "]
    named_csv, ending = name.lower().endswith(".csv"), re.search(r"\r\n|\r|\n", "".join(head[:1]))
    newline = ending[0] if ending else "\n"
    words = [line for line in filled if line[0] != "#"][:50]
    if 2 * sum(bool(_TOKEN.fullmatch(line)) for line in words) > len(words):
        dialect = Dialect(newline=newline, bom=bom, is_treebank=True)
        return dialect, lambda lines: (
            Record(number, line.rstrip("\r\n").split("\t"), line)
            for number, line in enumerate(_without_bom(lines), 1)
        )
    if markdown.has_table(head):
        dialect = Dialect("|", newline, bom=bom, is_markdown=True)
        return dialect, lambda lines: markdown.records(_without_bom(lines), name)
    if entries and (lexicon := find_lexicon(head, entries)):
        dialect = Dialect(newline=newline, bom=bom, lexicon=lexicon)
        return dialect, lambda lines: lexicon_records(head, _without_bom(lines), lexicon)
    filled = [_ENTRY_END.sub("", line) for line in filled]  # Their signs part no cells.
    fits = {
        candidate: _fit(head if candidate == "\t" else filled, candidate)
        for candidate in _DELIMITERS
    }
    delimiter = max(fits, key=fits.__getitem__)
    if named_csv and fits[delimiter] <= 0:  # One column, or mostly so.
        delimiter = max(",;\t", key="".join(filled[:1]).count)
    quoted = re.compile(f'(?:"(?:[^"]|"")*"(?:{re.escape(delimiter)}|\r?\n?$))+')
    dialect = Dialect(
        delimiter,
        newline=newline,
        quote_all=bool(filled) and all(map(quoted.fullmatch, filled[-20:])),
        bom=bom,
        is_csv=named_csv or delimiter != "\t",
    )
    tabs = Counter(line.count("\t") for line in filled if '"' not in line)

    def split(lines: Iterator[str]) -> Iterator[Record]:
        if delimiter == "\t":
            usual_tabs = max(tabs, key=tabs.__getitem__, default=-1)
            records = _tabbed_records(_without_bom(lines), usual_tabs)
        else:
            records = _records(_without_bom(lines), delimiter, name)
        return map(_unescaped, records) if dialect.is_csv else records

    return dialect, split


def _without_bom(lines: Iterator[str]) -> Iterator[str]:
    return chain([line.removeprefix(BOM) for line in islice(lines, 1)], lines)


def _unescaped(record: Record) -> Record:
    if "'" not in record.text:
        return record
    cells = [Escaped(c[1:]) if c[:1] == "'" and _RUNS.match(c) else c for c in record.cells]
    return record._replace(cells=cells)


def _fit(lines: list[str], delimiter: str) -> float:
    """Lines that split into the usual number of cells, less those left with joined-up words."""
    if delimiter == "\t":  # No word holds a tab, so tabs settle the matter.
        lines = _QUOTED_IN_CSV.sub("", "".join(lines)).splitlines()
        lines = [line for line in lines if line.strip() and line[:2] != "# "]
        tabbed = sum("\t" in line for line in lines)
        counts = [{line.count(other) for line in lines} for other in _DELIMITERS[1:]]
        if lines and "\t" not in lines[0] and any(len(n) == 1 and n != {0} for n in counts):
            return 0  # Another separator fits every line, so the tabs are inside cells.
        return 10 * SAMPLE if tabbed and 3 * tabbed >= len(lines) else 0
    rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if 2 * widths.total() < len(lines):
        return -1
    others = re.compile(f"[{_DELIMITERS.replace(delimiter, '')}]")
    joined = sum(bool(others.search(max(row, key=_word_evidence))) for row in rows)
    return (widths.total() + max(widths.values(), default=0)) / 2 - joined / 2


def _word_evidence(cell: str) -> tuple[bool, int]:
    """Orders a row's cells so that the one most likely to hold a word comes last."""
    return not looks_like_tags(cell) or not (cell.isupper() or cell.islower()), len(cell)


def _records(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Record]:
    taken: list[str] = []

    def remember() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(remember(), delimiter=delimiter, skipinitialspace=True):
            text = "".join(taken)
            if len(taken) > 1 or text.count('"') % 2 and text.endswith("\n") and "\n" in cells[-1]:
                next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
            if f"{delimiter} " in text or text[0] == " ":  # Unless a quote follows, spaces stay.
                spaced = next(csv.reader(taken, delimiter=delimiter))
                if [c.lstrip(" ") for c in spaced] == [c.lstrip(" ") for c in cells]:
                    cells = spaced
            yield Record(number, cells, text)
            number += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(f"{name}, line {number}: a quotation mark is not closed") from None


def _tabbed_records(lines: Iterator[str], usual_tabs: int) -> Iterator[Record]:
    """A quoted cell may hold tabs and line breaks, but a lone quotation mark is a letter.

    So is a pair of them, as in UniMorph's files, if each line between has its usual cells.
    """
    number, ahead = 1, deque[str]()
    while text := ahead.popleft() if ahead else next(lines, ""):
        cells, taken = text.rstrip("\r\n").split("\t"), [text]
        if '"' in text:
            ahead.extend(islice(lines, _LINES_IN_A_CELL - len(ahead)))
            quoted, end = _quoted_cells(text + "".join(ahead))
            while sum(map(len, taken)) < end:
                taken.append(ahead.popleft())
            if all(line.count("\t") == usual_tabs for line in taken) or (
                len(taken) > 1 and len(quoted) <= usual_tabs
            ):
                ahead.extendleft(taken[:0:-1])
                cells, taken = [_quoted_cells(cell)[0][0] for cell in cells], [text]
            else:
                cells = quoted
        yield Record(number, cells, "".join(taken))
        number += len(taken)


def _quoted_cells(text: str) -> tuple[list[str], int]:
    """The cells of the first row in `text`, and where it ends."""
    cells, end = [], -1
    while end < 0 or text[end : end + 1] == "\t":
        match = _QUOTED.match(text, end + 1) or _PLAIN.match(text, end + 1)
        assert match
        cells.append(match[1].replace('""', '"') if match.re is _QUOTED else match[0])
        end = match.end()
    return cells, end


def _quote_for_tabs(cell: str) -> str:
    if re.search(r'^ *"|[\t\r\n]', cell):
        return '"' + cell.replace('"', '""') + '"'
    return cell
