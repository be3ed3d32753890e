"""Finds a table's title, header and columns: the best of its possible readings."""

from functools import cache
from typing import NamedTuple

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.layout import candidates
from onmt_studentforce.tables.layout.candidates import Candidate, is_remark
from onmt_studentforce.tables.layout.evidence import mostly, transpose
from onmt_studentforce.tables.layout.features import as_option
from onmt_studentforce.tables.layout.headers import LIKELY, SURE, Roles, said
from onmt_studentforce.tables.layout.no_lemma import (
    count_guesses,
    is_sparse,
    stand_ins,
    without_lemma,
)
from onmt_studentforce.tables.layout.ours import our_columns
from onmt_studentforce.tables.layout.sample import Sample
from onmt_studentforce.tables.layout.scoring import score
from onmt_studentforce.tables.layout.spare import bind_tags, complete
from onmt_studentforce.tables.reading import Ambiguous, Column, Purpose, ReadOptions, Role

CLOSE = 1.0  # points within which a second reading is as good as the best


class Layout(NamedTuple):
    """Where a table's parts are, and what its columns hold."""

    columns: tuple[Column, ...]
    header: list[Record]
    data: list[Record]  # the records below the title and the header
    notes: tuple[str, ...] = ()


def find_layout(
    records: list[Record], grid: Grid, options: ReadOptions, fixed: Roles | None = None
) -> Layout:
    """The best reading of a grid's `records`, which are cleaned and not blank.

    A format whose standard has `fixed` the roles passes those. The user's own win.
    """
    given, last = options.roles or fixed or {}, records[-1]
    name, typed = grid.name, _has_no_title(grid)
    names = [max(x.values()) for x in said(last.cells, options) if x and not records[1:]]
    is_named = (sum(names) > SURE + LIKELY or names[2:]) and options.header is None and not typed
    if is_named or last.line == options.header:
        raise InputError(f"{name} has a header but no rows")
    ranked, top = _ranked(records, grid, given, options)
    if not ranked:
        raise InputError(f"{name}: columns of the role cell need their tags as headings")
    (points, best), notes = ranked[0], list[str]()
    for rival in (rival for other, rival in ranked[1:] if other > points - CLOSE):
        _refuse_if_they_differ(best, rival, name)
    start, roles, headings = best.header.stop, best.roles, best.headings
    if not best.header and not typed and top[start:] and top[start][1] < 0:
        advice = f"if it is a header, pass {option('header', records[start].line)}"
        notes.append(f"Line {records[start].line} is read as a row: {advice}.")
    while not best.header and start and not _is_title(records[start - 1], records[start], best):
        start -= 1
    while best.header and start + 1 < len(records) and is_remark(records[start]):
        start += 1
    table = transpose([record.cells for record in records[start:]], len(headings))
    if not best.has_lemma:
        table[best.lemma] = stand_ins(table, best.forms)
    roles |= {i: x for i, x in our_columns(headings, table).items() if roles.get(i, "-") == "-"}
    notes += [] if given else complete(best, table, name, options)
    roles |= bind_tags(best, table)
    _check(best, records[start:], name, is_given=bool(given))
    if options.like and not best.header:  # Its features keep their names.
        own = dict(
            zip(best.having(Role.FEATURE), options.like.feature_names().values(), strict=False)
        )
        headings = [own.get(i, "") for i in range(len(table))]
    real = range(len(table) - (not best.has_lemma))
    width = 1 + max(i for i in real if i in roles or headings[i] or any(table[i]))
    columns = tuple(Column(roles.get(i, Role.UNUSED), str(headings[i])) for i in range(width))
    return Layout(columns, [records[i] for i in best.header], records[start:], tuple(notes))


def _has_no_title(grid: Grid) -> bool:
    """Whether its rows are typed in Python, or are the entries of a lexicon."""
    return grid.from_python or bool(grid.dialect and grid.dialect.lexicon)


