"""`--classes`: the groups of words that inflect alike, and the cells that tell them apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from unicodedata import normalize

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tags import normal_tag
from onmt_studentforce.model.paradigms.analogy import without_stem
from onmt_studentforce.model.paradigms.rules import STEM
from onmt_studentforce.model.paradigms.words import LEMMA, Paradigms, Word
from onmt_studentforce.model.predictions import Result

MOST_TRIED = 20_000  # sets of cells, past which a greedy choice will do


@dataclass(frozen=True)
class InflectionClass:
    """Words whose forms differ only in their stems.

    Attributes:
        endings: By cell, with … for the stem. The lemma's is under `lemma`.
        members: The lemmas.
        telling: The fewest cells that tell it from the other classes that its lemmas would fit.
        unconfirmed: The members for which one of those cells is a guess.
    """

    endings: dict[str, str]
    members: list[str]
    telling: list[str]
    unconfirmed: list[str]


def find_classes(
    rows: Iterable[Row], results: Iterable[Result], paradigms: Paradigms
) -> list[InflectionClass]:
    """The classes of a table's words, with their given and their guessed forms; largest first."""
    words: dict[Word, dict[str, str]] = defaultdict(dict)
    guessed: dict[Word, set[str]] = defaultdict(set)
    names: dict[object, str] = {}
    guesses = ((x.row, normalize("NFC", x.prediction.form)) for x in results)  # as the rows are
    for row, form in *((row, row.form) for row in rows), *guesses:
        if row.lemma and not row.is_headword:
            word = paradigms.word(row)
            cell = names.setdefault(paradigms.cell(row.tags), _heading(row, word))
            words[word] |= {LEMMA: row.lemma} | ({cell: form} if form else {})
            guessed[word] |= set() if row.form or not form else {cell}
    groups: dict[object, list[Word]] = defaultdict(list)
    for word, forms in words.items():
        groups[word.pos, *sorted(without_stem(forms, kept=0).items())].append(word)
    ranked = sorted(groups.values(), key=len, reverse=True)
    endings = [without_stem(words[own[0]], kept=0) for own in ranked]
    classes = []
    for members, own in zip(ranked, endings, strict=True):
        rivals = [
            x
            for x, y in zip(endings, ranked, strict=True)
            if x is not own and y[0].pos == members[0].pos
        ]
        differences = [_differences(words[word], rival) for word in members[:5] for rival in rivals]
        telling = _fewest([cells for cells in differences if cells], list(names.values()))
        shown = {"lemma": own[LEMMA]} | {x: own[x] for x in names.values() if x in own}
        unsure = [word.lemma for word in members if guessed[word] & {*telling}]
        classes.append(InflectionClass(shown, [word.lemma for word in members], telling, unsure))
    return classes


def _heading(row: Row, word: Word) -> str:
    """The row's tags as they are written, without those of its word."""
    own = (x for x in row.written_tags.split(";") if normal_tag(x.strip()) not in word.tags)
    return ";".join(own)


def _differences(forms: Mapping[str, str], endings: Mapping[str, str]) -> set[str]:
    """The cells in which a word would have other forms, if its lemma fits these endings at all."""
    match = re.fullmatch(re.escape(endings[LEMMA]).replace(STEM, "(.+)", 1), forms[LEMMA])
    if not match or not match.groups():
        return set()
    return {
        c
        for c in forms.keys() & endings.keys()
        if endings[c].replace(STEM, match[1], 1) != forms[c]
    }


def _fewest(needs: Sequence[set[str]], order: Sequence[str]) -> list[str]:
    """The fewest cells that include one of each set."""
    cells, greedy, left = [x for x in order if any(x in need for need in needs)], [], list(needs)
    while left:
        greedy.append(best := max(cells, key=lambda cell: sum(cell in need for need in left)))
        left = [need for need in left if best not in need]
    smaller = (chosen for size in range(2, len(greedy)) for chosen in combinations(cells, size))
    for chosen in islice(smaller, MOST_TRIED):
        if not any(need.isdisjoint(chosen) for need in needs):
            return list(chosen)
    return greedy


def class_rows(classes: Sequence[InflectionClass]) -> list[list[str]]:
    """The classes as a table. A member that a guess has placed has a question mark."""
    cells = list(dict.fromkeys(cell for each in classes for cell in each.endings))
    rows = [["class", "words", "told apart by", "members", *cells]]
    for number, each in enumerate(classes, 1):
        members = ", ".join(x + "?" * (x in each.unconfirmed) for x in each.members)
        own = [str(number), str(len(each.members)), ", ".join(each.telling) or "the lemma", members]
        rows.append([*own, *(each.endings.get(cell, "") for cell in cells)])
    return rows
