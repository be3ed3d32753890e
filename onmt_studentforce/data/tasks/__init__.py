"""What a row means. Nothing outside this package asks which task it has."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import mean

from rapidfuzz.distance import Indel

from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tasks.inflection import Inflection
from onmt_studentforce.data.tasks.pronunciation import DELIMITED, Pronunciation
from onmt_studentforce.data.tasks.task import Task

TASKS: dict[str, type[Task]] = {task.name: task for task in (Inflection, Pronunciation)}
_SAMPLE = 2000  # rows
_IPA = re.compile("[\u0250-\u02afŋˈˌːˑ\u0361]")


def choose_task(rows: Sequence[Row], notation: Notation, name: str | None = None) -> Task:
    """The task of this `name`, or else the one that the rows show."""
    if name is None:
        sample = rows[:: 1 + len(rows) // _SAMPLE]
        has_own_alphabet = notation.spaced != notation.spaced_lemmas or _transcribes(sample)
        name = Pronunciation.name if has_own_alphabet and rows[0].lemma else Inflection.name
    return TASKS[name].of(rows, notation)


def _transcribes(rows: Sequence[Row]) -> bool:
    """Whether the forms are written in other symbols than the words, and not just respelled."""
    lemmas, forms = (
        [unicodedata.normalize("NFD", word).lower() for word in words]
        for words in ([row.lemma for row in rows], [row.form for row in rows])
    )
    read, written = "".join(lemmas), {*"".join(forms)}
    if 2 * sum(letter in written for letter in read) < len(read):
        return True
    if rows[0].tags:  # Inflection may keep little of its lemma, and bring letters of its own.
        return False
    if mean(bool(DELIMITED.fullmatch(form)) for form in forms) > 0.5:
        return True
    new = {letter for letter in written - {*read} if _IPA.fullmatch(letter)}
    is_phonetic = len(new) > 1 and mean(not new.isdisjoint(form) for form in forms) > 0.2
    return is_phonetic or mean(map(Indel.normalized_similarity, lemmas, forms)) < 0.5
