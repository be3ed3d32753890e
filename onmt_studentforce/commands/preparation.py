"""What `train`, `fill` and `check` do before any network is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.counts import by_cell
from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.split import Split, Trial
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.events import Event, Listener, Notice, list_lines
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.files.grid import Source
from onmt_studentforce.tables.reading import USERS_OPTIONS, ReadOptions
from onmt_studentforce.tables.table import Table, read_table

# The keywords that the three functions share: those of training, and those of reading.
KEYWORDS = [field.name for field in fields(TrainingOptions)], USERS_OPTIONS


def typed_options(
    training: Mapping[str, Any], reading: Mapping[str, Any]
) -> tuple[TrainingOptions, ReadOptions]:
    """The two groups of `KEYWORDS`, checked."""
    return TrainingOptions(**training), ReadOptions(**reading)


@dataclass(frozen=True)
class TrainingStarted(Event):
    """The networks are about to be trained, or to resume."""

    task: str
    rows: int
    dev_rows: int
    holds_out: bool
    resumes: bool

    @classmethod
    def of(cls, stages: Stages, split: Split, resumes: bool) -> "TrainingStarted":
        """The event for a training on this split."""
        holds_out = len(split.train) < len(stages.rows)
        return cls(stages.task.name, len(split.train), len(split.dev), holds_out, resumes)

    def __str__(self) -> str:
        verb = "Resuming" if self.resumes else "Training"
        dev = "held-out dev" if self.holds_out else "dev"
        return f"{verb} for {self.task} on {self.rows} rows, with {self.dev_rows} {dev} rows."


def add_other_tables(
    stages: Stages, dev: Source | None, related: Source | None, reading: ReadOptions
) -> Trial | None:
    """Read the tables beside the one to learn. Returns the trial on `dev`, if it has new rows."""
    own, listen, rows = stages.table, stages.listen, list[Row]()
    for name, other in ("dev", dev), ("related", related):
        if other is not None and not own.reading.has_lemmas:
            raise InputError(f"{option(name)} needs lemmas, and {own.name} has none")
    if dev is not None:
        table = read_table(dev, own.guide(reading))
        rows = by_cell(unseen_rows(_adopted(table, own, listen), table.name, own.filled(), listen))
    if related is not None:
        table = read_related(related, reading.encoding)
        stages.borrow(related_rows(table, own, rows, listen), table.readers)
    return Trial(Split(stages.rows, rows)) if rows else None


def unseen_rows(dev: list[Row], name: str, train: Sequence[Row], listen: Listener) -> list[Row]:
    """The dev rows that training lacks."""
    keys = {row.key for row in train}
    if shared := [row.line for row in dev if row.key in keys]:
        left_out = f"{len(shared)} rows are in training too, and are left out"
        listen(Notice(f"{name}: {left_out}: {list_lines(shared)}."))
    return [row for row in dev if row.key not in keys]


def read_related(related: Source, encoding: str) -> Table:
    """Read another language's table. The options for the user's own do not hold for it."""
    try:
        return read_table(related, ReadOptions(encoding=encoding))
    except NeedsOption as error:
        raise InputError(
            f"{error}\nThat option does not hold for {option('related')}: "
            "save its rows as a file of their own, under the header lemma, form, tags"
        ) from None


def related_rows(table: Table, own: Table, dev: Sequence[Row], listen: Listener) -> list[Row]:
    """A related table's rows, less any copies of those of `own` and `dev`, which are scored."""
    mine, adopted = own.filled(), _adopted(table, own, listen)
    if table.spaced != own.spaced:
        raise InputError(f"only one of {own.name} and {table.name} has its forms in phones")

    scored = {(row.key, form) for row in (*mine, *dev) for form in row.forms}
    rows, copies = list[Row](), set[int]()
    for row in adopted:
        if any((row.key, form) in scored for form in row.forms):
            copies.add(row.line)
        else:
            rows.append(row)
    if not rows:
        advice = f"{option('related')} takes another language's"
        raise InputError(f"{table.name} has only your own rows: {advice}")
    if copies:
        lines = list_lines(sorted(copies))
        listen(Notice(f"{table.name}: copies of your own rows are left out: {lines}."))
    own_tags, its_tags = ({tag for row in part for tag in row.tags} for part in (mine, rows))
    if lacking := ", ".join(sorted(own_tags - its_tags)):
        listen(Notice(f"{table.name} cannot help with the tags that it lacks: {lacking}."))
    return by_cell(rows)


def _adopted(table: Table, own: Table, listen: Listener) -> list[Row]:
    """The filled rows, with their tags as `own` has them. It reports how `table` was read."""
    listen(table.report())
    if not table.reading.has_lemmas:
        raise InputError(f"{table.name} has no lemmas, and {own.name} has")
    rows, mine = table.filled(), own.filled()
    if bool(rows[0].tags) != bool(mine[0].tags):
        raise InputError(f"only one of {own.name} and {table.name} has tags")
    return Inventory.of(mine, own.reading).adopt(rows)
