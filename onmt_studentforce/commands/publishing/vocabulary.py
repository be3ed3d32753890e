"""The words that a spell checker and a keyboard are to know, one token at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from rapidfuzz.distance import Indel

from onmt_studentforce.commands.publishing.dictionary import Dictionary, Entry, Form
from onmt_studentforce.data.counts import REPEATS
from onmt_studentforce.data.rows import Origin, are_segmented
from onmt_studentforce.data.tasks import choose_task
from onmt_studentforce.data.tasks.pronunciation import Pronunciation
from onmt_studentforce.tables.layout.headers import plain
from onmt_studentforce.tables.reading import Role
from onmt_studentforce.tables.table import Table

_PUNCTUATION = '.,;:!?¡¿"“”«»()[]…،؛؟।。'
_LONGEST = 99  # Hunspell refuses a longer word.
# An affix or a bound stem, a comment to Keyman, or what no spell checker is asked about
_UNFIT = re.compile(r"^[-‐=#/]|[-‐=]$|\\|^[\W\d_]*$")


class Vocabulary:
    """A dictionary's words, without the guesses under a confidence.

    Attributes:
        families: The words of each headword, which may itself be no word.
        counts: Each word's occurrences, which are 0 where the table has none.
        has_forms: Whether the table's forms are words, and no transcriptions.
        least: The confidence that a guess needs.
        weak: How many guesses are left out.
        unfit: What is left out as no word.
    """

    def __init__(self, dictionary: Dictionary, min_confidence: float) -> None:
        table, self.least = dictionary.table, min_confidence
        self.families: dict[str, set[str]] = defaultdict(set)
        self.counts, self.unfit = Counter[str](), set[str]()
        self.has_forms = _forms_are_words(table)
        lemma = "".join(
            x.name for x in table.reading.columns if x.role in (Role.LEMMA, Role.ANALYSIS)
        )
        self._has_lemmas = not table.reading.notation.spaced_lemmas
        self._has_lemmas &= plain(lemma) not in ("stem", "root")
        forms = [form for entry in dictionary.entries for form in (entry.headword, *entry.forms)]
        self.weak = len({id(x.row): x for x in forms if x.text and not self._is_sure(x)})
        tokens = " ".join(form.text for form in forms).split()
        inside = {*"".join(token.strip(_PUNCTUATION) for token in tokens)}
        # Inside a word, a colon or a question mark is a letter.
        self._edges = "".join(sign for sign in _PUNCTUATION if sign not in inside)
        self._is_counted = _has_counts(table)
        for entry in dictionary.entries:
            self._add(entry)

    def _is_sure(self, form: Form) -> bool:
        if form.row and form.row.origin is Origin.UNSURE and form.confidence is None:
            return False
        return not form.is_guess or (form.confidence or 0) >= self.least

    def _tokens(self, text: str) -> list[str]:
        if text.isalpha() and len(text) <= _LONGEST:
            return [text]
        tokens = [token for part in text.split() if (token := part.strip(self._edges))]
        unfit = [token for token in tokens if _UNFIT.search(token) or len(token) > _LONGEST]
        self.unfit.update(unfit)
        return [token for token in tokens if token not in unfit]

    def _texts(self, entry: Entry) -> Iterator[tuple[str, int]]:
        """The entry's headword and forms, each with its occurrences."""
        if self._has_lemmas and self._is_sure(entry.headword):
            yield entry.headword.text, 0
        for form in entry.forms:
            count = form.row.occurrences if form.row and self._is_counted else 0
            if not self.has_forms:
                yield entry.headword.text, count
            elif self._is_sure(form):
                yield form.text, count

    def _add(self, entry: Entry) -> None:
        """Of a form of several words, only those nearest to the headword's are its family."""
        phrases = [(self._tokens(text), count) for text, count in self._texts(entry)]
        heads = self._tokens(entry.headword.text.rstrip("-‐="))  # A bound stem is a headword too.
        if not heads or not self._is_sure(entry.headword):
            heads = next((tokens for tokens, _ in phrases if tokens), [])
        for tokens, count in phrases:
            owners = dict.fromkeys(tokens, heads[0] if len(tokens) == 1 else "")
            for head in heads if tokens[1:] or heads[1:] and tokens else []:
                owners[max(tokens, key=partial(Indel.normalized_similarity, head))] = head
            for token, head in owners.items():
                self.families[head or token].add(token)
                self.counts[token] += count

    def word_list(self) -> str:
        """The words as Keyman's lexical models take them, the commonest first."""
        ranked = sorted(self.counts.items(), key=lambda pair: (-pair[1], pair[0]))
        return "".join(f"{word}\t{count}\n" if count else f"{word}\n" for word, count in ranked)


def _forms_are_words(table: Table) -> bool:
    rows, notation = [row for row in table.rows if row.form], table.reading.notation
    if notation.spaced or are_segmented([row.form for row in rows]):
        return False
    if notation.spaced_lemmas or not rows or rows[0].tags:
        return True
    return not isinstance(choose_task(rows, notation), Pronunciation)


def _has_counts(table: Table) -> bool:
    """Whether it has a column of counts, or is running text."""
    if table.reading.find(Role.COUNT, Role.CELL):
        return bool(table.reading.find(Role.COUNT))
    rows = [(row.key, row.form) for row in table.rows if row.form]
    return len({*rows}) <= (1 - REPEATS) * len(rows)
