"""The cores and the memory settings of a process that runs our networks."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@cache
def collect_seldom() -> None:
    """Make the garbage collector run seldom.

    With torch imported, each full search for garbage takes a quarter of a second.

    At Python's own threshold a large input sets off many of them, and so does the exit.
    """
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the garbage collector.

    A large table is many objects and no garbage, and each collection would walk them all.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def keep_freed_memory() -> None:
    """glibc hands each step's memory back to the system, and has to fault it in again.

    It stops doing so for blocks up to the size of the largest that it has freed, 32 MB at most.
    """
    bytes(2**25 - 2**20)


def cores() -> int:
    """The number of cores that this process may use, also inside a container."""
    import loky

    return loky.cpu_count()
