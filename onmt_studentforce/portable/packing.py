"""From a trained student to the content of `model.onnx`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import onnx
import onnxruntime

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.attested import Attested, cell_digest
from onmt_studentforce.model.confidence import USUAL_FOR_GUESSES, Calibration, RowKind
from onmt_studentforce.model.inflector import Inflector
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
# Where the teacher doubts its form and the student has another, that one is right so often.
SECOND_BEST = 0.3


class Packed(NamedTuple):
    """An export, and the rows of the table that it holds as text."""

    content: bytes
    stored: list[Row]


class Student:
    """A trained student, with its confidence fitted to its teacher's."""

    def __init__(
        self, teacher: Inflector, member: Member, weights: bytes, answers: Sequence[Answer]
    ) -> None:
        self._teacher, self._member = teacher, member
        network = cast(EditTransducer, restore(member, weights))
        self._vocabulary, task = network.vocabulary, teacher.task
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

    def calibrate(self, calibration: Calibration) -> None:
        """Scale the confidence, as real rows have shown that it should be."""
        self._head = calibration[0] * self._head
        self._head[-1] += calibration[1]

    def pack(self, rows: Sequence[Row]) -> Packed:
        """The export, holding those of the table's `rows` that it would get wrong."""
        content, write = self._content([]), self._teacher.metadata.spelling.write
        alone = standalone.Inflector(content).predict((r.lemma, r.written_tags) for r in rows)
        loaded = open_export(content, MODEL).results([r._replace(form="") for r in rows])
        stored = [
            row
            for row, (form, _), result in zip(rows, alone, loaded, strict=True)
            if row.absent or not form == result.prediction.form == write(row.form)
        ]
        return Packed(self._content(stored), stored)

    def _content(self, stored: Sequence[Row]) -> bytes:
        notes = {
            "inflector": card_of(self._teacher, self._vocabulary, stored),
            "studentforce": metadata_values(self._metadata(stored)),
        }
        texts = {
            k: json.dumps(v, ensure_ascii=False, separators=(",", ":")) for k, v in notes.items()
        }
        onnx.helper.set_model_props(graph := self._build(self._head), texts)
        return graph.SerializeToString()

    def _metadata(self, stored: Sequence[Row]) -> Metadata:
        """The teacher's, without its networks and its words. The graph's confidence stands."""
        old = self._teacher.metadata
        forms = {cell_digest(*row.key): [row.form] for row in stored if row.form}
        guesses = old.calibration.get(RowKind.GUESS, USUAL_FOR_GUESSES)
        return Metadata(
            reading=old.reading,
            task=old.task,
            tag_sets=old.tag_sets,
            word_tags=old.word_tags,
            spelling=old.spelling,
            members=[self._member],
            finished=True,
            calibration={RowKind.NEW: (1, 0), RowKind.GUESS: guesses},
            attested=replace(Attested.of(stored), forms=forms),
            letters=old.letters,
            shapes=old.shapes,
        )


def _fit(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression of the chance of being right on the path's odds and the summed units."""
    x = np.pad(evidence, ((0, 0), (0, 1)), constant_values=1).astype(float)
    pull, weights = np.diag([1, *[PRECISION] * (x.shape[1] - 2), 1]), np.zeros(x.shape[1])
    for _ in range(15):
        chances = (1 + np.tanh(x @ weights / 2)) / 2
        curvature = (x.T * (chances * (1 - chances))) @ x + pull
        weights -= np.linalg.solve(curvature, x.T @ (chances - right) + pull @ weights)
    return weights
