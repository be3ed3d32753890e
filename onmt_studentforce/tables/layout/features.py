"""Which of a table's spare columns are features: by their names, by evidence, or by need."""

from collections import defaultdict

from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.layout import evidence
from onmt_studentforce.tables.layout.candidates import Candidate
from onmt_studentforce.tables.layout.evidence import NUMBER, Columns, alike, holds_grammar, mostly
from onmt_studentforce.tables.layout.headers import is_grammar, plain
from onmt_studentforce.tables.reading import Ambiguous, Role, nameable
from onmt_studentforce.tables.signs import is_mark

# A column is a feature if a shuffled one does as well this seldom. The second level is for a
# sparse table in which nothing else says which form is meant, so that some column has to.
BY_CHANCE, BY_CHANCE_IF_NEEDED = 0.0005, 0.1
SPARSE = 3  # rows for a word


class FeatureSearch:
    """The search among one table's columns, whose lemma, forms and tags have their roles."""

    def __init__(self, reading: Candidate, table: Columns, name: str) -> None:
        self._reading, self._table, self._name = reading, table, name
        self._lemmas, self._tags = table[reading.lemma], reading.having(Role.TAGS, Role.FEATURE)
        # Tags that stand in one place are meant to be complete.
        self._has_tag_sets = bool(reading.having(Role.ANALYSIS)) or any(
            reading.header or evidence.holds_tag_sets(table[i]) for i in reading.having(Role.TAGS)
        )
        self.notes: list[str] = []

    def features(self, spare: list[int]) -> list[int]:
        """Those of the `spare` columns that are features.

        Raises:
            Ambiguous: An unused column is all that tells many cells apart.
        """
        table, headings, forms = self._table, self._reading.headings, self._reading.forms
        few = [i for i in spare if evidence.has_few_values(table[i], self._lemmas)]
        named = [i for i in spare if is_grammar(headings[i]) or holds_grammar(table[i])]
        named = [i for i in named if i in few or len({*table[i]}) < 10 or holds_grammar(table[i])]
        tags = self._reading.having(Role.TAGS, Role.ANALYSIS)
        found = [i for i in named if not self._has_tag_sets or self._varies_within(i, tags)]
        undecided = [i for i in few if i not in named and not alike(self._lemmas, table[i])]
        if not forms:  # Nothing can be tested, and the cells are to be kept apart.
            return found if self._has_tag_sets else sorted(found + undecided)
        for i in undecided:
            found += [i] * self._helps(i, found)
        for i in undecided if {*undecided} & {*found} else []:  # One may show only beside another.
            found += [i] * (i not in found and self._helps(i, found))
        needed = [i for i in undecided if i not in found and not self._has_tag_sets]
        for i in needed[::-1]:
            if not self._is_needed(i, found + [k for k in needed if k != i]):
                needed.remove(i)
        found = sorted(found + needed)
        for i in (i for i in spare if i not in found and not self._reading.having(Role.CELL)):
            self._check_unused(i, found, i in few)
        return found

    def _keys(self, columns: list[int]) -> list[tuple[str, ...]]:
        folded = ([cell.casefold() for cell in self._table[i]] for i in columns)
        return list(zip(*folded, strict=True)) or [()] * len(self._lemmas)

    def _varies_within(self, column: int, others: list[int]) -> bool:
        return len({*self._keys([*others, column])}) > len({*self._keys(others)})

    def _helps(self, column: int, features: list[int]) -> bool:
        """Whether words that share a value inflect more alike, in one cell, than by chance."""
        reading, lemmas = self._reading, self._lemmas
        of_cell = [i for i in features if self._varies_within(i, [reading.lemma])]
        chance = self._chance(column, self._tags + of_cell)
        is_named = self._has_tag_sets or any(map(is_grammar, reading.headings))
        is_sparse = len(lemmas) < SPARSE * len({*lemmas}) and not reading.having(Role.CELL)
        if is_sparse and not is_named and alike(lemmas, self._table[reading.forms[0]]):
            return min(chance, self._chance(column, [])) <= BY_CHANCE_IF_NEEDED
        return chance <= BY_CHANCE

    def _chance(self, column: int, cell_columns: list[int]) -> float:
        from onmt_studentforce.tables.layout.association import Observation, chance_of

        rows = list(zip(self._lemmas, self._keys(cell_columns), self._table[column], strict=True))
        return chance_of(
            Observation(lemma, form, (i, cell), value.casefold())
            for i in self._reading.forms
            for (lemma, cell, value), form in zip(rows, self._table[i], strict=True)
            if lemma and form and not is_mark(form)
        )

    def _parted(self, column: int, features: list[int]) -> tuple[list[list[int]], int]:
        """Of the groups of rows that differ only in their forms: those that it parts, and all."""
        groups: dict[object, list[int]] = defaultdict(list)
        for row, key in enumerate(self._keys([self._reading.lemma, *self._tags, *features])):
            groups[key if key[0] else row].append(row)
        forms = [self._table[i] for i in self._reading.forms]
        shared = (rows for rows in groups.values() if rows[1:])
        clashes = [x for x in shared if any(len({own[i] for i in x} - {""}) > 1 for own in forms)]
        return [x for x in clashes if len({self._table[column][i] for i in x}) > 1], len(clashes)

    def _is_needed(self, column: int, features: list[int]) -> bool:
        """Whether it parts nearly all clashes, and they are many."""
        parted, clashes = self._parted(column, features)
        return len(parted) >= 0.9 * clashes and 4 * sum(map(len, parted)) > len(self._lemmas)

    def _check_unused(self, column: int, features: list[int], is_few: bool) -> None:
        """Refuse an unused column that tells most cells apart, and name one that tells some."""
        cells, forms = self._table[column], self._table[self._reading.forms[0]]
        heading, (parted, _) = self._reading.headings[column], self._parted(column, features)
        # A row's number or its transcription is no feature.
        is_own = plain(heading).endswith("id") or mostly(cells, NUMBER.fullmatch)
        if not parted or not is_few and (is_own or alike(forms, cells)):
            return
        first, second, *_ = dict.fromkeys(filter(None, (forms[row] for row in parted[0])))
        if self._is_needed(column, features):
            roles = self._reading.roles | dict.fromkeys(features, Role.FEATURE)
            raise Ambiguous(
                self._name,
                f"only column {f'{column + 1} {heading}'.strip()} tells {first} from {second}",
                f"If it is a feature, pass {as_option(roles | {column: Role.FEATURE})}. If both "
                f"are right forms of one cell, pass {as_option(roles | {column: Role.UNUSED})}",
            )
        variants = f"Forms such as {first} and {second} are read as variants of one cell"
        self.notes += [f"{variants}, though column {column + 1} differs."] * is_few


def as_option(roles: dict[int, Role]) -> str:
    """The option that names these roles."""
    listed = nameable([roles.get(i, Role.UNUSED) for i in range(max(roles) + 1)])
    return option("columns", ",".join(listed))
