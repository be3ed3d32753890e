"""What a column's cells say of it. A column here is a list of cleaned cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rapidfuzz.distance import Indel

from onmt_studentforce.data.tags import looks_like_tags, parse_tags, split_tags
from onmt_studentforce.tables.files.text import SAMPLE
from onmt_studentforce.tables.signs import is_mark

Cells = Sequence[str]
Columns = list[list[str]]  # a table's, without its header
ALIKE = 0.15  # the likeness above which two columns hold forms of the same words
NUMBER = re.compile(r"[-+\d.,eE:/ ]*\d")


def transpose(rows: Sequence[Cells], least: int = 0) -> list[list[str]]:
    """The columns, at least `least` of them, with short rows filled up."""
    width = max([least, *map(len, rows)])
    return [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]


def mostly(column: Cells, test: Callable[[str], object]) -> bool:
    """Whether most of the cells that are not empty pass the test."""
    cells = list(filter(None, column))
    cells = cells[:: 1 + len(cells) // SAMPLE]
    return sum(count for cell, count in Counter(cells).items() if test(cell)) > 0.6 * len(cells)


def likeness(first: Cells, second: Cells) -> float:
    """How much more two columns resemble each other within a row than across rows."""
    pairs = [pair for pair in zip(first, second, strict=True) if all(pair)]
    pairs = [
        (a.casefold(), b.casefold())
        for a, b in pairs[:: 1 + len(pairs) // 200]
        if not is_mark(a) and not is_mark(b)
    ]
    if not pairs:
        return 0
    half, similarity = len(pairs) // 2, Indel.normalized_similarity
    crossed = zip(pairs, pairs[half:] + pairs[:half], strict=True)
    across = [similarity(a, b) for (a, _), (other, b) in crossed if a != other]
    across = across or [0.2 + 0.1 / len(pairs)]  # what any two words have in common
    return sum(similarity(*pair) for pair in pairs) / len(pairs) - sum(across) / len(across)


def alike(first: Cells, second: Cells) -> bool:
    """Whether the second column holds forms of the first one's words."""
    return likeness(first, second) > ALIKE and not mostly(second, NUMBER.fullmatch)


def has_few_values(column: Cells, lemmas: Cells) -> bool:
    """Whether several words share each value, as they do a tense but not a gloss.

    Where the words are very few, it is enough that values recur, and differ within a word.
    """
    uses = {(cell.casefold(), lemma) for cell, lemma in zip(column, lemmas, strict=True) if cell}
    values = {cell for cell, _ in uses}
    is_count = len(values) > 30 and mostly(column, NUMBER.fullmatch)
    words = len({*lemmas})
    is_shared = (
        len(values) <= len(uses) / 1.5
        or words < min(3, len(uses))
        and len(values) <= len(column) / 2
    )
    return bool(values) and is_shared and not is_count and not mostly(column, _is_prose)


def _is_prose(cell: str) -> bool:
    return cell.count(" ") > 5 or bool(re.search(r"\d{4}-\d\d", cell))


def holds_tags(column: Cells, known: frozenset[str] = frozenset()) -> bool:
    """Whether most cells are `known` tags, or look like tags and have no word of their own."""
    cells = {*column[:SAMPLE]} - {""}
    uses = Counter(re.findall(r"\w+", " ".join(cells))) if len(cells) > 7 else {}

    def is_tags(cell: str) -> bool:
        if known and any(
            known >= {*parse_tags(x)} != set() for x in (cell, cell.replace(".", ";"))
        ):
            return True
        own = (
            x
            for x in re.findall(r"\w+", cell)
            if uses.get(x) == 1 and x[1:].islower() and x.isalpha()
        )
        return looks_like_tags(cell) and all(map(looks_like_tags, own))

    return mostly(column, is_tags) and {cell.lower() for cell in cells} != {"y", "n"}


def holds_tag_sets(column: Cells) -> bool:
    """Whether most cells have several tags, as `V;PST` has."""
    return mostly(column, lambda cell: looks_like_tags(cell) and len(split_tags(cell)) > 1)


def holds_confidences(column: Cells) -> bool:
    """Whether these are confidences as we write them, or without their last zeros."""
    shares = all(re.fullmatch(r"0([.,]\d{1,3})?|1([.,]0+)?", cell) for cell in column if cell)
    return shares and any(len(cell) == 5 for cell in column)


def holds_grammar(column: Cells) -> bool:
    """Whether the values are names of grammar, as `SG` and `past` are, but `y` and `n` are not."""
    values = list({*column} - {""})
    is_tagged = [looks_like_tags(value) and len(value) > 1 for value in values[:SAMPLE]]
    return 2 * sum(is_tagged) > len(is_tagged)


def as_count(cell: str) -> int | None:
    """The whole number in a cell, also as `1,200` or `12.0`, or None if it holds none."""
    if re.fullmatch(r"\d{1,3}([,. \xa0]\d{3})+", cell):
        cell = re.sub(r"\D", "", cell)
    return int(match[1]) if (match := re.fullmatch(r"(\d{1,15})([.,]0+)?", cell)) else None
