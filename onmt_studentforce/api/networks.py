"""A model's networks, from words to ranked forms."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any

import safetensors.torch
import torch

from onmt_studentforce.api.folder import Member
from onmt_studentforce.iterate import chunks
from onmt_studentforce.nn.ensemble import POOLED, Ensemble
from onmt_studentforce.nn.models import Network, build_network
from onmt_studentforce.nn.runtime import flush_denormals, small_network_mode
from onmt_studentforce.nn.search import SearchSettings, default_limit
from onmt_studentforce.symbols.graphones import Form, Graphones
from onmt_studentforce.symbols.vocabulary import Vocabulary
from onmt_studentforce.tasks.known_forms import Query
from onmt_studentforce.tasks.task import Task
from onmt_studentforce.workers import cores

BEAM_SIZE = 4
RESCORED = 6  # forms among which the graphones help to choose
MARGIN = 5.0  # For the best form alone, a path with 1/150 of the best one's chance is dropped.
MOST_THREADS = 4  # More would only wait for Python's lock.
BATCH = 330  # words for one thread at a time
Forms = dict[str, float]  # each with its probability, best first


def search_settings(n_best: int, fewest: int = POOLED) -> SearchSettings:
    """In a table, an empty form is a missing one, so it is no answer."""
    beam_size, margin = max(BEAM_SIZE, n_best, fewest), MARGIN if n_best == 1 else math.inf
    return SearchSettings(beam_size, max(n_best, fewest), True, allow_empty=False, margin=margin)


def restore(member: Member, weights: bytes) -> Network:
    with torch.random.fork_rng(devices=[]):  # Building draws weights; the caller's seed stays.
        network = build_network(member.settings, Vocabulary(**member.symbols))
    network.load_state_dict(safetensors.torch.load(weights))
    return network.eval()


class Networks:
    def __init__(
        self,
        task: Task,
        members: Sequence[Member],
        weights: Mapping[str, bytes],
        power: float = 1.0,
        graphones: Mapping[str, Any] | None = None,
    ) -> None:
        """`weights` has the content of each member's file, by its checksum."""
        self._task, self.tokens = task, frozenset(members[0].symbols["source"])
        self._graphones = Graphones(**graphones) if graphones else None
        self.ensemble = Ensemble(
            [restore(member, weights[member.sha256]) for member in members],
            [member.weight for member in members],
            [member.backward for member in members],
            power,
            [i for i, member in enumerate(members) if member.alone],
        )

    def search(self, queries: Sequence[Query], n_best: int) -> dict[Query, Forms]:
        """A form that is cut off at the length limit is none, so a query may get no forms."""
        queries = sorted(dict.fromkeys(queries), key=lambda query: len(query[0]))
        if not queries:
            return {}
        with small_network_mode():
            if len(queries) <= BATCH:
                return self._search(queries, n_best)
            with ThreadPoolExecutor(
                min(cores(), MOST_THREADS), initializer=flush_denormals
            ) as threads:
                parts = threads.map(self._search, chunks(queries, BATCH), repeat(n_best))
                return {query: forms for part in parts for query, forms in part.items()}

    def _search(self, queries: Sequence[Query], n_best: int) -> dict[Query, Forms]:
        sources = [self._task.source(*query) for query in queries]
        limits = [default_limit(len(source)) + 1 for source in sources]
        settings = search_settings(n_best, RESCORED if self._graphones else POOLED)
        found: Sequence[Sequence[tuple[Form, float]]] = self.ensemble.predict(
            sources, settings, limits
        )
        if self._graphones:
            found = self._graphones.rescore(
                [self._task.symbols(word) for word, _ in queries], found
            )
        ranked = {}
        for query, limit, candidates in zip(queries, limits, found, strict=True):
            forms: Forms = defaultdict(float)
            for tokens, score in candidates:  # Different tokens can be one form in NFC.
                if len(tokens) < limit and (form := self._task.form(tokens).strip()):
                    forms[form] += math.exp(score)
            ranked[query] = dict(sorted(forms.items(), key=lambda item: -item[1]))
        return ranked

    def score(self, pairs: Sequence[tuple[Query, str]]) -> list[float]:
        """The probability of each form, also if search would not find it."""
        tokens = [(self._task.source(*query), self._task.target(form)) for query, form in pairs]
        with small_network_mode():
            return list(map(math.exp, self.ensemble.score(tokens, average_probabilities=True)))
