"""The reading of a wide sheet in which no column has most words, so that none is their lemma."""

from collections import Counter
from collections.abc import Iterator, Sequence

from onmt_studentforce.data.tags import looks_like_tags, parse_tags
from onmt_studentforce.tables.annotations import resembles
from onmt_studentforce.tables.cells import Record
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.guesses.entries import as_label, read_entries
from onmt_studentforce.tables.layout.candidates import Candidate, are_one_header, joined
from onmt_studentforce.tables.layout.evidence import Columns
from onmt_studentforce.tables.layout.headers import SURE, Roles, remembered, said
from onmt_studentforce.tables.layout.sample import PAIRS, Kind, Sample
from onmt_studentforce.tables.reading import MOST_NAMELESS, Purpose, ReadOptions, Role

Guessed = Counter[str | int]  # the lines with a guess of ours, by the column's label or its number


def count_guesses(head: Sequence[Record], grid: Grid) -> Guessed:
    """Count our guesses among these records. A column that we have filled is still no lemma."""
    cells = filter(None, (record.listed for record in head))
    listed = (entry.label.casefold() for cell in cells for entry in read_entries(cell)[0])
    recorded = grid.record.guesses if grid.record else []
    if recorded and not any(guess.lemma for guess in recorded):  # Its model knew no lemmas.
        return Counter(dict.fromkeys(range(max(len(x.cells) for x in head)), len(head)))
    return Counter([*listed, *(x.column - 1 for x in recorded if x.line <= head[-1].line)])


def is_sparse(sample: Sample, column: int, heading: str, words: int, guessed: Guessed) -> bool:
    """Whether so many words have no given form in a column that it cannot be their lemma."""
    ours = (guessed[column] + guessed[as_label(heading).casefold()]) / sample.step
    return sample.filled[column] - ours < (1 - MOST_NAMELESS) * words


def stand_ins(table: Columns, cells: Sequence[int]) -> list[str]:
    """Take each word's first form, which stands in for its lemma while the sheet is judged."""
    rows = zip(*(table[i] for i in cells), strict=True)
    return [next((x for x in row if any(map(str.isalpha, x))), "") for row in rows]


def without_lemma(
    header: range,
    records: list[Record],
    given: Roles,
    sample: Sample,
    guessed: Guessed,
    options: ReadOptions,
) -> Iterator[Candidate]:
    """Yield the reading with these records as its header and only cells, if the sheet is such."""
    width = len(sample.cells)
    rows = [[*map(record.cell, range(width)), ""] for record in records]
    if not rows or {Role.LEMMA, Role.ANALYSIS} & {*given.values()}:
        return
    headings = joined(rows, range(0))
    roles = given or remembered(headings, options.like)
    if Role.LEMMA in roles.values() and options.purpose is Purpose.FILL:
        return
    are_related = False
    if not roles or Role.LEMMA in roles.values():
        found, are_related = _cells(sample, headings, guessed, options)
        roles = dict.fromkeys(found, Role.CELL)
    cells = [i for i, role in roles.items() if role is Role.CELL]
    if not cells or rows[1:] and not are_one_header(rows, width, cells):
        return
    headings = joined(rows, range(cells[0], cells[-1] + 1))
    columns = zip(*sample.cells, stand_ins(sample.cells, cells), strict=True)
    wider = Sample([Record(0, [*row]) for row in columns], width + 1, sample.known)
    # Beside forms that resemble only each other, a column headed `lemma` holds a gloss or a number.
    doubt = 3 * sum(not headings[i] for i in cells) - SURE * are_related
    yield Candidate(header, headings, said(headings, options), roles, wider, doubt)


def _cells(
    sample: Sample, headings: list[str], guessed: Guessed, options: ReadOptions
) -> tuple[list[int], bool]:
    """Find the columns of forms, and whether their words show that, and not just their headings.

    There are none if one of them is full enough to be the lemma's.
    """
    names = said(headings, options)
    free = [i for i, kind in enumerate(sample.kinds) if kind is not Kind.NUMBERS]
    free = [i for i in free if sample.kinds[i] is not Kind.TAGS or names[i][Role.LEMMA]]
    rows = [*zip(*(sample.words[i] for i in free), strict=True)]
    words, related, unknown = sum(map(any, rows)), list[int](), list[int]()
    for place, i in enumerate(free):
        shared = [row for row in rows if row[place] and row.count("") < len(row) - 1]
        alike = [
            any(resembles(row[place], x) for k, x in enumerate(row) if x and k != place)
            for row in shared[:: 1 + len(shared) // PAIRS]
        ]
        is_form, is_free = 2 * sum(alike) > len(alike), names[i].keys() <= {Role.LEMMA, Role.CELL}
        is_full = not is_sparse(sample, i, headings[i], words, guessed)
        if is_full and is_form:
            return [], False
        has_words = sample.kinds[i] in (Kind.WORDS, Kind.NOTHING) and not is_full
        is_possible = is_form or not alike[2:] or looks_like_tags(headings[i])
        if has_words and is_possible and (is_free or names[i][Role.LEMMA]):
            (related if is_form else unknown).append(i)
    tags = options.known_tags.union(*(parse_tags(headings[i]) for i in related))
    named = [
        i for i in unknown if looks_like_tags(headings[i]) or tags & {*parse_tags(headings[i])}
    ]
    inner = [i for i in unknown if related and related[0] < i < related[-1] and headings[i]]
    cells = sorted({*related, *named, *inner})
    return cells if sum(bool(sample.filled[i]) for i in cells) > 1 else [], len(related) > 1
