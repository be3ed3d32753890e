"""Inflection: a form is mostly its lemma's letters."""

import math
import unicodedata
from collections.abc import Sequence, Set
from typing import Any, Self

from onmt_studentforce.config.presets import architecture, schedule
from onmt_studentforce.config.settings import KINDS
from onmt_studentforce.config.sizes import size_for
from onmt_studentforce.data.letter_case import has_dotless_i
from onmt_studentforce.data.rows import Notation, Row, are_segmented
from onmt_studentforce.data.tasks.task import Letters, Task


class Inflection(Task):
    """The task of inflection, and of any respelling within one alphabet."""

    name = "inflection"
    copies = True
    known_form_bonus = 3.0  # Several old spellings have one new one.

    @classmethod
    def of(cls, rows: Sequence[Row], notation: Notation) -> Self:
        """Choose the symbols that suit these rows.

        Letters are split into their parts if that leaves far fewer, as it does in Korean.
        """
        letters = {letter for row in rows for letter in row.lemma + row.form}
        parts = {*unicodedata.normalize("NFD", "".join(letters))}
        own = Letters(decomposed=3 * len(parts) < 2 * len(letters), dotless=has_dotless_i(letters))
        stays = 10 * sum(row.form == row.lemma for row in rows) > len(rows)
        respells = not rows[0].tags and (stays or are_segmented([row.form for row in rows]))
        return cls(notation, own, bool(rows[0].tags), respells=respells)

    def uses_graphones(self, rows: int) -> bool:
        return self.respells

    def readable(self, word: str, known: Set[str]) -> tuple[str, tuple[str, ...]]:
        """Leave the word as it is.

        A letter that training never saw is copied.
        """
        return word, ()

    def ensemble(self, rows: int) -> list[tuple[str, bool]]:
        if not self.has_lemmas:  # A pointer-generator lags far behind, and each form is read.
            return [("hard", False), ("edit", True)] * (2 if size_for(rows).narrow else 1)
        return list(size_for(rows).networks)

    def tags_words(self, rows: int) -> bool:
        size = size_for(rows)
        is_large = size.is_large or bool(size.wide and (self.has_paradigms or not size.narrow))
        return is_large and self.has_lemmas

    def options(self, kind: str, rows: int) -> dict[str, Any]:
        usual, monotonic = architecture(kind) | schedule(kind, rows), KINDS[kind].monotonic
        size = size_for(rows)
        # From 0 at 1,000 rows to 1 at 100. Few rows need more noise, and more steps to learn in it.
        scarcity = min(max(math.log10(1000 / rows), 0), 1)

        def toward(plenty: float, scarce: float) -> float:
            return round(plenty + (scarce - plenty) * scarcity, 3)

        # In respelling, a made-up stem would keep letters that have to change.
        made_up_rate = 0.1 if self.respells else toward(0.2 if monotonic else 0.5, 0.8)
        options: dict[str, Any] = {
            "made_up_rate": 0.0 if size.is_large else made_up_rate,
            "dropout": [toward(usual["dropout"][0], 0.25)],
            "weight_shrink": usual["weight_shrink"] * toward(1, 1.8),
        }
        if size.wide and self.reach(rows) > 1:
            # The more rows, the more there is to learn of single words, and the less to smooth out.
            growth = max(rows / 1000, 1)
            shrink = toward(0.2 if monotonic else 0.15, options["weight_shrink"] * 1.5)
            options["learning_rate"] = 0.008 * growth ** (0 if monotonic else -0.3)
            options["weight_shrink"] = shrink * growth**-0.3
            options["made_up_rate"] /= growth**0.5
            options["hidden_size"] = size.wide[not monotonic]
            length = toward(0.45, 1.3) * (1 + self.has_paradigms) * growth**0.5
            options["train_steps"] = usual["train_steps"] * length
        elif monotonic:
            options["hidden_size"] = size.narrow
            options["train_steps"] = usual["train_steps"] * toward(0.9, 1.8)
        if not self.has_lemmas:  # A pair of cells comes seldom, so stems must not be learned.
            options["made_up_rate"] = toward(0.5, 0.8)
        if not monotonic:
            return options | {"student_forcing": 0.1}
        return options | {"tag_attention": self.tagged, "repeat_action": kind == "edit"}

    def reach(self, rows: int) -> float:
        size = size_for(rows)
        return 1.6 if size.wide and (self.has_paradigms or self.respells or not size.narrow) else 1
