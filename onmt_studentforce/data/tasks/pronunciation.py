"""Pronunciation and transliteration: forms have an alphabet of their own, so nothing is copied."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence, Set
from itertools import pairwise
from typing import Any, Self

from onmt_studentforce.config.settings import KINDS
from onmt_studentforce.data.letter_case import has_dotless_i, lower, upper
from onmt_studentforce.data.rows import Notation, Row, symbols
from onmt_studentforce.data.tasks.task import Letters, Task

FEW_ROWS, MANY_ROWS = 3000, 30_000
DELIMITED = re.compile(r"/.+/|\[.+\]")  # as a transcription is
_JOINTS = " \xa0‐‑–-"
_JOINT = re.compile(f"[{_JOINTS}]+")


class Pronunciation(Task):
    """The task of pronunciation, and of transliteration."""

    name = "pronunciation"
    copies = False

    @classmethod
    def of(cls, rows: Sequence[Row], notation: Notation) -> Self:
        caseless = not notation.spaced_lemmas and not _case_matters(rows)
        dotless = has_dotless_i(row.lemma for row in rows)
        return cls(notation, Letters(True, caseless, dotless), bool(rows[0].tags))

    def parts(self, word: str) -> list[str]:
        return list(filter(None, _JOINT.split(word)))

    def joiner(self, word: str) -> Callable[[Sequence[str]], str]:
        """Make the function that joins a compound's forms.

        Phones follow one another. Another script keeps the word's own hyphens and spaces.
        """

        def join(forms: Sequence[str]) -> str:
            if self.notation.spaced:
                return " ".join(forms)
            if all(map(DELIMITED.fullmatch, forms)):
                return forms[0][0] + " ".join(form[1:-1] for form in forms) + forms[0][-1]
            joints = [*_JOINT.findall(word.strip(_JOINTS)), ""]
            return "".join(form + joint for form, joint in zip(forms, joints, strict=False))

        return join

    def readable(self, word: str, known: Set[str]) -> tuple[str, tuple[str, ...]]:
        """Put a word into letters that the networks know.

        A letter may stand in its other case. For a guess, an unseen one loses its marks.
        """
        if known >= {*self.symbols(word)}:
            return word, ()
        spaced, dotless = self.notation.spaced_lemmas, self.letters.dotless

        def in_a_known_case(letter: str) -> str:
            cases = [letter] if spaced else [letter, lower(letter, dotless), upper(letter, dotless)]
            return next((case for case in cases if known >= {*self.symbols(case)}), "")

        guessed, unseen = [], dict[str, None]()
        for letter in symbols(word, spaced):
            if not (new := in_a_known_case(letter)):
                unseen[letter] = None
                if not spaced:
                    new = "".join(map(in_a_known_case, unicodedata.normalize("NFD", letter)))
            guessed.append(new)
        return (" " if spaced else "").join(filter(None, guessed)), tuple(unseen)

    def uses_graphones(self, rows: int) -> bool:
        return rows >= FEW_ROWS

    def ensemble(self, rows: int) -> list[tuple[str, bool]]:
        edits = [("edit", False), ("edit", True)]
        if rows >= MANY_ROWS:
            return edits
        return [("pointer", False), ("hard", False), *edits * (2 if rows < FEW_ROWS else 1)]

    def options(self, kind: str, rows: int) -> dict[str, Any]:
        monotonic, band = KINDS[kind].monotonic, (rows >= FEW_ROWS) + (rows >= MANY_ROWS)
        options: dict[str, Any] = {
            "unseen_rate": 0,
            "copy_gate": False,
            "learned_costs": monotonic,
            "tag_attention": monotonic and self.tagged,
            "hidden_size": (80 if monotonic else 128, 128, 256)[band],
            "enc_layers": 2 if band and monotonic else 1,
            "dropout": [(0.2, 0.15, 0.15)[band]],
        }
        if band:
            batch = 64 * band
            options |= {"batch_size": batch, "average_decay": 0.005 / band**2}
            # 36 epochs of 7,000 rows, and 14 of 120,000.
            options["train_steps"] = 250_000 * (rows / 7000) ** (2 / 3) / batch
        if band == 2:
            options |= {"learning_rate": 0.004, "weight_shrink": 0.08}
        return options


def _case_matters(rows: Sequence[Row]) -> bool:
    """Whether capitals are letters of their own, or the forms have them where the words do."""
    inner = sum(any(a.islower() and b.isupper() for a, b in pairwise(r.lemma)) for r in rows)
    starts = [
        [row.form[0].isupper() for row in rows if row.lemma[0].isupper() == is_capital]
        for is_capital in (False, True)
    ]
    lower, upper = (sum(each) / len(each) if each else math.nan for each in starts)
    return inner > 0.05 * len(rows) or upper - lower > 0.5
