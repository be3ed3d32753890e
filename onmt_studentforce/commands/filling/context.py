"""How a model reads a table of questions, and what it takes from the table as a whole."""

from collections.abc import Iterable, Iterator
from typing import Any

from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.support.errors import NeedsOption
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.reading import Purpose, ReadOptions
from onmt_studentforce.tables.table import guided

SPELLING_SAMPLE = 10_000  # rows


def read_options(model: Pipeline, **reading: Any) -> ReadOptions:
    """Choose the options for reading a table that a model is to fill."""
    options = ReadOptions(**reading, purpose=Purpose.FILL)
    return guided(options, model.metadata.reading, model.inventory.tags)


def survey(model: Pipeline, rows: Iterable[Row], name: str) -> Context:
    """Go through a table's rows once, for their given forms and their spelling."""
    sample, has_tags, first_line = list[Row](), not model.inventory.tags, 0

    def noted() -> Iterator[Row]:
        nonlocal has_tags, first_line
        for row in rows:
            if not row.set_aside:
                has_tags = has_tags or bool(model.inventory.adopted(row).tags)
                first_line = first_line or row.line
            if len(sample) < SPELLING_SAMPLE and not (row.lemma + row.form).isascii():
                sample.append(row)
            yield row

    known = model.known_forms(noted())
    if first_line and not has_tags:
        raise NeedsOption(
            f"{name}, line {first_line}: the tags are missing, and this model needs them "
            f"(if they are there, name the columns with {option('columns')})"
        )
    return Context(known, spelling_for(model, sample))


def spelling_for(model: Pipeline, rows: Iterable[Row]) -> Spelling:
    """Spell forms as these rows do, or else as training did. Phones are training's."""
    if model.task.notation.spaced or not model.task.copies:
        return model.metadata.spelling
    words = [(row.written_form, row.written_lemma) for row in rows]
    forms, lemmas = (Spelling.of(word[i] for word in words) for i in (0, 1))
    return forms.before(lemmas).before(model.metadata.spelling)
