"""Fills the blank lemmas, parts of speech and features of CoNLL-U, and changes nothing else."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence

from conllu.parser import DEFAULT_FIELDS

from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.model.analysis.analyzer import Analysis, Token
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.files.output import Change

FORM, LEMMA, UPOS, FEATS = map(DEFAULT_FIELDS.index, ("form", "lemma", "upos", "feats"))
BLANK = "_", ""


def words_of(records: Sequence[Record], name: str) -> list[Record]:
    """The lines of words, as against comments, ranges and empty nodes."""
    words = [record for record in records if record.cell(0).isdecimal()]
    for record in (record for record in words if len(record.cells) != len(DEFAULT_FIELDS)):
        raise InputError(f"{name}, line {record.line}: this is no line of CoNLL-U")
    return words


def written_tags(record: Record) -> str:
    """A word's part of speech and features, as training reads them."""
    given = [cell for cell in (record.cell(UPOS), record.cell(FEATS)) if cell not in BLANK]
    return ";".join(given).replace("|", ";").replace(",", "/")


class TreebankFiller:
    """Analyses the words of CoNLL-U, and notes the lines that it can do nothing for."""

    def __init__(self, model: Inflector, listed: Collection[str]) -> None:
        self._model, self._listed, self.left = model, listed, list[int]()
        # The tags of any other table would make the file invalid.
        self.writes_tags = [c.name for c in model.metadata.reading.columns][UPOS:][:1] == ["UPOS"]

    def changes(self, records: Sequence[Record], name: str) -> Iterator[Change]:
        """Every record, with its new cells."""
        words, starts, is_open = words_of(records, name), set[int](), False
        for word in words:  # A quotation mark may stand before a sentence's first word.
            is_open = is_open or word.cell(0) == "1"
            starts |= {word.line} if is_open else set()
            is_open = is_open and _is_punctuation(word.cell(FORM))
        wanted = [word for word in words if self._blanks(word)]
        first = {i for i, word in enumerate(wanted) if word.line in starts}
        found = self._model.readings.of(list(map(self._token, wanted)), first, self._listed)
        cells = {word.line: self._cells(word, own) for word, own in zip(wanted, found, strict=True)}
        return ((record, cells.get(record.line, record.cells)) for record in records)

    def _blanks(self, word: Record) -> list[int]:
        """Beside a given lemma and part of speech, a blank says that there are no features."""
        columns = (LEMMA, UPOS, FEATS) if self.writes_tags else (LEMMA,)
        blanks = [i for i in columns if word.cell(i) in BLANK and word.cell(FORM) != "_"]
        return [] if blanks == [FEATS] else blanks

    def _token(self, word: Record) -> Token:
        blanks, lemma = self._blanks(word), clean(word.cell(LEMMA))
        read = self._model.inventory.read(written_tags(word))
        tags = tuple(tag for tag in read.tags if tag not in read.unseen and self.writes_tags)
        return Token(
            clean(word.cell(FORM)),
            "" if LEMMA in blanks else lemma,
            tags,
            blanks == [LEMMA] and bool(tags),
        )

    def _cells(self, word: Record, analyses: Sequence[Analysis]) -> list[str]:
        form, new = word.cell(FORM), dict[int, str]()
        if _is_punctuation(form) or word.cell(UPOS) in ("PUNCT", "SYM"):
            new = {LEMMA: form, UPOS: "PUNCT"}
        elif analyses:
            lemma = likeliest_lemma(analyses)
            tags = split_tags(next(each.tags for each in analyses if each.lemma == lemma))
            features = "|".join(tag for tag in tags if "=" in tag).replace("/", ",")
            new = {
                LEMMA: lemma,
                UPOS: next((x for x in tags if "=" not in x), "_"),
                FEATS: features or "_",
            }
        elif not any(map(str.isalpha, form)):
            new = {LEMMA: form}
        else:
            self.left.append(word.line)
        blanks = self._blanks(word)
        cells = [new.get(i, cell) if i in blanks else cell for i, cell in enumerate(word.cells)]
        return word.cells if cells == word.cells else cells


def likeliest_lemma(analyses: Sequence[Analysis]) -> str:
    """The lemma whose analyses have the most confidence together."""
    lemmas = dict.fromkeys(analysis.lemma for analysis in analyses)
    return max(lemmas, key=lambda x: sum(each.confidence for each in analyses if each.lemma == x))


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in form)
