"""A pronunciation lexicon, whose lines `files.lexicon` has split into a word and its phones."""

from typing import Self

from onmt_studentforce.data.rows import Notation
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.long import LongTable
from onmt_studentforce.tables.layout.detection import find_layout
from onmt_studentforce.tables.reading import Column, ReadOptions, Role
from onmt_studentforce.tables.signs import ALL_SIGNS


class LexiconFormat(LongTable):
    """Two columns. Any sign may be a phone."""

    is_typed = False

    @classmethod
    def detect(cls, head: list[Record], grid: Grid, options: ReadOptions) -> Self | None:
        if not grid.dialect or not grid.dialect.lexicon:
            return None
        roles, like = [Role.LEMMA, Role.FORM], options.like
        if like and like.notation.spaced_lemmas and not like.notation.spaced:
            roles.reverse()
        layout = find_layout(head, grid, options, dict(enumerate(roles)))
        columns = tuple(Column(column.role) for column in layout.columns[:2])
        return cls(layout._replace(columns=columns), grid, options)

    def notation(self) -> Notation:
        spells = self.reading.roles[0] is not Role.LEMMA
        return Notation(not spells, ALL_SIGNS, certain=True, spaced_lemmas=spells)
