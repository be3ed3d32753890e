"""Fills in a table's forms, and keeps everything else in it as it is."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from onmt_studentforce.api.inflector import Inflector, Prediction
from onmt_studentforce.data.grid import BOM, Dialect, Record, is_workbook, name_of
from onmt_studentforce.data.rows import Row, make_row
from onmt_studentforce.data.table import TableStream, open_table
from onmt_studentforce.data.tags import Tags, parse_tags
from onmt_studentforce.errors import InputError
from onmt_studentforce.files import replacing
from onmt_studentforce.iterate import chunks

Change = tuple[Record, list[str]]  # A record and its new cells.
CHUNK = 10_000


@dataclass(frozen=True)
class FillOptions:
    """The options of `studentforce predict`."""

    columns: str | None = None
    encoding: str = "utf-8"
    all: bool = False
    n_best: int | None = None
    paradigm: bool = False
    pos: str | None = None


def fill_table(
    model: Inflector,
    table: str,
    output: str | None,
    options: FillOptions,
    warn: Callable[[str], None],
) -> None:
    """The table is read twice: once to check it, before any output, and once to fill it in."""
    if options.pos and not options.paradigm:
        raise InputError("--pos has no effect without --paradigm")
    reading = replace(model.read_options(options.columns, options.encoding), needs_tags=False)
    with ExitStack() as stack:
        path = Path(table)
        if table == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
            with open(path, "wb") as copy:
                shutil.copyfileobj(
                    sys.stdin.buffer if table == "-" else stack.enter_context(open(table, "rb")),
                    copy,
                )

        def stream() -> TableStream:
            return open_table(path, reading, name_of(table))

        in_place = (
            bool(output)
            and Path(output or "").exists()
            and path.exists()
            and path.samefile(output or "")
        )
        if options.paradigm:
            if in_place:
                raise InputError(f"--paradigm writes a new table, which must not replace {table}")
            source = _paradigms(model, stream(), options.pos or "")
        else:
            has_gaps = _survey(model, stream(), options.all, warn)
            if not has_gaps and not options.all:
                if in_place:
                    raise InputError(f"{table} has no missing forms: --all would replace them all")
                warn(f"{name_of(table)} has no missing forms, so all forms are predicted anew.")
                options = replace(options, all=True)
            source = stream()
        _write(_Filler(model, source, options), path, output, options)


def _survey(
    model: Inflector, table: TableStream, everything: bool, warn: Callable[[str], None]
) -> bool:
    """Check every row, report unseen tags, and say whether any form is missing."""
    unseen: dict[bool, dict[str, int]] = {False: {}, True: {}}
    has_gaps = False
    for _, row in table:
        if row:
            model.check([row], table.name)
            has_gaps |= not row.form
            for tag in set(row.tags) - model.tags:
                unseen[bool(row.form)].setdefault(tag, row.line)
    reported = (unseen[True] if everything or not has_gaps else {}) | unseen[False]
    for tag, line in sorted(reported.items(), key=lambda item: item[::-1])[:50]:
        warn(f"{table.name}, line {line}: training never saw the tag {tag}, so it is ignored.")
    if len(reported) > 50:
        warn(f"Training never saw {len(reported) - 50} more of the tags.")
    return has_gaps


def _paradigms(model: Inflector, table: TableStream, pos: str) -> TableStream:
    """A table with a row for each lemma and tag set. The forms that are given stay."""
    given: dict[tuple[str, Tags], Row] = {}
    lemmas: dict[tuple[str, str], list[str]] = {}
    for row in table.read().rows:
        try:
            tag_sets = model.tag_sets(row.written_tags or pos)
        except InputError as error:
            raise InputError(f"{table.name}, line {row.line}: {error}") from None
        lemmas.setdefault((row.lemma, tag_sets[0]), tag_sets)
        if row.form:
            given[row.key] = row
    roles = [role for role in dict.fromkeys(model.description.columns) if role != "-"]

    def records() -> Iterator[Record]:
        if table.header:
            yield Record(0, roles)
        for line, ((lemma, _), tag_sets) in enumerate(lemmas.items(), 1):
            for tags in tag_sets:
                row = given.get((lemma, parse_tags(tags))) or make_row(
                    lemma, "", tags, table.name, line
                )
                cells = {"lemma": lemma, "form": row.form, "tags": tags}
                yield Record(line, [cells[role] for role in roles])

    return TableStream(table.name, table.dialect, records(), model.read_options(roles, "utf-8"))


class _Filler:
    def __init__(self, model: Inflector, table: TableStream, options: FillOptions) -> None:
        self.model, self.table, self.options = model, table, options
        # A table with no form column gets one: where training had it, if it has the same others.
        trained, self.form = model.description.columns, table.columns.form
        self.new_column = table.width
        if table.columns.roles == [role for role in trained if role != "form"] and not table.header:
            self.new_column = trained.index("form")

    def changes(self, append: bool = False) -> Iterator[Change]:
        """`append` puts a new form column last, whatever the training table's order."""
        for chunk in chunks(self.table, CHUNK):
            rows = [row for _, row in chunk if row and (self.options.all or not row.form)]
            predictions = iter(
                self.model.predict_rows(rows, self.options.n_best or 1, self.table.name)
            )
            column = self.table.width if append else self.new_column
            for record, row in chunk:
                if row:
                    wanted = self.options.all or not row.form
                    yield record, self._cells(record, column, next(predictions) if wanted else None)
                elif self.table.header and record.line == self.table.header.line:
                    yield record, self._header(record, column)
                else:
                    yield record, record.cells

    def _widened(
        self, record: Record, column: int, form: str | None, extra: list[str]
    ) -> list[str]:
        if self.form is not None and form is None and not extra:
            return record.cells
        width = self.table.width if extra or self.form is None else self.form + 1
        cells = record.cells + [""] * (width - len(record.cells))
        if self.form is None:
            cells.insert(column, form or "")
        elif form is not None:
            cells[self.form] = form
        return cells + extra

    def _header(self, record: Record, column: int) -> list[str]:
        ranks = range(2, (self.options.n_best or 0) + 1)
        extra = [
            "confidence",
            *(f"{name} {rank}" for rank in ranks for name in ("form", "confidence")),
        ]
        return self._widened(
            record,
            column,
            "form" if self.form is None else None,
            extra if self.options.n_best else [],
        )

    def _cells(self, record: Record, column: int, prediction: Prediction | None) -> list[str]:
        extra = [""] * (2 * self.options.n_best - 1) if self.options.n_best else []
        if prediction and extra:
            cells = [f"{prediction.confidence:.3f}"]
            cells += [
                cell for form, chance in prediction.alternatives for cell in (form, f"{chance:.3f}")
            ]
            extra[: len(cells)] = cells
        return self._widened(record, column, prediction.form if prediction else None, extra)


