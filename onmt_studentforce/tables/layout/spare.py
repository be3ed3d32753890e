"""Roles for the columns that the best reading leaves: variants, a count or features."""

from itertools import pairwise

from onmt_studentforce.data.rows import are_segmented
from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.tables.layout.candidates import Candidate
from onmt_studentforce.tables.layout.evidence import (
    Cells,
    Columns,
    alike,
    as_count,
    holds_tag_sets,
    holds_tags,
    mostly,
)
from onmt_studentforce.tables.layout.features import FeatureSearch
from onmt_studentforce.tables.layout.headers import Roles, is_grammar, plain, says, words_of
from onmt_studentforce.tables.reading import ReadOptions, Role
from onmt_studentforce.tables.signs import looks_spaced


def complete(reading: Candidate, table: Columns, name: str, options: ReadOptions) -> list[str]:
    """Add to the reading's roles those of its spare columns. Returns notes for the user."""
    roles, headings, having = reading.roles, reading.headings, reading.having
    roles |= dict.fromkeys(_variants(reading, table), Role.VARIANT)
    if (
        having(Role.VARIANT)
        and len(cells := having(Role.CELL)) == 1
        and "form" in words_of(headings[cells[0]])
    ):
        roles[cells[0]] = Role.FORM  # The others held its variants.
    spare = [i for i, x in enumerate(table) if i not in (*roles, reading.lemma) and any(x)]
    tags = having(Role.TAGS)
    has_sets = any(holds_tag_sets(table[i]) for i in tags)
    if tags and not has_sets and not any(headings[tags[0] + 1 :]):  # They may lack their quotes.
        rest = [i for i in spare if i > tags[0]]
        pieces = [cell for i in rest for cell in table[i] if cell]
        if any(map(looks_like_tags, pieces)) and mostly(pieces, lambda x: x == x.upper()):
            roles |= dict.fromkeys(rest, Role.TAGS)
    if tags == [0, 2] and reading.lemma == 1 and has_sets:
        roles[0] = Role.FEATURE  # From form to form: these are the tags of the first.
    spare, notes = [i for i in spare if i not in roles], list[str]()
    # With no heading, only the last column of a list of pairs is taken for counts.
    is_list = not reading.header and not tags and len(spare) == 1 and spare[0] > max(roles) > 0
    counts = [i for i in spare if (is_list or reading.names[i][Role.COUNT]) and _counts(table[i])]
    counts = [] if having(Role.COUNT, Role.CELL) else counts[:1]
    # Frequencies have a long tail, which persons and classes lack.
    tail = {i for i in counts if not is_list or max(x := _counts(table[i])) > max(25, 1.5 * len(x))}
    if like := options.like:  # Only features that its table had, and this one lacks, are sought.
        had = len(like.find(Role.FEATURE))
        lacks = had > len(having(Role.FEATURE)) or not had and not having(Role.CELL)
        is_whole = not options.known_tags or having(Role.ANALYSIS) or reading.header and tags
        found = [i for i in spare if lacks and not is_whole and i not in tail]
        found = [
            i for i in found if holds_tags(table[i], options.known_tags) or is_grammar(headings[i])
        ]
    else:
        search = FeatureSearch(reading, table, name)
        found, notes = search.features([i for i in spare if i not in tail]), search.notes
    sets = [i for i in found if holds_tag_sets(table[i]) and not is_grammar(headings[i])]
    roles |= dict.fromkeys(counts, Role.COUNT)
    roles |= {
        i: Role.FEATURE if sets != [i] and (headings[i] or has_sets) else Role.TAGS for i in found
    }
    if any(are_segmented(table[i]) for i in having(Role.FORM)):
        for i in having(Role.TAGS, Role.FEATURE, Role.COUNT):
            if {*"".join(table[i])} <= {*"01"}:
                del roles[i]
                return ["The categories of segmented words are unused, as new words have none."]
    return [] if having(Role.COUNT) else notes


def _counts(column: Cells) -> set[int]:
    """A column's whole numbers, unless it has other cells or just numbers the rows."""
    counts = [as_count(cell) for cell in column if cell]
    numbers = [count for count in counts if count is not None]
    is_numbering = len(numbers) > 3 and all(a < b for a, b in pairwise(numbers))
    return {*numbers} if len(numbers) >= 0.98 * len(counts) and not is_numbering else set()


def _variants(reading: Candidate, table: Columns) -> list[int]:
    """The columns with further forms of a cell: by their headings, or as sparse ones with none."""
    forms, headings, found = reading.forms, reading.headings, list[int]()
    for i in range(min(forms, default=len(table)) + 1, len(table)):
        if reading.roles.get(i, Role.CELL) is not Role.CELL or not (headings[i] or any(table[i])):
            continue
        first, is_named = first_of(i, [k for k in forms if k not in found], headings)
        cells = [a for a, b in zip(table[first or 0], table[i], strict=True) if b]
        is_sparse = 0 < 2 * len(cells) < len(table[i]) - table[first or 0].count("")
        is_sure = is_named or is_sparse and cells.count("") <= len(cells) / 10
        if first is not None and is_sure:
            is_form = alike(table[reading.lemma], table[i]) or looks_spaced(table[i] + cells)
            found += [i] * (is_form or not cells)
    return found


def first_of(column: int, forms: list[int], headings: Cells) -> tuple[int | None, bool]:
    """Which of the `forms` columns this one may have variants of, and whether its heading says so.

    `past (alt.)` does. `past 2` may be a cell of its own, and is one if there is a third.
    """
    own, before = words_of(headings[column]), [i for i in forms if i < column]
    rest = [word for word in own if not says(word)[Role.VARIANT]]
    if not rest or rest != own and says(" ".join(rest))[Role.FORM]:
        is_next = bool(own) or not any(headings[max(before, default=0) + 1 : column])
        return max(before, default=None) if is_next else None, bool(own)
    bare = [word for word in rest if word not in ("2", "3", "4")]
    has_third = [word.replace("2", "3") for word in own] in map(words_of, headings) and bare != rest
    for i in reversed(before) if not has_third or says("".join(bare))[Role.FORM] else []:
        first = words_of(headings[i])
        if first == rest or [word for word in first if word != "1"] == bare != rest:
            return i, rest != own
    return None, False


def bind_tags(reading: Candidate, table: Columns) -> Roles:
    """Several columns of tags are features if they have names, or a value's column matters."""
    columns, headings = reading.having(Role.TAGS), reading.headings
    rows = {*zip(*(table[i] for i in columns), strict=True)} if columns[1:] else set()
    matters = len({tuple(filter(None, row)) for row in rows}) < len(rows)
    named = [i for i in columns if matters or headings[i] and plain(headings[i])[:3] != "tag"]
    return reading.roles | dict.fromkeys(named if named[1:] else [], Role.FEATURE)
