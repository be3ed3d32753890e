"""CoNLL-U: its words as rows of form, lemma, part of speech and features."""

import re
from functools import cached_property
from itertools import islice
from typing import Self

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line

from onmt_studentforce.data.letter_case import has_dotless_i, lower
from onmt_studentforce.data.rows import Notation
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.format import Format, NoWord
from onmt_studentforce.tables.layout.detection import Layout
from onmt_studentforce.tables.parsing import BadRow, Slot
from onmt_studentforce.tables.reading import Column, ReadOptions, Role, parse_roles
from onmt_studentforce.tables.signs import ALL_SIGNS

_ROLES = {"form": Role.FORM, "lemma": Role.LEMMA, "upos": Role.TAGS, "feats": Role.TAGS}
_COLUMNS = tuple(Column(_ROLES.get(name, Role.UNUSED), name.upper()) for name in DEFAULT_FIELDS)
_FORM, _LEMMA, _UPOS = map(DEFAULT_FIELDS.index, ("form", "lemma", "upos"))


class Treebank(Format):
    """Running text, in which any token may be odd without a fault of the user's."""

    is_typed = takes_columns = False
    tolerance = 0.5

    @classmethod
    def detect(cls, head: list[Record], grid: Grid, options: ReadOptions) -> Self | None:
        if not _are_tokens(head[:200]):
            return None
        if options.columns:
            if parse_roles(options.columns)[0] is Role.UNUSED:
                return None
            raise InputError(
                f"{grid.name} is CoNLL-U, whose first column only numbers the words: leave out "
                f"{option('columns')}, and to learn lemmas pass {option('analyzer', True)}"
            )
        layout = Layout(_COLUMNS, [], head, ("Forms take their lemma's lower case.",))
        return cls(layout, grid, options)

    def slots(self, record: Record) -> list[Slot]:
        if record.cell(0).startswith("#"):
            raise NoWord("comment")
        try:
            word = parse_line(record.text.strip("\r\n"), DEFAULT_FIELDS)
            lemma, form, features = word["lemma"], word["form"], word["feats"] or {}
        except (ParseException, KeyError):
            raise BadRow("this is no line of CoNLL-U") from None
        if not isinstance(word["id"], int):
            raise NoWord("range or empty node")
        if word["upos"] in ("PUNCT", "SYM"):
            raise NoWord("punctuation")
        if lemma == "_":
            raise NoWord("no lemma")
        if features.get("Typo"):
            raise NoWord("marked as a typo")
        tags = [word["upos"], *(f"{k}={value}".replace(",", "/") for k, value in features.items())]
        if lemma.islower():  # A capital then belongs to the sentence.
            form = lower(form, self._is_dotless)
        written = ";".join(tag for tag in tags if tag != "_")
        return [Slot(lemma, "" if form == "_" else form, written, _FORM)]

    def notation(self) -> Notation:
        return Notation(letters=ALL_SIGNS, certain=True)

    @cached_property
    def _is_dotless(self) -> bool:
        """Whether the text has Turkish `ı`. Names do not count, as any text may have one."""
        lemmas = (record.cell(_LEMMA) for record in self.layout.data)
        return has_dotless_i(filter(str.islower, lemmas))


def is_treebank(grid: Grid) -> bool:
    """Whether a text is CoNLL-U."""
    return bool(grid.lines) and _are_tokens(
        [r for r in islice(grid.records(), 200) if any(r.cells)]
    )


def _are_tokens(head: list[Record]) -> bool:
    tokens = [record for record in head if not record.cell(0).startswith("#")][:50]
    return 2 * sum(map(_is_token, tokens)) > len(tokens)


def _is_token(record: Record) -> bool:
    has_id = bool(re.fullmatch(r"\d+([-.]\d+)?", record.cell(0)))
    has_upos = bool(re.fullmatch("[A-Z]+|_", record.cell(_UPOS)))
    return len(record.cells) == len(_COLUMNS) and has_id and has_upos
