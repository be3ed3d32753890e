"""Lists a table's possible readings: each header, with each column as lemma, long and wide."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from onmt_studentforce.data.tags import looks_like_tags, parse_tags
from onmt_studentforce.support.errors import NeedsOption
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.cells import Merged, Record
from onmt_studentforce.tables.layout.evidence import alike, holds_tags
from onmt_studentforce.tables.layout.headers import SURE, Roles, is_language, remembered, said
from onmt_studentforce.tables.layout.ours import our_columns
from onmt_studentforce.tables.layout.sample import RELATED, Kind, Sample
from onmt_studentforce.tables.reading import OURS, Purpose, ReadOptions, Role
from onmt_studentforce.tables.signs import looks_spaced

TITLE_ROWS = 30  # A header is looked for among this many filled rows.
MOST_TRIED = 6  # columns as the lemma's or the form's, besides those that a heading names
HEADER_ROWS = 3


class Candidate(NamedTuple):
    """One possible reading. Features are found later, among the columns that it leaves."""

    header: range  # of the records. With none, it stands empty where the rows begin.
    headings: list[str]
    names: list[Counter[Role]]  # what each of those says
    roles: Roles
    sample: Sample
    doubt: float = 0  # the points against it, where a column is taken against the evidence

    def having(self, *roles: Role) -> list[int]:
        """The columns with one of these roles."""
        return sorted(i for i, role in self.roles.items() if role in roles)

    @property
    def lemma(self) -> int:
        """The lemma's column. Where there is none, the sample's last stands in for it."""
        return next(iter(self.having(Role.LEMMA, Role.ANALYSIS)), len(self.headings) - 1)

    @property
    def has_lemma(self) -> bool:
        """Whether any column holds lemmas."""
        return self.lemma in self.roles

    @property
    def forms(self) -> list[int]:
        """The columns of forms."""
        return self.having(Role.FORM, Role.CELL)


def headers(records: list[Record], name: str, options: ReadOptions, typed: bool) -> list[range]:
    """The records that may be the header: the first, the first full ones, and any with names."""
    lone = [record.filled() == 1 or is_remark(record) for record in records[:100]]
    first, at = 0 if typed or sum(lone) > len(lone) / 2 else lone.index(False), None
    if options.header or not records[0].line:  # Line 0 has the keys of mappings.
        at = next((i for i, r in enumerate(records) if r.line == (options.header or 0)), None)
        if at is None:
            raise NeedsOption(f"{name}: {option('header', options.header)} names an empty line")
    top, width = records[:TITLE_ROWS], max(record.filled() for record in records[:200])
    full = at or next((i for i, r in enumerate(top) if r.filled() >= max(2, width / 2)), first)
    named = [i for i, r in enumerate(top) if any(x[Role.LEMMA] for x in said(r.cells, options))]
    ends = {0, first, *range(full, full + HEADER_ROWS), *(i for i in named if top[i].filled() > 1)}
    ends = {end for end in ends if end + 1 < len(records) and (end or not first)}
    runs = [
        range(end - n, end + 1) for end in sorted(ends) for n in range(min(HEADER_ROWS, end + 1))
    ]
    runs = [run for run in runs if records[run[-1]].line - records[run[0]].line < len(run)]
    if at is not None:
        return [run for run in runs if at in run and (records[0].line or len(run) == 1)]
    runs = [run for run in runs if not typed or not run.start and width > 1]
    return [range(first, first), *(runs if options.header is None else [])]


def is_remark(record: Record) -> bool:
    """Whether a record on top begins with `#`, and has no tags, phones or form of that word."""
    word, *rest = record.cells
    own = (looks_like_tags(x) or looks_spaced([x]) or word[2:] and word[1:3] in x[:3] for x in rest)
    return word.startswith("#") and len(word) > 1 and not any(own)


def readings(
    header: range, records: list[Record], given: Roles, sample: Sample, options: ReadOptions
) -> Iterator[Candidate]:
    """The readings with these records as their header, and with any roles that are `given`."""
    width = len(sample.cells)
    rows = [[record.cell(i) for i in range(width)] for record in records]
    headings = joined(rows, range(0)) if rows else [""] * width
    base = Candidate(header, headings, said(headings, options), given, sample)
    if given and Role.CELL not in given.values():
        yield from [base] if len(rows) < 2 else []
        return
    if given and not base.has_lemma:
        return
    for lemma in [base.lemma] if given else _tried(base, Role.LEMMA, options):
        role = Role.ANALYSIS if sample.kinds[lemma] is Kind.ANALYSES else Role.LEMMA
        if len(rows) < 2 and not given:
            yield from _long(base._replace(roles={lemma: role}), options)
        if rows and role is Role.LEMMA:
            yield from _wide(base._replace(roles=given or {lemma: role}), rows, options)


def _tried(base: Candidate, role: Role, options: ReadOptions) -> list[int]:
    """The columns that are named so, the first ones and the fullest ones."""
    sample, ours = base.sample, our_columns(base.headings, base.sample.cells)
    free = [i for i in range(len(sample.cells)) if i not in ours and i not in base.roles]
    words = [i for i in free if sample.kinds[i] in (Kind.WORDS, Kind.PHONES, Kind.ANALYSES)]
    fullest = sorted(words, key=lambda i: -sample.sizes[i])[:MOST_TRIED]
    named = (i for i in free if base.names[i][role])
    return sorted({*named, *(words or free)[:MOST_TRIED], *fullest})


def _long(base: Candidate, options: ReadOptions) -> Iterator[Candidate]:
    """The readings with a row for each form: with each column as the form's, and with none."""
    sample, lemma, known = base.sample, base.lemma, remembered(base.headings, options.like)
    forms = _tried(base, Role.FORM, options)
    if not base.header:
        forms += [i for i, count in enumerate(sample.filled) if i > lemma and not count][:1]
    elif options.purpose is Purpose.FILL:  # No column of the user's is written over.
        forms = [i for i in forms if base.names[i][Role.FORM]]
    others = {i: x for i, x in known.items() if x not in (Role.LEMMA, Role.FORM, Role.CELL)}
    for form in [None, *dict.fromkeys(forms)]:
        roles = others | base.roles | ({} if form is None else {form: Role.FORM})
        free = [i for i in range(len(sample.cells)) if i not in roles]
        tags = [i for i in free if base.names[i][Role.TAGS] >= SURE]
        if not tags and {Role.TAGS, Role.FEATURE}.isdisjoint(others.values()):
            tags = [i for i in free if _may_be_tags(base, i)]
        yield base._replace(roles=roles | dict.fromkeys(tags, Role.TAGS))


