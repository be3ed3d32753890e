"""The usual table: a row for each form, with its tags in one column or several."""

import re
from collections import defaultdict

from onmt_studentforce.data.rows import Remark, RemarkKind
from onmt_studentforce.data.tags import bind, looks_like_tags
from onmt_studentforce.tables.cells import Converted, Foreign, Record, clean
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.format import Format, NoWord
from onmt_studentforce.tables.layout.detection import Layout
from onmt_studentforce.tables.layout.evidence import NUMBER, as_count
from onmt_studentforce.tables.layout.sample import ANALYSIS
from onmt_studentforce.tables.layout.spare import first_of
from onmt_studentforce.tables.parsing import BadRow, Slot
from onmt_studentforce.tables.reading import Purpose, ReadOptions, Role

_NO_VALUE = re.compile(r"(?i)[-–—_]|n/a|\?+")
_UNSURE = re.compile(r"(.*\w) ?(\?+|\(\?\))")


class LongTable(Format):
    """Columns with roles, which `tables.layout` finds."""

    def __init__(self, layout: Layout, grid: Grid, options: ReadOptions) -> None:
        super().__init__(layout, grid, options)
        reading = self.reading
        self._lemma = reading.first(Role.LEMMA, Role.ANALYSIS)
        self._is_analysis = bool(reading.find(Role.ANALYSIS))
        self._form, self._count = reading.first(Role.FORM), reading.first(Role.COUNT)
        self._tags, self._features = reading.find(Role.TAGS, Role.FEATURE), reading.feature_names()
        has_tags = any(r.cell(i) for r in layout.data for i in reading.find(Role.TAGS))
        self._needs_tags = has_tags and options.purpose is not Purpose.FILL
        self._variants: dict[int | None, tuple[int, ...]] = defaultdict(
            tuple
        )  # by the first form's
        forms, headings = reading.find(Role.FORM, Role.CELL), [x.name for x in reading.columns]
        for i in reading.find(Role.VARIANT):
            first = first_of(i, forms, headings)[0]
            self._variants[
                max((k for k in forms if k < i), default=None) if first is None else first
            ] += (i,)
        # Most tables have only these, and most of their rows need none of the checks.
        plain = [Role.FORM, Role.LEMMA, Role.TAGS]
        self._plain_width = len(reading.roles) * (sorted(reading.roles) in (plain, plain[1:]))
        self._last_column = len(reading.columns)
        if layout.header and grid.dialect:
            used = max(i + 1 for i, role in enumerate(reading.roles) if role is not Role.UNUSED)
            self._last_column = max(used, *(len(header.cells) for header in layout.header))

    def slots(self, record: Record) -> list[Slot]:
        if self._plain_width and record.text and len(cells := record.cells) == self._plain_width:
            lemma, form = cells[self._lemma or 0], record.cell(self._form)
            tags = cells[self._tags[0]]
            if tags[:1].isalpha():
                return [Slot(lemma, form, tags, self._form)]
        slot = self._word(record)
        if self._needs_tags and not slot.tags.strip():
            raise BadRow("the tags are missing")
        return [slot._replace(variants=self._variants[self._form]) if self._variants else slot]

    def _word(self, record: Record) -> Slot:
        """The record's lemma, tags and count, and its form if the table has a column for one."""
        if self._is_totals(record):
            raise NoWord("totals")
        if len(record.cells) > self._last_column:
            self._check_width(record)
        lemma, tags, remarks = record.cell(self._lemma), list[str](), list[Remark]()
        if self._is_analysis:
            if not (match := ANALYSIS.fullmatch(lemma.strip())):
                raise BadRow(f"{lemma} has no +tags")
            lemma, tags = match[1], match[2].split("+")
        for column in self._tags:
            cell = _checked_tag(record.cell(column))
            if column in self._features:
                cell = clean(cell)
                if unsure := _UNSURE.fullmatch(cell):
                    remarks.append(Remark(RemarkKind.UNSURE_FEATURE, cell))
                    cell = unsure[1]
                cell = "" if _NO_VALUE.fullmatch(cell) else bind(self._features[column], cell)
            tags.append(cell)
        written, form = ";".join(filter(None, tags)), record.cell(self._form)
        return Slot(lemma, form, written, self._form, 0, self._occurrences(record), tuple(remarks))

    def _occurrences(self, record: Record) -> int:
        if not (cell := record.cell(self._count).strip()):
            return 1
        if (count := as_count(cell)) is None:
            raise BadRow(f"the count {cell} is no whole number")
        return count

    def _is_totals(self, record: Record) -> bool:
        if record.cell(self._lemma).strip().lower() not in ("total", "totals", "sum"):
            return False
        rest = [cell.strip() for i, cell in enumerate(record.cells) if i != self._lemma]
        are_numbers = any(rest) and all(map(NUMBER.fullmatch, filter(None, rest)))
        return are_numbers and not self.grid.from_python

    def _check_width(self, record: Record) -> None:
        """Past the last heading, a tab may begin a note. A comma more likely lacks its quotes."""
        dialect, beyond = self.grid.dialect, clean(" ".join(record.cells[self._last_column :]))
        if not beyond or not dialect:
            return
        is_note = dialect.delimiter == "\t" and not looks_like_tags(beyond)
        if not is_note or len(record.cells) > self.width:
            raise BadRow(
                f"{len(record.cells)} cells where the table has {self._last_column} columns; "
                f"a cell that holds {dialect.delimiter!r} needs quotes"
            )


def _checked_tag(cell: str) -> str:
    if isinstance(cell, Foreign):
        raise BadRow(f"{cell} is not text")
    is_converted = isinstance(cell, Converted) and cell not in ("TRUE", "FALSE")
    if is_converted or cell[:1] == "#" and cell[-1] in "?!":
        raise BadRow(f"the spreadsheet has turned a tag into {cell}: format the cell as text")
    return cell
