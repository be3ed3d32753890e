"""Sets a paradigm's cells out in tables, as a grammar would, from their headings alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import mean
from typing import NamedTuple

Label = tuple[str, ...]  # a cell's tags, as they are written
Tag = tuple[str, int]  # with its place, if that matters, as for a subject and an object
Cells = dict[int, tuple[Tag, ...]]  # by their place among the labels
MOST_COLUMNS = 3  # that a phone has room for
MOST_ROWS = 16  # of a table, before it is split
LEAST_FILL = 0.6  # of the grid that a feature's values would span
_PERSON = re.compile(r"(?i)[1-4](sg?|du?|pl?)?")
_KINDS = "MASC", "FEM", "NEUT", "INCL", "EXCL", "INFM", "FORM"  # of a person
_NUMBERS = "SG SING SINGULAR DU DUAL PL PLUR PLURAL"
# The order of grammars, for a table that has none of its own.
_USUAL = (
    "NFIN INF IND SBJV COND POT IMP ACT MID PASS PRS PRES PST PAST FUT IPFV PFV POS NEG INDF DEF "
    "NOM VOC ACC ERG ABS GEN DAT ABL INS LOC MASC FEM NEUT 1 2 3 4 "
    f"1SG 2SG 3SG 1DU 2DU 3DU 1PL 2PL 3PL PSS1S PSS2S PSS3S PSS1P PSS2P PSS3P {_NUMBERS}"
)
_RANKS = {tag: rank for rank, tag in enumerate(_USUAL.split())}


class Section(NamedTuple):
    """One table. A row has its heading and a cell, or None, for each column."""

    caption: str
    columns: list[str]  # One with no heading makes it a list.
    rows: list[tuple[str, list[int | None]]]


def lay_out(labels: Sequence[Label], keeps_order: bool) -> list[Section]:
    """Tables in which each label has one place. Unless it `keeps_order`, SG comes before PL."""
    bare = {frozenset(own) for own in labels}
    is_ordered = len(bare) < len(labels) or any(len({*own}) < len(own) for own in labels)
    cells = {
        i: tuple((tag, place if is_ordered else 0) for place, tag in enumerate(own))
        for i, own in enumerate(labels)
    }
    if len({*labels}) < len(labels):
        return [_listed(cells)]
    features = _features(cells)
    narrow = [values for values in features if len(values) <= MOST_COLUMNS]
    across = min(narrow, key=lambda x: (not _is_number(x), len(x)), default=set())
    rest = {_without(tags, across) for tags in cells.values()}
    others = [values for values in features if values is not across]
    is_split = others and (len(rest) > MOST_ROWS or len(others) > 1 and len(rest) > MOST_ROWS / 2)
    down = (
        (_persons(cells) - across or others[0])
        if is_split
        else {tag for tags in rest for tag in tags}
    )
    tables: dict[tuple[frozenset[Tag], bool], Cells] = defaultdict(dict)
    for i, tags in cells.items():
        tables[frozenset(_without(tags, across | down)), across.isdisjoint(tags)][i] = tags
    sections = [_table(own, down, across, keeps_order) for own in tables.values() if len(own) > 1]
    if not keeps_order:
        sections.sort(key=lambda section: (not section.columns[0], _rank(section.caption)))
    single = {i: tags for own in tables.values() if len(own) == 1 for i, tags in own.items()}
    return sections + ([_listed(single)] if single else [])


def _features(cells: Cells) -> list[set[Tag]]:
    """Groups of tags that take each other's place, with first the one that spans the most."""
    rivals: dict[frozenset[Tag], list[Tag]] = defaultdict(list)
    places: dict[Tag, set[int]] = defaultdict(set)
    for i, tags in cells.items():
        for tag in tags:
            rivals[frozenset(tags) - {tag}].append(tag)
            places[tag].add(i)
    pairs = Counter(pair for own in rivals.values() for pair in combinations(sorted(own[:40]), 2))
    groups = {tag: {tag} for tag in places}
    for (a, b), _ in pairs.most_common():
        if groups[a] is not groups[b] and all(
            places[x].isdisjoint(places[y]) for x in groups[a] for y in groups[b]
        ):
            joined = groups[a] | groups[b]
            groups |= dict.fromkeys(joined, joined)
    ranked = []
    for values in {id(group): group for group in groups.values() if len(group) > 1}.values():
        own = [tags for tags in cells.values() if not values.isdisjoint(tags)]
        fill = len(own) / len(values) / len({frozenset(tags) - values for tags in own})
        place = mean(k for tags in own for k, tag in enumerate(tags) if tag in values)
        if fill >= LEAST_FILL and 2 * len(own) >= len(cells) and len(own) > len(values):
            ranked.append((round(fill * len(own) / len(cells), 1), place, values))
    return [values for *_, values in sorted(ranked, key=lambda x: x[:2], reverse=True)]


def _persons(cells: Cells) -> set[Tag]:
    """The tags of person, with the genders that divide them, if most cells have one."""
    persons = {tag for tags in cells.values() for tag in tags if _PERSON.fullmatch(tag[0])}
    if 2 * sum(not persons.isdisjoint(tags) for tags in cells.values()) < len(cells):
        return set()
    return persons | {tag for tags in cells.values() for tag in tags if tag[0].upper() in _KINDS}


def _table(cells: Cells, down: set[Tag], across: set[Tag], keeps_order: bool) -> Section:
    places = {
        (tuple(x for x in tags if x in down), tuple(x for x in tags if x in across)): i
        for i, tags in cells.items()
    }
    rows, columns = (
        sorted(dict.fromkeys(own), key=lambda tags: [] if keeps_order else _rank(_text(tags)))
        for own in zip(*places, strict=True)
    )
    return Section(
        caption=_text(_without(next(iter(cells.values())), down | across)),
        columns=[*map(_text, columns)],
        rows=[(_text(y), [places.get((y, x)) for x in columns]) for y in rows],
    )


def _listed(cells: Cells) -> Section:
    return Section("", [""], [(_text(tags), [i]) for i, tags in cells.items()])


def _without(tags: tuple[Tag, ...], others: set[Tag]) -> tuple[Tag, ...]:
    return tuple(tag for tag in tags if tag not in others)


def _text(tags: Iterable[Tag]) -> str:
    return " ".join(text for text, _ in tags)


def _is_number(values: set[Tag]) -> bool:
    return all(text.upper() in _NUMBERS.split() for text, _ in values)


def _rank(text: str) -> list[int]:
    return [_RANKS.get(tag, len(_RANKS)) for tag in text.upper().split()]
