"""What people write in a form's cell that is no form: remarks, doubts and placeholders."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rapidfuzz.distance import Indel, LCSseq

from onmt_studentforce.data.rows import Remark, RemarkKind
from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.parsing import Slot
from onmt_studentforce.tables.signs import SEPARATORS, is_mark

# Brackets that stand apart or hold a whole word, unlike those of Kind(e)s.
_BRACKETS = re.compile(r"(?<!\S)[(\[][^()\[\]]*[)\]](?![^\s,;/])|\([^()]{4,}\)$")
_DOUBT = re.compile(r"^[*?]|\?$")
_ANY_ANNOTATION = re.compile(r"[(\[*?]")
# One such word in one cell cannot be told from a suppletive form by anything that a table shows.
_NOTES = {"none", "check", "todo", "tbd", "unknown", "missing", "ask", "unsure"}
_MOST_LONE = 0.15  # of a table's different forms, if its forms are to count as keeping their stems
_ENOUGH_FORMS = 20  # to show which characters a table uses
_LARGEST_ALPHABET = 150  # In a larger one, a new character is no surprise.


def resembles(form: str, other: str) -> bool:
    """Whether two words share enough letters, in order, to be forms of one word."""
    if form == other or len(form) > 1 and form[:2] == other[:2]:
        return True
    a, b = _bare(form).casefold(), _bare(other).casefold()
    if len(b) <= 2 and b in a or a[:1] == b[:1] >= "\u2e80":  # From there on, a sign is a syllable.
        return True
    shared = LCSseq.similarity(a, b)
    is_close = shared > 1 and shared >= 0.6 * min(len(a), len(b))
    return is_close or shared > 3 or any(a[i : i + 3] in b for i in range(len(a) - 2))


@lru_cache(maxsize=1 << 14)
def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def is_plainly_a_note(text: str) -> bool:
    """Whether a cell that is unlike its word's forms is a placeholder in any table."""
    return text.casefold() in _NOTES or not any(map(str.isalpha, text)) or text in ("x", "X")


class Annotations:
    """Learned from a table's first slots, and then applied to each of its slots."""

    def __init__(self, slots: Sequence[Slot], letters: str, keeps_stems: bool | None) -> None:
        """`letters` are the signs that the user has named as letters.

        `keeps_stems` is that of a table of the same kind, or None to find it out.
        """
        filled = [slot for slot in slots if slot.form and not is_mark(slot.form.strip())]
        self._part_of_forms = _usual_annotations(filled) | {*letters}
        self._odd: set[str] = set()  # the texts of the two sets below
        self._placeholders: set[str] = set()
        self._lone: set[tuple[str, str]] = set()
        self.keeps_stems = bool(keeps_stems)  # A form resembles its word's others.
        self._find_placeholders(
            [slot for slot in map(self.apply, filled) if slot.form], keeps_stems
        )

    def apply(self, slot: Slot) -> Slot:
        """The slot with only a form in its cell, and with remarks on all else."""
        if not slot.form or slot.form.isalpha() and not self._odd:
            return slot
        text = cell = clean(slot.form)
        if not (cell in self._odd or _ANY_ANNOTATION.search(cell)) or is_mark(cell):
            return slot
        remarks = []
        for annotation in _annotations(slot):
            if not self._part_of_forms.isdisjoint([annotation, annotation[0]]):
                continue
            if len(annotation) == 1 and any(map(str.isalpha, cell)):
                return _without_form(slot, Remark(RemarkKind.DOUBTED, cell))
            remarks.append(Remark(RemarkKind.BRACKETS, annotation))
            text = clean(text.replace(annotation, "", 1))
        lemma = clean(slot.lemma)
        is_like_lemma = Indel.normalized_similarity(text, lemma) >= 0.6
        if not text or text in self._placeholders and not is_like_lemma:
            return _without_form(slot, Remark(RemarkKind.PLACEHOLDER, cell))
        if (lemma, text) in self._lone:
            remarks.append(Remark(RemarkKind.LONE, text))
        if not remarks:
            return slot
        return slot._replace(
            form=slot.form if text == cell else text, remarks=(*slot.remarks, *remarks)
        )

    def _find_placeholders(self, slots: Sequence[Slot], keeps_stems: bool | None) -> None:
        lone = _lone_slots(slots)
        forms = {slot.form for slot in slots}
        if keeps_stems is None:
            is_tagged = any(slot.tags for slot in slots)
            self.keeps_stems = is_tagged and len(lone) <= _MOST_LONE * len(forms)
        suspects = {
            text: own
            for text, own in lone.items()
            if self.keeps_stems or len({slot.lemma for slot in own}) > 1
        }
        if not suspects:
            return
        rest = {form for form in forms if clean(form) not in suspects}
        alphabet = {*_bare("".join([*rest, *{slot.lemma for slot in slots}]))}
        is_closed = len(rest) >= _ENOUGH_FORMS and len(alphabet) <= _LARGEST_ALPHABET
        self._odd = set(suspects)
        is_regular = len(lone) <= 1 + len(forms) / 200
        sizes = Counter((slot.lemma, slot.entry) for slot in slots)
        for text, own in suspects.items():
            is_foreign = is_closed and _is_foreign(text, alphabet)
            if is_foreign or text.casefold() in _NOTES or self.keeps_stems and _is_note(text, own):
                self._placeholders.add(text)
            elif self.keeps_stems:
                # Where many forms stray from their lemmas, it takes a word's other forms to tell.
                sure = [s for s in own if is_regular or sizes[s.lemma, s.entry] > 2]
                self._lone |= {(clean(slot.lemma), text) for slot in sure if slot.lemma}


