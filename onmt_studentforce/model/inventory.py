"""The tags that a table has shown, by which the tags of other rows are understood."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tag_order import features
from onmt_studentforce.data.tags import (
    Tags,
    feature_name,
    listed_tags,
    name_of,
    normal_tag,
    parse_tags,
    split_tags,
    value_of,
)
from onmt_studentforce.tables.reading import Reading, Role


class ReadTags(NamedTuple):
    """A row's tags, as a table of this inventory would have them."""

    tags: Tags
    ordered: Tags  # as they were written, if their order can matter
    unseen: Tags
    lacking: tuple[str, ...]  # the names of features that the table always had


class Inventory:
    """One table's tag sets."""

    def __init__(self, tag_sets: Iterable[str], reading: Reading) -> None:
        self.order = reading.order
        self.sets = {parse_tags(text, self.order): text for text in tag_sets}
        self.tags = frozenset(tag for tags in self.sets for tag in tags)
        self.features = [normal_tag(feature_name(n)) for n in reading.feature_names().values()]
        self.by_value: dict[str, set[str]] = defaultdict(set)
        for tag in {tag for text in self.sets.values() for tag in listed_tags(text)}:
            self.by_value[value_of(tag)].add(tag)
        self.required = {  # the features that no row has left blank, with their values
            name: {tag for tag in self.tags if tag.startswith(f"{name}=")}
            for name in self.features
            if self.sets and all(any(t.startswith(f"{name}=") for t in tags) for tags in self.sets)
        }
        cells = [reading.columns[i].name for i in reading.find(Role.CELL)]
        if cells:  # A sheet's sets come in the order of its columns.
            places = {parse_tags(cell, self.order): i for i, cell in enumerate(cells)}
            own = {
                tags: tuple(t for t in tags if name_of(t) not in self.features)
                for tags in self.sets
            }
            self.sets = dict(sorted(self.sets.items(), key=lambda x: places.get(own[x[0]], 0)))
        self.only_cell = parse_tags(cells[0]) if len(cells) == 1 else ()  # It goes without saying.
        ordered = (features(text, self.order) for text in self.sets.values() if self.order)
        self.precedes = {pair for tags in ordered for pair in combinations(tags, 2)}
        self._read: dict[str, ReadTags] = {}

    @classmethod
    def of(cls, rows: Iterable[Row], reading: Reading) -> "Inventory":
        """The inventory of a table's rows."""
        return cls(sorted({row.written_tags for row in rows} - {""}), reading)

    def adopt(self, rows: Iterable[Row]) -> list[Row]:
        """Another table's rows, with their tags as this table would have them."""
        return list(map(self.adopted, rows))

    def adopted(self, row: Row) -> Row:
        """Another table's row, with its tags as this table would have them."""
        tags = self.read(row.written_tags).tags
        return row if tags == row.tags else row._replace(tags=tags)

    def read(self, written: str) -> ReadTags:
        """Understand written tags. A feature with only one value goes without saying."""
        if written not in self._read:
            listed = listed_tags(";".join(map(self._undotted, split_tags(written))))
            text = ";".join(self._resolve(tag, i, len(listed)) for i, tag in enumerate(listed))
            tags, lacking = {*parse_tags(text, self.order), *self.only_cell}, []
            for name, values in self.required.items():
                if any(name_of(tag) == name for tag in tags):
                    continue
                if len(values) == 1:
                    tags |= values
                else:
                    lacking.append(name)
            self._read[written] = ReadTags(
                tags=tuple(sorted(tags)),
                ordered=features(text, self.order) if self.order else (),
                unseen=tuple(sorted(tags - self.tags)),
                lacking=tuple(lacking),
            )
        return self._read[written]

    def _undotted(self, tag: str) -> str:
        """`nom.pl`, as Paralex and glosses write a cell, is two tags unless it is known as one."""
        whole, parts = normal_tag(tag), normal_tag(tag).split(".")
        is_several = whole not in self.by_value and all(x in self.by_value for x in parts)
        return ";".join(parts) if is_several else tag

    def _resolve(self, tag: str, place: int, count: int) -> str:
        """`PAST` may stand for `TENSE=PAST`, and the reverse, where nothing else is meant."""
        name, options = name_of(tag), self.by_value.get(value_of(tag), set())
        if tag in options or name in self.features:
            return tag
        if name:  # It is a bare tag whose order does not matter, or has its name cut short.
            options = {
                other
                for other in options
                if (
                    name_of(other).startswith((name, "FEATURE_")) or name.startswith(name_of(other))
                )
                and not any(other in group for group in self.order)
            }
        if len(options) > 1 and count == len(self.features):
            options = options & {f"{self.features[place]}={value_of(tag)}"}
        return min(options) if len(options) == 1 else tag
