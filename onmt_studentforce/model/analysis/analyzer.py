"""The one way from a form to its analyses: adapt, look up, propose, rank and calibrate."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.analysis.forms import FormShapes
from onmt_studentforce.model.analysis.proposals import CandidateFinder, Candidates, Token
from onmt_studentforce.model.analysis.statistics import Statistics
from onmt_studentforce.model.confidence import confidences
from onmt_studentforce.model.loglinear import rank
from onmt_studentforce.model.networks import Query
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.shapes import DIGIT, marks_of
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option

FITS = 1e-5  # An analysis must give its form back with this chance.
LEAST = 0.002  # the confidence below which an analysis is not worth naming
UNATTESTED = 0.1  # the chance that a form which training had once comes with another analysis next
_OF_EXPORTS = "`inflector.py --analyze`"
Key = TypeVar("Key")
Chances = tuple[dict[Query, float], dict[str, float]]  # of a form's analyses, and of their lemmas


@dataclass(frozen=True)
class Analysis:
    """One reading of a form.

    Attributes:
        form: The word that was analysed.
        lemma: Its lemma.
        tags: As the training table spells them.
        confidence: An estimate of the chance, from 0 to 1, that this is the reading meant.
        lemma_confidence: That of the lemma alone, whatever its tags.
    """

    form: str
    lemma: str
    tags: str
    confidence: float
    lemma_confidence: float


class Analyzer:
    """A model's analyzer."""

    def __init__(self, model: Pipeline) -> None:
        if not model.metadata.has_analyzer:
            advice = f"train it with {option('analyzer', True)}, or for an export run {_OF_EXPORTS}"
            raise InputError(f"this model has no analyzer that runs here: {advice}")
        self._metadata, self.statistics = model.metadata, Statistics(model.lexicon)
        self.finder, self.listed = CandidateFinder(model, self.statistics), model.words
        self.shapes = FormShapes(self.statistics.analyses, model.metadata.letters.dotless)
        self.is_of_treebank = model.metadata.reading.is_of_treebank

    def analyze(
        self, tokens: Sequence[Token], listed: WordList | None = None
    ) -> list[list[Analysis]]:
        """Find each token's analyses, best first. A dictionary replaces the model's own list."""
        listed = listed or self.listed
        adapted = [token._replace(form=self.shapes.adapted(token.form)) for token in tokens]
        asked = [token for token in dict.fromkeys(adapted) if self.shapes.is_readable(token.form)]
        candidates = dict(zip(asked, self.finder.candidates(asked, listed), strict=True))
        found = {x: self._rank(x, candidates.get(x, {}), listed) for x in dict.fromkeys(adapted)}
        return [self._spell(token, *found[own]) for token, own in zip(tokens, adapted, strict=True)]

    def traits(self, form: str, best: str, listed: WordList) -> dict[str, float]:
        """Describe a form and its best lemma to the calibration."""
        return {
            "any word": 1,
            "short word": min(max(6 - len(form), 0), 3) / 3,
            "has a digit": DIGIT in marks_of(form),
            "is its lemma": form == best,
            "listed": best in listed,
            "not listed": bool(listed) and best not in listed,
        }

    def _rank(self, token: Token, candidates: Candidates, listed: WordList) -> Chances:
        """Rank and calibrate the analyses, and their lemmas."""
        found, lemmas, weights = dict[Query, float](), dict[str, float](), self._metadata.features
        if any(x["gives the form back"] > math.log(FITS) for x in candidates.values()):
            ranked = rank(candidates, weights["analyses"])
            scale = self._metadata.unmeasured if self.shapes.is_unlike(token.form) else 1

            def calibrated(own: Mapping[Key, float], best: str, name: str) -> dict[Key, float]:
                traits = self.traits(token.form, best, listed)
                chances = confidences([*own.values()], traits, weights[name])
                return {key: scale * p for key, p in zip(own, chances, strict=True)}

            found = calibrated(ranked, next(iter(ranked))[0], "analysis confidence")
            lemmas = calibrated(own := by_lemma(ranked), next(iter(own)), "lemma confidence")
        attested = self.statistics.analyses.get(token.form, Counter())
        if counts := {x: n for x, n in attested.items() if token.allows(*x)}:
            return with_attested(counts, found), with_attested(by_lemma(counts), lemmas)
        is_word = any(map(str.isalpha, token.form)) or not token.form
        return (found, lemmas) if found or is_word else ({(token.form, ()): 1.0}, {})

    def _spell(
        self, token: Token, found: Mapping[Query, float], lemmas: Mapping[str, float]
    ) -> list[Analysis]:
        """List the analyses that are worth naming. A lemma is no less sure than they are."""
        ranked, sums = sorted(found.items(), key=lambda pair: -pair[1]), by_lemma(found)
        tops = {lemma: chance for (lemma, _), chance in reversed(ranked)}
        return [
            Analysis(
                token.form,
                self._metadata.spelling.write(lemma),
                self._written(lemma, tags),
                chance,
                max(lemmas.get(lemma, sums[lemma]), tops[lemma]),
            )
            for i, ((lemma, tags), chance) in enumerate(ranked)
            if not i or chance >= LEAST
        ]

    def _written(self, lemma: str, tags: Tags) -> str:
        if tags or not self.is_of_treebank:
            return self.finder.spelled.get(tags, ";".join(tags))
        kinds = [unicodedata.category(c)[0] for c in lemma]  # It is a sign that training lacks.
        return "NUM" if "N" in kinds else "PUNCT" if kinds[0] == "P" else "SYM"


def by_lemma(analyses: Mapping[Query, float]) -> dict[str, float]:
    """Add up the chances or counts of each lemma's analyses, best first."""
    sums = defaultdict[str, float](float)
    for (lemma, _), chance in analyses.items():
        sums[lemma] += chance
    return dict(sorted(sums.items(), key=lambda pair: -pair[1]))


def with_attested(counts: Mapping[Key, float], found: Mapping[Key, float]) -> dict[Key, float]:
    """Let a form's attested answers share all but what a next occurrence may bring."""
    left = UNATTESTED / (total := sum(counts.values()))
    shares = {key: (1 - left) * count / total for key, count in counts.items()}
    others = {key: min(left * chance, *shares.values()) for key, chance in found.items()}
    return others | {key: share + others.get(key, 0) for key, share in shares.items()}
