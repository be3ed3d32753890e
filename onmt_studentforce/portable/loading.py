"""An export as a `Pipeline` of the package, whose answers are those of `inflector.py`."""

import json
from collections.abc import Sequence
from typing import Any, NoReturn
from unicodedata import normalize

from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.model.confidence import RowKind
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.pipeline import NO_CONTEXT, Context, Pipeline, check_n_best
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.model.storage.folder import metadata_from
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.portable import inflector as standalone
from onmt_studentforce.portable.card import card_of, packed
from onmt_studentforce.support.errors import InputError

MODEL, ANALYZER = standalone.MODEL.name, standalone.ANALYZER.name
PROGRAMS = ("inflector.py", "inflector.js", "inflector.d.ts")
_KINDS = {standalone.NEW: RowKind.NEW, standalone.KNOWN: RowKind.KNOWN, standalone.GIVEN: None}


class Exported(Pipeline):
    """A model that has one form for each row, from an export's graph and card."""

    def __init__(
        self, metadata: Metadata, session: Any, card: dict[str, Any] | None = None
    ) -> None:
        """Without a `card`, it knows none of the table's words."""
        super().__init__(metadata, _no_networks)
        card = card or card_of(self)
        self.runner = standalone.Runner(
            session, self._upgraded(card) if card["format"] < 2 else card
        )

    def results(
        self,
        rows: Sequence[Row],
        n_best: int = 1,
        guess: bool = False,
        context: Context = NO_CONTEXT,
    ) -> list[Result]:
        """See `Pipeline.results`."""
        check_n_best(n_best)
        answers = self.runner.answers([(row.lemma, row.written_tags) for row in rows], guess)
        results, reasons = [], self.runner.card["reasons"]
        for row, (form, chance, found, status) in zip(rows, answers, strict=True):
            if row.remarks and (fault := row.remark(RemarkKind.FAULT)):
                form, chance, found = "", 0.0, ((DoubtKind.BAD_ROW.name, fault.subject),)
            elif not row.lemma and row.lacks_lemma:
                found = ((DoubtKind.NO_LEMMA.name, ""),)
            doubts = tuple([Doubt(DoubtKind[kind], subject) for kind, subject in found])
            ranked = ((context.spelling.write(form), chance),)
            reason = form and reasons[status == standalone.GIVEN]
            results.append(self._result(row, ranked, doubts, reason, _KINDS[status]))
        return results

    def _upgraded(self, old: dict[str, Any]) -> dict[str, Any]:
        """Make today's card of one of format 1, which knew only the words of its stored forms."""
        card = card_of(self)
        tags = {str(column): tag for tag, column in card["columns"].items()}
        for lemma, own in old["forms"].items():
            keys = (";".join(sorted(tags[x] for x in key.split(";") if x)) for key in own)
            forms = ([normalize("NFC", form), 1.0] for form in own.values())
            card["forms"][lemma] = dict(zip(keys, forms, strict=True))
        return card | {"words": packed(map(standalone.word_digest, old["forms"]))}


def _no_networks(*_: object) -> NoReturn:
    raise InputError("an export cannot score a given form: use the model that it came from")


def open_export(content: bytes, name: str) -> Exported:
    """Load the model in the content of a `model.onnx`."""
    try:
        session = standalone.open_session(content)
        notes = session.get_modelmeta().custom_metadata_map
        card, text = json.loads(notes["inflector"]), notes["studentforce"]
        has_checksum = "checksum" in notes or card["format"] > 1
        if has_checksum and content[-8:] != standalone.checksum(content[:-8]):
            raise ValueError("its checksum is wrong")
    except Exception as error:  # ONNX Runtime's errors have no class in common.
        raise InputError(f"{name} is damaged, or is no export: {error}") from None
    if card["format"] > standalone.FORMAT:
        raise InputError(f"{name} is from a later release: upgrade onmt-studentforce")
    return Exported(metadata_from(text, name), session, card)
