"""Fills the blank lemmas, parts of speech and features of CoNLL-U, and changes nothing else."""

from collections.abc import Iterator, Mapping, Sequence

from conllu.parser import DEFAULT_FIELDS

from onmt_studentforce.data.tags import split_tags
from onmt_studentforce.model.analysis.analyzer import Analysis
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Change, Record, clean
from onmt_studentforce.tables.files.grid import Grid

FORM, LEMMA, UPOS, FEATS = map(DEFAULT_FIELDS.index, ("form", "lemma", "upos", "feats"))
BLANK = "_", ""


def words_of(records: Sequence[Record], name: str) -> list[Record]:
    """Select the lines of words, as against comments, ranges and empty nodes."""
    words = [record for record in records if record.cell(0).isdecimal()]
    for record in (record for record in words if len(record.cells) != len(DEFAULT_FIELDS)):
        raise InputError(f"{name}, line {record.line}: this is no line of CoNLL-U")
    return words


def written_tags(record: Record) -> str:
    """Join a word's part of speech and features, as training reads them."""
    given = [cell for cell in (record.cell(UPOS), record.cell(FEATS)) if cell not in BLANK]
    return ";".join(given).replace("|", ";").replace(",", "/")


class Treebank:
    """The words of CoNLL-U as tokens, and their analyses as its cells."""

    def __init__(self, grid: Grid, inventory: Inventory, writes_tags: bool) -> None:
        """Only a model of CoNLL-U `writes_tags`, as any other's would make the file invalid."""
        self._inventory, self._writes_tags = inventory, writes_tags
        lines = enumerate(grid.lines() if grid.lines else [], 1)
        self._records = [Record(i, x.rstrip("\r\n").split("\t"), x) for i, x in lines]
        self._words = words_of(self._records, grid.name)

    def tokens(self) -> dict[int, Token]:
        """Make a token of each word that has a blank, by its line."""
        tokens = {}
        for word in self._words:
            if blanks := self._blanks(word):
                read = self._inventory.read(written_tags(word) if self._writes_tags else "")
                tags = tuple(x for x in read.tags if x not in read.unseen and self._writes_tags)
                lemma = "" if LEMMA in blanks else clean(word.cell(LEMMA))
                has_all = blanks == [LEMMA] and bool(tags)
                tokens[word.line] = Token(clean(word.cell(FORM)), lemma, tags, has_all)
        return tokens

    def changes(self, analyses: Mapping[int, Sequence[Analysis]]) -> Iterator[Change]:
        """Yield every record, with its best analysis in its blanks."""
        for record in self._records:
            cells = record.cells
            if found := analyses.get(record.line):
                tags = split_tags(found[0].tags)
                new = {
                    LEMMA: found[0].lemma,
                    UPOS: next((tag for tag in tags if "=" not in tag), "_"),
                    FEATS: "|".join(tag for tag in tags if "=" in tag).replace("/", ",") or "_",
                }
                blanks = self._blanks(record)
                cells = [new[i] if i in blanks else cell for i, cell in enumerate(cells)]
            yield record, record.cells if cells == record.cells else cells

    def _blanks(self, word: Record) -> list[int]:
        """Find the columns to fill. Beside a lemma and a part of speech, no features means none."""
        columns = (LEMMA, UPOS, FEATS) if self._writes_tags else (LEMMA,)
        blanks = [i for i in columns if word.cell(i) in BLANK and word.cell(FORM) != "_"]
        return [] if blanks == [FEATS] else blanks
