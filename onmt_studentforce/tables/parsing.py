"""From the text of a lemma, a form and tags to a checked row."""

import re
from typing import NamedTuple

from onmt_studentforce.data.rows import Notation, Remark, Row, symbols
from onmt_studentforce.data.tags import parse_tags
from onmt_studentforce.support.errors import InputError, NeedsOption
from onmt_studentforce.support.interface import option
from onmt_studentforce.support.limits import MAX_TAGS, MAX_WORD
from onmt_studentforce.tables.cells import Converted, Foreign, clean, is_clean, tidy
from onmt_studentforce.tables.signs import NO_FORM, abridging_sign, is_sign, split_forms

_ERROR = re.compile(r"#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!)")
_PLAIN = re.compile(r"\w[\w '’-]*\t(\w[\w '’-]*)?\t[^#(\t]*")  # a lemma, any one form, and tags
_CONTROL = re.compile("[\0-\x1b\x7f]")


class BadRow(InputError):
    """One row cannot be read. The message is the cause, without the file and the line."""


class AmbiguousRow(BadRow, NeedsOption):
    """One row could be read in two ways."""


class Slot(NamedTuple):
    """One form's place in a record, with the text that a format has found for it."""

    lemma: str
    form: str
    tags: str
    column: int | None = None  # of the form
    entry: int = 0  # as in `Row`, like the next three
    occurrences: int = 1
    remarks: tuple[Remark, ...] = ()
    is_headword: bool = False
    label: str = ""  # what the table calls the word, if that is not its lemma
    variants: tuple[int, ...] = ()  # the columns of further forms


def parse_row(slot: Slot, line: int, notation: Notation, strict: bool = False) -> Row:
    """Clean and check a slot. If `strict`, an abridged list of forms such as `dreamed/t` is bad.

    Raises:
        BadRow: The slot holds no usable row.
    """
    text = f"{slot.lemma}\t{slot.form}\t{slot.tags}"
    filled = text if slot.form else text.replace("\t", "", 1).removesuffix("\t")
    if len(text) < 2 * MAX_TAGS and _PLAIN.fullmatch(text) and is_clean(filled):
        lemma, form, tags = slot[:3]
        if type(lemma) is type(form) is type(tags) is str:  # Most rows have nothing to check.
            own = (), False, slot.label or lemma, form, slot.column, slot.entry, False
            rest = slot.occurrences, False, slot.remarks, slot.is_headword
            return Row(lemma, form, parse_tags(tags), tags, line, *own, *rest)
    for cell in slot[:3]:
        if isinstance(cell, Foreign):
            raise BadRow(f"{cell} is not text")
        if isinstance(cell, Converted) or cell[:1] == "#" and _ERROR.fullmatch(cell):
            raise BadRow(f"the spreadsheet has turned a word into {cell}: format the cell as text")
    lemma, form, tags = clean(slot.lemma), clean(slot.form), clean(slot.tags)
    if not lemma and not slot.entry:
        raise BadRow("the lemma is missing")
    if control := _CONTROL.search(lemma + form):
        if control[0] in "\t\r\n":
            raise BadRow("a word holds a tab or a line break")
        raise BadRow(f"a word holds the control character {control[0]!r}")
    spaced, letters, certain, spaced_lemmas = notation
    lemma = " ".join(lemma.split()) if spaced_lemmas else lemma
    form = " ".join(form.split()) if spaced else form
    sign = is_sign(form, lemma, letters if certain or not slot.entry else "", certain)
    forms = [""] if sign else split_forms(form, lemma, letters, certain)
    if strict and not certain and (between := abridging_sign(form, lemma, letters)):
        raise AmbiguousRow(
            f"{form} is ambiguous. If it lists forms, write each in full, or pass "
            f"{option('letters', 'none')}. If {between} is a letter, pass "
            f"{option('letters', between)}"
        )
    _check_length("lemma", lemma, spaced_lemmas)
    for each in forms:
        _check_length("form", each, spaced)
    if len(parsed := parse_tags(tags)) > MAX_TAGS:
        raise BadRow(f"the row has {len(parsed)} tags, and the limit is {MAX_TAGS}")
    return Row(
        lemma=lemma,
        form=forms[0],
        tags=parsed,
        written_tags=tags,
        line=line,
        variants=tuple(forms[1:]),
        absent=sign and bool(NO_FORM.fullmatch(form)),
        written_lemma=slot.label or tidy(slot.lemma),
        written_form=tidy(slot.form),
        column=slot.column,
        entry=slot.entry,
        occurrences=slot.occurrences,
        remarks=slot.remarks,
        is_headword=slot.is_headword,
    )


def _check_length(what: str, word: str, spaced: bool) -> None:
    if len(word) > MAX_WORD and (length := len(symbols(word, spaced))) > MAX_WORD:
        raise BadRow(f"the {what} has {length} characters, and the limit is {MAX_WORD}")
