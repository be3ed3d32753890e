"""Networks that read a form propose its analyses, and the inflecting networks verify them."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.data.tokens import is_tag, join_tokens
from onmt_studentforce.model.analysis.experience import Experience
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.model.networks import Networks, in_threads
from onmt_studentforce.model.paradigms.case import Query
from onmt_studentforce.model.paradigms.ranking import Contest
from onmt_studentforce.model.pooling import Ensemble, SearchSettings

TAGGING = SearchSettings(beam_size=8, n_best=8, allow_empty=False, margin=7)
MOST_GUIDES = 3  # tag sets with which the lemma is sought again
MOST_LEMMAS, MOST_SETS, MOST_VERIFIED, MARGIN = 4, 10, 12, 8.0
FLOOR = 1e-4  # of a chance


class Clues(NamedTuple):
    """What speaks for one analysis. Most are logarithms of chances."""

    back: float  # that the inflecting networks give the form back
    whole: float  # by the network that proposes whole analyses
    tags: float  # by the same, whatever the lemma
    lemma: float  # by the networks that propose lemmas
    known_word: float
    spelling: float  # of a new lemma
    length: float
    known_tags: float
    listed: float  # 1 if the user's dictionary has the lemma, which no training can weigh


# `benchmarks/analysis.py --fit` finds these, but for the last.
USUAL_WEIGHTS = Clues(0.7, 0.1, 0.15, 0.35, 0.8, 0.95, 0.2, 0.35, 10.0)._asdict()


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


class Analyzer:
    """Finds the candidates for a form's analysis, with their clues."""

    def __init__(
        self,
        tagger: Ensemble,
        lemmatizer: Networks,
        verify: Callable[[Sequence[tuple[Query, str]]], list[float]],
        task: Task,
        inventory: Inventory,
        experience: Experience,
    ) -> None:
        """`verify` gives the chance of each form, given its lemma and tags."""
        self._tagger, self._lemmatizer, self._verify = tagger, lemmatizer, verify
        self._task, self._inventory, self._experience = task, inventory, experience
        self.spelled = dict(inventory.sets)  # each set of tags that has been proposed

    def contests(self, tokens: Sequence[Token], listed: Collection[str] = ()) -> list[Contest]:
        """Each token's candidates, each a lemma and tags. `listed` are a dictionary's words."""
        return in_threads(partial(self._contests, listed=listed), tokens, self._tagger)

    def _contests(self, tokens: Sequence[Token], listed: Collection[str]) -> list[Contest]:
        proposals = self._proposals(tokens)
        chosen = [self._candidates(*each, listed) for each in zip(tokens, proposals, strict=True)]
        pairs = [(x, token.form) for token, own in zip(tokens, chosen, strict=True) for x in own]
        chances = dict(zip(pairs, self._verify(pairs), strict=True))
        experience = self._experience

        def clues(form: str, found: Proposals, lemma: str, tags: Tags) -> Clues:
            return Clues(
                back=math.log(chances[(lemma, tags), form] + FLOOR**2),
                whole=math.log(found.whole[lemma, tags] + 10 * FLOOR),
                tags=math.log(found.sets[tags] + 10 * FLOOR),
                lemma=math.log(found.lemmas[lemma] + 10 * FLOOR),
                known_word=experience.of_word(lemma, tags),
                spelling=experience.of_spelling(lemma, tags) / 3,
                length=-len(lemma) / 3,
                known_tags=experience.of_tags(tags),
                listed=lemma in listed,
            )

        return [
            Contest(own, [clues(token.form, found, *x) for x in own], unlisted=-math.inf)
            for token, found, own in zip(tokens, proposals, chosen, strict=True)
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
        """The lemma and the tags that the tagger has written. The tags come first."""
        listed = [join_tokens([tag[1:]]) for tag in takewhile(is_tag, symbols)]
        tags, _, unseen, lacking = self._inventory.read(written := ";".join(dict.fromkeys(listed)))
        rest = symbols[len(listed) :]
        if unseen or lacking or any(map(is_tag, rest)) or not tags and self._inventory.tags:
            return "", ()
        self.spelled.setdefault(tags, written)
        return self._task.form(rest).strip(), tags

    def _candidates(self, token: Token, found: Proposals, listed: Collection[str]) -> list[Query]:
        experience, ranked = self._experience, [lemma for lemma, _ in found.lemmas.most_common()]
        lemmas = {lemma: found.lemmas[lemma] + FLOOR for lemma in ranked[:MOST_LEMMAS]}
        for words in experience.lemmas.keys(), listed:
            near = [*islice(filter(words.__contains__, ranked), 2)]
            near = near or _nearest([*ranked[:1], token.form], words)
            lemmas |= {lemma: max(found.lemmas[lemma], 0.1) for lemma in near}
        lemmas = {token.lemma: 1} if token.lemma else lemmas or {token.form: 1}
        chances = {}
        for lemma, chance in lemmas.items():
            like = experience.sets_like(lemma, token.form)
            usual = (tags for tags, _ in experience.sets.most_common()) if token.tags else ()
            more = chain((tags for tags, _ in like.most_common()), usual)
            fitting = islice((tags for tags in more if token.allows(lemma, tags)), MOST_SETS)
            for tags in *found.sets, *fitting:
                by_change = like[tags] / (like.total() + 3)
                chances[lemma, tags] = chance * (found.sets[tags] + 0.2 * by_change + 10 * FLOOR)
        least = max(chances.values(), default=0) * math.exp(-MARGIN)
        best = sorted(chances, key=chances.__getitem__, reverse=True)[:MOST_VERIFIED]
        return [candidate for candidate in best if chances[candidate] >= least]


def _nearest(guesses: Sequence[str], words: Collection[str]) -> list[str]:
    """The word that is nearest to each guess, if any is near."""
    found = (
        extractOne(guess, words, scorer=Levenshtein.distance, score_cutoff=1 + len(guess) // 4)
        for guess in guesses
    )
    return [each[0] for each in found if each]
