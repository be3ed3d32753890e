"""What a table's forms look like, so that a word to analyze can be read alike, or doubted."""

import unicodedata
from collections.abc import Collection
from itertools import chain

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.model.shapes import marks_of
from onmt_studentforce.support.limits import MAX_WORD

_STRESS_AND_LENGTH = "\u0300\u0301\u0304"
_POINTS = range(10, 37)  # Unicode's combining classes for the vowels of Hebrew, Arabic and Syriac
_SCRIPTS_WITH_POINTS = range(0x590, 0x900)


class FormShapes:
    """The shapes of some attested forms.

    Attributes:
        set_aside: The marks of stress, length and vowels that none has.
        marks, cases: Their kinds of character, and their usual letter cases.
        shortest: A length that few are below.
    """

    def __init__(self, forms: Collection[str], dotless: bool) -> None:
        self._forms, self._dotless = forms, dotless
        points = (c for c in map(chr, _SCRIPTS_WITH_POINTS) if unicodedata.combining(c) in _POINTS)
        self.set_aside = {*_STRESS_AND_LENGTH, *points} - {*_parts("".join(forms))}
        self.marks = {mark for form in forms for mark in marks_of(form)}
        cases = list(map(case_of, forms))
        self.cases = {case for case in LetterCase if cases.count(case) > len(cases) / 200}
        self.shortest = sorted(map(len, forms))[len(forms) // 100]

    def unknown_marks(self, form: str) -> list[str]:
        """List those of a form's marks that are set aside."""
        return [mark for mark in _parts(form) if mark in self.set_aside]

    def adapted(self, form: str) -> str:
        """Spell a word as training had it, or else in a letter case that training has."""
        if marks := dict.fromkeys(map(ord, self.unknown_marks(form))):
            form = unicodedata.normalize("NFC", _parts(form).translate(marks))
        if not (own := case_of(form)) or own not in (LetterCase.TITLE, LetterCase.UPPER):
            return form
        cases = own, LetterCase.TITLE, LetterCase.LOWER
        forms = {in_case(form, case, self._dotless): case for case in cases}
        attested = (x for x in forms if x in self._forms)
        return next(chain(attested, (x for x in forms if forms[x] in self.cases)), form)

    def is_readable(self, form: str) -> bool:
        """Whether a form is a word, with any kind of character that training's had."""
        is_sign = all(unicodedata.category(character)[0] in "PS" for character in form)
        return len(form) <= MAX_WORD and not (is_sign or self.marks.isdisjoint(marks_of(form)))

    def is_unlike(self, form: str) -> bool:
        """Whether a form is shorter than nearly all, or has a new kind of character."""
        return len(form) < self.shortest or not self.marks >= marks_of(form)


def _parts(text: str) -> str:
    return unicodedata.normalize("NFD", text)
