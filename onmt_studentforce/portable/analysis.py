"""One small network learns a model's analyses of the forms that the model has made up."""

import json
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any
from unicodedata import normalize

import onnx

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.data.tokens import Pair, source_tokens
from onmt_studentforce.ensemble.job import Job
from onmt_studentforce.model.analysis.analyzer import Analyzer, with_attested
from onmt_studentforce.model.analysis.forms import FormShapes
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.analysis.statistics import attested_analyses
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.storage.metadata import Member, NetworkRole
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.portable.card import TAG, analyzer_card, packed
from onmt_studentforce.portable.distillation import Answer, Distillation
from onmt_studentforce.portable.packing import (
    AS_IT_IS,
    Packed,
    fit_head,
    fit_scaling,
    graph_builder,
    scaled,
    sealed,
)
from onmt_studentforce.support.events import Listener, Progress
from onmt_studentforce.support.files import write_text
from onmt_studentforce.support.iterate import chunks

CHUNK = 4000  # forms between two reports of progress


def analyses(
    work: Distillation, answers: Sequence[Answer], path: Path, listen: Listener
) -> list[Answer]:
    """Have the model analyze its made-up forms. A run can resume from the analyses at `path`."""
    if not path.exists():
        analyzer, forms, found = Analyzer(work.model), _forms(work, answers), []
        for done, chunk in enumerate(chunks(forms, CHUNK)):
            listen(Progress(done * CHUNK / len(forms)))
            for best, *_ in filter(None, analyzer.analyze([*map(Token, chunk)])):
                chance = -1 if analyzer.shapes.is_unlike(best.form) else best.confidence
                found.append((normalize("NFC", best.lemma), best.form, best.tags, chance))
        listen(Progress(1, is_over=True))
        write_text(path, json.dumps(found))
    return [
        Answer(work.model.inventory.adopted(Row(lemma, form, (), tags)), chance)
        for lemma, form, tags, chance in json.loads(path.read_bytes())
    ]


def _forms(work: Distillation, answers: Sequence[Answer]) -> list[str]:
    """List the answers' forms. They get a capital as often as the table's do, as in sentences."""
    random, dotless = Random(0), work.model.task.letters.dotless
    small = [row.form for row in work.rows if case_of(row.lemma) is LetterCase.LOWER]
    share = sum(case_of(form) is LetterCase.TITLE for form in small) / max(len(small), 1)
    return [
        in_case(form, LetterCase.TITLE, dotless)
        if random.random() < share and case_of(form) is LetterCase.LOWER
        else form
        for form in (normalize("NFC", answer.row.form) for answer in answers)
    ]


def analyzer_job(name: str, work: Distillation, answers: Sequence[Answer], folder: Path) -> Job:
    """Plan the training. It starts from the model's lemmatizer."""
    rows = (row._replace(form=form) for row in work.learned(answers) for form in row.forms)
    pairs = [_pair(work.model, row) for row in rows]
    return work.student(name, pairs, NetworkRole.LEMMATIZER, folder)


def _tags(model: Pipeline, row: Row) -> list[str]:
    return split_tags(model.inventory.sets.get(row.tags, row.written_tags))


def _pair(model: Pipeline, row: Row) -> Pair:
    """Spell a row as the network has it. The lemma is first, so that no tag misleads it."""
    lemma = model.task.symbols(row.lemma)
    return Pair(model.task.target(row.form), lemma + source_tokens("", _tags(model, row)))


class DistilledAnalyzer:
    """A network that analyzes, with its confidence fitted to its model's."""

    def __init__(
        self, model: Pipeline, member: Member, weights: bytes, answers: Sequence[Answer]
    ) -> None:
        self._model, self._member = model, member
        rows = [answer.row for answer in answers]
        self._build = graph_builder(member, weights, [_pair(model, row) for row in rows])
        runner = self._runner(self._build(), rows[:1])

        def written(row: Row) -> str:
            return row.lemma + "".join(TAG + tag + TAG for tag in _tags(model, row))

        self._head = fit_head(runner, answers, lambda row: (row.form, []), written)

    def _runner(self, graph: onnx.ModelProto, rows: Sequence[Row]) -> standalone.AnalysisRunner:
        shapes = FormShapes(
            {x for row in rows for x in row.forms}, self._model.task.letters.dotless
        )
        session = standalone.open_session(graph.SerializeToString())
        return standalone.AnalysisRunner(session, analyzer_card(self._model, self._member, shapes))

    def calibrate(self, judged: Sequence[tuple[float, bool]]) -> None:
        """Scale the confidence as real forms show it should be."""
        self._head = scaled(self._head, fit_scaling(judged, AS_IT_IS))

    def pack(self, rows: Sequence[Row]) -> Packed:
        """Make the analyzer of a table's `rows`.

        A form whose only analysis the network finds is marked by a digest, and any other is stored.
        """
        model, attested = self._model, attested_analyses(rows)
        runner = self._runner(graph := self._build(self._head), rows)
        card: dict[str, Any] = runner.card | {
            "words": packed(map(standalone.word_digest, attested))
        }
        found, stored = standalone.AnalysisRunner(runner.session, card).analyze(attested), []
        for (form, counts), own in zip(attested.items(), found, strict=True):
            shares = with_attested(counts, {})
            lemma, tags = best = max(shares, key=shares.__getitem__)
            row = Row(lemma, form, tags, model.inventory.sets.get(tags, ""))
            if len(counts) > 1 or own[:2] != (
                model.metadata.spelling.write(lemma),
                row.written_tags,
            ):
                card["forms"][form] = lemma, row.written_tags, round(shares[best], 4)
                stored.append(row)
        return Packed(sealed(graph, {"inflector": card}), stored)
