"""A model's networks, from words to ranked forms."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeVar

from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.data.variables import COPY, fold_copy, unfold_copy
from onmt_studentforce.model.pooling import POOLED, Ensemble, SearchSettings, default_limit
from onmt_studentforce.support.iterate import chunks
from onmt_studentforce.support.process import cores

if TYPE_CHECKING:
    from onmt_studentforce.data.alignment.graphones import Graphones

BEAM_SIZE = 4
RESCORED = 6  # forms among which the graphones help to choose
MARGIN = 5.0  # For the best form alone, a path with 1/150 of the best one's chance is dropped.
MOST_THREADS = 4  # More would only wait for Python's lock.
BATCH = 330  # words for one thread at a time
Query = tuple[str, Tags]  # a word for the networks to read, and its tags
Forms = dict[str, float]  # each with its probability, best first
Item = TypeVar("Item")
Found = TypeVar("Found")


def search_settings(n_best: int, fewest: int = POOLED, doubt: float = 0) -> SearchSettings:
    """Choose how to search for a table's forms. An empty form is no answer."""
    beam_size, margin = max(BEAM_SIZE, n_best, fewest), MARGIN if n_best == 1 else math.inf
    return SearchSettings(beam_size, max(n_best, fewest), True, False, margin, doubt)


def in_threads(
    work: Callable[[Sequence[Item]], list[Found]],
    items: Sequence[Item],
    ensemble: Ensemble,
    threads: bool = True,
) -> list[Found]:
    """Do some work with an ensemble's networks, in batches, on several cores."""

    def run(batch: Sequence[Item]) -> list[Found]:
        with ensemble.running():
            return work(batch)

    if len(items) <= BATCH or not threads:
        return run(items) if items else []
    with ensemble.running(), ThreadPoolExecutor(min(cores(), MOST_THREADS)) as pool:
        return [found for part in pool.map(run, chunks(items, BATCH)) for found in part]


class Networks:
    """An ensemble, asked in words and tags."""

    def __init__(self, task: Task, ensemble: Ensemble, symbols: Mapping[str, Any]) -> None:
        """`symbols` are those that the networks can read and write."""
        self._task, self.ensemble, self.tokens = task, ensemble, frozenset(symbols["source"])
        self._doubles = COPY in symbols["target"]
        self.graphones: Graphones | None = None  # which help to choose among the forms

    def search(
        self, queries: Sequence[Query], n_best: int, threads: bool = True, doubt: float = 0
    ) -> dict[Query, Forms]:
        """Find each query's n-best list. A form that is cut off at the length limit is none."""
        queries = sorted(dict.fromkeys(queries), key=lambda query: len(query[0]))

        def search(batch: Sequence[Query]) -> list[Forms]:
            return self._search(batch, n_best, doubt)

        found = in_threads(search, queries, self.ensemble, threads)
        return dict(zip(queries, found, strict=True))

    def _search(self, queries: Sequence[Query], n_best: int, doubt: float) -> list[Forms]:
        sources = [self._task.source(*query) for query in queries]
        limits = [default_limit(len(source)) + 1 for source in sources]
        settings = search_settings(n_best, RESCORED if self.graphones else POOLED, doubt)
        found: Sequence[Sequence[tuple[tuple[str, ...], float]]] = self.ensemble.predict(
            sources, settings, limits
        )
        if self.graphones:
            found = self.graphones.rescore([self._task.symbols(word) for word, _ in queries], found)
        ranked = []
        for (word, _), limit, candidates in zip(queries, limits, found, strict=True):
            forms: Forms = defaultdict(float)
            for tokens, score in candidates:  # Different tokens can be one form in NFC.
                if len(tokens) < limit and (form := self._task.form(tokens).strip()):
                    forms[unfold_copy(word, form)] += math.exp(score)
            ranked.append(dict(sorted(forms.items(), key=itemgetter(1), reverse=True)))
        return ranked

    def add_forms(self, answers: Mapping[Query, Forms], pairs: Sequence[tuple[Query, str]]) -> None:
        """Put those of these forms that search has not found among their queries' answers."""
        unfound = [(query, form) for query, form in pairs if form not in answers[query]]
        for (query, form), chance in zip(unfound, self.score(unfound), strict=True):
            answers[query][form] = chance

    def score(self, pairs: Sequence[tuple[Query, str]], threads: bool = True) -> list[float]:
        """Give each form's probability, also if search would not find it."""
        if self._doubles:
            pairs = [(query, fold_copy(query[0], form)) for query, form in pairs]
        tokens = [(self._task.source(*query), self._task.target(form)) for query, form in pairs]
        score = partial(self.ensemble.score, average_probabilities=True)
        return list(map(math.exp, in_threads(score, tokens, self.ensemble, threads)))
