"""What the networks of one model learn."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import cache
from itertools import islice

from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.corpora.form_pairs import CELL, SOURCE, FormPairs, between
from onmt_studentforce.data.corpora.related import WithRelated
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.data.tasks.task import Task
from onmt_studentforce.data.tokens import Pair, source_tokens
from onmt_studentforce.data.variables import fold_copy
from onmt_studentforce.model.paradigms.words import Paradigms
from onmt_studentforce.model.storage.metadata import NetworkRole

MOST_TAGGED, FEWEST_FORMS = 1000, 6  # words with a tag of their own, and the rows that one needs
FEWEST_DOUBLED = 5  # rows with their stem twice, from which the networks learn to write a variable


class TrainingSet:
    """Some rows, as the examples of each role of network."""

    def __init__(
        self,
        rows: Sequence[Row],
        task: Task,
        paradigms: Paradigms,
        related: Sequence[Pair] = (),
        tokens: Set[str] | None = None,
    ) -> None:
        """A word gets a tag of its own only if that is among the `tokens`, where they are given."""
        self.task, self.related, self._paradigms = task, related, paradigms
        self._all = [row._replace(form=form, variants=()) for row in rows for form in row.forms]
        self.rows = [row for row in self._all if row.lemma or not task.has_lemmas]
        rows = [row for row in rows if row.lemma]
        counts = Counter(paradigms.word(row).tag for row in rows if task.tags_words(len(rows)))
        common = [tag for tag, count in counts.most_common(MOST_TAGGED) if count >= FEWEST_FORMS]
        own = zip(common, source_tokens("", common), strict=True)
        self._word_tags = {tag: token for tag, token in own if tokens is None or token in tokens}
        doubled = (
            row for row in self.rows if row.tags and fold_copy(row.lemma, row.form) != row.form
        )
        self._doubles = task.copies and len([*islice(doubled, FEWEST_DOUBLED)]) == FEWEST_DOUBLED
        self.corpus = cache(self._corpus)  # Like networks share one.

    def pairs(self, rows: Sequence[Row], role: str, backward: bool) -> list[Pair]:
        """Spell rows as a network of this role and direction reads and writes them."""
        pairs = self._spelled(rows, role, backward)
        if self.task.has_lemmas:
            return pairs
        known = {row.entry: row for row in self.rows}  # Any other form of the word will do.
        sources = self._spelled([known.get(row.entry, row) for row in rows], role, backward)
        return [between(a, b, whole=True) for a, b in zip(sources, pairs, strict=True)]

    def _spelled(self, rows: Sequence[Row], role: str, backward: bool) -> list[Pair]:
        pairs = [self._pair(row, role) for row in rows]
        return [pair.reversed() for pair in pairs] if backward else pairs

    def _pair(self, row: Row, role: str) -> Pair:
        task = self.task
        if role == NetworkRole.LEMMATIZER:
            return Pair(task.source(row.form, row.tags), task.symbols(row.lemma))
        if role == NetworkRole.TAGGER:
            tags = split_tags(self._paradigms.inventory.sets.get(row.tags, row.written_tags))
            return Pair(task.target(row.form), source_tokens("", tags) + task.symbols(row.lemma))
        if role == NetworkRole.INFLECTOR:  # The reinflector is for new words as much as for these.
            if (tag := self._paradigms.word(row).tag) in self._word_tags:
                row = row._replace(tags=(*row.tags, tag))
            if self._doubles:
                row = row._replace(form=fold_copy(row.lemma, row.form))
        return task.pair(row)

    def _corpus(self, role: str, backward: bool, with_related: bool) -> Corpus:
        if role == NetworkRole.REINFLECTOR or not self.task.has_lemmas:
            return self._form_pairs(role, backward)
        pairs = self.pairs(self.rows, role, backward)
        related = [pair.reversed() if backward else pair for pair in self.related]
        corpus = WithRelated(pairs, related) if with_related else Corpus.of(pairs)
        tokens, optional = corpus.vocabulary.tokens, {*self._word_tags.values()}
        if role != NetworkRole.INFLECTOR:  # A form to analyse may come with no tags.
            optional = {*tokens[corpus.vocabulary.alphabet.first_tag :]}
        corpus.optional = {i for i, token in enumerate(tokens) if token in optional}
        return corpus

    def _form_pairs(self, role: str, backward: bool) -> Corpus:
        places = defaultdict(list)
        for i, row in enumerate(self._all):
            places[self._paradigms.word(row)].append(i)
        pairs, whole = self._spelled(self._all, role, backward), not self.task.has_lemmas
        corpus = FormPairs(pairs, list(places.values()), whole)
        tokens = enumerate(corpus.vocabulary.tokens)
        corpus.optional = {i for i, x in tokens if x[1:].removeprefix(SOURCE).startswith(CELL)}
        return corpus
