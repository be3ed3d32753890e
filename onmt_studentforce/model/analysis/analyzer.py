"""The one way from a form to its analyses: adapt, look up, propose, rank and calibrate."""

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.model.analysis.proposals import CandidateFinder, Candidates, Token
from onmt_studentforce.model.analysis.statistics import Statistics
from onmt_studentforce.model.confidence import confidences
from onmt_studentforce.model.loglinear import rank
from onmt_studentforce.model.networks import Query
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.shapes import DIGIT, marks_of
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.limits import MAX_WORD

FITS = 1e-5  # An analysis must give its form back with this chance.
LEAST = 0.002  # the confidence below which an analysis is not worth naming
_STRESS_AND_LENGTH = "\u0300\u0301\u0304"
_POINTS = range(10, 37)  # Unicode's combining classes for the vowels of Hebrew, Arabic and Syriac


@dataclass(frozen=True)
class Analysis:
    """One reading of a form.

    Attributes:
        form: The word that was analysed.
        lemma: Its lemma.
        tags: As the training table spells them.
        confidence: An estimate of the chance, from 0 to 1, that this is the reading meant.
    """

    form: str
    lemma: str
    tags: str
    confidence: float


def _is_sign(form: str) -> bool:
    return bool(form) and all(unicodedata.category(character)[0] in "PS" for character in form)


class Analyzer:
    """A model's analyzer."""

    def __init__(self, model: Pipeline) -> None:
        if not model.metadata.has_analyzer:
            raise InputError(
                f"this model has no analyzer: train it with {option('analyzer', True)}"
            )
        self._metadata, self.statistics = model.metadata, Statistics(model.lexicon)
        self.finder, forms = CandidateFinder(model, self.statistics), self.statistics.analyses
        self._characters = {*unicodedata.normalize("NFD", "".join(forms))}
        self._marks = {mark for form in forms for mark in marks_of(form)}
        cases = list(map(case_of, forms))
        self._has_case = {case for case in LetterCase if cases.count(case) > len(cases) / 200}
        self._short = sorted(map(len, forms))[len(forms) // 100]  # Few forms are shorter.
        self.is_of_treebank = any(x.name == "UPOS" for x in model.metadata.reading.columns)

    def analyze(
        self, tokens: Sequence[Token], listed: Collection[str] = ()
    ) -> list[list[Analysis]]:
        """Find each token's analyses, best first. `listed` are a dictionary's words."""
        adapted = list(map(self._adapt, tokens))
        asked = [token for token in dict.fromkeys(adapted) if self._is_readable(token.form)]
        candidates = dict(zip(asked, self.finder.candidates(asked, listed), strict=True))
        found = []
        for token, own in zip(tokens, adapted, strict=True):
            ranked = sorted(self._rank(own, candidates.get(own, {})).items(), key=lambda x: -x[1])
            ranked[1:] = [pair for pair in ranked[1:] if pair[1] >= LEAST]
            found.append([self._spell(token, *analysis, chance) for analysis, chance in ranked])
        return found

    def unknown_marks(self, form: str) -> list[str]:
        """List a form's marks of stress, length and vowels that training never had."""
        new = (x for x in unicodedata.normalize("NFD", form) if x not in self._characters)
        return [x for x in new if x in _STRESS_AND_LENGTH or unicodedata.combining(x) in _POINTS]

    def _adapt(self, token: Token) -> Token:
        """Spell a token as training had it, or else in a letter case that training has."""
        form = token.form
        if marks := dict.fromkeys(map(ord, self.unknown_marks(form))):
            form = unicodedata.normalize("NFC", unicodedata.normalize("NFD", form).translate(marks))
        if (own := case_of(form)) and own in (LetterCase.TITLE, LetterCase.UPPER):
            cases, dotless = (
                (own, LetterCase.TITLE, LetterCase.LOWER),
                self._metadata.letters.dotless,
            )
            forms = {in_case(form, case, dotless): case for case in cases}
            attested = (x for x in forms if x in self.statistics.analyses)
            form = next(chain(attested, (x for x in forms if forms[x] in self._has_case)), form)
        return token._replace(form=form)

    def _is_readable(self, form: str) -> bool:
        """Whether a form is a word, with any kind of character that training's had."""
        return len(form) <= MAX_WORD and not (
            _is_sign(form) or self._marks.isdisjoint(marks_of(form))
        )

    def traits(self, form: str, best: Query) -> dict[str, float]:
        """Describe a form and its best analysis to the calibration."""
        return {
            "any word": 1,
            "short word": min(max(6 - len(form), 0), 3) / 3,
            "has a digit": DIGIT in marks_of(form),
            "is its lemma": form == best[0],
        }

    def _rank(self, token: Token, candidates: Candidates) -> dict[Query, float]:
        """Rank and calibrate. Attested analyses share all but what a next occurrence may bring."""
        found, weights = dict[Query, float](), self._metadata.features
        if any(x["gives the form back"] > math.log(FITS) for x in candidates.values()):
            ranked = rank(candidates, weights["analyses"])
            traits = self.traits(token.form, next(iter(ranked)))
            chances = confidences([*ranked.values()], traits, weights["analysis confidence"])
            is_unlike = len(token.form) < self._short or not self._marks >= marks_of(token.form)
            scale = self._metadata.unmeasured if is_unlike else 1
            found = {analysis: scale * p for analysis, p in zip(ranked, chances, strict=True)}
        attested = self.statistics.analyses.get(token.form, Counter())
        counts = {analysis: n for analysis, n in attested.items() if token.allows(*analysis)}
        if not (total := sum(counts.values())):
            is_word = any(map(str.isalpha, token.form)) or not token.form
            return found if found or is_word else {(token.form, ()): 1.0}
        shares = {analysis: (1 - 0.1 / total) * n / total for analysis, n in counts.items()}
        others = {x: min(0.1 / total * chance, *shares.values()) for x, chance in found.items()}
        return others | {x: share + others.get(x, 0) for x, share in shares.items()}

    def _spell(self, token: Token, lemma: str, tags: tuple[str, ...], chance: float) -> Analysis:
        written = self.finder.spelled.get(tags, ";".join(tags))
        if not tags and self.is_of_treebank:  # It is a sign or a number that training lacks.
            is_number = any(map(str.isnumeric, lemma))
            written = (
                "NUM"
                if is_number
                else "PUNCT"
                if unicodedata.category(lemma[0])[0] == "P"
                else "SYM"
            )
        return Analysis(token.form, self._metadata.spelling.write(lemma), written, chance)
