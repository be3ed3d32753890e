"""From a distilled network to the content of `model.onnx`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast
from unicodedata import normalize

import numpy as np
import onnx
import onnxruntime

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.confidence import ODDS_UNIT, platt, verdicts
from onmt_studentforce.model.lexicon import entries_of
from onmt_studentforce.model.loglinear import Example, fit
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.storage.folder import metadata_values
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.nn.edit import EditTransducer
from onmt_studentforce.nn.stored import restore
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.portable.card import card_of
from onmt_studentforce.portable.distillation import KEPT_BACK, Answer
from onmt_studentforce.portable.graph import build_graph
from onmt_studentforce.portable.loading import MODEL, Graph, open_export
from onmt_studentforce.support.iterate import chunks

BATCH = 256
PRECISION = 30.0  # of the prior on the weights that the units have in the confidence
# Where the model doubts its form and the export has another, that one is right so often.
SECOND_BEST = 0.3


class Packed(NamedTuple):
    """An export, and the rows of the table that it holds as text."""

    content: bytes
    stored: list[Row]


class Distilled:
    """A distilled network, with its confidence fitted to its model's."""

    def __init__(
        self, model: Pipeline, member: Member, weights: bytes, answers: Sequence[Answer]
    ) -> None:
        self._model, self._member = model, member
        network = cast(EditTransducer, restore(member, weights))
        self._vocabulary, task = network.vocabulary, model.task
        pairs = task.pairs(answer.row for answer in answers)
        growth = max([10, *(len(p.target) - len(p.source) + len(p.tags) for p in pairs)])
        session = onnxruntime.InferenceSession(build_graph(network, growth).SerializeToString())
        kept_back = answers[: round(KEPT_BACK * len(answers))]
        evidence, right = [np.zeros((0, network.settings.hidden + 1))], []
        for chunk in chunks([a for a in kept_back if a.confidence >= 0], BATCH):
            sources = [task.source(*answer.row.key) for answer in chunk]
            forms, (_, own) = Graph(session, self._vocabulary).run(sources)
            evidence.append(own)
            for form, (row, chance) in zip(map(task.form, forms), chunk, strict=True):
                right.append(chance if form == row.form else SECOND_BEST * (1 - chance))
        self._head = _fit(np.concatenate(evidence), np.array(right))
        self._build = partial(build_graph, network, growth)

    def calibrate(self, judged: Sequence[tuple[float, bool]]) -> None:
        """Scale the confidence, as real rows' confidences and rightness show that it should be."""
        examples = verdicts((chance, {"any": 1}, is_right) for chance, is_right in judged)
        offset, slope = fit(examples, platt("any", 1, 0), precision=3).values()
        self._head = slope / ODDS_UNIT * self._head
        self._head[-1] += offset

    def pack(self, rows: Sequence[Row]) -> Packed:
        """Make the export, holding those of the table's `rows` that it would get wrong."""
        content = self._content([])
        alone = standalone.Inflector(content).predict((r.lemma, r.written_tags) for r in rows)
        loaded = open_export(content, MODEL).results([r._replace(form="") for r in rows])
        stored = [
            row
            for row, (form, _), result in zip(rows, alone, loaded, strict=True)
            if row.absent or not normalize("NFC", form) == result.prediction.form == row.form
        ]
        return Packed(self._content(stored), stored)

    def _content(self, stored: Sequence[Row]) -> bytes:
        notes = {
            "inflector": card_of(self._model, self._vocabulary, stored),
            "studentforce": metadata_values(self._metadata(stored)),
        }
        texts = {
            k: json.dumps(v, ensure_ascii=False, separators=(",", ":")) for k, v in notes.items()
        }
        onnx.helper.set_model_props(graph := self._build(self._head), texts)
        return graph.SerializeToString()

    def _metadata(self, stored: Sequence[Row]) -> Metadata:
        """Describe the model without its networks and its words. The graph's confidence stands."""
        old = self._model.metadata
        guesses = {k: x for k, x in old.features["confidence"].items() if "lemma, guess" in k}
        return replace(
            old,
            members=[self._member],
            graphones=None,
            features={"confidence": platt("from lemma", 1, 0) | guesses},
            dev={},
            changes=None,
            lexicon=entries_of([row._replace(variants=(), entry=0) for row in stored]),
            digests=None,
        )


def _fit(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Regress the chance of being right on the path's odds, the summed units and a bias."""
    scales = np.array([1, *[PRECISION**-0.5] * (evidence.shape[1] - 1), 1])
    x = np.pad(evidence, ((0, 0), (0, 1)), constant_values=1) * scales
    names, examples = list(map(str, range(len(scales)))), list[Example]()
    for values, chance in zip(x.tolist(), right.tolist(), strict=True):
        sides = {True: dict(zip(names, values, strict=True)), False: {}}
        examples += Example(sides, [True], chance), Example(sides, [False], 1 - chance)
    return scales * np.array([*fit(examples, dict.fromkeys(names, 0.0), precision=1).values()])
