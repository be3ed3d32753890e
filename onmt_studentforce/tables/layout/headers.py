"""What a heading says of its column, in the points of `scoring`."""

import re
from collections import Counter
from functools import lru_cache

from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.layout.evidence import Cells
from onmt_studentforce.tables.reading import OURS, Purpose, Reading, ReadOptions, Role

Roles = dict[int, Role]  # by column
REMEMBERED, SURE, LIKELY, POSSIBLE = 14, 12, 5, 3
_FORM = "form forms inflected inflectedform inflectedword wordform surfaceform targetform orthform"
_GLOSSES = "gloss meaning translation definition bedeutung übersetzung traduction traducción "
_GLOSSES += "tradução significado glosa vertaling перевод"
_NOTES = f"{_GLOSSES} note notes comment comments remarks example id"
_NAMES = [  # without spaces or punctuation
    (Role.LEMMA, SURE, "lemma lemmas lemmata lexeme citationform dictionaryform baseform headword"),
    (Role.LEMMA, LIKELY, "base stem root infinitive src input word verb noun adjective"),
    (Role.LEMMA, LIKELY, "spelling orthography grapheme graphemes"),
    (Role.LEMMA, POSSIBLE, "source"),
    (Role.FORM, SURE, f"{_FORM} formsurface"),
    (Role.FORM, LIKELY + 2, "inflection surface target tgt output phonform"),
    (Role.FORM, LIKELY + 2, "pronunciation phones phonemes ipa transcription"),
    (Role.FORM, POSSIBLE, "word"),
    (Role.TAGS, SURE, "tags tag features feats msd tagset featurebundle unimorph cell"),
    (Role.TAGS, LIKELY, "feature morphology morph analysis grammar inflection gloss"),
    (Role.COUNT, POSSIBLE, "count counts frequency freq occurrences tokens"),
    (Role.VARIANT, POSSIBLE, "variant variants var alt alternative alternate also or other"),
]
_GOLD = "gold goldform reference expected expectedform correct correctform truth"
_PREDICTED = "predicted prediction predictions predictedform pred guess guessed hypothesis hyp "
_PREDICTED += "systemoutput modeloutput"
_BY_PURPOSE = {
    Purpose.LEARN: [(Role.FORM, LIKELY, _GOLD), (Role.FORM, POSSIBLE, _PREDICTED)],
    Purpose.FILL: [(Role.FORM, POSSIBLE, _PREDICTED)],
    Purpose.GOLD: [(Role.FORM, 16, _GOLD), (Role.FORM, POSSIBLE, _PREDICTED)],
    Purpose.PREDICTED: [(Role.FORM, 18, "output"), (Role.FORM, 20, _PREDICTED)],
}
_LANGUAGES = (
    "english engl eng en englisch anglais inglés inglese french français german deutsch spanish "
    "español castellano portuguese português italian italiano dutch nederlands russian русский"
)
_GRAMMAR = (
    "pos upos partofspeech wordclass tense aspect mood voice person number case gender "
    "class nounclass verbclass inflectionclass conjugation declension animacy definiteness "
    "polarity negation degree subject object possessor possession evidentiality politeness "
    "formality clusivity transitivity finiteness verbform tam agreement"
)
_QUALIFIERS = "noun verb inflectional grammatical subj obj agent patient"


def plain(heading: str) -> str:
    """A heading in lower case, with only its letters and digits, and without brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", clean(heading).lower())


def words_of(heading: str) -> list[str]:
    """A heading's words and numbers, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", heading.lower())


def is_grammar(heading: str) -> bool:
    """Whether a heading names a feature, as `subject person` does and `page number` does not."""
    *before, last = re.split(r"[\W_]+", heading.lower())
    is_compound = last in _GRAMMAR.split() and {*before} <= {*f"{_GRAMMAR} {_QUALIFIERS}".split()}
    return is_compound or plain(heading) in _GRAMMAR.split()


def names_a_lemma(heading: str) -> bool:
    """Whether a heading is one such as `lemma` or `verb`."""
    return Role.LEMMA in says(heading)


def names_a_gloss(heading: str) -> bool:
    """Whether a heading is one such as `meaning`."""
    return plain(heading) in _GLOSSES.split()


def is_language(heading: str) -> bool:
    """Whether a heading is a language that glosses are often in."""
    return plain(heading) in _LANGUAGES.split()


@lru_cache(maxsize=1 << 12)
def says(heading: str, purpose: Purpose = Purpose.LEARN) -> Counter[Role]:
    """The points for each role that a heading names."""
    groups, name = _NAMES + _BY_PURPOSE[purpose], plain(heading)
    found = {role: points for role, points, group in groups if name in group.split()}
    if is_grammar(heading):
        found[Role.FEATURE] = POSSIBLE
    if not {*words_of(heading)}.isdisjoint(_NOTES.split()):
        found[Role.UNUSED] = 2
    return Counter(found)


def remembered(headings: Cells, like: Reading | None) -> Roles:
    """The roles that these headings had in the table of `like`, if any lemma's is among them."""
    columns, folded = like.columns if like else (), [heading.casefold() for heading in headings]
    had = {column.name.casefold(): column.role for column in columns if column.name}
    roles = {i: had[name] for i, name in enumerate(folded) if name in had}
    if roles and folded[: len(columns)] == [column.name.casefold() for column in columns]:
        roles = {i: column.role for i, column in enumerate(columns)}  # Some may have no heading.
    roles = {i: role for i, role in roles.items() if role not in OURS}
    needed = Role.LEMMA if like and like.has_lemmas else Role.CELL
    return roles if needed in roles.values() else {}


def said(headings: Cells, options: ReadOptions) -> list[Counter[Role]]:
    """The points of each heading. Those of a model's own table count most."""
    own = remembered(headings, options.like)
    names = [says(str(heading), options.purpose) for heading in headings]
    for i, role in own.items():
        if options.purpose is not Purpose.PREDICTED or names[i][Role.FORM] < REMEMBERED:
            names[i] = Counter({role: 2 if role is Role.UNUSED else REMEMBERED})
    return names
