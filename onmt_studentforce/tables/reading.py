"""How a table is read: the role of every column, and the rows that are skipped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from itertools import groupby
from typing import Any, NamedTuple

from onmt_studentforce.data.rows import Notation
from onmt_studentforce.data.tags import Order
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.events import list_lines
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.files.lexicon import Lexicon


class Role(StrEnum):
    """What a column holds. A value is the name that `columns` takes, and that a model stores."""

    LEMMA = "lemma"
    ANALYSIS = "analysis"
    FORM = "form"
    CELL = "cell"
    VARIANT = "variant"
    TAGS = "tags"
    FEATURE = "feature"
    COUNT = "count"
    PREDICTED = "predicted"
    UNUSED = "-"
    CONFIDENCE = "confidence"
    RUNNER_UP = "runner-up"


MOST_NAMELESS = 1 / 3  # of a sheet's words. A column that more of them lack is one cell of many.
OURS = Role.CONFIDENCE, Role.RUNNER_UP  # The roles of the columns that we add, which come by turns.
_SHOWN = {
    Role.ANALYSIS: "lemma+tags",
    Role.CELL: "forms with their tags as the heading",
    Role.VARIANT: "further forms",
    Role.PREDICTED: "predicted form",
    Role.UNUSED: "unused",
    Role.CONFIDENCE: "our confidence",
    Role.RUNNER_UP: "our next best form",
}
_NAMED = {role.value: role for role in Role if role not in OURS}
_NAMED |= dict.fromkeys(["_", "", "skip"], Role.UNUSED)


class Purpose(Enum):
    """What a command wants of a table."""

    LEARN = auto()
    FILL = auto()  # with a model that has been trained
    GOLD = auto()
    PREDICTED = auto()


class Ambiguous(NeedsOption):
    """The roles of a table's columns cannot be told."""

    def __init__(self, name: str, cause: str, advice: str = "") -> None:
        usual = (
            "Head them lemma, form and tags, or name them in order, "
            f"as in {option('columns', 'lemma,form,tags')} (- skips a column)"
        )
        super().__init__(f"{name}: the columns are ambiguous: {cause}. {advice or usual}")


class Column(NamedTuple):
    """A column's role, and its heading."""

    role: Role
    name: str = ""


def nameable(roles: Sequence[Role]) -> list[Role]:
    """The roles as `columns` takes them."""
    return [Role.UNUSED if role in OURS else role for role in roles]


def parse_roles(columns: str | Sequence[str]) -> list[Role]:
    """The roles that the user has named, as a list or with commas between them."""
    listed = columns.split(",") if isinstance(columns, str) else columns
    names = [name.strip().lower() for name in listed]
    roles = [_NAMED[name] for name in names if name in _NAMED]
    lemmas = roles.count(Role.LEMMA) + roles.count(Role.ANALYSIS)
    forms = roles.count(Role.FORM) + (Role.CELL in roles)
    is_early = Role.VARIANT in roles and {Role.FORM, Role.CELL}.isdisjoint(
        roles[: roles.index(Role.VARIANT)]
    )
    if (
        is_early
        or len(roles) < len(names)
        or (lemmas != 1 and (lemmas or roles.count(Role.CELL) < 2))
        or forms > 1
        or roles.count(Role.COUNT) > 1
    ):
        raise InputError(
            f"{option('columns', ','.join(names))}: name one lemma column and one form column, "
            "or several of the role cell with or without a lemma; any variant after its form, any "
            "tags or feature columns and at most one count, with - for the others"
        )
    return roles


