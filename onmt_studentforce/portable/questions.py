"""Made-up questions, from whose answers an export learns what its model knows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from random import Random

from onmt_studentforce.data.rows import Notation, Row, symbols
from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.model.paradigms.words import pos_of

LEAST = 0.1  # the share of new words, and of known ones, whatever the table suggests
STRAYS = 0.2  # of the new words, which have one letter changed


class Questioner:
    """Asks as a table's user would: about words like its own, in cells like its own."""

    def __init__(self, rows: Sequence[Row], notation: Notation) -> None:
        self._rows, self._spaced = rows, notation.spaced_lemmas
        self._like: dict[str, list[Row]] = defaultdict(list)
        self._ends: dict[tuple[str, str], list[tuple[Row, int]]] = defaultdict(list)
        for row in rows:
            self._like[pos := pos_of(row.tags)].append(row)
            for i, letter in enumerate(self._letters(row)[1:], 1):
                self._ends[pos, letter].append((row, i))
        # Good and Turing: the share of rows whose value stands once is that of new ones to come.
        lemmas, sets = (Counter(row.key[i] for row in rows) for i in (0, 1))
        new_words, self._new_sets = ([*x.values()].count(1) / len(rows) for x in (lemmas, sets))
        self._new_words = min(max(new_words, 5 * LEAST), 1 - LEAST) if rows[0].tags else 1

    def _letters(self, row: Row) -> list[str]:
        return list(symbols(row.lemma, self._spaced))

    def ask(self, random: Random) -> Row:
        """A row with a lemma and written tags."""
        row = random.choice(self._rows)
        like = self._like[pos_of(row.tags)]
        lemma = self._spliced(row, random) if random.random() < self._new_words else row.lemma
        tags = random.choice(like).written_tags
        if random.random() < 2 * self._new_sets:  # Many a crossing gives a set that is not new.
            for other in random.choices(like, k=random.randint(1, 2)):
                tags = _crossed(tags, other.written_tags, random)
        return Row(lemma, "", (), tags)

    def _spliced(self, row: Row, random: Random) -> str:
        """The start of this lemma and the end of another, which meet in a letter of both."""
        letters, pos = self._letters(row), pos_of(row.tags)
        for _ in range(random.randint(1, 2)):
            cut = random.randrange(len(letters))
            if ends := self._ends.get((pos, letters[cut])):
                # Of a few ends, the one that leaves the word most nearly as long as it was.
                other, i = min(random.choices(ends, k=3), key=lambda end: abs(end[1] - cut))
                letters[cut:] = self._letters(other)[i:]
        if random.random() < STRAYS:
            stray = random.choice(self._letters(random.choice(self._rows)))
            letters[random.randrange(len(letters))] = stray
        return (" " if self._spaced else "").join(letters).strip() or row.lemma


def _crossed(first: str, second: str, random: Random) -> str:
    """Written tags that have, wherever two sets differ, those of either."""
    a, b, tags = split_tags(first), split_tags(second), list[str]()
    for _, i, end_a, j, end_b in SequenceMatcher(None, a, b).get_opcodes():
        if end_a - i == end_b - j:
            tags += map(random.choice, zip(a[i:end_a], b[j:end_b], strict=True))
        else:
            tags += random.choice([a[i:end_a], b[j:end_b]])
    return ";".join(tags)
