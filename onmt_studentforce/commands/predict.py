"""`predict`: fills in a table's forms with a model, and keeps everything else in it as it is."""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from onmt_studentforce.commands.filling.appending import append_entries
from onmt_studentforce.commands.filling.context import read_options
from onmt_studentforce.commands.filling.filler import Filler, FillOptions
from onmt_studentforce.commands.filling.new_rows import as_sheet, wants_rows
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.filling.paradigms import expand_paradigms
from onmt_studentforce.commands.filling.streaming import Pipe
from onmt_studentforce.commands.load import load_pipeline, main_file, refuse_own_files
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.predictions import Prediction
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice
from onmt_studentforce.support.files import AnyPath, Destination, Readers
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.files.grid import Source, open_grid
from onmt_studentforce.tables.files.output import check_kind
from onmt_studentforce.tables.formats.treebank import is_treebank
from onmt_studentforce.tables.reading import USERS_OPTIONS, Role
from onmt_studentforce.tables.table import TableStream, read_table


def predict(
    folder: AnyPath,
    table: Source,
    output: AnyPath | None = None,
    *,
    append: AnyPath | None = None,
    guesses: AnyPath | None = None,
    overwrite: bool = False,
    guess: bool = False,
    all: bool = False,
    confidence: bool = False,
    n_best: int | None = None,
    paradigm: bool = False,
    pos: str | None = None,
    progress: bool | Listener = False,
    prints: bool = False,
    **reading: Any,
) -> list[Prediction]:
    """Fill a table's missing forms with a model.

    Args:
        folder: A model, or an export.
        table: A path, or rows as tuples or dicts.
        output: A text file or workbook for the filled table. By default nothing is written.
        append: A lexicon, which gets an entry for each word that it lacks.
        guesses: A file for a list of the guesses, least certain first.
        overwrite: Replace `output` and `guesses` if they exist.
        guess: Fill also what training never showed: a tag, a letter or a whole cell.
        all: Predict the forms that are given, too.
        confidence: Add a column with the chance of being right.
        n_best: How many forms to give, with their confidences.
        paradigm: Give each lemma's whole table.
        pos: With `paradigm`, the part of speech of rows that name none.
        progress: Print how the table was read, and the doubts, to standard error.
        prints: With no `output`, print the table, as the command does, and keep no predictions.
        **reading: The keywords for reading that `train` lists.

    Returns:
        A prediction for each form that was asked for, in the table's order.

    Raises:
        InputError: The model, the table or an output cannot be used. Nothing is written then.
    """
    (reading,), listen = split_keywords("predict", reading, USERS_OPTIONS), listener_for(progress)
    if pos and not paradigm:
        raise InputError(f"{option('pos')} has no effect without {option('paradigm', True)}")
    refuse_own_files(Path(folder), output, guesses, append)
    outputs = Outputs.of(table, output, guesses, overwrite)
    if prints:
        outputs.refuse_feedback()
    others = {"output": output, "guesses": guesses, "confidence": confidence, "all": all}
    lexicon = _lexicon(append, others | {"paradigm": paradigm}) if append else None
    may_stream = prints and str(table) == "-" and not (output or guesses or append or paradigm)
    pipe = Pipe() if may_stream and Pipe.is_open() else None
    model, readers = _loaded(Path(folder), listen)
    options = read_options(model, **reading)
    if lexicon:
        listen((words := read_table(table, options)).report())
        count, encoding = n_best or 1, options.encoding
        return append_entries(model, words, lexicon, encoding, count, guess, listen, readers)

    pieces = pipe.tables(options, model) if pipe else iter([])
    original = next(pieces, None) or TableStream(open_grid(table, options), options, whole=False)
    _refuse_treebank(original, model)
    stream = original
    if outputs.table:
        check_kind(stream.grid, outputs.table.path)
    if paradigm and not stream.reading.find(Role.CELL):
        if outputs.is_in_place:
            new = f"{option('paradigm', True)} writes a new table"
            raise InputError(f"{new}, which must not replace {stream.name}")
        stream = expand_paradigms(model, stream, options, pos or "")
    elif not outputs.is_in_place and wants_rows(model, stream):
        stream = as_sheet(model, stream, options)
    filler = Filler(
        model, stream, FillOptions(guess, all, confidence, n_best, prints=prints), outputs
    )
    listen(original.report())
    if not (filler.has_gaps or all or paradigm):
        filler.options = replace(filler.options, all=_predicts_anew(stream, outputs, listen))
    results = filler.write(options.encoding, listen, readers, stream is original, keep=not prints)
    filler.report_marks(listen)
    sys.stdout.flush()
    for piece in pieces:
        Filler(model, piece, filler.options, outputs).write(options.encoding, listen, readers)
        sys.stdout.flush()
    return [result.prediction for result in results]


def _refuse_treebank(table: TableStream, model: Pipeline) -> None:
    """Refuse CoNLL-U, unless it has lemmas to inflect, and tags that the model knows."""
    if not is_treebank(table.grid):
        return
    rows = [row for _, own in islice(table, 2000) for row in own]
    known = sum(
        not model.inventory.read(row.written_tags).unseen and bool(row.tags) for row in rows
    )
    if 2 * known <= len(rows):
        cause = "this model does not know its tags" if rows else "its words have no lemmas"
        raise InputError(
            f"{table.name} is CoNLL-U, and {cause}. `predict` inflects lemmas; to find lemmas and "
            f"tags, train with {option('analyzer', True)} and run `analyze`"
        )


def _lexicon(path: AnyPath, others: dict[str, object]) -> Destination:
    """The lexicon to append to, unless one of the `others` options asks for a table."""
    for name, value in others.items():
        if value:
            raise InputError(f"{option('append')} cannot be combined with {option(name)}")
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such lexicon to append to")
    return Destination(path, overwrite=True)


def _loaded(folder: Path, listen: Listener) -> tuple[Pipeline, Readers]:
    model = load_pipeline(folder)
    if not model.metadata.finished:
        listen(Notice(f"The training of {folder} has not finished; this is its best model so far."))
    if model.metadata.seems_misread:
        listen(Notice(f"{folder} did no better on held-out rows than copying the lemma."))
    return model, Readers.of(main_file(folder).stat())


def _predicts_anew(table: TableStream, outputs: Outputs, listen: Listener) -> bool:
    """Whether a table with no gaps is taken for a test set, not for the user's finished work."""
    full, advice = f"{table.name} has no missing forms", f"{option('all', True)} predicts all anew"
    if outputs.is_in_place:
        raise InputError(f"{full}: {advice}")
    if table.grid.marks_guesses or table.reading.find(Role.CONFIDENCE):
        listen(Notice(f"{full}, and has been filled before. It stays as it is; {advice}."))
        return False
    listen(Notice(f"{full}, so all forms are predicted anew."))
    return True
