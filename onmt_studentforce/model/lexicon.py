"""The training table as a model stores it, once and in NFC, and the indexes of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from onmt_studentforce.data.counts import REPEATS
from onmt_studentforce.data.rows import RemarkKind, Row
from onmt_studentforce.data.tags import Tags
from onmt_studentforce.model.paradigms.analogy import Pattern, find_patterns
from onmt_studentforce.model.paradigms.candidates import runs_of
from onmt_studentforce.model.paradigms.words import Paradigms, Word
from onmt_studentforce.model.storage.digests import Digests


class Status(StrEnum):
    """What a stored row says of its cell."""

    GIVEN = ""
    LONE = "lone"  # The form is unlike its word's others, and says nothing of them.
    ABSENT = "absent"  # No form exists, and the table's sign for that is in its place.
    HEADWORD = "headword"  # The table lists the word, but none of its forms.
    NAMELESS = "nameless"  # The word has no lemma, and `homonym` is its line.
    WITHDRAWN = "withdrawn"  # The networks have learned a form that the table no longer has.


class Entry(NamedTuple):
    """One row of a lemma."""

    tags: str  # as written
    forms: Sequence[str]
    occurrences: int = 1
    homonym: int = 0  # from 1, where the table has several words with this lemma
    status: str = Status.GIVEN


Entries = Mapping[str, Sequence[Entry]]  # by lemma
_LEARNED = Status.GIVEN, Status.LONE


def entries_of(rows: Sequence[Row]) -> dict[str, list[Entry]]:
    """Turn a table's rows into what is stored. Equal rows are counted."""
    lines: dict[str, dict[int, int]] = defaultdict(dict)
    for row in rows:
        lines[row.lemma].setdefault(row.entry, len(lines[row.lemma]) + 1)
    counts, with_forms = Counter[tuple[str, Entry]](), {row.lemma for row in rows if row.form}
    for row in rows:
        homonym = lines[row.lemma][row.entry] if len(lines[row.lemma]) > 1 else 0
        status = Status.LONE if row.remarks and row.remark(RemarkKind.LONE) else Status.GIVEN
        entry = Entry(row.written_tags, row.forms, 1, homonym, status)
        if row.absent:
            entry = entry._replace(forms=(row.written_form,), status=Status.ABSENT)
        elif row.is_gap and row.lemma not in with_forms:
            entry = Entry("", (), status=Status.HEADWORD)
        if row.lacks_lemma and row.form and not row.is_headword and status is Status.GIVEN:
            counts["", entry._replace(homonym=row.entry, status=Status.NAMELESS)] += 1
        elif row.lemma and (entry.forms or entry.status == Status.HEADWORD):
            counts[row.lemma, entry] += row.occurrences
    entries = defaultdict(list)
    for (lemma, entry), count in counts.items():
        entries[lemma].append(entry._replace(occurrences=count))
    return dict(entries)


class Lexicon:
    """What a model knows of its words. Each index is built when it is first needed."""

    def __init__(self, entries: Entries, paradigms: Paradigms, old: Digests | None = None) -> None:
        self._entries, self._paradigms, self._old = entries, paradigms, old or Digests()

    def rows(self, *statuses: str) -> Iterator[Row]:
        """Yield the rows of these statuses, or else those that have forms."""
        read, wanted = self._paradigms.inventory.read, statuses or _LEARNED
        for lemma, own in self._entries.items():
            for tags, forms, count, homonym, _ in (x for x in own if x.status in wanted):
                form, *others = forms or [""]
                yield Row(
                    lemma,
                    form,
                    read(tags).tags,
                    tags,
                    0,
                    (*others,),
                    entry=homonym,
                    occurrences=count,
                )

    def cell(self, row: Row, *statuses: str) -> list[Entry]:
        """Return the entries of a row's cell that have these statuses, or else that have forms."""
        read, wanted = self._paradigms.inventory.read, statuses or _LEARNED
        own = self._entries.get(row.lemma, ())
        return [x for x in own if x.status in wanted and read(x.tags).tags == row.tags]

    def has_lemma(self, lemma: str) -> bool:
        """Whether the table had a form of this lemma."""
        own = self._entries.get(lemma)
        has_form = bool(own and any(entry.status in _LEARNED for entry in own))
        return has_form or self._old.has(lemma)

    def words_among(self, rows: Sequence[Row]) -> int:
        """Count its words that these rows have. In a sheet with no lemmas, their forms tell."""
        if lemmas := {row.lemma for row in rows} - {""}:
            return sum(map(self.has_lemma, lemmas))
        forms = {row.form for row in rows}
        return sum(not w.lemma and not forms.isdisjoint(x.values()) for w, x in self.words.items())

    def look_up(self, row: Row) -> dict[str, float] | None:
        """Return a cell's forms with their confidences, or None if the table lacked it.

        Counted forms get their shares. A table that lists each once only says that all are right.
        """
        if row.lemma not in self._entries:
            return self._old.look_up(row)
        own, old = self.cell(row) or self.cell(row, Status.ABSENT), self._old.look_up(row)
        if old or not own:
            return old
        counts, total = Counter[str](), sum(x.occurrences for x in own)
        for each in own:
            counts.update(dict.fromkeys(each.forms, each.occurrences))
        is_counted = len(counts) > 1 and total and (max(counts.values()) > 1 or self._is_counted)
        return {form: count / total if is_counted else 1.0 for form, count in counts.most_common()}

    @cached_property
    def counts(self) -> list[int]:
        """How often each row with a form occurs."""
        having = *_LEARNED, Status.NAMELESS
        return [x.occurrences for own in self._entries.values() for x in own if x.status in having]

    @cached_property
    def _is_counted(self) -> bool:
        return len(self.counts) <= (1 - REPEATS) * sum(self.counts)

    @cached_property
    def size(self) -> int:
        """The number of lemmas that have forms, or else of the words that have no lemma."""
        return self._old.lemmas or sum(map(self.has_lemma, self._entries)) or len(self.words)

    @cached_property
    def words(self) -> dict[Word, dict[Tags, str]]:
        """Each word's forms, by their tags."""
        return self._paradigms.group(self.rows(Status.GIVEN, Status.NAMELESS))

    @cached_property
    def paired(self) -> Counter[str]:
        """For each cell, how many words have it beside another."""
        name = self._paradigms.name
        return Counter(name(tags) for own in self.words.values() if len(own) > 1 for tags in own)

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The patterns of the words that have several forms."""
        words = {word: forms for word, forms in self.words.items() if len(forms) > 1}
        return find_patterns(words, self._paradigms) or self._old.patterns

    @cached_property
    def usual_part(self) -> str:
        """Of the parts that change places in some words, the commonest."""
        parts = Counter(x.moved for x in self.patterns for _ in range(x.words) if x.moved)
        return max(parts, key=parts.__getitem__, default="")

    @cached_property
    def runs(self) -> set[str]:
        """The runs of letters that any form has."""
        forms = {x for own in self.words.values() for x in own.values()}
        forms |= {x for pattern in self.patterns for x in pattern.forms.values()}
        return {run for form in forms for run in runs_of(form)}
