"""`analyze`: from forms to their lemmas and tags, for a list of words or for CoNLL-U."""

from collections.abc import Collection
from pathlib import Path

from onmt_studentforce.commands.analysing.evaluation import HEADER
from onmt_studentforce.commands.analysing.treebank import TreebankFiller
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.load import load, main_file
from onmt_studentforce.model.analysis.analyzer import Token
from onmt_studentforce.model.inflector import Inflector
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice, list_lines
from onmt_studentforce.support.files import AnyPath, Readers
from onmt_studentforce.support.iterate import chunks
from onmt_studentforce.tables.cells import Number, Record, clean, tidy
from onmt_studentforce.tables.files.grid import Grid, is_workbook, open_grid
from onmt_studentforce.tables.files.output import write_rows, write_verbatim
from onmt_studentforce.tables.formats.treebank import is_treebank
from onmt_studentforce.tables.layout.headers import names_a_lemma, plain
from onmt_studentforce.tables.reading import ReadOptions

CHUNK = 10_000  # words that are analysed at a time


def analyze(
    folder: AnyPath,
    file: AnyPath,
    listen: Listener,
    *,
    output: AnyPath | None = None,
    overwrite: bool = False,
    n_best: int | None = None,
    lemmas: AnyPath | None = None,
    encoding: str = "utf-8",
) -> None:
    """Do what `studentforce analyze` does, with its options as keywords.

    Raises:
        InputError: The model, a file or the output cannot be used. Nothing is written then.
    """
    outputs, model = Outputs.of(file, output, None, overwrite), load(folder)
    outputs.refuse_feedback()
    model.readings  # noqa: B018  A model with no analyzer is refused before any input is awaited.
    options, listed = ReadOptions(encoding=encoding), set[str]()
    if lemmas:
        listed = {*_column(open_grid(lemmas, options), listen, is_dictionary=True).values()}
    grid = open_grid(file, options)
    readers = grid.readers & Readers.of(main_file(Path(folder)).stat())
    if not is_treebank(grid):
        words = _column(grid, listen, is_dictionary=False)
        rows, left = _analyses(model, words, n_best, listed)
        write_rows([HEADER, *rows], outputs.table, readers)
    elif n_best or output and is_workbook(output):
        raise InputError(
            f"CoNLL-U holds one analysis of a word, as text: {grid.name} is such a file"
        )
    else:
        lines = grid.lines() if grid.lines else []
        records = [Record(i, x.rstrip("\r\n").split("\t"), x) for i, x in enumerate(lines, 1)]
        filler = TreebankFiller(model, listed)
        changes = filler.changes(records, grid.name)
        write_verbatim(changes, outputs.table, readers, encoding)
        left = filler.left
        if not filler.writes_tags:
            listen(Notice("The model was not trained on CoNLL-U, so it fills only lemmas."))
    if left:
        listen(Notice(f"{grid.name}, {list_lines(left)}: no analysis fits the word."))


def _column(grid: Grid, listen: Listener, is_dictionary: bool) -> dict[int, str]:
    """A list's words by their lines. Of a table, those of the column that is headed as such."""
    records = [r for r in grid.records() if any(map(tidy, r.cells)) and r.cell(0)[:2] != "# "]
    if not records:
        raise InputError(f"{grid.name} is empty")
    is_wide, cells = any(record.filled() > 1 for record in records), records[0].cleaned().cells
    # Alone on its line, any other heading may be a word.
    names = ["lemma" if is_dictionary else "form", "word"]
    headed = [i for name in names for i, cell in enumerate(cells) if plain(cell) == name]
    if is_wide and is_dictionary:
        headed += [i for i, cell in enumerate(cells) if names_a_lemma(cell)]
    column = next(iter(headed), 0)
    if is_wide and not headed and not is_dictionary:
        raise InputError(
            f"{grid.name} has several columns: head the words `form`, or give one a line"
        )
    if headed or is_wide:
        header = f", below the header in line {records[0].line}" if headed else ""
        listen(Notice(f"Read {grid.name}: column {column + 1} has the words{header}."))
    return {r.line: clean(r.cell(column)) for r in records[bool(headed) :] if tidy(r.cell(column))}


def _analyses(
    model: Inflector, words: dict[int, str], n_best: int | None, listed: Collection[str]
) -> tuple[list[list[str]], list[int]]:
    """A row for each analysis, and the lines of the words that have none."""
    rows, left = list[list[str]](), []
    for lines in chunks(words, CHUNK):
        found = model.readings.of([Token(words[line]) for line in lines], listed=listed)
        for line, own in zip(lines, found, strict=True):
            rows += ([x.form, x.lemma, x.tags, Number(f"{x.confidence:.3f}")] for x in own[:n_best])
            left += [] if own else [line]
    return rows, left
