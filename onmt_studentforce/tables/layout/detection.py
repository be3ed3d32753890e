"""Finds a table's title, header and columns."""

from typing import NamedTuple

from onmt_studentforce.data.rows import are_segmented
from onmt_studentforce.data.tags import looks_like_tags, parse_tags
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Merged, Record
from onmt_studentforce.tables.layout.content import guess_roles
from onmt_studentforce.tables.layout.evidence import Cells, Columns, alike, mostly, transpose
from onmt_studentforce.tables.layout.features import could_be_feature
from onmt_studentforce.tables.layout.headers import (
    TITLE_ROWS,
    Roles,
    from_header,
    is_header,
    is_header_in_other_words,
    named_roles,
    names_a_form,
)
from onmt_studentforce.tables.layout.ours import our_columns
from onmt_studentforce.tables.layout.sheet import Sheet, find_sheet
from onmt_studentforce.tables.layout.spare import bind_tags, complete
from onmt_studentforce.tables.reading import (
    Ambiguous,
    Column,
    Purpose,
    ReadOptions,
    Role,
    parse_roles,
)


class Layout(NamedTuple):
    """Where a table's parts are, and what its columns hold."""

    columns: tuple[Column, ...]
    header: list[Record]
    data: list[Record]  # the records below the title and the header
    notes: tuple[str, ...] = ()


def wide_layout(
    records: list[Record], name: str, options: ReadOptions, typed: bool
) -> Layout | None:
    """The layout of a paradigm sheet, or None if the table is none. See `long_layout`."""
    given = _given_roles(options)
    if Role.CELL not in given.values():
        at = _header_at(records, name, options, typed)
        is_long = at is not None and any(names_a_form(c, surely=True) for c in records[at].cells)
        if given or is_long or options.header == 0:
            return None
    if sheet := find_sheet(records, given, options):
        header, data = records[sheet.header.start : sheet.header.stop], records[sheet.header.stop :]
        _check_cells(sheet.headings, sheet.roles, name)
        _refuse_several_tables(sheet, data, name)
        return _finish(sheet.roles, sheet.headings, header, data, name, options)
    if given:
        raise InputError(f"{name}: columns of the role cell need their tags as headings")
    return None


def long_layout(records: list[Record], name: str, options: ReadOptions, typed: bool) -> Layout:
    """The layout of a table with a row for each form.

    `records` are cleaned, and none is blank. `typed` ones, from Python, have no title.
    """
    roles, at = _given_roles(options), _header_at(records, name, options, typed)
    if at is None:
        return _without_known_header(records, roles, name, options, typed)
    headings, data = records[at].cells, records[at + 1 :]
    if not data:
        raise InputError(f"{name} has a header but no rows")
    table = transpose([record.cells for record in data], len(headings))
    if not roles and Role.LEMMA in named_roles(headings, options).values():
        roles = from_header(headings, table, name, options)
    roles = roles or _guess(table, name, options)
    return _finish(roles, headings, [records[at]], data, name, options)


def named_layout(roles: Roles, header: Record, data: list[Record], options: ReadOptions) -> Layout:
    """The layout of a table whose standard fixes its `roles`, unless the user names others."""
    roles = _given_roles(options) or roles
    table = transpose([record.cells for record in data], max(len(header.cells), max(roles) + 1))
    headings = [header.cell(i) for i in range(len(table))]
    roles = roles | _unclaimed(our_columns(headings, table), roles)
    return Layout(_columns(roles, headings, table), [header], data)


def lexicon_layout(records: list[Record], name: str, options: ReadOptions) -> Layout:
    """A word and its phones. `columns`, or the table of `like`, may make the phones the lemma."""
    roles, like = [Role.LEMMA, Role.FORM], options.like
    if options.columns:
        roles = parse_roles(options.columns)
    elif like and like.notation.spaced_lemmas and not like.notation.spaced:
        roles.reverse()
    at = _header_at(records, name, options, typed=True)
    header, data = ([], records) if at is None else ([records[at]], records[at + 1 :])
    if not data:
        raise InputError(f"{name} has a header but no rows")
    return Layout(tuple(map(Column, roles)), header, data)


