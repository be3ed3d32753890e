"""Puts a model's predictions into a table's cells."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import ExitStack
from dataclasses import dataclass, replace

from onmt_studentforce.commands.filling.added_columns import AddedColumns
from onmt_studentforce.commands.filling.context import survey
from onmt_studentforce.commands.filling.entries import Entries
from onmt_studentforce.commands.filling.notices import DoubtLog
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.predictions import Prediction, Result
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import Readers, fingerprint
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.iterate import chunks
from onmt_studentforce.support.limits import MAX_N_BEST
from onmt_studentforce.tables.cells import (
    Accepted,
    Change,
    Cleared,
    Guess,
    Merged,
    Number,
    Record,
    Written,
)
from onmt_studentforce.tables.files.output import write_rows, write_table
from onmt_studentforce.tables.guesses.entries import spelled
from onmt_studentforce.tables.guesses.record import GuessRecord, Recorded, record_path, recording
from onmt_studentforce.tables.layout.ours import our_headings
from onmt_studentforce.tables.reading import Role
from onmt_studentforce.tables.table import TableStream

CHUNK = 10_000  # records that are predicted at a time
MOST_HELD = 400_000  # cells. A larger table is parsed again, so that it takes no more memory.
SHOWN = 3  # forms in a note or a list, unless `n_best` asks for more


@dataclass(frozen=True)
class FillOptions:
    """What to predict, and what to write beside it."""

    guess: bool = False
    all: bool = False  # Given forms are predicted anew.
    confidence: bool = False
    n_best: int | None = None
    accept: float = math.inf  # A guess with this confidence is marked as accepted.
    lists: bool = False  # The table gets the column `guessed`, if it lacks it.
    prints: bool = False  # With no output file, the table goes to standard output.


class Filler:
    """Fills one table. Making one goes through all rows, so that a bad table fails first."""

    def __init__(
        self,
        model: Pipeline,
        table: TableStream,
        options: FillOptions,
        outputs: Outputs,
        never_given: Set[Tags] = frozenset(),
    ) -> None:
        self._model, self._table, self.options, self._outputs = model, table, options, outputs
        self.has_gaps, self._doubts = False, DoubtLog(table.name)
        is_small = table.grid.most_records * table.width <= MOST_HELD
        self._parsed: list[tuple[Record, list[Row]]] | None = [] if is_small else None
        self._context = survey(model, self._noting_gaps(), table.name)._replace(
            never_given=never_given
        )
        in_columns, trained = options.n_best or int(options.confidence), model.metadata.reading
        self._entries = None
        if not options.confidence:
            self._entries = Entries.of(table, trained, outputs, in_columns or 1)
        if in_columns and table.reading.find(Role.CELL):
            if not outputs.guesses and not outputs.is_workbook:
                raise InputError(
                    f"{table.name} is a wide sheet, with no place for confidences: "
                    f"write it to .xlsx, or list them with {option('guesses')}"
                )
            in_columns = 0
        self._columns = AddedColumns(table, trained, in_columns)
        shows_more = outputs.is_workbook or outputs.guesses or not options.prints
        self._n_best = max(self._columns.n_best, options.n_best or (SHOWN if shows_more else 1))
        self._kept: list[Result] | None = None
        self._record = GuessRecord([], 0)
        self._grid = table.listing_guesses() if options.lists else table.grid
        self._last_entry = ""

    def _noting_gaps(self) -> Iterator[Row]:
        for record, rows in self._table:
            self.has_gaps = self.has_gaps or any(row.is_gap for row in rows)
            if self._parsed is not None:
                self._parsed.append((record, rows))
            yield from rows

    def write(
        self,
        encoding: str,
        listen: Listener,
        readers: Readers,
        same_rows: bool = True,
        keep: bool = False,
    ) -> list[Result]:
        """Predict, write the outputs, and report the doubts.

        Args:
            encoding: That of a text file.
            listen: Gets the doubts.
            readers: Those of the model. The outputs get no more than it and the table have.
            same_rows: Whether the table has the rows of its file, so that a workbook is edited.
            keep: Whether to return the results, which takes memory.
        """
        table, outputs = self._table, self._outputs
        grid = replace(self._grid, readers=table.grid.readers & readers)
        self._kept = [] if keep or outputs.guesses else None
        self._doubts = DoubtLog(table.name, leaves_out=bool(self._entries))
        if self._entries and grid.dialect and not table.reading.lexicon:  # It is a list of words.
            grid = replace(grid, dialect=replace(grid.dialect, bom=False))
        has_changed = False
        if outputs.source and outputs.source.is_file():
            has_changed = fingerprint(outputs.source) != hashlib.sha256(grid.content).digest()
        with ExitStack() as writing:
            before_the_end = None
            if self._is_text_file and outputs.table:  # Any old record goes with the old table.
                before_the_end = writing.enter_context(recording(outputs.table.path, grid.readers))
            if outputs.table or self.options.prints:
                write_table(grid, self._changes(before_the_end), outputs.table, encoding, same_rows)
            else:
                list(self._changes(None))
        if outputs.guesses:
            write_rows(self._listed(self._kept or []), outputs.guesses, grid.readers)
        self._doubts.report(listen)
        if has_changed:
            listen(
                Notice(f"{table.name} has changed since it was read. The output is without that.")
            )
        return self._kept or []

    def report_marks(self, listen: Listener) -> None:
        """Say how the guesses in the output can be told from the user's forms."""
        if not self._outputs.table:
            return
        path, rest = self._outputs.table.path, "Correct any; the rest are gaps when it is read."
        if self._grid.guessed:
            shaded = " and shaded" * self._outputs.is_workbook
            where = f"listed line by line{shaded} in {path}"
            rest = "Correct any, clear it to get another, or delete its entry to accept it."
        elif self._record.guesses:
            where = f"recorded in {record_path(path)}: keep it beside {path.name}"
        elif self._outputs.is_workbook:
            where = f"shaded in {path}"
        else:
            return
        listen(Notice(f"The guesses are {where}. {rest}"))

    @property
    def _is_text_file(self) -> bool:
        output = self._outputs.table
        return bool(output and not output.is_stream and not self._outputs.is_workbook)

    def _changes(self, write_record: Callable[[GuessRecord], None] | None) -> Iterator[Change]:
        size, needs_record = 0, write_record and not self._grid.guessed
        for chunk in chunks(self._parsed or self._table, CHUNK):
            wanted = [list(filter(self._is_wanted, rows)) for _, rows in chunk]
            asked = [row for rows in wanted for row in rows]
            found = iter(
                offers(self._model, asked, self._n_best, self.options.guess, self._context)
            )
            for (record, rows), own in zip(chunk, wanted, strict=True):
                results = [self._vetted(record, next(found)) for _ in own]
                for result in results:
                    self._doubts.add(result)
                if self._kept is not None:
                    self._kept += results
                if needs_record:
                    self._note_guesses(results)
                size += bool(rows)
                if self._entries:
                    yield from self._as_entries(self._entries, record, results)
                else:
                    yield record, self._cells(record, rows, results)
        self._record = self._record._replace(size=size)
        if write_record:
            write_record(self._record)

    def _is_wanted(self, row: Row) -> bool:
        return row.is_gap or self.options.all and bool(row.form or row.guessed)

    def _vetted(self, record: Record, result: Result) -> Result:
        if isinstance(record.cell(self._column(result.row)), Merged):
            return result.refused(Doubt(DoubtKind.MERGED))
        return self._entries.vetted(result) if self._entries else result

    def _column(self, row: Row) -> int:
        return self._columns.form if row.column is None else row.column

    def _note_guesses(self, results: Sequence[Result]) -> None:
        """Record the guesses of one record, under the lemma that it will have."""
        lemma = next((r.prediction.form for r in results if r.row.is_headword), None)
        for result in (r for r in results if r.prediction.confidence < self.options.accept):
            row = result.row._replace(lemma=lemma, written_lemma=lemma) if lemma else result.row
            ranked = (
                self._entries.ranked(result) if self._entries else [(result.prediction.form, 0)]
            )
            self._record.guesses.extend(Recorded.of(row, form) for form, _ in ranked if form)

    def _as_entries(
        self, entries: Entries, record: Record, results: Sequence[Result]
    ) -> list[Change]:
        """Spell a word's results as the entries of a lexicon.

        A lexicon keeps its other lines, and a word's several entries are replaced once.
        """
        is_lexicon = bool(self._table.reading.lexicon)
        if not results:
            return [(record, record.cells)] if is_lexicon else []
        row = results[0].row
        is_repeated, self._last_entry = row.lemma == self._last_entry, row.lemma
        had_phones = bool(row.form) or row.guessed
        if had_phones and is_repeated:
            return []
        if not results[0].prediction.form and is_lexicon and not had_phones:
            return [(record, record.cells)]  # The user's own line still waits for its phones.
        ranked = zip(entries.ranked(results[0]), entries.lines(results[0]), strict=True)
        records = []
        for (form, confidence), text in ranked:
            cells = [row.written_lemma, self._cell(row, Prediction("", form, "", confidence))]
            records.append(Record(row.line, cells[:: -1 if entries.spells else 1], text))
        return [(entry, entry.cells) for entry in records]

    def _cells(self, record: Record, rows: Sequence[Row], results: Sequence[Result]) -> list[str]:
        """A record's cells, with the predictions in them."""
        new, ours = self._columns.blank(record, is_row=bool(rows)), self._columns.ours
        if rows and not results and self._table.grid.marks_guesses:  # A guess was corrected.
            new |= {column: Written("") for column in ours if record.cell(column)}
        for row, prediction, *_ in results:
            column = self._column(row)
            if isinstance(record.cell(column), Merged):
                continue
            rest = _ranked(prediction)[1:] + [Written("")] * len(ours)
            new |= dict(zip(ours, rest, strict=False))
            if prediction.form:
                new[column] = self._cell(row, prediction)
            elif row.form or row.guessed:  # Else a sign such as ? stays.
                new[column] = Cleared("", None, row.rejected)
        return self._columns.apply(record, new) if new else record.cells

    def _cell(self, row: Row, prediction: Prediction) -> str:
        if prediction.confidence >= self.options.accept:
            return Accepted(prediction.form, prediction.confidence, row.rejected)
        guess = Guess(prediction.form, prediction.confidence, row.rejected)
        guess.reason, guess.runners_up = prediction.reason, prediction.alternatives
        return guess

    def _listed(self, results: Sequence[Result]) -> list[list[str]]:
        """The table of `guesses`, with the least certain first."""
        ranked = ["form", *our_headings(self._n_best, "")]
        rows = [["lemma", "tags", *ranked, "line", "reason"]]
        for row, prediction, *_ in sorted(results, key=lambda each: each.prediction.confidence):
            cells = (_ranked(prediction) + [""] * len(ranked))[: len(ranked)]
            line, _ = self._table.grid.place(row.line, self._column(row))
            rows.append([row.written_lemma, row.written_tags, *cells, str(line), prediction.reason])
        return rows


