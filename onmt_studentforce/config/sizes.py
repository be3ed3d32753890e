"""How training changes with the size of its table. Chosen on dev sets."""

from typing import NamedTuple

Network = tuple[str, bool]  # a kind, and whether it goes from right to left
_EDITS = ("edit", False), ("edit", True)
# A pointer-generator learns too little from the smallest tables.
_SMALL = ("hard", False), ("hard", False), ("edit", True), *[("edit", False)] * 3
_USUAL = ("pointer", False), ("hard", False), *_EDITS
_LARGE = ("pointer", False), ("pointer", True), *_EDITS


class Size(NamedTuple):
    """The plan for tables of at least so many `rows`.

    Wide networks take as many steps as dev rewards. A sparse table gets them later than one of
    paradigms or respellings, as it lacks many tag sets, which need smoother networks.
    """

    rows: int
    networks: tuple[Network, ...]  # the slowest first
    batch_size: int
    narrow: int | None  # the hidden size of `hard` and `edit`, if a sparse table keeps them narrow
    wide: tuple[int, int] | None  # that of those two, and of `pointer`, if any table gets wide ones
    is_small: bool = False  # Its weights are averaged over fewer steps, and `pointer` takes more.
    is_large: bool = False  # It has no made-up pairs, and a lower rate.


SIZES = (
    Size(0, _SMALL, 20, narrow=64, wide=None, is_small=True),
    Size(300, _USUAL, 20, narrow=96, wide=(96, 128), is_small=True),
    Size(500, _USUAL, 32, narrow=96, wide=(96, 128)),
    Size(600, _USUAL, 32, narrow=96, wide=(128, 128)),
    Size(800, _USUAL, 32, narrow=None, wide=(128, 128)),
    Size(2500, _USUAL, 32, narrow=None, wide=(160, 160)),
    Size(5000, _LARGE, 64, narrow=128, wide=None, is_large=True),
)


def size_for(rows: int) -> Size:
    """Find the plan for a table of so many rows."""
    return next(size for size in reversed(SIZES) if rows >= size.rows)