def _given_roles(options: ReadOptions) -> Roles:
    given = dict(enumerate(parse_roles(options.columns))) if options.columns else {}
    swap = {Role.PREDICTED: Role.UNUSED}
    if options.purpose is Purpose.PREDICTED and Role.PREDICTED in given.values():
        swap = {Role.PREDICTED: Role.FORM, Role.FORM: Role.UNUSED}
    return {i: swap.get(role, role) for i, role in given.items()}


def _header_at(records: list[Record], name: str, options: ReadOptions, typed: bool) -> int | None:
    """The record that the user calls the header, or the first that names its columns."""
    if options.header is not None or records[0].line == 0:  # Line 0 has the keys of mappings.
        at = next((i for i, r in enumerate(records) if r.line == (options.header or 0)), None)
        if options.header and at is None:
            raise NeedsOption(f"{name}: {option('header', options.header)} names an empty line")
        return at
    narrow = _is_narrow(records)
    for i, record in enumerate(records[: 1 if typed else TITLE_ROWS]):
        alone = record.filled() == 1
        if (not alone or narrow and i == 0) and is_header(record.cells, options, alone, typed):
            below = records[i + 1 : i + 2] if not typed and not alone else []
            # Names of groups, such as Word and Features, may stand over the real header.
            is_upper = any(
                r.filled() > record.filled() and is_header(r.cells, options, False, True)
                for r in below
            )
            return i + is_upper
        if not alone and (narrow or _is_data(record)):
            break
    return None


def _is_narrow(records: list[Record]) -> bool:
    return sum(record.filled() == 1 for record in records[:100]) > len(records[:100]) / 2


def _is_data(record: Record) -> bool:
    cells = [cell for cell in record.cells if not isinstance(cell, Merged)]
    lemma, form = cells[:2]
    if lemma and not looks_like_tags(lemma) and any(map(looks_like_tags, cells[1:])):
        return True
    return lemma != form and lemma[:2] == form[:2] and alike([lemma], [form])


def _without_known_header(
    records: list[Record], given: Roles, name: str, options: ReadOptions, typed: bool
) -> Layout:
    titles = 0
    while not typed and not _is_narrow(records) and records[titles].filled() == 1:
        titles += 1
    data, notes = records[titles:], tuple[str, ...]()
    table = transpose([record.cells for record in data])
    roles = given or _guess(table, name, options)
    if options.header is None and not typed and data[1:]:
        guessed = given or roles | _like_features(roles, table)
        used: Roles = {i: role for i, role in guessed.items() if role is not Role.UNUSED}
        verdict = is_header_in_other_words([record.cells for record in data], used)
        if verdict and not any({*parse_tags(c)} & options.known_tags for c in data[0].cells):
            named = {i: role for i, role in roles.items() if given or role is not Role.TAGS}
            return _finish(named, data[0].cells, data[:1], data[1:], name, options)
        if verdict is None:
            advice = f"if it is a header, pass {option('header', data[0].line)}"
            notes = (f"Line {data[0].line} is read as a row: {advice}.",)
    is_tagged = not {*roles.values()}.isdisjoint([Role.TAGS, Role.FEATURE, Role.ANALYSIS])
    while titles and not _is_title(records[titles - 1], records[titles], data, is_tagged):
        titles -= 1
    layout = _finish(roles, [], [], records[titles:], name, options)
    return layout._replace(notes=(*notes, *layout.notes))


def _like_features(roles: Roles, table: Columns) -> Roles:
    """The spare columns whose few values would show a heading above them to be none of theirs."""
    lemmas = table[next(i for i, role in roles.items() if role in (Role.LEMMA, Role.ANALYSIS))]
    taken = roles | our_columns([""] * len(table), table)
    spare = (i for i in range(len(table)) if i not in taken)
    return {i: Role.FEATURE for i in spare if could_be_feature("", table[i], lemmas)}