def _write(filler: _Filler, source: Path, output: str | None, options: FillOptions) -> None:
    dialect, encoding = filler.table.dialect, options.encoding
    if output and is_workbook(output):
        from onmt_studentforce.data.workbook import update_workbook, write_workbook

        if is_workbook(source) and not options.paradigm:
            update_workbook(source, output, filler.changes(append=True))
        else:
            write_workbook(output, (cells for _, cells in filler.changes()))
    elif output:
        if is_workbook(source) and output.lower().endswith(".csv"):
            dialect = Dialect(",", bom=True)  # Without the mark, Excel misreads UTF-8.
        with replacing(output) as file:
            _write_text(file, filler.changes(), dialect, encoding)
    else:
        _write_text(sys.stdout.buffer, filler.changes(), dialect, encoding)


def _write_text(file: BinaryIO, changes: Iterable[Change], dialect: Dialect, encoding: str) -> None:
    encode = codecs.getincrementalencoder(encoding)().encode
    file.write(encode(BOM * dialect.bom))
    for record, cells in changes:
        try:
            file.write(
                encode(
                    record.text if cells is record.cells and record.text else dialect.format(cells)
                )
            )
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise InputError(
                f"line {record.line}: {encoding} has no {character!r}: save the table as UTF-8"
            ) from None