def offers(
    model: Pipeline, rows: Sequence[Row], n_best: int, guess: bool, context: Context
) -> list[Result]:
    """The model's results for these rows, without any form that the user has rejected."""
    plain = iter(model.results([row for row in rows if not row.rejected], n_best, guess, context))
    again = [row for row in rows if row.rejected]
    more = min(n_best + max((len(row.rejected) for row in again), default=0), MAX_N_BEST)
    others = iter(model.results(again, more, guess, context) if again else [])
    return [_unrejected(next(others), n_best) if row.rejected else next(plain) for row in rows]


def _unrejected(result: Result, n_best: int) -> Result:
    old, rejected = result.prediction, {*map(spelled, result.row.rejected)}
    ranked = (old.form, old.confidence), *old.alternatives
    left = [(form, chance) for form, chance in ranked if chance and spelled(form) not in rejected]
    if not old.form:
        return result
    if not left:
        return result.refused(Doubt(DoubtKind.REJECTED))
    (form, confidence), *others = left[:n_best]
    reason = (
        old.reason if form == old.form else f"the next best after {old.form}, which was cleared"
    )
    new = replace(old, form=form, confidence=confidence, alternatives=tuple(others), reason=reason)
    return result._replace(prediction=new)


def _ranked(prediction: Prediction) -> list[str]:
    """Each form, and after it its confidence."""
    cells: list[str] = []
    for form, chance in (prediction.form, prediction.confidence), *prediction.alternatives:
        cells += [Written(form), Number(f"{chance:.3f}" if form else "")]
    return cells
