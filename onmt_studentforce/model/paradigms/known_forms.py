"""The forms that a table and a model's lexicon have of a word, as evidence for its other cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property, lru_cache
from itertools import islice
from random import Random
from statistics import fmean

from rapidfuzz.distance import Indel

from onmt_studentforce.data.corpora.form_pairs import CELL, tags_between
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import source_tokens
from onmt_studentforce.model.lexicon import Lexicon
from onmt_studentforce.model.networks import Query
from onmt_studentforce.model.paradigms.analogy import Analogies, Pattern, find_patterns
from onmt_studentforce.model.paradigms.candidates import Evidence, pooled, reliability, runs_of
from onmt_studentforce.model.paradigms.words import LEMMA, Paradigms, Word

MOST_SOURCES = 10  # known forms that are consulted for one cell: those of the nearest cells
MOST_READ = 3  # of those, by the networks
SAMPLE = 10  # patterns that show how near two cells are


class KnownForms:
    """The forms of a table's words and of a model's own, and the patterns to compare them by."""

    def __init__(self, paradigms: Paradigms, lexicon: Lexicon, rows: Iterable[Row] = ()) -> None:
        self._paradigms, self._lexicon, self._is_thinned = paradigms, lexicon, False
        self._entries: dict[str, set[int]] = defaultdict(set)
        self.words = paradigms.group(self._noting_entries(rows))
        self._analogies = lru_cache(maxsize=1 << 12)(self._analogies_of)
        self._distance = cache(self._distance_between)

    def _noting_entries(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.entry and row.lemma:
                self._entries[row.lemma].add(row.entry)
            yield row

    def is_homonym(self, lemma: str) -> bool:
        """Whether the table has several words with this lemma, which the lexicon cannot tell."""
        return len(self._entries.get(lemma, ())) > 1

    def of(self, word: Word) -> Mapping[Tags, str]:
        """Return the table's forms of a word, and for its other cells the lexicon's."""
        given = self.words.get(word, {})
        if (
            self._is_thinned
            or self.is_homonym(word.lemma)
            or not self._lexicon.has_lemma(word.lemma)
        ):
            return given
        return self._lexicon.words.get(word._replace(entry=0), {}) | given

    def thin_out(self, sizes: Sequence[int], random: Random) -> None:
        """Leave each word only as many of the table's forms as one of the `sizes`, if any."""
        for word, forms in self.words.items() if sizes else ():
            kept = random.sample(sorted(forms), min(len(forms), random.choice(sizes)))
            self.words[word], self._is_thinned = {tags: forms[tags] for tags in kept}, True

    def lemmas(self, row: Row) -> dict[str, float]:
        """Guess a word's lemma from its forms, by analogy. Each comes with its chance."""
        known = self.of(self._paradigms.word(row))
        if not known and row.is_headword:  # Its row has no cell's tags, so it may be of no word.
            known = next((own for w, own in self.words.items() if w.entry == row.entry), {})
        if not known:
            return {}
        analogies = self._analogies(self._paradigms.word(row._replace(tags=min(known))), "")
        found = [analogies.between(self._paradigms.name(tags), LEMMA) for tags in sorted(known)]
        # Laplace's rule: however many words agree, the next may be an exception.
        support = max(analogy.support for analogy in found)
        lemmas = pooled((x.forms, reliability(x)) for x in found)
        return {lemma: p * (support + 1) / (support + 2) for lemma, p in lemmas.items()}

    def evidence(self, row: Row, lemma: str, tokens: Set[str]) -> tuple[Evidence, list[Query]]:
        """Gather the analogies for a row's cell, and the forms that a network should read.

        That network knows these `tokens`, and reads a form only if it has learned its tags.
        """
        word, name = self._paradigms.word(row), self._paradigms.name
        others, analogies = sorted(self.of(word).keys() - {row.tags}), self._analogies(word, lemma)
        nearest = sorted(others, key=lambda tags: self._distance(tags, row.tags))[:MOST_SOURCES]
        found = {tags: analogies.between(name(tags), name(row.tags)) for tags in nearest}
        ranked = sorted(nearest, key=lambda tags: -reliability(found[tags]))
        asked = ((found[x].source, _readable(x, row.tags, not lemma, tokens)) for x in ranked)
        queries = (query for query in asked if query[1])
        own = [analogies.between(LEMMA, name(row.tags))] if lemma else []
        evidence = Evidence(
            [*own, *found.values()], self._runs, self._lexicon.size, analogies.moved, bool(lemma)
        )
        return evidence, list(islice(queries, MOST_READ))

    @cached_property
    def _patterns(self) -> list[Pattern]:
        """The lexicon's patterns, and those of the table's new words."""
        is_known = self._lexicon.has_lemma
        nameless = {(*own.values(),) for w, own in self._lexicon.words.items() if not w.lemma}
        new = {
            word: forms
            for word, forms in self.words.items()
            if (not is_known(word.lemma) if word.lemma else (*forms.values(),) not in nameless)
        }
        return self._lexicon.patterns + find_patterns(new, self._paradigms)

    @cached_property
    def _runs(self) -> Set[str]:
        forms = {form for own in self.words.values() for form in own.values()}
        return self._lexicon.runs.union(*map(runs_of, forms)) if forms else self._lexicon.runs

    def _analogies_of(self, word: Word, lemma: str) -> Analogies:
        known = self._paradigms.by_cell(lemma, self.of(word))
        return Analogies(self._patterns, known, [word.pos, *word.tags])

    def _distance_between(self, source: Tags, target: Tags) -> float:
        """Count the tags in which two cells differ, and the letters in which forms tend to."""
        a, b = self._paradigms.name(source), self._paradigms.name(target)
        pairs = ((forms[a], forms[b]) for forms in self._having[b] if a in forms)
        letters, tags = [Indel.distance(*x) for x in islice(pairs, SAMPLE)], {*source} ^ {*target}
        return len(tags) + (fmean(letters) if letters else 2 * len(tags) + 2)

    @cached_property
    def _having(self) -> dict[str, list[Mapping[str, str]]]:
        """For each cell, the forms of the patterns that have it."""
        having = defaultdict(list)
        for pattern in self._patterns:
            for cell in pattern.forms:
                having[cell].append(pattern.forms)
        return having


def _readable(known: Tags, wanted: Tags, whole: bool, tokens: Set[str]) -> Tags:
    """Give the tags by which a network goes from one cell to another, or none if it cannot."""
    tags = tags_between(known, wanted, whole)
    unseen = {
        x for x, token in zip(tags, source_tokens("", tags), strict=True) if token not in tokens
    }
    is_unread = any(CELL not in tag for tag in unseen - {*wanted})
    return () if is_unread else tuple(x for x in tags if x in wanted or x not in unseen)
