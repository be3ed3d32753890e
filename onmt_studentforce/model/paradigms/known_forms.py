"""The forms that a table gives for a word, as evidence for its other cells."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from statistics import fmean

from rapidfuzz.distance import Indel

from onmt_studentforce.data.corpora.form_pairs import SOURCE
from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.data.tokens import source_tokens
from onmt_studentforce.model.paradigms.analogy import (
    LEMMA,
    Analogies,
    Analogy,
    Pattern,
    find_patterns,
    without_stem,
)
from onmt_studentforce.model.paradigms.case import BY_NETWORKS, Case, Query, runs_of
from onmt_studentforce.model.paradigms.vote import Opinion, of_analogy, vote
from onmt_studentforce.model.paradigms.words import Paradigms, Word

MOST_SOURCES = 10  # known forms that are consulted for one cell: those of the nearest cells
MOST_READ = 3  # of those, by the networks
SAMPLE = 10  # patterns that show how near two cells are
Words = Mapping[Word, Mapping[Tags, str]]


class KnownForms:
    """The forms of a table's words and of a model's own, and the patterns to compare them by."""

    def __init__(
        self,
        paradigms: Paradigms,
        patterns: Sequence[Pattern],
        rows: Iterable[Row] = (),
        lemmas: int = 1,
        stored: Words | None = None,
    ) -> None:
        """The model has learned so many `lemmas`, and has `stored` some words, with no entry."""
        self._paradigms, self.consulted = paradigms, list(patterns)
        self._lemmas, self._stored = lemmas, stored or {}
        self.words: dict[Word, dict[Tags, str]] = defaultdict(dict)
        self._analogies = lru_cache(maxsize=1 << 12)(self._analogies_of)
        self._cell, self._distance = cache(self._cell_of), cache(self._distance_between)
        self._entries: dict[str, set[int]] = defaultdict(set)
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        """Note a row. A form that is unlike all of its word's others says nothing of them."""
        if row.entry and row.lemma:
            self._entries[row.lemma].add(row.entry)
        if row.form and row.tags and not (row.remarks and row.remark(RemarkKind.LONE)):
            self.words[self._paradigms.word(row)].setdefault(row.tags, row.form)

    def is_homonym(self, row: Row) -> bool:
        """Whether the table has several entries with this row's lemma."""
        return len(self._entries.get(row.lemma, ())) > 1

    def given(self, row: Row) -> Mapping[Tags, str]:
        """The forms that the table gives for this row's word, by their tags."""
        return self.words.get(self._paradigms.word(row), {})

    def of(self, row: Row) -> Mapping[Tags, str]:
        """Those, and for the word's other cells the forms that the model has stored."""
        return self._forms(self._paradigms.word(row))

    def _forms(self, word: Word) -> Mapping[Tags, str]:
        given, stored = self.words.get(word, {}), self._stored.get(word._replace(entry=0))
        is_homonym = len(self._entries.get(word.lemma, ())) > 1
        return {**stored, **given} if stored and not is_homonym else given

    def lemmas(self, row: Row) -> dict[str, float]:
        """For a word that lacks its lemma, the likely ones by analogy, with their chances."""
        known = self.of(row)
        if not known and row.is_headword:  # Its row has no cell's tags, so it may be of no word.
            known = next((own for w, own in self.words.items() if w.entry == row.entry), {})
        if not known:
            return {}
        analogies = self._analogies(self._paradigms.word(row._replace(tags=min(known))), "")
        found = {known[tags]: analogies.between(self._cell(tags), LEMMA) for tags in sorted(known)}
        found = {form: analogy for form, analogy in found.items() if analogy.forms}
        forms = vote([of_analogy(x, form, False, len(found)) for form, x in found.items()])
        # Laplace's rule: however many words agree, the next may be an exception.
        support = max((analogy.support for analogy in found.values()), default=0)
        return {lemma: p * (support + 1) / (support + 2) for lemma, p in forms.items()}

    def patterns(
        self, least: int = 2, but: Callable[[str], bool] = lambda _: False
    ) -> list[Pattern]:
        """The patterns of the words that have at `least` so many forms, `but` for some lemmas."""
        return find_patterns(
            (self._by_cell(word, word.lemma), [word.pos, *word.tags])
            for word, forms in self.words.items()
            if len(forms) >= least and word.lemma and not but(word.lemma)
        )

    def are_paradigms(self) -> bool:
        """Whether a form's word mostly has several more, and a fair share of all cells."""
        cells: dict[str, set[str]] = defaultdict(set)
        for word, forms in self.words.items():
            cells[word.pos].update(map(self._cell, forms))
        sizes = [(len(forms), len(cells[word.pos])) for word, forms in self.words.items()]
        in_paradigms = sum(size for size, whole in sizes if size >= max(3, 0.15 * whole))
        return 2 * in_paradigms > sum(size for size, _ in sizes)

    def _cell_of(self, tags: Tags) -> str:
        return ";".join(self._paradigms.cell(tags))

    def _by_cell(self, word: Word, lemma: str) -> dict[str, str]:
        forms = {self._cell(tags): form for tags, form in self._forms(word).items()}
        return forms | {LEMMA: lemma} if lemma else forms

    def _analogies_of(self, word: Word, lemma: str) -> Analogies:
        return Analogies(self.consulted, self._by_cell(word, lemma), [word.pos, *word.tags])

    def _distance_between(self, source: Tags, target: Tags) -> float:
        """The tags in which two cells differ, and the letters in which their forms tend to."""
        a, tags = self._cell(source), len({*source} ^ {*target})
        pairs = ((forms[a], form) for forms, form in self._having[self._cell(target)] if a in forms)
        letters = [Indel.distance(*pair) for pair in islice(pairs, SAMPLE)]
        return tags + (fmean(letters) if letters else 2 * tags + 2)

    @cached_property
    def _having(self) -> dict[str, list[tuple[Mapping[str, str], str]]]:
        """For each cell, the patterns that have it, with its form."""
        having = defaultdict(list)
        for pattern in self.consulted:
            for cell, form in pattern.forms.items():
                having[cell].append((pattern.forms, form))
        return having

    @cached_property
    def _runs(self) -> set[str]:
        """The runs of letters that any known form has."""
        forms = {x for own in (*self._stored.values(), *self.words.values()) for x in own.values()}
        forms |= {x for pattern in self.consulted for x in pattern.forms.values()}
        return {run for form in forms for run in runs_of(form)}

    def case(self, row: Row, lemma: str, query: Query, tokens: Set[str]) -> Case:
        """The evidence on a row's cell. `query` asks the networks for it from the `lemma`.

        The networks, which know these `tokens`, read a form only if they have learned to.
        """
        known, analogies = self.of(row), self._analogies(self._paradigms.word(row), lemma)
        others = sorted(known.keys() - {row.tags})
        nearest = sorted(others, key=lambda tags: self._distance(tags, row.tags))[:MOST_SOURCES]
        sources, opinions, found = len(nearest) + 1, dict[Tags, Opinion](), []
        for tags in (), *nearest:
            analogy = analogies.between(self._cell(tags), self._cell(row.tags))
            found.append((known.get(tags, lemma), analogy))
            if analogy.forms:
                opinions[tags] = of_analogy(analogy, known.get(tags, lemma), not tags, sources)
        by_distance = list(nearest)
        nearest.sort(key=lambda tags: -opinions[tags].log_weight if tags in opinions else 1e9)
        marked = ((known[tags], [SOURCE + tag for tag in tags]) for tags in nearest)
        queries = (
            (form, (*row.tags, *tags))
            for form, tags in marked
            if tokens >= {*source_tokens("", tags)}
        )
        read = [query, *islice(queries, MOST_READ)]
        cells = [LEMMA, *map(self._cell, by_distance)]
        reason = partial(self._reason, [*zip(cells, found, strict=True)], self._cell(row.tags))
        return Case(found, list(opinions.values()), read, self._runs, self._lemmas, reason)

    def _reason(self, sources: list[tuple[str, tuple[str, Analogy]]], cell: str, form: str) -> str:
        """The analogy that agrees most with a form. The lemma's is the plainest, and wins a tie."""
        agreeing = [(a, word, analogy) for a, (word, analogy) in sources if form in analogy.forms]
        agreeing.sort(key=lambda x: -round(x[2].forms[form], 1))
        for source, word, analogy in agreeing:
            # A pattern whose endings were adapted, or an older model's, is no word that we have.
            whole = (p.forms for p in analogy.models[form] if isinstance(p.forms, dict))
            named = (self._examples.get(_key(forms)) for forms in whole)
            if example := next(filter(None, named), None):
                start = f", from {word}" if source != LEMMA else ""
                return f"like {example[source]} → {example[cell]}{start}"
        return f"by analogy, from {agreeing[0][1]}" if agreeing else BY_NETWORKS

    @cached_property
    def _examples(self) -> dict[frozenset[tuple[str, str]], dict[str, str]]:
        """A whole word for each pattern."""
        words = [*self._stored.items(), *self.words.items()]
        whole = (
            {self._cell(t): x for t, x in own.items()} | {LEMMA: w.lemma}
            for w, own in words
            if w.lemma
        )
        return {_key(without_stem(forms)): forms for forms in whole}


def _key(forms: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(forms.items())