def _may_be_tags(base: Candidate, column: int) -> bool:
    """Under a header, a column of single tags is a feature. A gloss may be a translation."""
    names, sample = base.names[column], base.sample
    if names[Role.TAGS]:
        return not names[Role.UNUSED] or sample.few(base.lemma, column) or sample.has_sets(column)
    is_whole = not base.header or not names and sample.has_sets(column)
    return sample.kinds[column] is Kind.TAGS and is_whole


def as_trained(width: int, options: ReadOptions) -> Iterator[Roles]:
    """The roles of a model's own table, perhaps without its unused columns or its forms."""
    had = [role for role in options.like.roles if role not in OURS] if options.like else []
    spare = Role.UNUSED, Role.COUNT, Role.VARIANT
    for lacking in [(), spare, (Role.FORM,), (Role.FORM, *spare)] if had else []:
        roles = dict(enumerate(role for role in had if role not in lacking))
        if len(roles) <= width and Role.CELL not in had:
            yield roles


def _wide(base: Candidate, rows: list[list[str]], options: ReadOptions) -> Iterator[Candidate]:
    """The reading with a column for each cell, and that with the most doubtful column otherwise."""
    lemma, given = base.lemma, base.forms
    related = given or [i for i, fit in base.sample.fits(lemma).items() if fit > RELATED]
    own = [cell for i in related if (cell := rows[-1][i])]
    is_named = given or base.names[lemma][Role.LEMMA] or looks_like_tags(rows[-1][lemma])
    is_alike = not is_named and alike([rows[-1][lemma]] * len(own), own)
    if is_alike and base.sample.as_row(Record(0, rows[-1])) >= 0:
        return  # The row is a word's own.
    if rows[1:] and not are_one_header(rows, lemma, related):
        return
    headings = joined(rows, range(min(related, default=0), max(related, default=0) + 1))
    base = base._replace(headings=headings, names=said(headings, options))
    if given:
        yield base
        return
    known = {i: x for i, x in remembered(headings, options.like).items() if x is not Role.LEMMA}
    points = {i: x for i, x in _cell_points(base, related, options).items() if i not in known}
    cells, ranked = (
        {i for i in points if points[i] > 0},
        sorted((abs(points[i]), i) for i in points),
    )
    for own_cells, doubt in [(cells, 0.0), *((cells ^ {i}, doubt) for doubt, i in ranked[:1])]:
        roles = known | dict.fromkeys(own_cells, Role.CELL) | base.roles
        names = [headings[i] for i, role in roles.items() if role is Role.CELL]
        is_tagged = Role.CELL in known.values() or holds_tags(names, options.known_tags)
        was_long = options.like and Role.CELL not in options.like.roles
        if names and is_tagged or names[1:] and not was_long:
            yield base._replace(roles=roles, doubt=doubt)


