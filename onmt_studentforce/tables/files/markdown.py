"""A table in a Markdown file, as GitHub writes one. The text around it counts as comments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Record, Styled

_RULE = re.compile(r"(?=.*\|)\s*\|?(\s*:?-+:?\s*[|+])*\s*:?-+:?\s*\|?\s*")
_BAR = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,3}|`)([^*`]+)\1")


class Rule(str):
    """The line under a header. Its text makes it a comment."""


def has_table(lines: Sequence[str]) -> bool:
    """Whether these lines have a header with its rule, as against a row of cells with no form."""
    return any(
        "|" in a and ("--" in b or b[:1] == "|") and _RULE.fullmatch(b) for a, b in pairwise(lines)
    )


def records(lines: Iterable[str], name: str) -> Iterator[Record]:
    """Each line's cells. Further tables must have the first one's header."""
    header, is_inside, is_rule = None, False, False
    for number, (line, following) in enumerate(pairwise(chain(lines, [""])), 1):
        cells, is_inside = _cells(line), is_inside and bool(_BAR.search(line))
        if is_rule:
            cells, is_rule = [Rule("# rule")], False
        elif not is_inside and has_table([line, following]):
            if cells != (header := header or cells):
                raise InputError(
                    f"{name}, line {number}: a second table has other headings: "
                    "give each table a file of its own"
                )
            is_inside = is_rule = True
        elif not is_inside:
            cells = [f"# {line.strip()}" if line.strip() else ""]
        yield Record(number, cells, line)


def _cells(line: str) -> list[str]:
    pieces, cells = _BAR.split(line.strip()), list[str]()
    for piece in pieces[not pieces[0] : len(pieces) - (not pieces[-1])]:
        text = piece.strip().replace("\\|", "|")
        cell = Styled(match[2] if (match := _EMPHASIS.fullmatch(text)) else text)
        cell.markup = piece
        cells.append(cell)
    return cells


def as_line(cells: Sequence[str]) -> str:
    """A row, without its line end. Cells that were read keep their markup."""

    def written(cell: str) -> str:
        text = " ".join(cell.replace("|", "\\|").split())
        return cell.markup if isinstance(cell, Styled) else f" {text} "

    return f"|{'|'.join(map(written, cells))}|"


def rule(line: str, width: int) -> str:
    """A rule, made as wide as the header above it."""
    own = _cells(line.replace("+", "|"))
    if len(own) >= width:
        return line
    return as_line([*own, *["---"] * (width - len(own))]) + line[len(line.rstrip("\r\n")) :]
