"""The forms table of a Paralex lexicon, whose columns have the names of that standard."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import mean
from typing import Self

from rapidfuzz.distance import Indel

from onmt_studentforce.data.rows import Remark, RemarkKind
from onmt_studentforce.tables.cells import Guess, Record, Unsure, clean
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.long import LongTable
from onmt_studentforce.tables.layout.candidates import TITLE_ROWS
from onmt_studentforce.tables.layout.detection import Layout, find_layout
from onmt_studentforce.tables.layout.evidence import alike
from onmt_studentforce.tables.parsing import Slot
from onmt_studentforce.tables.reading import Purpose, ReadOptions, Role
from onmt_studentforce.tables.signs import NO_FORM, is_mark, looks_spaced

_FORM_COLUMNS = "orth_form", "phon_form"  # The first that has forms is learned.


class Paralex(LongTable):
    """A `lexeme` that is only an identifier gives way to the lexeme's form in a citation cell."""

    def __init__(self, layout: Layout, grid: Grid, options: ReadOptions) -> None:
        super().__init__(layout, grid, options)
        self._lemmas: dict[str, tuple[str, int]] = {}  # by the identifier, each with its entry
        if options.purpose in (Purpose.GOLD, Purpose.PREDICTED):  # Identifiers match best.
            return
        if options.like.citation if options.like else self._has_identifiers():
            self._cite()

    @classmethod
    def detect(cls, head: list[Record], grid: Grid, options: ReadOptions) -> Self | None:
        for at, record in enumerate(head[: min(TITLE_ROWS, len(head) - 1)]):
            names = [cell.lower() for cell in record.cells]
            if "lexeme" in names and "cell" in names and options.header in (None, record.line):
                roles = {names.index("lexeme"): Role.LEMMA, names.index("cell"): Role.TAGS}
                if (form := _form_column(names, head[at + 1 :], options)) is not None:
                    roles[form] = Role.FORM
                elif len(names) > 2 and not options.columns:  # Its columns are not the standard's.
                    return None
                headed = replace(options, header=record.line or None)
                layout = find_layout(head, grid, headed, roles)
                return cls(layout, grid, options)
        return None

    def slots(self, record: Record) -> list[Slot]:
        (slot,) = super().slots(record)
        if ";" not in slot.tags:  # Dots stand between a cell's tags.
            slot = slot._replace(tags=slot.tags.replace(".", ";"))
        if not self._lemmas or not (label := clean(slot.lemma)):
            return [slot]
        lemma, entry = self._lemmas[label]
        remarks = slot.remarks if lemma else (*slot.remarks, Remark(RemarkKind.NO_LEMMA))
        return [slot._replace(lemma=lemma, entry=entry, label=label, remarks=remarks)]

    def _has_identifiers(self) -> bool:
        rows = [(r.cell(self._lemma), r.cell(self._form)) for r in self.layout.data]
        lexemes, forms = zip(*rows, strict=True)
        numbering = {*re.findall(r"[\d_]", "".join(lexemes))} - {*"".join(forms)}
        is_unlike = looks_spaced(forms) or not alike(lexemes, forms)
        return any(forms) and (bool(numbering) or is_unlike)

    def _cite(self) -> None:
        """Each lexeme's lemma is its form in the first of the citation cells that it can have."""
        forms: dict[str, dict[str, str]] = defaultdict(dict)  # by the lexeme and the cell
        entries: dict[str, int] = {}
        for record in self.grid.records():
            if record.line < self.layout.data[0].line:
                continue
            lexeme, cell = clean(record.cell(self._lemma)), clean(record.cell(self._tags[0]))
            entries.setdefault(lexeme, record.line)
            form = record.cell(self._form)
            if not NO_FORM.fullmatch(form.strip()) and not forms[lexeme].get(cell):
                is_known = not isinstance(form, Guess | Unsure) and not is_mark(form.strip())
                forms[lexeme][cell] = form if is_known else ""
        ranked = self.options.like.citation if self.options.like else _citation_cells(forms)
        used = set()
        for lexeme, entry in entries.items():
            cell = next((cell for cell in ranked if cell in forms[lexeme]), "")
            self._lemmas[lexeme] = forms[lexeme].get(cell, ""), entry
            used.add(cell)
        citation = tuple(cell for cell in ranked if cell in used)
        note = f"Lexemes are identifiers, so a lemma is the form of {', or else '.join(citation)}."
        self.reading = replace(self.reading, citation=citation, notes=(note,) if citation else ())


def _form_column(names: list[str], data: list[Record], options: ReadOptions) -> int | None:
    """The column of forms: that of the model's table, or else the first that has any."""
    wanted = _FORM_COLUMNS
    if options.like and options.purpose is not Purpose.GOLD:
        wanted = wanted[::-1] if options.like.notation.spaced else wanted
        return next((names.index(name) for name in wanted if name in names), None)
    columns = [names.index(name) for name in wanted if name in names]
    filled = (i for i in columns if any(r.cell(i) and not is_mark(r.cell(i)) for r in data))
    return next(filled, columns[0] if columns else None)


def _citation_cells(forms: dict[str, dict[str, str]]) -> tuple[str, ...]:
    """All cells: first those that are full and like the identifiers, and then the short ones."""
    pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for lexeme, cells in forms.items():
        for cell, form in cells.items():
            if form:
                pairs[cell].append((re.sub(r"[\d_]", "", lexeme).lower(), form.replace(" ", "")))

    def merit(cell: str) -> tuple[float, float]:
        similarity = mean(Indel.normalized_similarity(*pair) for pair in pairs[cell])
        is_like = similarity > 0.5
        length = mean(len(form) for _, form in pairs[cell])
        return len(pairs[cell]) * (1 + similarity if is_like else 1), -length

    return tuple(sorted(pairs, key=merit, reverse=True))
