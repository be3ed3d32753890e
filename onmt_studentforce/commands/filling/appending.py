"""Adds the entries of new words to a lexicon."""

from dataclasses import replace
from unicodedata import normalize

from onmt_studentforce.commands.filling.entries import Entries
from onmt_studentforce.commands.filling.notices import DoubtLog
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.spelling import Spelling
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.pipeline import Context, Pipeline
from onmt_studentforce.model.predictions import Prediction, Result
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice, list_lines
from onmt_studentforce.support.files import Destination, Readers
from onmt_studentforce.support.interface import option
from onmt_studentforce.tables.files.grid import open_grid
from onmt_studentforce.tables.guesses.record import GuessRecord, Recorded, record_path, recording
from onmt_studentforce.tables.reading import Purpose, ReadOptions
from onmt_studentforce.tables.table import Table, TableStream


def append_entries(
    model: Pipeline,
    words: Table,
    lexicon: Destination,
    encoding: str,
    n_best: int,
    guess: bool,
    listen: Listener,
    readers: Readers,
) -> list[Prediction]:
    """Add each of the `words` that the lexicon lacks, once, in its layout and with its phones.

    The file is replaced in one step, so a failure changes nothing. `readers` are the model's.
    """
    reading = ReadOptions(encoding=encoding, purpose=Purpose.PREDICTED)
    stream = TableStream(grid := open_grid(lexicon.path, reading), reading)
    old = stream.read()
    if not old.reading.lexicon or not old.spaced or not model.task.notation.spaced:
        raise InputError(
            f"{option('append')} needs a model that predicts phones, and a lexicon of words and "
            f"their phones; for any other table, use {option('output')}"
        )
    takes_blanks = any(" " in row.lemma for row in old.rows)
    entries = Entries(old.reading.lexicon, False, n_best, takes_blanks)
    phones = {phone for row in old.rows for phone in row.form.split()}
    context = Context(spelling=Spelling.of((row.written_form for row in old.rows), spaced=True))
    doubts, lines, recorded = DoubtLog(words.name, leaves_out=True), list[str](), list[Recorded]()
    predictions = []
    for result in model.results(_new_rows(words, old, listen), n_best, guess, context):
        doubts.add(result := entries.vetted(_within(phones, result)))
        predictions.append(result.prediction)
        lines += entries.lines(result)
        recorded += [Recorded.of(result.row, form) for form, _ in entries.ranked(result)]
    doubts.report(listen)
    if not lines:
        listen(Notice(f"Nothing is added to {lexicon.path}."))
        return predictions
    text, readers = grid.content.decode(encoding), grid.readers & words.readers & readers
    if not text.endswith(("\n", "\r")):
        text += entries.layout.newline
    try:
        content = (text + "".join(lines)).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{lexicon.path}: {encoding} has no {error.object[error.start]!r}"
        ) from None
    listed = {record.line for record, _ in stream if record.listed}
    kept = (row for row in old.rows if row.guessed and row.line not in listed)
    earlier, path = [Recorded.of(row, row.written_form) for row in kept], record_path(lexicon.path)
    with recording(lexicon.path, readers) as write_record, lexicon.open(readers) as file:
        file.write(content)
        write_record(GuessRecord(earlier + recorded, len(old.rows) + len(lines)))
    listen(Notice(f"Added {len(lines)} entries to {lexicon.path}. {path} records them as guesses."))
    return predictions


def _new_rows(words: Table, lexicon: Table, listen: Listener) -> list[Row]:
    had, new = {row.lemma for row in lexicon.rows}, dict[str, Row]()
    for row in words.rows:
        if row.lemma not in had and not row.set_aside:
            new.setdefault(row.lemma, row._replace(form="", variants=()))
    if lines := [row.line for row in words.rows if row.lemma in had]:
        listen(Notice(f"{words.name}, {list_lines(lines)}: {lexicon.name} has the word already."))
    return list(new.values())


def _within(phones: set[str], result: Result) -> Result:
    """The result with only those forms whose phones the lexicon has."""

    def foreign(form: str) -> list[str]:
        return [phone for phone in normalize("NFC", form).split() if phone not in phones]

    prediction = result.prediction
    if lacking := foreign(prediction.form):
        return result.refused(Doubt(DoubtKind.FOREIGN_PHONE, lacking[0]))
    others = tuple(pair for pair in prediction.alternatives if not foreign(pair[0]))
    return result._replace(prediction=replace(prediction, alternatives=others))
