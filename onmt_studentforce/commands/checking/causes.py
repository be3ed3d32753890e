"""One odd headword or gender, where it explains several suspects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from onmt_studentforce.commands.checking.suspects import Found
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import feature_name, name_of, normal_tag, split_tags, value_of
from onmt_studentforce.model.paradigms.words import Word
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.tables.reading import Reading, Role

MOST_TRIED = 4  # other headwords or features for one word
Search = Callable[[Callable[[Row], Row | None]], list[Found]]


def with_common_causes(
    search: Search, model: Pipeline, rows: Sequence[Row], reading: Reading
) -> list[Found]:
    """Find the suspects, and put an odd headword or feature in place of those that it explains.

    `search` finds the suspects among the rows that its argument keeps and rewrites.
    """
    word_of, by_word = model.paradigms.word, defaultdict[Word, list[Found]](list)
    for found in search(lambda row: row):
        by_word[word_of(found.row)].append(found)
    others = _Others(model, rows)
    rivals = {
        w: [*islice(others.of(w, own[0].row), MOST_TRIED)] for w, own in by_word.items() if own[1:]
    }
    for turn in range(MOST_TRIED):
        if not (tried := {word: own[turn] for word, own in rivals.items() if own[turn:]}):
            break

        def rewrite(row: Row, tried: dict[Word, Word] = tried) -> Row | None:
            return _as_of(row, word, tried[word]) if (word := word_of(row)) in tried else None

        left = defaultdict[tuple[int, int | None], list[Found]](list)
        for found in search(rewrite):
            left[found.row.line, found.row.column].append(found)
        for word, other in tried.items():
            places = {(row.line, row.column) for row in rows if word_of(row) == word}
            still = places & left.keys()
            cleared = [x for x in by_word[word] if (x.row.line, x.row.column) not in still]
            if len(cleared) > 1 and 3 * len(still) <= len(by_word[word]):
                rest = [x for x in by_word[word] if x not in cleared]
                by_word[word] = [others.cause(cleared, word, other, reading), *rest]
                del rivals[word]
    return [found for own in by_word.values() for found in own]


def _as_of(row: Row, word: Word, other: Word) -> Row:
    tags = tuple(sorted({*row.tags} - {*word.tags} | {*other.tags}))
    written = row.written_tags if tags == row.tags else ";".join(tags)
    return row._replace(lemma=other.lemma, tags=tags, written_tags=written)


class _Others:
    """What else a word may have been meant to be."""

    def __init__(self, model: Pipeline, rows: Sequence[Row]) -> None:
        self._known = model.known_forms(rows)
        self._features = Counter((word.pos, word.tags) for word in self._known.words)
        written = {part for row in rows for part in split_tags(row.written_tags)}
        self._spelled = {normal_tag(part): value_of(part) for part in sorted(written)}

    def of(self, word: Word, row: Row) -> Iterator[Word]:
        """The word with the lemma that its forms suggest, and with each other gender."""
        lemmas = self._known.lemmas(row) if word.lemma else {}
        others = (lemma for lemma in lemmas if lemma != word.lemma)
        yield from (word._replace(lemma=lemma) for lemma in islice(others, 1))
        for (pos, tags), _ in self._features.most_common():
            if pos == word.pos and len({*tags} - {*word.tags}) == 1 == len({*word.tags} - {*tags}):
                yield word._replace(tags=tags)

    def cause(self, cleared: Sequence[Found], word: Word, other: Word, reading: Reading) -> Found:
        """A suspect at the cell of the word's headword, or of its feature."""
        (row, first), column = cleared[0], reading.first(Role.LEMMA, Role.ANALYSIS)
        what, given, expected = "headword", row.written_lemma, other.lemma
        if other.tags != word.tags:
            ((old,), (new,)) = {*word.tags} - {*other.tags}, {*other.tags} - {*word.tags}
            names = {normal_tag(feature_name(x)): i for i, x in reading.feature_names().items()}
            column = names.get(name_of(old), reading.first(Role.TAGS))
            what, given, expected = (
                name_of(old).lower() or "tag",
                *(self._spelled.get(x, x) for x in (old, new)),
            )
        forms = ", ".join(found.suspect.form for found in cleared)
        suspect = replace(
            first,
            form=given,
            tags=what,
            expected=expected,
            suspicion=round(sum(max(found.suspect.suspicion, 0) for found in cleared), 1),
            note="",
            reason=f"with that {what}, the forms {forms} are regular",
        )
        return Found(row._replace(column=column), suspect)