def _is_title(record: Record, following: Record, data: list[Record], is_tagged: bool) -> bool:
    """A lone word is otherwise a row that lacks its form, or its tags."""
    text, stands_apart = "".join(dict.fromkeys(record.cells)), following.line > record.line + 1
    if not is_tagged:
        return " " in text and stands_apart
    is_capital = text[:1].isupper() and not mostly([r.cell(0)[:1] for r in data], str.isupper)
    return " " in text or stands_apart or is_capital


def _guess(table: Columns, name: str, options: ReadOptions) -> Roles:
    ours = our_columns([""] * len(table), table)
    return guess_roles(table[: min(ours, default=len(table))], name, options)


def _check_cells(headings: Cells, roles: Roles, name: str) -> None:
    seen: dict[tuple[str, ...], int] = {}
    for i in sorted(i for i in roles if roles[i] is Role.CELL):
        if i >= len(headings) or not headings[i]:
            raise InputError(f"{name}: column {i + 1} holds forms, but has no tags as its heading")
        if (other := seen.setdefault(tuple(headings[i].upper().split()), i)) != i:
            cause = f'columns {other + 1} and {i + 1} are both headed "{headings[i]}"'
            raise Ambiguous(name, cause, "Give each its own tags")


def _refuse_several_tables(sheet: Sheet, data: list[Record], name: str) -> None:
    """Refuse a sheet whose headings come again over other words, which would be taken for forms."""
    for record in data:
        is_same = [cell == record.cell(i) for i, cell in enumerate(sheet.headings) if cell]
        again = sum(record.cell(i) == sheet.headings[i] != "" for i in sheet.roles)
        if again > 1 and not all(is_same):
            raise InputError(
                f"{name}, line {record.line}: the headings come again, as if of another table: "
                "give each word one row, under one header"
            )


def _finish(
    roles: Roles,
    headings: Cells,
    header: list[Record],
    data: list[Record],
    name: str,
    options: ReadOptions,
) -> Layout:
    table = transpose([record.cells for record in data], max(len(headings), max(roles) + 1))
    headings = [*headings, *[""] * (len(table) - len(headings))]
    roles, notes = roles | _unclaimed(our_columns(headings, table), roles), list[str]()
    if not options.columns:
        roles, notes = complete(roles, headings, table, name, options)
        if codes := _category_columns(roles, table):
            roles |= dict.fromkeys(codes, Role.UNUSED)
            notes.append("The categories of segmented words are unused, as new words have none.")
    roles = bind_tags(roles, headings, table)
    if options.like and not header:  # Its features keep their names.
        names = iter(options.like.feature_names().values())
        headings = [
            next(names, "") if roles.get(i) is Role.FEATURE else "" for i in range(len(table))
        ]
    return Layout(_columns(roles, headings, table), header, data, tuple(notes))


def _category_columns(roles: Roles, table: Columns) -> list[int]:
    """Beside segmented words, the columns with codes such as 010 for the kinds of their morphs."""
    if not any(are_segmented(table[i]) for i, role in roles.items() if role is Role.FORM):
        return []
    tags = (i for i, role in roles.items() if role in (Role.TAGS, Role.FEATURE, Role.COUNT))
    return [i for i in tags if {*"".join(table[i])} <= {*"01"}]


def _unclaimed(new: Roles, roles: Roles) -> Roles:
    return {i: role for i, role in new.items() if roles.get(i, Role.UNUSED) is Role.UNUSED}


def _columns(roles: Roles, headings: Cells, table: Columns) -> tuple[Column, ...]:
    last = max(i for i in range(len(table)) if i in roles or headings[i] or any(table[i]))
    return tuple(Column(roles.get(i, Role.UNUSED), str(headings[i])) for i in range(last + 1))
