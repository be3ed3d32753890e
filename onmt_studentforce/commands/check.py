"""`check`: the given forms that a model which never saw them finds unlikely."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, fields, replace
from typing import Any

from onmt_studentforce.commands.checking.causes import with_common_causes
from onmt_studentforce.commands.checking.suspects import Found, Suspect, examine
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.preparation import KEYWORDS, typed_options
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.split import Split, cell_folds
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.ensemble.workplace import Workplace
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import AnyPath
from onmt_studentforce.support.interface import split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.cells import Change, Suspected
from onmt_studentforce.tables.files.grid import Grid, Source, open_grid
from onmt_studentforce.tables.files.output import write_rows, write_table
from onmt_studentforce.tables.table import TableStream
from onmt_studentforce.tables.workbook.package import address


def check(
    table: Source,
    output: AnyPath | None = None,
    *,
    overwrite: bool = False,
    progress: bool | Listener = False,
    **options: Any,
) -> list[Suspect]:
    """Find a table's doubtful forms. After an interruption the same call resumes.

    Args:
        table: A path, or rows as tuples or dicts. It is not changed.
        output: A workbook for a copy with the suspects marked, or a text file for their list.
        overwrite: Replace that file if it exists.
        progress: Print how the table was read, and the progress, to standard error.
        **options: The keywords for training and for reading that `train` lists.

    Returns:
        The doubtful forms, worst first.

    Raises:
        InputError: The table cannot be read, or has too few forms.
    """
    training, reading = typed_options(*split_keywords("check", options, *KEYWORDS))
    if training.effort == "best":  # Each fold has a model of its own, so it gets a smaller one.
        training = replace(training, effort="normal")
    elif training.effort == "normal":
        training = replace(training, model=training.model or "edit")
    listen, outputs = listener_for(progress), Outputs.of(table, output, None, overwrite)
    outputs.refuse_existing()
    if outputs.is_in_place and not outputs.is_workbook:
        raise InputError(f"the list of suspects must not replace {output}")
    stream = TableStream(open_grid(table, reading), reading)
    source = stream.read()
    outputs.rehearse(stream)
    stages = Stages(source, training, listen)
    folds = cell_folds(stages.rows, source.name)
    place = Workplace.in_cache("check", source.name, stages.identity(folds))
    given = source.filled()
    with place.claimed(overwrite=True):
        verb, cells = "Resuming" if place.resumes else "Training", len(stages.rows)
        listen(Notice(f"{verb} {len(folds)} models, each without a part of the {cells} cells."))
        models = stages.fold_models(training, folds, place.runs)

        def suspects_of(rewrite: Callable[[Row], Row | None]) -> list[Found]:
            """Among the rows that `rewrite` keeps, in the light of the table as it then is."""
            found = []
            for fold, model in zip(folds, models, strict=True):
                keys = {row.key for row in fold.dev}
                dev = [new for row in given if row.key in keys and (new := rewrite(row))]
                found += examine(model, Split([rewrite(row) or row for row in fold.train], dev))
            return found

        found = with_common_causes(suspects_of, models[0], given, source.reading)
        suspects = [_placed(each, stream.grid) for each in found]
        suspects.sort(key=lambda suspect: (-suspect.suspicion, suspect.line))
        if outputs.table and outputs.is_workbook:
            write_table(stream.grid, _marked(stream, found), outputs.table, reading.encoding)
        elif outputs.table:
            write_rows(suspect_rows(suspects), outputs.table, source.readers)
    listen(Notice(f"{len(suspects)} of {sum(len(r.forms) for r in given)} forms are doubtful."))
    return suspects


def suspect_rows(suspects: Sequence[Suspect]) -> list[list[str]]:
    """The suspects as a table."""
    return [[field.name for field in fields(Suspect)], *([*map(str, astuple(x))] for x in suspects)]


def _placed(found: Found, grid: Grid) -> Suspect:
    line, column = grid.place(found.row.line, found.row.column or 0)
    return replace(found.suspect, line=line, cell=address(line, column))


def _marked(table: TableStream, found: Sequence[Found]) -> Iterator[Change]:
    by_line = defaultdict(list)
    for each in found:
        by_line[each.row.line].append(each)
    for record, _ in table:
        cells = list(record.cells)
        for row, suspect in by_line.get(record.line, ()):
            cells[row.column or 0] = mark = Suspected(record.cell(row.column))
            mark.expected, mark.reason = suspect.expected, suspect.reason
        yield record, cells
