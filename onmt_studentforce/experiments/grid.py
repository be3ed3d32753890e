"""Runs what is not finished yet, on the local cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import count
from typing import Any

from onmt_studentforce.ensemble.workers import Workers
from onmt_studentforce.experiments.execute import Family, describe, execute
from onmt_studentforce.experiments.recipe import Run
from onmt_studentforce.experiments.results import Store
from onmt_studentforce.experiments.sentences import read_sentences
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.table import read_table


def run_grid(
    runs: Sequence[Run],
    store: Store,
    jobs: int | None,
    scheduler: str | None,
    say: Callable[[str], None],
) -> list[Run]:
    """Store each result as it comes, and return the runs that failed."""
    read, read_text = cache(read_table), cache(read_sentences)
    related: dict[str, list[Run]] = {}
    for run in runs:
        related.setdefault(run.family, []).append(run)
    families = [
        Family.of(
            members,
            [(read_text if members[0].pieces else read)(find()) for find in members[0].tables],
            None if scheduler or not members[0].search else store.models,
        )
        for members in related.values()
    ]
    failed, numbers = [], count(1)
    futures: Any = (
        _on_cluster(families, scheduler) if scheduler else Workers(jobs).run(execute, families)
    )
    with closing(futures):
        for family, future in futures:
            try:
                outcomes = future.result()
            except Exception as error:  # Whatever it was, the other families go on.
                outcomes = [describe(error)] * len(family.runs)
            for run, outcome in zip(family.runs, outcomes, strict=True):
                heading = f"[{next(numbers)}/{len(runs)}] {run}"
                if isinstance(outcome, str):
                    failed.append(run)
                    say(f"{heading} FAILED: {outcome}")
                    continue
                result, details = outcome
                store.add(result, details)
                say(f"{heading}: dev {result.dev_accuracy:.1f}, {details['seconds']:.0f} s")
    return failed


def _on_cluster(families: Sequence[Family], address: str) -> Iterator[tuple[Family, Any]]:
    """The scheduler gives a lost worker's run to another."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install distributed") from None
    if not families:
        return
    with Client(address, timeout=30, set_as_default=False) as client:
        futures = {client.submit(_call, _Opaque(family), pure=False): family for family in families}
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], future


class _Opaque:
    """Keeps Dask from searching every row of a run's data for futures."""

    def __init__(self, family: Family) -> None:
        self.family = family


def _call(wrapped: _Opaque) -> Any:
    return execute(wrapped.family)
