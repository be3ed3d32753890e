"""New words for a model of a wide sheet, as rows of that sheet."""

from dataclasses import replace

from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.tables.cells import Record, Written
from onmt_studentforce.tables.reading import ReadOptions, Role, nameable
from onmt_studentforce.tables.table import TableStream


def wants_rows(model: Pipeline, table: TableStream) -> bool:
    """Whether the table only lists words, and the model has a whole row for each."""
    if len(model.metadata.reading.find(Role.CELL)) < 2 or table.reading.find(
        Role.CELL, Role.FORM, Role.ANALYSIS
    ):
        return False
    rows = (model.inventory.adopted(row) for _, own in table for row in own)
    cells = {tag for tags in model.inventory.sets for tag in model.paradigms.cell(tags)}
    features = {x for x in cells if "=" in x}
    return all({*row.tags}.isdisjoint(cells - features) for row in rows) and len(
        table.reading.find(Role.TAGS)
    ) <= len(model.metadata.reading.find(Role.FEATURE))


def as_sheet(model: Pipeline, table: TableStream, options: ReadOptions) -> TableStream:
    """The words in the training sheet's columns. Any other columns of theirs follow."""
    columns, reading = model.metadata.reading.columns, table.reading
    named = {column.name.casefold(): i for i, column in enumerate(reading.columns) if column.name}
    sources = [named.get(column.name.casefold()) for column in columns]
    spare = (i for i in reading.find(Role.FEATURE, Role.TAGS) if i not in sources)
    for i, column in enumerate(columns):
        if column.role is Role.LEMMA:
            sources[i] = reading.first(Role.LEMMA)
        elif column.role is Role.FEATURE and sources[i] is None:
            sources[i] = next(spare, None)
    others = [i for i in range(table.width) if i not in sources]
    header = [Written(column.name) for column in columns]
    header += [Written(reading.columns[i].name if i < len(reading.columns) else "") for i in others]
    records = [Record(0, [*header])]
    for record, rows in table:
        if record.line not in reading.header:
            records.append(
                Record(record.line, [*map(record.cell, sources + others)]) if rows else record
            )
    roles = nameable([column.role for column in columns]) + [Role.UNUSED] * len(others)
    grid = replace(
        table.grid, records=lambda: records, most_records=len(records), record=None, guessed=None
    )
    return TableStream(grid, replace(options, columns=roles), whole=False)
