"""What the words of a training table looked like, so that others can be read alike or named."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from onmt_studentforce.data.letter_case import LetterCase, case_of
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import part_of_speech

APOSTROPHES = "'’ʼ‘`´"
HYPHENS = "-‐‑–"
SPACE, HYPHEN, DIGIT, CAPITAL_INSIDE = "a space", "a hyphen", "a digit", "a capital inside"
SEVERAL_SCRIPTS, _LETTERS = "several scripts", " letters"
# Training has shown a shape if so many words have it, or a twentieth of all.
ENOUGH_FOR_A_MARK, ENOUGH_FOR_A_CASE = 3, 10


@lru_cache(maxsize=1 << 14)
def mark_of(character: str) -> str:
    """The kind of a character, as a notice names it. Marks and modifiers are of no kind."""
    category = unicodedata.category(character)
    if character in APOSTROPHES:
        return "an apostrophe"
    if character in HYPHENS:
        return HYPHEN
    if category[0] == "L" and category != "Lm":
        return f"{unicodedata.name(character, 'OTHER').split()[0].title()}{_LETTERS}"
    return {"Z": SPACE, "N": DIGIT, "P": "punctuation", "S": "a symbol"}.get(category[0], "")


def marks_of(word: str) -> set[str]:
    """The kinds of character in a word, with its main script, and what it mixes."""
    marks = {*map(mark_of, word)} - {""}
    if len(scripts := sorted(mark for mark in marks if mark.endswith(_LETTERS))) > 1:
        main = max(scripts, key=[*map(mark_of, word)].count)
        marks = marks.difference(scripts) | {main, SEVERAL_SCRIPTS}
    return marks | {CAPITAL_INSIDE} if case_of(word) is LetterCase.MIXED else marks


@dataclass(frozen=True)
class Shapes:
    """The shapes of the lemmas, and whether the table had all of its tag sets often."""

    cases: dict[str, list[str]] = field(default_factory=dict)  # by part of speech; commonest first
    marks: list[str] | None = None  # that enough words had; None if that is not known
    rare_marks: list[str] = field(default_factory=list)
    apostrophes: str = ""  # the commonest first
    has_all_cells: bool = False  # So few tag sets stand once that no further one is to be expected.

    @classmethod
    def of(cls, rows: Sequence[Row], in_phones: bool) -> "Shapes":
        """The shapes of these rows. Lemmas `in_phones` have none, nor have missing ones."""
        uses = Counter(row.tags for row in rows)
        has_all_cells = 500 * sum(count == 1 for count in uses.values()) < len(rows)
        if in_phones or not any(row.lemma for row in rows):
            return cls(has_all_cells=has_all_cells)
        cases: dict[str, Counter[LetterCase]] = defaultdict(Counter)
        for lemma, pos in sorted({(row.lemma, part_of_speech(row.tags) or "") for row in rows}):
            if (case := case_of(lemma)) and case is not LetterCase.MIXED:
                cases[pos][case] += 1
        lemmas = {row.lemma for row in rows}
        marks = Counter(mark for lemma in lemmas for mark in sorted(marks_of(lemma)))
        usual = _shown(marks, len(lemmas), ENOUGH_FOR_A_MARK)
        text = "".join(row.lemma + row.form for row in rows)
        return cls(
            cases={pos: _shown(own, own.total(), ENOUGH_FOR_A_CASE) for pos, own in cases.items()},
            marks=sorted(usual),
            rare_marks=sorted(marks.keys() - usual),
            apostrophes="".join(
                sorted({*text} & {*APOSTROPHES}, key=lambda c: (-text.count(c), c))
            ),
            has_all_cells=has_all_cells,
        )


def _shown(counts: Counter[Any], words: int, enough: int) -> list[str]:
    least = min(enough, math.ceil(words / 20))
    return [str(shape) for shape, count in counts.most_common() if count >= least]
