"""From a distilled network to the content of `model.onnx`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import onnx

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.model.confidence import ODDS_UNIT, RowKind, confidences, platt, verdicts
from onmt_studentforce.model.lexicon import Lexicon, Status, entries_of
from onmt_studentforce.model.loglinear import Example, Weights, fit
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.model.storage.folder import metadata_values
from onmt_studentforce.model.storage.metadata import Member
from onmt_studentforce.nn.edit import EditTransducer
from onmt_studentforce.nn.stored import restore
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.portable.card import packed
from onmt_studentforce.portable.distillation import KEPT_BACK, Answer
from onmt_studentforce.portable.graph import build_graph
from onmt_studentforce.portable.loading import Exported
from onmt_studentforce.support.iterate import chunks

BATCH = 256
PRECISION = 30.0  # of the prior on the weights that the units have in the confidence
# Where the model doubts its form and the export has another, that one is right so often.
SECOND_BEST = 0.3
AS_IT_IS = platt("any", 1, 0)


class Packed(NamedTuple):
    """An export, and the rows of the table that it holds as text."""

    content: bytes
    stored: list[Row]


class Distilled:
    """A distilled network, with its confidence fitted to its model's."""

    def __init__(
        self, model: Pipeline, member: Member, weights: bytes, answers: Sequence[Answer]
    ) -> None:
        guesses = {
            k: x for k, x in model.metadata.features["confidence"].items() if "lemma, guess" in k
        }
        self._confidence = platt("from lemma", 1, 0) | guesses  # The graph's own stands.
        self._metadata = replace(
            model.metadata,
            members=[member],
            graphones=None,
            features={"confidence": self._confidence},
            dev={},
            changes=None,
            lexicon={},
            words={},
            digests=None,
        )
        self._build = graph_builder(member, weights, model.task.pairs(x.row for x in answers))
        runner = self._exported(self._build()).runner
        columns = runner.card["columns"]

        def query(row: Row) -> tuple[str, list[int]]:
            return row.lemma, [columns[tag] for tag in row.tags if tag in columns]

        self._head = fit_head(runner, answers, query, lambda row: row.form)

    def _exported(self, graph: onnx.ModelProto) -> Exported:
        return Exported(self._metadata, standalone.open_session(graph.SerializeToString()))

    def calibrate(self, judged: Sequence[tuple[Result, bool]]) -> None:
        """Scale the confidence as real rows show it should be, for new words and known ones apart.

        The graph's own confidence is that of a new word.
        """

        def scaling(kind: RowKind, before: dict[str, float]) -> dict[str, float]:
            own = ((x.prediction, y) for x, y in judged if x.kind is kind and not x.doubts)
            return fit_scaling([(x.confidence, is_right) for x, is_right in own], before)

        self._head = scaled(self._head, of_new := scaling(RowKind.NEW, AS_IT_IS))
        offset, slope = scaling(RowKind.KNOWN, of_new).values()
        self._confidence |= platt("from lemma, known word", slope / ODDS_UNIT - 1, offset)

    def pack(self, rows: Sequence[Row]) -> Packed:
        """Make the export of a table's `rows`.

        A form that the network finds is marked as given by a digest, and any other is stored.
        """
        model = self._exported(graph := self._build(self._head))
        card, lexicon = model.runner.card, Lexicon(entries_of(rows), model.paradigms)
        card["words"] = packed(standalone.word_digest(row.lemma) for row in lexicon.rows())
        cells = {row.key: row for row in (*lexicon.rows(Status.ABSENT), *lexicon.rows())}.values()
        runner = standalone.Runner(model.runner.session, card)
        found = runner.answers([(row.lemma, row.written_tags) for row in cells], guess=True)
        given, stored = [], []
        for row, (form, *_) in zip(cells, found, strict=True):
            best, key = next(iter((lexicon.look_up(row) or {}).items())), ";".join(row.tags)
            if best == (form, 1):
                given.append(standalone.cell_digest(row.lemma, key))
            else:
                card["forms"].setdefault(row.lemma, {})[key] = best
                stored.append(row._replace(form=best[0]))
        notes = {"inflector": card | {"given": packed(given)}}
        return Packed(
            sealed(graph, notes | {"studentforce": metadata_values(self._metadata)}), stored
        )


def graph_builder(member: Member, weights: bytes, pairs: Sequence[Pair]) -> Callable[..., Any]:
    """Give the function from a confidence's weights to the graph of a network."""
    growth = max([10, *(len(p.target) - len(p.source) + len(p.tags) for p in pairs)])
    return partial(build_graph, cast(EditTransducer, restore(member, weights)), growth)


def fit_scaling(judged: Sequence[tuple[float, bool]], before: Weights) -> dict[str, float]:
    """Fit Platt's scaling of confidences, which have been scaled once `before`."""
    examples = verdicts((confidences([x], {"any": 1}, before)[0], {"any": 1}, y) for x, y in judged)
    return fit(examples, AS_IT_IS, precision=3)


def scaled(head: np.ndarray, scaling: Weights) -> np.ndarray:
    """Put Platt's scaling into the weights of a graph's confidence."""
    offset, slope = scaling.values()
    return slope / ODDS_UNIT * head + offset * np.eye(len(head))[-1]


def sealed(graph: onnx.ModelProto, notes: dict[str, Any]) -> bytes:
    """Serialize a graph with its metadata. The last entry, and the file's end, is its checksum."""
    texts = {k: json.dumps(v, ensure_ascii=False, separators=(",", ":")) for k, v in notes.items()}
    onnx.helper.set_model_props(graph, texts)
    last = onnx.ModelProto(metadata_props=[{"key": "checksum", "value": "0" * 8}])
    content = (graph.SerializeToString() + last.SerializeToString())[:-8]  # Messages merge so.
    return content + standalone.checksum(content)


def fit_head(
    runner: standalone.Network,
    answers: Sequence[Answer],
    query: Callable[[Row], tuple[str, list[int]]],
    written: Callable[[Row], str],
) -> np.ndarray:
    """Fit a graph's confidence to the model's, on the answers that were kept back from it.

    `query` gives what the graph reads for a row, and `written` what it should write.
    """
    kept_back, evidence, right = answers[: round(KEPT_BACK * len(answers))], [], []
    for chunk in chunks([x for x in kept_back if x.confidence >= 0], BATCH):
        texts, (own,) = runner.run([query(row) for row, _ in chunk], ["evidence"])
        evidence.append(own)
        for text, (row, chance) in zip(texts, chunk, strict=True):
            right.append(chance if text == written(row) else SECOND_BEST * (1 - chance))
    if not evidence:  # Only the number of its columns is needed.
        evidence.append(runner.run([query(answers[0].row)], ["evidence"])[1][0][:0])
    return _regress(np.concatenate(evidence), np.array(right))


def _regress(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Regress the chance of being right on the path's odds, the summed units and a bias."""
    scales = np.array([1, *[PRECISION**-0.5] * (evidence.shape[1] - 1), 1])
    x = np.pad(evidence, ((0, 0), (0, 1)), constant_values=1) * scales
    names, examples = list(map(str, range(len(scales)))), list[Example]()
    for values, chance in zip(x.tolist(), right.tolist(), strict=True):
        sides = {True: dict(zip(names, values, strict=True)), False: {}}
        examples += Example(sides, [True], chance), Example(sides, [False], 1 - chance)
    return scales * np.array([*fit(examples, dict.fromkeys(names, 0.0), precision=1).values()])
