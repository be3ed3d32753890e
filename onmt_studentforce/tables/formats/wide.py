"""A paradigm sheet: a row for each word, and a column for each cell."""

from onmt_studentforce.data.rows import Remark, RemarkKind
from onmt_studentforce.tables.annotations import is_plainly_a_note, resembles
from onmt_studentforce.tables.cells import Guess, Record, Unsure, clean
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.format import NoWord
from onmt_studentforce.tables.formats.long import LongTable
from onmt_studentforce.tables.layout.detection import Layout
from onmt_studentforce.tables.layout.headers import names_a_gloss
from onmt_studentforce.tables.parsing import Slot
from onmt_studentforce.tables.reading import Purpose, ReadOptions, Role
from onmt_studentforce.tables.signs import is_mark, is_unknown


class WideSheet(LongTable):
    """A cell's tags are its column's heading, after the word's features."""

    def __init__(self, layout: Layout, grid: Grid, options: ReadOptions) -> None:
        super().__init__(layout, grid, options)
        self._cells = {i: layout.columns[i].name for i in self.reading.find(Role.CELL)}
        unused = self.reading.find(Role.UNUSED)
        self._names = [i for i in unused if not i or names_a_gloss(layout.columns[i].name)][::-1]

    def slots(self, record: Record) -> list[Slot]:
        word, headword = self._word(record)._replace(entry=record.line), []
        if self._lemma is None:
            word = word._replace(label=self._label(record))
        elif self._lacks_lemma(record, word.lemma):
            is_gap = isinstance(word.lemma, Guess) or is_unknown(word.lemma)
            remarks = (*word.remarks, Remark(RemarkKind.NO_LEMMA))
            lacking = word._replace(lemma="", remarks=remarks)
            if is_gap:
                headword = [lacking._replace(form=word.lemma, column=self._lemma, is_headword=True)]
            word = lacking
        before = f"{word.tags};" if word.tags else ""
        return headword + [
            Slot(word.lemma, record.cell(i), before + heading, i, *word[4:-1], self._variants[i])
            for i, heading in self._cells.items()
        ]

    def _label(self, record: Record) -> str:
        """What to call a word that has no lemma: its gloss or number, or else its first form."""
        cells = (record.cell(i) for i in (*self._names, *self._cells))
        for cell in cells:
            if (text := clean(cell)) and not is_mark(text) and not isinstance(cell, Guess):
                return text
        raise NoWord("no form")

    def _lacks_lemma(self, record: Record, lemma: str) -> bool:
        """Whether the lemma's cell is blank, or holds a guess of ours or a placeholder."""
        if isinstance(lemma, Guess | Unsure):
            return self.options.purpose is not Purpose.PREDICTED
        if (text := clean(lemma)) and not is_plainly_a_note(text):
            return False
        cells = (clean(record.cell(i)) for i in self._cells)
        forms = [cell for cell in cells if cell and not is_mark(cell)]
        if not forms and (not text or is_mark(text)):
            raise NoWord("no lemma and no form")
        return not text or bool(forms) and not any(resembles(form, text) for form in forms)
