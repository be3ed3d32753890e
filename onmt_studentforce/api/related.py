"""The rows that `--related` lends to a training."""

from collections.abc import Callable, Sequence

from onmt_studentforce.api.split import by_cell
from onmt_studentforce.errors import InputError
from onmt_studentforce.tables.reading import ReadOptions, list_lines
from onmt_studentforce.tables.rows import Row
from onmt_studentforce.tables.sources import Source
from onmt_studentforce.tables.table import Table, read_table
from onmt_studentforce.tasks.inventory import Inventory

_ONLY_FOR_THE_TABLE = ("--sheet", "--columns", "--header", "--letters")


def related_rows(
    related: Source | None,
    own: Table,
    dev: Sequence[Row],
    encoding: str,
    say: Callable[[str], None],
) -> list[Row]:
    """With their tags as `own` has them. Copies of its rows or of `dev` would inflate the score."""
    if related is None:
        return []
    table, mine = _read(related, encoding), own.filled()
    say("\n".join(table.describe()))
    inventory, names = Inventory.of(mine, own.reading), f"{own.name} and {table.name}"
    if bool(table.filled()[0].tags) != bool(mine[0].tags):
        raise InputError(f"only one of {names} has tags")
    if table.spaced != own.spaced:
        raise InputError(f"only one of {names} has its forms in phones")

    scored = {(row.key, form) for row in (*mine, *dev) for form in row.forms}
    rows, copies = list[Row](), set[int]()
    for row in inventory.adopt(table.filled()):
        if any((row.key, form) in scored for form in row.forms):
            copies.add(row.line)
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"{table.name} has only your own rows: --related takes another language's")
    if copies:
        say(f"{table.name}: copies of your own rows are left out: {list_lines(sorted(copies))}.")
    if lacking := sorted(inventory.tags - {tag for row in rows for tag in row.tags}):
        say(f"{table.name} cannot help with the tags that it lacks: {', '.join(lacking)}.")
    return by_cell(rows)


def _read(related: Source, encoding: str) -> Table:
    """It comes from elsewhere, so what the user says of the table's layout does not hold for it."""
    try:
        return read_table(related, ReadOptions(encoding=encoding))
    except InputError as error:
        if not any(option in str(error) for option in _ONLY_FOR_THE_TABLE):
            raise
        raise InputError(
            f"{error}\nThat option does not hold for --related: "
            "save its rows as a file of their own, under the header lemma, form, tags"
        ) from None