def _ranked(
    records: list[Record], grid: Grid, given: Roles, options: ReadOptions
) -> tuple[list[tuple[float, Candidate]], list[tuple[int, float]]]:
    """All readings with their points, best first, and the `top` that they were scored with."""
    typed, guessed = _has_no_title(grid), count_guesses(records, grid)
    headers = candidates.headers(records, grid.name, options, typed)
    deepest = max(header.stop for header in headers)
    width = max(max(given, default=0) + 1, *(len(record.cells) for record in records))
    sample = cache(lambda start: Sample(records[start:], width, options.known_tags))
    shared = min(deepest, len(records) // 10)  # Many rows are the same ones for all readings.
    found: list[Candidate] = []

    def has_most_lemmas(x: Candidate) -> bool:
        if given or not x.having(Role.CELL) or options.purpose is Purpose.FILL:
            return True
        words = sum(map(any, zip(*(x.sample.words[i] for i in (x.lemma, *x.forms)), strict=True)))
        return not is_sparse(x.sample, x.lemma, x.headings[x.lemma], words, guessed)

    for header in headers:
        own, rows = sample(max(header.stop, shared)), [records[i] for i in header]
        only_cells = [*without_lemma(header, rows, given, own, guessed, options)]
        found, cells = found + only_cells, [i for x in only_cells for i in x.forms]
        for roles in [given, *([] if header or given else candidates.as_trained(width, options))]:
            others = candidates.readings(header, rows, roles, own, options)
            found += (x for x in others if x.lemma not in cells and has_most_lemmas(x))
    if typed and headers[1:] and not headers[0]:  # A long table's header needs names then.
        found = [
            x for x in found if not x.header or x.having(Role.CELL) or sum(map(bool, x.names)) > 1
        ]
    # No title explains a row with several cells.
    top, most = [], max(record.filled() for record in records[: deepest + 1])
    for i, record in enumerate(records[:deepest] if headers[1:] else []):
        as_title = 0 if is_remark(record) else 5 if record.filled() == most > 2 else 1
        as_row = sample(max(i + 1, shared)).as_row(record)
        top.append((as_title * (record.filled() > 1), as_row))
    return sorted(((score(x, top, options), x) for x in found), key=lambda pair: -pair[0]), top


def _refuse_if_they_differ(best: Candidate, rival: Candidate, name: str) -> None:
    """Refuse two readings that learn other things. Any cell of a wide sheet may be its lemma."""
    both = best, rival
    first, second = ([each.lemma] * each.has_lemma + each.forms for each in both)
    is_same = first == second or all(x.having(Role.CELL) for x in both) and {*first} == {*second}
    if not is_same and any(each.sample.filled[i] for each in both for i in each.forms):
        a, b = (as_option(dict.fromkeys(x.sample.closed, Role.FEATURE) | x.roles) for x in both)
        raise Ambiguous(name, "two readings fit as well", f"Pass {a} or {b}")


def _is_title(record: Record, following: Record, best: Candidate) -> bool:
    """A lone word is otherwise a row that lacks its form, or its tags."""
    text, stands_apart = max(record.cells, key=len), following.line > record.line + 1
    if is_remark(record) or not best.having(Role.TAGS, Role.FEATURE, Role.ANALYSIS):
        return is_remark(record) or " " in text and stands_apart
    is_capital = text[:1].isupper() and not mostly(best.sample.cells[0], lambda x: x[0].isupper())
    return " " in text or stands_apart or is_capital


def _check(best: Candidate, data: list[Record], name: str, is_given: bool) -> None:
    """Refuse cells that are not told apart, and headings that come again over other words."""

    def ends_in_a_tag(cell: str) -> bool:
        head, _, last = cell.rpartition(" ")
        return head != head.upper() and last.isupper() and looks_like_tags(last)

    if not best.header and not is_given and mostly(best.sample.cells[best.lemma], ends_in_a_tag):
        raise InputError(f"{name}: separate the cells with tabs or commas, not with spaces")
    cells, words, seen = best.having(Role.CELL), [best.lemma, *best.forms], dict[object, int]()
    for i, heading in enumerate(best.headings):
        if i in cells and not heading:
            raise InputError(f"{name}: column {i + 1} holds forms, but has no tags as its heading")
        both = {i, other := seen.setdefault(tuple(heading.upper().split()), i)}
        is_open = not (is_given or cells or both.isdisjoint(words) or best.having(Role.VARIANT))
        if heading and other != i and (both <= {*cells} or is_open):
            cause = f'columns {other + 1} and {i + 1} are both headed "{heading}"'
            raise Ambiguous(name, cause, "Give each its own tags" if cells else "")
    top = [cell.casefold() for cell in (best.headings if best.header else data[0].cells)]
    is_tagged = not best.header and all(looks_like_tags(data[0].cell(i)) for i in words)
    for record in data[not best.header :] if cells or is_tagged else []:
        same = [i for i, cell in enumerate(top) if cell and record.cell(i).casefold() == cell]
        if len({*same} & {*words}) > 1 and len(same) < len(top) - top.count(""):
            raise InputError(
                f"{name}, line {record.line}: the headings come again, as if of another table: "
                "give each word one row, under one header"
            )
