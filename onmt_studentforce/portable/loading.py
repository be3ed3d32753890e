"""An export as a `Pipeline` of the package, which runs without torch."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from onmt_studentforce.data.vocabulary import Example, Vocabulary
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.pooling import Candidate, Ensemble, SearchSettings, Tokens
from onmt_studentforce.model.storage.folder import metadata_from
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.support.errors import InputError

MODEL, PROGRAM = "model.onnx", "inflector.py"


class Graph(NamedTuple):
    """An export's session as a `Proposer`. It has one candidate, scored by its confidence."""

    session: Any
    vocabulary: Vocabulary

    def run(self, sources: Sequence[Tokens]) -> tuple[list[tuple[str, ...]], list[np.ndarray]]:
        """The forms, and the graph's other outputs."""
        alphabet, examples = self.vocabulary.alphabet, [*map(self.vocabulary.encode, sources)]
        parts = list(map(alphabet.parts, examples))
        words = np.zeros((len(parts), max(1, *(len(word) for word, _ in parts))), np.int32)
        tags = np.zeros((len(parts), max(alphabet.size - alphabet.first_tag, 1)), np.float32)
        for i, (word, own) in enumerate(parts):
            words[i, : len(word)] = word
            tags[i, [tag - alphabet.first_tag for tag in own]] = 1
        words[words >= alphabet.size] *= -1
        forms, *rest = self.session.run(None, {"word": words, "tags": tags})
        return list(map(self._tokens, np.abs(forms).tolist(), examples)), rest

    def _tokens(self, steps: list[int], example: Example) -> tuple[str, ...]:
        return self.vocabulary.decode([*filter(None, steps)], example)

    def propose(
        self, sources: Sequence[Tokens], settings: SearchSettings, limits: Sequence[int] | None
    ) -> list[list[Candidate]]:
        """See `Proposer.propose`."""
        forms, (chances, *_) = self.run(sources)
        scores = map(math.log, chances.clip(1e-9).tolist())
        return [[Candidate(form, score)] for form, score in zip(forms, scores, strict=True)]

    def score(
        self, pairs: Sequence[tuple[Tokens, Tokens]], average_probabilities: bool
    ) -> list[float]:
        """The graph only searches."""
        raise InputError("an export cannot score a given form: use the model that it came from")

    def running(self) -> AbstractContextManager[None]:
        """See `Proposer.running`."""
        return nullcontext()


def open_export(content: bytes, name: str) -> Pipeline:
    """Load the model in the content of a `model.onnx`."""
    try:
        session = standalone.Inflector(content).session
        text = session.get_modelmeta().custom_metadata_map["studentforce"]
    except Exception as error:  # ONNX Runtime's errors have no class in common.
        raise InputError(
            f"{name} is damaged, or is no export that this release reads: {error}"
        ) from None
    metadata = metadata_from(text, name)
    graph = Graph(session, Vocabulary(**metadata.members[0].symbols))
    return Pipeline(metadata, lambda members, power: Ensemble([graph], [1.0]))
