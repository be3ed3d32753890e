"""Networks that read a form propose its analyses, and the inflecting networks verify them."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import is_tag, join_tokens
from onmt_studentforce.model.analysis.statistics import Statistics
from onmt_studentforce.model.loglinear import Features
from onmt_studentforce.model.networks import Query, in_threads
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.pooling import SearchSettings
from onmt_studentforce.model.storage.metadata import NetworkRole
from onmt_studentforce.model.word_list import WordList

TAGGING = SearchSettings(beam_size=8, n_best=8, allow_empty=False, margin=7)
MOST_GUIDES = 3  # tag sets with which the lemma is sought again
MOST_LEMMAS, MOST_SETS, MOST_VERIFIED, MARGIN = 4, 10, 12, 8.0
FLOOR = 1e-4  # of a chance
Candidates = dict[Query, Features]  # each a lemma and its tags


class Token(NamedTuple):
    """A form to analyse, with what is known of it."""

    form: str
    lemma: str = ""
    tags: Tags = ()  # that it has
    has_all_tags: bool = False

    def allows(self, lemma: str, tags: Tags) -> bool:
        """Whether an analysis agrees with what is known."""
        has_tags = tags == self.tags if self.has_all_tags else {*self.tags} <= {*tags}
        return has_tags and self.lemma in ("", lemma)


class Proposals(NamedTuple):
    """The chances of one token's whole analyses, and of its tag sets and lemmas by themselves."""

    whole: Any  # counters, of floats
    sets: Any
    lemmas: Any