def _cell_points(base: Candidate, related: list[int], options: ReadOptions) -> dict[int, float]:
    """For each column that may hold a cell's forms, the points by which it does."""
    sample, lemma, headings, points = base.sample, base.lemma, base.headings, {}
    words = options.known_tags.union(*(parse_tags(headings[i]) for i in related))
    has_others = not all(is_language(headings[i]) for i in related)
    for i, fit in sample.fits(lemma).items():
        tags, names, kind = {*parse_tags(headings[i])}, base.names[i], sample.kinds[i]
        is_known, is_empty = options.known_tags >= tags != set(), kind is Kind.NOTHING
        is_other = not is_known and bool(names.keys() - {Role.LEMMA, Role.COUNT, Role.VARIANT})
        has_no_forms = kind is Kind.ANALYSES or not fit and not is_empty and i not in sample.anchors
        if is_other or has_no_forms or is_empty and not tags or sample.few(lemma, i):
            continue
        is_named = looks_like_tags(headings[i]) or i not in related and not words.isdisjoint(tags)
        is_between = bool(related) and related[0] < i < related[-1]
        evidence = 20 * (fit - RELATED) - 20 * (is_language(headings[i]) and has_others)
        points[i] = max(evidence, -3) + 6 * is_named + is_between * (5 if is_empty else 1.5)
    return points


def are_one_header(rows: list[list[str]], lemma: int, forms: list[int]) -> bool:
    """Whether each upper row has names that span columns of forms, unlike a title or a header."""
    is_open = any(not row[lemma] or isinstance(row[lemma], Merged) for row in rows)
    lower = [rows[-1][i] for i in forms]
    for row in rows[:-1]:
        names = {row[i] for i in forms} - {""}
        is_title = names == {*row} - {""} == {row[0]}
        is_needed = len(names) > 1 or len({*lower}) < len(lower) or is_open and not is_title
        spans = len(names) < sum(map(bool, lower)) or is_open and holds_tags(lower)
        if not (names and is_needed and spans) or is_title:
            return False
    return True


def joined(rows: list[list[str]], forms: range) -> list[str]:
    """Rows of headings as one. In text, a name that spans columns stands over the first only."""
    rows = [list(row) for row in rows]
    for row in rows[:-1] if forms else []:
        is_merged = any(isinstance(cell, Merged) for cell in row)
        for i in range(forms.start + 1, len(row)) if not is_merged else []:
            if not row[i] and rows[-1][i] and (i in forms or rows[-1][i] in rows[-1][:i]):
                row[i] = row[i - 1]
    return [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*rows, strict=True)]
