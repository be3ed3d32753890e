"""A row: one word with one set of tags, and its form."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from onmt_studentforce.data.tags import Tags

NAMELESS = "\ufdd2"  # in front of the line of a word that has no lemma
BOUNDARY = " @@"  # between the morphs of a segmented word


class RemarkKind(Enum):
    """What can be odd about a cell. Each value says so, and what is done about it."""

    FAULT = "{}. Skipped"
    PLACEHOLDER = '"{}" is no form. Not learned, and left as it is'
    DOUBTED = '"{}" is marked as doubtful. Not learned, and left as it is'
    UNCONFIRMED = (
        "the form has a confidence of ours, so it may be a guess. Not learned, and left as it is: "
        "clear the confidence to accept it, or the form to predict it anew"
    )
    UNSURE = (
        'an edit has left it open whether "{}" is a guess. Not learned, and left as it is: '
        "delete its entry among our guesses to accept it, or the form to predict another"
    )
    ENDING = "the cell has only an ending. Not learned, and left as it is: {} adds it to the lemma"
    BRACKETS = 'the remark "{}" is unused'
    UNSURE_FEATURE = '"{}" is read without its question mark'
    LONE = '"{}" shares nothing with its word\'s other forms. It is read as an irregular form'
    NO_LEMMA = "the word has no lemma. Its forms show only how one cell follows from another"


class Remark(NamedTuple):
    """Something about a row that the user is told."""

    kind: RemarkKind
    subject: str = ""

    def __str__(self) -> str:
        return self.kind.value.format(self.subject)


class Origin(Enum):
    """Whose form a cell holds."""

    GIVEN = auto()  # the user's, or none
    GUESS = auto()  # ours, and a gap
    ACCEPTED = auto()  # ours, and learned
    UNSURE = auto()  # perhaps ours: neither learned nor replaced


class Row(NamedTuple):
    """Words are in NFC, but for the `written` ones. `form` is empty where none is given."""

    lemma: str
    form: str
    tags: Tags
    written_tags: str = ""
    line: int = 0
    variants: tuple[str, ...] = ()  # further right forms
    absent: bool = False  # The table says that no form exists.
    written_lemma: str = ""
    written_form: str = ""  # the whole cell
    column: int | None = None  # of that cell
    entry: int = 0  # In a wide sheet, the line: two lines with one lemma are two words.
    guessed: bool = False  # The table marks `written_form` as ours. See `origin`.
    occurrences: int = 1  # from a column of counts
    set_aside: bool = False  # The cell is neither learned nor filled. `remarks` says why.
    remarks: tuple[Remark, ...] = ()
    is_headword: bool = False  # The cell is that of a missing lemma.
    confidence: float | None = None  # of a form of ours, if the table has it
    rejected: tuple[str, ...] = ()  # guesses that the user has cleared

    @property
    def origin(self) -> Origin:
        """Whose form the cell holds, in a table that was read to be learned or filled."""
        if not self.guessed:
            return Origin.GIVEN
        return Origin.UNSURE if self.set_aside else Origin.ACCEPTED if self.form else Origin.GUESS

    @property
    def name(self) -> str:
        """What identifies the word: its lemma, or else its line."""
        return self.lemma or (f"{NAMELESS}{self.entry}" if self.entry else "")

    @property
    def label(self) -> str:
        """What the user is told the word is: its lemma, or else what its sheet calls it."""
        return self.lemma or self.written_lemma

    @property
    def key(self) -> tuple[str, Tags]:
        """What identifies the cell: its word's name and its tags."""
        return self.lemma or self.name, self.tags

    @property
    def forms(self) -> tuple[str, ...]:
        """All right forms."""
        return (self.form, *self.variants) if self.form else ()

    @property
    def is_gap(self) -> bool:
        """Whether the form is missing, and is to be predicted."""
        return not (self.form or self.absent or self.set_aside)

    @property
    def lacks_lemma(self) -> bool:
        """Whether the word is known only by its entry's other forms."""
        return not self.lemma and bool(self.entry)

    def remark(self, kind: RemarkKind) -> Remark | None:
        """The row's remark of this kind, if it has one."""
        return next((remark for remark in self.remarks if remark.kind is kind), None)


class Notation(NamedTuple):
    """How a table writes its words."""

    spaced: bool = False  # Its forms are phones with spaces between them.
    letters: str = ""  # the signs that are letters here
    certain: bool = False  # The user has named those.
    spaced_lemmas: bool = False


def symbols(form: str, spaced: bool) -> Sequence[str]:
    """A form's phones if it is `spaced`, and else its characters."""
    return form.split() if spaced else form


def are_segmented(forms: Sequence[str]) -> bool:
    """Whether these forms are words that are split into their morphs."""
    return 5 * sum(BOUNDARY in form for form in forms[:2000]) > len(forms[:2000])