class CandidateFinder:
    """Finds the candidates for a form's analysis, with their features."""

    def __init__(self, model: Pipeline, statistics: Statistics) -> None:
        self._model, self._statistics, having = model, statistics, model.metadata.having
        self._task, self._inventory = model.task, model.inventory
        self._tagger = model.networks_of(having(NetworkRole.TAGGER)).ensemble
        self._lemmatizer = model.networks_of(having(NetworkRole.LEMMATIZER))
        # To score a form, an `edit` network has to search for a path to it, which is slow.
        quick = [x for x in having(NetworkRole.INFLECTOR) if x.settings.kind != "edit"]
        self._verifier = model.networks_of(quick or having(NetworkRole.INFLECTOR))
        self._own_words = WordList.of(statistics.lemmas), WordList.of(statistics.headwords)
        self.spelled = dict(model.inventory.sets)  # each set of tags that has been proposed

    def candidates(self, tokens: Sequence[Token], listed: WordList) -> list[Candidates]:
        """List each token's candidates. `listed` are a dictionary's words."""
        return in_threads(partial(self._candidates, listed=listed), tokens, self._tagger)

    def _candidates(self, tokens: Sequence[Token], listed: WordList) -> list[Candidates]:
        proposals, statistics = self._proposals(tokens), self._statistics
        near = [
            self._near(words, tokens, proposals) for words in (*self._own_words, listed) if words
        ]
        chosen = [
            self._choose(token, found, [*chain(*lemmas)])
            for token, found, *lemmas in zip(tokens, proposals, *near, strict=True)
        ]
        rows = [
            Row(x, t.form, tags) for t, own in zip(tokens, chosen, strict=True) for x, tags in own
        ]
        asked = [((row.lemma, self._model.with_word_tag(row)), row.form) for row in rows]
        back = iter(self._verifier.score(asked, threads=False))

        def features(found: Proposals, lemma: str, tags: Tags) -> Features:
            return {
                "gives the form back": math.log(next(back) + FLOOR**2),
                "tagger": math.log(found.whole[lemma, tags] + 10 * FLOOR),
                "tagger, for the tags": math.log(found.sets[tags] + 10 * FLOOR),
                "lemmatizers": math.log(found.lemmas[lemma] + 10 * FLOOR),
                "known word": statistics.of_word(lemma, tags),
                "spelling": statistics.of_spelling(lemma, tags) / 3,
                "shortness": -len(lemma) / 3,
                "known tags": statistics.of_tags(tags),
                "listed": lemma in listed or lemma in statistics.headwords,
            }

        return [
            {x: features(found, *x) for x in own}
            for found, own in zip(proposals, chosen, strict=True)
        ]

    def _proposals(self, tokens: Sequence[Token]) -> list[Proposals]:
        sources = [self._task.target(token.form) for token in tokens]
        limits = [2 * len(source) + 30 for source in sources]
        proposals, guides = [], []
        for token, found in zip(
            tokens, self._tagger.predict(sources, TAGGING, limits), strict=True
        ):
            own = Proposals(Counter(), Counter(), Counter())
            for symbols, score in found:
                lemma, tags = self._read(symbols)
                if lemma and token._replace(lemma="").allows(lemma, tags):
                    own.whole[lemma, tags] += math.exp(score)
                    own.sets[tags] += math.exp(score)
                    own.lemmas[lemma] += math.exp(score) / 3
            if token.has_all_tags:
                own.sets[token.tags] = 1
            likely = [(t, p / 2) for t, p in own.sets.most_common(MOST_GUIDES) if p > 0.03]
            guides.append([*likely, ((), max(2 / 3 - sum(p for _, p in likely), 0.1))])
            proposals.append(own)
        queries = [(x.form, tags) for x, own in zip(tokens, guides, strict=True) for tags, _ in own]
        answers = self._lemmatizer.search(queries, n_best=3, threads=False)
        for token, own, sets in zip(tokens, proposals, guides, strict=True):
            for tags, share in sets:
                own.lemmas.update({x: share * p for x, p in answers[token.form, tags].items()})
        return proposals

    def _read(self, symbols: Sequence[str]) -> Query:
        """Split what the tagger has written into a lemma and its tags, which come first."""
        listed = [join_tokens([tag[1:]]) for tag in takewhile(is_tag, symbols)]
        tags, _, unseen, lacking = self._inventory.read(written := ";".join(dict.fromkeys(listed)))
        rest = symbols[len(listed) :]
        if unseen or lacking or any(map(is_tag, rest)) or not tags and self._inventory.tags:
            return "", ()
        self.spelled.setdefault(tags, written)
        return self._task.form(rest).strip(), tags

    def _near(
        self, words: WordList, tokens: Sequence[Token], proposals: Sequence[Proposals]
    ) -> list[list[str]]:
        """Find each token's best lemmas among some words, or else those nearest to its guesses."""
        ranked = [[lemma for lemma, _ in found.lemmas.most_common()] for found in proposals]
        among = [[*islice(filter(words.__contains__, own), 2)] for own in ranked]
        guesses = [
            [] if found else [*own[:1], token.form]
            for token, own, found in zip(tokens, ranked, among, strict=True)
        ]
        near = words.near([*chain(*guesses)], 1)
        return [
            found or [word for guess in own for word in near[guess]]
            for found, own in zip(among, guesses, strict=True)
        ]

    def _choose(self, token: Token, found: Proposals, near: Sequence[str]) -> list[Query]:
        statistics = self._statistics
        lemmas = {lemma: p + FLOOR for lemma, p in found.lemmas.most_common(MOST_LEMMAS)}
        lemmas |= {lemma: max(found.lemmas[lemma], 0.1) for lemma in near}
        lemmas = {token.lemma: 1} if token.lemma else lemmas or {token.form: 1}
        chances = {}
        for lemma, chance in lemmas.items():
            like = statistics.sets_like(lemma, token.form)
            usual = (tags for tags, _ in statistics.sets.most_common()) if token.tags else ()
            more = chain((tags for tags, _ in like.most_common()), usual)
            fitting = islice((tags for tags in more if token.allows(lemma, tags)), MOST_SETS)
            for tags in *found.sets, *fitting:
                by_change = like[tags] / (like.total() + 3)
                chances[lemma, tags] = chance * (found.sets[tags] + 0.2 * by_change + 10 * FLOOR)
        least = max(chances.values(), default=0) * math.exp(-MARGIN)
        best = sorted(chances, key=chances.__getitem__, reverse=True)[:MOST_VERIFIED]
        return [candidate for candidate in best if chances[candidate] >= least]