def _without_form(slot: Slot, remark: Remark) -> Slot:
    return slot._replace(form="", remarks=(*slot.remarks, remark))


def _annotations(slot: Slot) -> list[str]:
    """The brackets and the signs of doubt in a cell, but for those that its lemma has too."""
    text = clean(slot.form)
    found = _BRACKETS.findall(text)
    found += _DOUBT.findall(_BRACKETS.sub("", text).strip())
    return [annotation for annotation in found if annotation[0] not in slot.lemma]


def _usual_annotations(slots: Sequence[Slot]) -> set[str]:
    """The signs that belong to the forms: most cells of a tag set have them, or a fifth of all."""
    annotated = [slot for slot in slots if _ANY_ANNOTATION.search(slot.form)]
    if not annotated:
        return set()
    sizes = Counter(slot.tags for slot in slots)
    counts = Counter((text, slot.tags) for slot in annotated for text in _annotations(slot))
    usual = {text for (text, tags), n in counts.items() if n > max(1, sizes[tags] / 2)}
    kinds = Counter(text[0] for text, _ in counts.elements())
    usual |= {text[0] for text, _ in counts if kinds[text[0]] > max(len(slots) / 5, 2)}
    questions = [slot.form.strip() for slot in annotated if "?" in _annotations(slot)]
    if len(questions) > 1 and all(" " in form[:-2] and form[-1] == "?" for form in questions):
        usual.add("?")  # as in an interrogative with a particle
    inner = "".join(slot.lemma + _BRACKETS.sub("", slot.form).strip()[1:-1] for slot in slots)
    return usual | {sign for sign in "*?" if sign in inner}


def _lone_slots(slots: Iterable[Slot]) -> dict[str, list[Slot]]:
    """The slots whose text resembles neither their lemma nor their word's other forms, by text."""
    words: dict[tuple[str, int], list[Slot]] = defaultdict(list)
    for slot in slots:
        words[slot.lemma, slot.entry].append(slot)
    lone = defaultdict(list)
    for (lemma, _), own in words.items():
        for slot in own:
            if lemma and resembles(slot.form, lemma):
                continue
            others = [other.form for other in own if other.form != slot.form]
            if not any(resembles(slot.form, other) for other in others) and (lemma or others):
                lone[clean(slot.form)].append(slot)
    return lone


def _is_foreign(text: str, alphabet: set[str]) -> bool:
    """Whether the text has only new letters, or a new blank or sign, or the first capital."""
    characters = {*_bare("".join(map(str.strip, re.split(f"[{SEPARATORS}]", text))) or text)}
    new = characters - alphabet
    has_first_capital = any(map(str.isupper, new)) and not any(map(str.isupper, alphabet))
    has_new_sign = not all(character.isalpha() or character in "'’-" for character in new)
    return new == characters or has_first_capital or has_new_sign


def _is_note(text: str, slots: Sequence[Slot]) -> bool:
    """Whether a text recurs across unrelated words. Two may share a suppletive form of one cell."""
    words: list[str] = []
    for slot in slots:
        if len(words) < 3 and not any(_are_related(slot.lemma, word) for word in words):
            words.append(slot.lemma)
    recurs = len(words) > 2 or len(words) == 2 and len({slot.tags for slot in slots}) > 1
    return recurs or is_plainly_a_note(text)


def _are_related(lemma: str, other: str) -> bool:
    """Whether two lemmas may be one word. Neighbours in a sorted sheet only begin alike."""
    is_part = min(len(lemma), len(other)) > 2 and (lemma in other or other in lemma)
    return is_part or Indel.normalized_similarity(lemma, other) >= 0.8
