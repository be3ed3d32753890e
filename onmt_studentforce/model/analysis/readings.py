"""A form's analyses with their confidences: the attested ones, and then the analyzer's."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer, Token
from onmt_studentforce.model.confidence import confidences
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.paradigms.case import Query
from onmt_studentforce.model.paradigms.ranking import Contest
from onmt_studentforce.model.shapes import marks_of
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.support.limits import MAX_WORD

FITS = 1e-5  # An analysis must give its form back with this chance.
LEAST = 0.002  # the confidence below which an analysis is not worth naming


class Readings:
    """A model's answers to tokens."""

    def __init__(self, analyzer: Analyzer, metadata: Metadata, inventory: Inventory) -> None:
        assert metadata.analyzer
        self._analyzer, self._stored, self._inventory = analyzer, metadata.analyzer, inventory
        self._dotless, self._write = metadata.letters.dotless, metadata.spelling.write
        self._marks = {mark for form in self._stored.attested for mark in marks_of(form)}
        cases = [case_of(form) for form in self._stored.attested]
        self._has_case = {case for case in LetterCase if cases.count(case) > len(cases) / 200}

    def of(
        self, tokens: Sequence[Token], first: Collection[int] = (), listed: Collection[str] = ()
    ) -> list[list[Analysis]]:
        """Each token's analyses, best first. Those at the places `first` begin a sentence."""
        ways = [self._spellings(token, i in first) for i, token in enumerate(tokens)]
        asked = list(dict.fromkeys(way for own in ways for way in own if self._is_readable(way)))
        contests = dict(zip(asked, self._analyzer.contests(asked, listed), strict=True))
        return [
            [
                Analysis(
                    token.form,
                    self._write(lemma),
                    self._analyzer.spelled.get(tags, ";".join(tags)),
                    chance,
                )
                for (lemma, tags), chance in self._chances(own, contests).items()
            ]
            for token, own in zip(tokens, ways, strict=True)
        ]

    def _is_readable(self, token: Token) -> bool:
        """Whether the form has any kind of character that training's had."""
        return 0 < len(token.form) <= MAX_WORD and not self._marks.isdisjoint(marks_of(token.form))

    def _spellings(self, token: Token, is_first: bool) -> dict[Token, float]:
        """The token in each letter case that training may have had it in, with its chance."""
        own, attested = case_of(token.form), self._stored.attested
        if own not in (LetterCase.TITLE, LetterCase.UPPER):
            return {token: 1}
        chances = {LetterCase.LOWER: 5.0 if is_first else 0.2, LetterCase.TITLE: 0.2, own: 1.0}
        ways: dict[Token, float] = defaultdict(float)
        for case, chance in chances.items():
            form = in_case(token.form, case, self._dotless)
            if case in self._has_case or form in attested:
                ways[token._replace(form=form)] += chance * (20 if form in attested else 1)
        return {way: chance / sum(ways.values()) for way, chance in ways.items()} or {token: 1}

    def _chances(
        self, ways: dict[Token, float], contests: dict[Token, Contest]
    ) -> dict[Query, float]:
        chances: dict[Query, float] = defaultdict(float)
        for way, share in ways.items():
            for reading, chance in self._of_one(way, contests.get(way)).items():
                chances[reading] += share * chance
        ranked = sorted(chances.items(), key=lambda pair: -pair[1])
        return dict(ranked[:1] + [pair for pair in ranked[1:] if pair[1] >= LEAST])

    def _of_one(self, token: Token, contest: Contest | None) -> dict[Query, float]:
        """Attested analyses share all but what a next occurrence may bring, by their counts."""
        found: dict[Query, float] = {}
        if contest and any(clues[0] > math.log(FITS) for clues in contest.clues):
            ranked = contest.decide(self._stored.ranking)
            chances = confidences([*ranked.values()], self._stored.calibration)
            found = dict(zip(ranked, chances, strict=True))
        counts = {
            (lemma, tags): count
            for lemma, written, count in self._stored.attested.get(token.form, ())
            if token.allows(lemma, tags := self._inventory.read(written).tags)
        }
        if not (total := sum(counts.values())):
            return found
        new = 0.1 / total
        attested = {reading: (1 - new) * count / total for reading, count in counts.items()}
        least = min(attested.values())
        others = {reading: min(new * chance, least) for reading, chance in found.items()}
        return others | {x: chance + others.get(x, 0) for x, chance in attested.items()}
