"""What a lexicon says of an analysis before any network is asked."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.lexicon import Lexicon, Status
from onmt_studentforce.model.networks import Query
from onmt_studentforce.model.paradigms.rules import Change, find_changes
from onmt_studentforce.model.paradigms.words import pos_of

ORDER, SMOOTHING = 3, 4  # of the model of how lemmas are spelled


def _contexts(lemma: str, pos: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield each letter from the last, with ever more after it. Near the end, `pos` counts."""
    text = "\n" * ORDER + lemma[::-1] + "\n"
    for i in range(ORDER, len(text)):
        own = pos if i <= 2 * ORDER else ""
        yield text[i], [("", ""), *((own, text[i - n : i]) for n in range(1, ORDER + 1))]


def attested_analyses(rows: Iterable[Row]) -> dict[str, Counter[Query]]:
    """Count the analyses of each form."""
    analyses = defaultdict[str, Counter[Query]](Counter)
    for row in rows:
        for form in row.forms:
            analyses[form][row.key] += row.occurrences
    return dict(analyses)


class Statistics:
    """Counts of a lexicon's different rows, as a new form is like the rare ones."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.analyses = attested_analyses(lexicon.rows())
        self.lemmas, self.sets, words = Counter[str](), Counter[Tags](), set[tuple[str, str]]()
        self._by_change: dict[tuple[Change, ...], Counter[Tags]] = defaultdict(Counter)
        for form, own in self.analyses.items():
            for lemma, tags in own:
                self.lemmas[lemma] += 1
                self.sets[tags] += 1
                self._by_change[find_changes(lemma, form)][tags] += 1
                words.add((lemma, pos_of(tags)))
        self.headwords = {row.lemma for row in lexicon.rows(Status.HEADWORD)}  # with no forms
        self._words, self._letters = words, defaultdict[tuple[str, str], Counter[str]](Counter)
        for lemma, pos in words:
            for letter, contexts in _contexts(lemma, pos):
                for context in {*contexts, *(("", after) for _, after in contexts)}:
                    self._letters[context][letter] += 1
        self._totals = Counter({context: own.total() for context, own in self._letters.items()})
        self._spelling = lru_cache(1 << 14)(self._spelling_of)
        # Good and Turing: so many of the rows to come have a new lemma, or a new set of tags.
        self._new_lemmas, self._new_sets = (
            ([*counts.values()].count(1) + 1) / (counts.total() + 1)
            for counts in (self.lemmas, self.sets)
        )

    def sets_like(self, lemma: str, form: str) -> Counter[Tags]:
        """Count the tags of the rows whose form differs from its lemma just as this one does."""
        return self._by_change.get(find_changes(lemma, form), Counter())

    def of_word(self, lemma: str, tags: Tags) -> float:
        """Score how much it speaks for a word that the table has it. It is 0 for a new one."""
        return ((lemma, pos_of(tags)) in self._words) * (1 - math.log(self._new_lemmas))

    def of_spelling(self, lemma: str, tags: Tags) -> float:
        """Give the log-probability that a new word is spelled so. It is 0 for a known one."""
        return self._spelling(lemma, pos_of(tags))

    def _spelling_of(self, lemma: str, pos: str) -> float:
        total = 0.0
        for letter, contexts in _contexts(lemma, pos) if (lemma, pos) not in self._words else ():
            chance = 0.02
            for context in filter(self._totals.__contains__, contexts):
                count = self._letters[context][letter] + SMOOTHING * chance
                chance = count / (self._totals[context] + SMOOTHING)
            total += math.log(chance)
        return total

    def of_tags(self, tags: Tags) -> float:
        """Give the logarithm of the set's count, or of what an unseen set can expect."""
        return math.log(self.sets[tags] + self._new_sets)
