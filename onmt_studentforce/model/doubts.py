"""The reasons to distrust a prediction. `screening` finds most of them.

A new kind of doubt is a line here, and a check there.
"""

from enum import Enum, auto
from typing import NamedTuple

# No dev row is like such a word, so nothing has been measured. This only keeps it from the top.
# A model stores the factor that it was trained with.
UNMEASURED = 0.3


class Effect(Enum):
    """What a doubt does to its row."""

    NONE = auto()  # It is only named.
    LOWERS = auto()  # The confidence is scaled by `UNMEASURED`.
    NEEDS_GUESS = auto()  # There is no form unless the user asks for guesses.
    BLOCKS = auto()  # There is no form.


class DoubtKind(Enum):
    """A kind of doubt: its sentence, where `{lacks}` says who lacks the thing, and its effects."""

    UNSEEN_TAG = "{lacks} the tag {0}", Effect.NEEDS_GUESS
    MISSING_FEATURE = "no {0} is given, which training always had", Effect.NEEDS_GUESS
    TAG_ORDER = "the order of tags matters to this model, and training had {0}", Effect.NEEDS_GUESS
    UNSEEN_SYMBOL = "{lacks} the {0}", Effect.NEEDS_GUESS
    UNSEEN_SHAPE = "{lacks} a word with {0}", Effect.LOWERS
    RARE_SHAPE = "training had hardly any word with {0}", Effect.LOWERS
    UNSEEN_CELL = "{lacks} the tags {0} together, but every other set often", Effect.LOWERS
    NEVER_GIVEN = "no word has a form for {0}", Effect.NEEDS_GUESS, Effect.LOWERS
    NO_CELL = "the row names no cell of a paradigm", Effect.BLOCKS
    GUESSED_LEMMA = "the lemma is missing, and is taken to be {0}", Effect.NONE
    NO_LEMMA = "the lemma is missing, and the word's forms do not show it", Effect.BLOCKS
    NO_FORMS = "this model knows no lemmas, and needs a form of the word in a sheet", Effect.BLOCKS
    BAD_ROW = "{0}", Effect.BLOCKS
    NO_ANSWER = "the model finds no form that ends", Effect.BLOCKS
    REJECTED = "each form that we find has been rejected", Effect.BLOCKS
    MERGED = "the form's cell is merged with another", Effect.BLOCKS
    HAS_BLANK = "a word with a blank cannot be an entry of this lexicon", Effect.BLOCKS
    FOREIGN_PHONE = "the lexicon has no phone {0}", Effect.BLOCKS

    def __init__(self, sentence: str, *effects: Effect) -> None:
        self.sentence, self.effects = sentence, effects


class Doubt(NamedTuple):
    """One reason to distrust one prediction."""

    kind: DoubtKind
    subject: str = ""

    def has(self, effect: Effect) -> bool:
        """Whether the doubt has this effect."""
        return effect in self.kind.effects

    def sentence(self, lacks: str = "training never saw") -> str:
        """The doubt in words."""
        return self.kind.sentence.format(self.subject, lacks=lacks)