@dataclass(frozen=True)
class Reading:
    """One table's layout. A model keeps its training table's, to read other tables by."""

    columns: tuple[Column, ...]
    chosen: bool = False  # The user named the roles.
    sheet: str = ""
    header: tuple[int, ...] = ()  # lines
    notation: Notation = Notation()
    order: Order = ()
    skipped: dict[str, list[int]] = field(default_factory=dict)  # lines, by the reason
    notes: tuple[str, ...] = ()
    lexicon: Lexicon | None = None  # if it is one
    citation: tuple[str, ...] = ()  # the cells that give the lemma, where a table has none
    keeps_stems: bool = False  # Nearly every form resembles its lemma or its word's other forms.
    endings: bool = False  # An ending alone is added to its lemma.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Reading":
        """The inverse of `asdict`, after a trip through JSON."""
        typed: dict[str, Any] = {
            "columns": tuple(Column(Role(role), name) for role, name in values["columns"]),
            "header": tuple(values["header"]),
            "notation": Notation(*values["notation"]),
            "order": tuple(map(tuple, values["order"])),
            "notes": tuple(values["notes"]),
            "citation": tuple(values.get("citation", ())),
        }
        if layout := values.get("lexicon"):
            typed["lexicon"] = Lexicon(*layout)._replace(numbers=tuple(layout[1]))
        return cls(**{**values, **typed})

    @property
    def roles(self) -> list[Role]:
        """The role of each column."""
        return [column.role for column in self.columns]

    @property
    def has_lemmas(self) -> bool:
        """Whether its words have lemmas. Those of a wide sheet may be known only by their forms."""
        return bool(self.find(Role.LEMMA, Role.ANALYSIS)) or not self.find(Role.CELL)

    @property
    def is_of_treebank(self) -> bool:
        """Whether it has the columns of CoNLL-U."""
        return any(column.name == "UPOS" for column in self.columns)

    def find(self, *roles: Role) -> list[int]:
        """The columns that have one of these roles."""
        return [i for i, column in enumerate(self.columns) if column.role in roles]

    def first(self, *roles: Role) -> int | None:
        """The first column that has one of these roles."""
        return next(iter(self.find(*roles)), None)

    def feature_names(self) -> dict[int, str]:
        """The features' names, by column. One with no heading is named by its place among them."""
        found = enumerate(self.find(Role.FEATURE), 1)
        return {i: self.columns[i].name or f"feature {rank}" for rank, i in found}

    def describe(self, name: str, task: str = "") -> list[str]:
        """A line for the columns, and one for what was skipped and the notes, if there are any."""
        spaced = {Role.LEMMA: self.notation.spaced_lemmas, Role.FORM: self.notation.spaced}
        parts = []
        for role, run in groupby(enumerate(self.columns, 1), key=lambda pair: pair[1].role):
            named = [f'{i} "{column.name}"' if column.name else str(i) for i, column in run]
            is_range = len(named) > (2 if role is Role.CELL else 12)
            shown = f"{named[0]} to {named[-1]}" if is_range else ", ".join(named)
            phones = ", in phones" if spaced.get(role) else ""
            parts.append(f"{shown} = {_SHOWN.get(role, role)}{phones}")
        if self.sheet:
            name += f', sheet "{self.sheet}"'
        if task:
            name += f", for {task}"
        lines, rest = [f"Read {name}: column {'; '.join(parts)}."], list(self.notes)
        if not self.has_lemmas:
            rest.insert(0, "No column is the lemma: each word is known by its forms.")
        if skipped := [f"{list_lines(at)} ({reason})" for reason, at in self.skipped.items()]:
            rest.insert(0, f"Skipped {', '.join(skipped)}.")
        return [*lines, " ".join(rest)] if rest else lines


USERS_OPTIONS = "columns", "encoding", "sheet", "header", "letters", "endings"  # of `ReadOptions`


@dataclass(frozen=True)
class ReadOptions:
    """The user's options for reading a table, and then what the command knows of it beforehand."""

    columns: str | Sequence[str] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: int | None = None  # its line, or 0 for none
    letters: str | None = None
    endings: bool = False
    purpose: Purpose = Purpose.LEARN
    like: Reading | None = None  # of a table of the same kind
    known_tags: frozenset[str] = frozenset()  # recognised as tags, whatever they look like

    @property
    def roles(self) -> dict[int, Role]:
        """The roles that the user has named, by column, with any predictions as the forms."""
        given = parse_roles(self.columns) if self.columns else []
        swap = {Role.PREDICTED: Role.UNUSED}
        if self.purpose is Purpose.PREDICTED and Role.PREDICTED in given:
            swap = {Role.PREDICTED: Role.FORM, Role.FORM: Role.UNUSED}
        return {i: swap.get(role, role) for i, role in enumerate(given)}
