"""`--paradigm`: a table with a row for every cell of its words."""

from collections import defaultdict
from dataclasses import replace

from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.tags import feature_name, split_tags
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Merged, Record, Written
from onmt_studentforce.tables.reading import Column, Reading, ReadOptions, Role, nameable
from onmt_studentforce.tables.table import TableStream

WordRow = tuple[Record, Row]


def expand_paradigms(
    model: Pipeline, table: TableStream, options: ReadOptions, pos: str
) -> TableStream:
    """The table with all cells of each word, together and in the paradigm's order.

    All rows stay as they are, but for those such as `walk V` that only ask for a paradigm.
    """
    words: dict[object, list[WordRow]] = defaultdict(list)
    sequence: list[Record | list[WordRow]] = []
    for record, rows in table:
        record = record._replace(
            cells=[str(c) if isinstance(c, Merged) else c for c in record.cells]
        )
        if not rows or rows[0].remark(RemarkKind.FAULT):
            sequence.append(record)
            continue
        row = model.inventory.adopted(rows[0]._replace(written_tags=rows[0].written_tags or pos))
        entries = words[model.paradigms.word(row)]
        if not entries:
            sequence.append(entries)
        entries.append((record, row))
    reading = _with_tag_columns(table, model.metadata.reading)
    added = [Written(column.name) for column in reading.columns[table.width :]]
    records = []
    for item in sequence:
        if isinstance(item, list):
            records += _paradigm(model, item, reading, table.name)
        elif item.line in reading.header and added:
            records.append(Record(item.line, [*map(item.cell, range(table.width)), *added]))
        else:
            records.append(item)
    roles = nameable(reading.roles)
    options = replace(options, columns=roles, header=min(reading.header, default=0))
    grid = replace(table.grid, records=lambda: records, most_records=len(records), record=None)
    return TableStream(grid, options, whole=False)


def _with_tag_columns(table: TableStream, trained: Reading) -> Reading:
    """The table's columns, and those of the training table's tags for which it has no place."""
    reading = table.reading
    if reading.find(Role.TAGS, Role.ANALYSIS):
        return reading
    has = {name.casefold() for name in reading.feature_names().values()}
    added = [
        Column(Role.FEATURE, n) for n in trained.feature_names().values() if n.casefold() not in has
    ]
    if trained.find(Role.TAGS, Role.ANALYSIS, Role.CELL):
        added.append(Column(Role.TAGS, "tags"))
    unused = [Column(Role.UNUSED)] * (table.width - len(reading.columns))
    return replace(reading, columns=(*reading.columns, *unused, *added))


def _paradigm(model: Pipeline, entries: list[WordRow], reading: Reading, name: str) -> list[Record]:
    requests = [e for e in entries if e[1].is_gap and model.paradigms.is_request(e[1].tags)]
    given: dict[object, list[Record]] = defaultdict(list)
    for record, row in entries:
        if (record, row) not in requests:
            given[row.tags].append(record)
    records, done = [], set()
    for record, row in requests or entries[:1]:
        try:
            tag_sets = model.paradigms.tag_sets(row.written_tags, whole=not requests)
        except InputError as error:
            raise InputError(f"{name}, line {row.line}: {error}") from None
        shared = _word_cells(record, [] if requests else entries, reading)
        for text in tag_sets:
            tags = model.inventory.read(text).tags
            if tags not in done:
                records += given.pop(tags, []) or [
                    Record(row.line, _cells(shared, row, text, reading))
                ]
            done.add(tags)
    return records + [record for same in given.values() for record in same]


def _word_cells(record: Record, given: list[WordRow], reading: Reading) -> list[str]:
    """The lemma and such cells as a gloss: a request's, or those that the `given` rows agree on."""

    def is_the_words(i: int, role: Role) -> bool:
        agree = len(given) != 1 and all(other.cell(i) == record.cell(i) for other, _ in given)
        return role is Role.LEMMA or role is Role.UNUSED and agree

    return [record.cell(i) if is_the_words(i, role) else "" for i, role in enumerate(reading.roles)]


def _cells(shared: list[str], row: Row, tags: str, reading: Reading) -> list[str]:
    cells, rest = list(shared), split_tags(tags)
    for i, heading in reading.feature_names().items():
        own = [tag for tag in rest if tag.upper().startswith(f"{feature_name(heading).upper()}=")]
        cells[i] = Written(" ".join(tag.partition("=")[2] for tag in own))
        rest = [tag for tag in rest if tag not in own]
    for i in reading.find(Role.TAGS)[:1]:
        cells[i] = Written(";".join(rest) if reading.find(Role.FEATURE) else tags)
    for i in reading.find(Role.ANALYSIS):
        cells[i] = Written("+".join([row.written_lemma, *rest]))
    return cells
