"""CoNLL-U: its words as rows of form, lemma, part of speech and features."""

from functools import cached_property
from typing import Self
from unicodedata import category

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
        if not is_treebank(grid):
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
        if word["upos"] == "PUNCT" and lemma in (form, "_") and self._is_only_punctuation(form):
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

    def _is_only_punctuation(self, form: str) -> bool:
        """Whether an analyzer would take a sign for punctuation without having learned it."""
        return form not in self._words and all(category(sign)[0] == "P" for sign in form)

    @cached_property
    def _words(self) -> set[str]:
        """The forms that are anything but punctuation somewhere."""
        return {r.cell(_FORM) for r in self.layout.data if r.cell(_UPOS) not in ("PUNCT", "_")}

    @cached_property
    def _is_dotless(self) -> bool:
        """Whether the text has Turkish `ı`. Names do not count, as any text may have one."""
        lemmas = (record.cell(_LEMMA) for record in self.layout.data)
        return has_dotless_i(filter(str.islower, lemmas))


def is_treebank(grid: Grid) -> bool:
    """Whether a text is CoNLL-U."""
    return bool(grid.dialect and grid.dialect.is_treebank)
