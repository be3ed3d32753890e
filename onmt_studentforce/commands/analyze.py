"""`analyze`: from forms to their lemmas and tags, for a list of words or for CoNLL-U."""

import os
from collections.abc import Iterable
from pathlib import Path
from unicodedata import name as character_name

from onmt_studentforce.commands.analyzing.treebank import Treebank
from onmt_studentforce.commands.analyzing.word_list import HEADER, read_words
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.load import load_pipeline, main_file, refuse_own_files
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice, list_lines
from onmt_studentforce.support.files import AnyPath, Readers
from onmt_studentforce.support.iterate import chunks
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.cells import Number
from onmt_studentforce.tables.files.grid import Grid, is_workbook, open_grid
from onmt_studentforce.tables.files.output import write_rows, write_verbatim
from onmt_studentforce.tables.formats.treebank import is_treebank
from onmt_studentforce.tables.reading import ReadOptions

CHUNK = 10_000  # words that are analyzed at a time
Words = AnyPath | Iterable[str]


def analyze(
    folder: AnyPath,
    file: Words,
    output: AnyPath | None = None,
    *,
    overwrite: bool = False,
    n_best: int | None = None,
    lemmas: Words | None = None,
    encoding: str = "utf-8",
    progress: bool | Listener = False,
    prints: bool = False,
) -> list[list[Analysis]]:
    """Find the lemmas and tags of words.

    Args:
        folder: A model that was trained with `analyzer=True`.
        file: The words, or the path of a list of words or of CoNLL-U.
        output: A file for the analyses, or for the CoNLL-U with its blanks filled.
        overwrite: Replace that file if it exists.
        n_best: The most analyses of a word. By default, all that are worth naming.
        lemmas: A dictionary's words or its path. They win where they fit.
        encoding: That of text files.
        progress: Print the notices to standard error.
        prints: With no `output`, print the result, as the command does.

    Returns:
        Each word's analyses, best first. In CoNLL-U, only words with a blank count.

    Raises:
        InputError: The model, a file or the output cannot be used. Nothing is written then.
    """
    listen, options = listener_for(progress), ReadOptions(encoding=encoding)
    refuse_own_files(Path(folder), output)
    outputs = Outputs.of(
        file if isinstance(file, str | os.PathLike) else [], output, None, overwrite
    )
    outputs.refuse_feedback()
    analyzer = Analyzer(model := load_pipeline(Path(folder)))
    listed = {*read_words(_opened(lemmas, options), "lemma", listen).values()} if lemmas else set()
    grid = _opened(file, options)
    if (
        treebank := Treebank(grid, model.inventory, analyzer.is_of_treebank)
        if is_treebank(grid)
        else None
    ):
        if n_best or output and is_workbook(output):
            raise InputError(
                f"CoNLL-U holds one analysis of a word, as text: {grid.name} is such a file"
            )
        if not analyzer.is_of_treebank:
            listen(Notice("The model was not trained on CoNLL-U, so it fills only lemmas."))
        tokens = treebank.tokens()
    else:
        tokens = {line: Token(word) for line, word in read_words(grid, "form", listen).items()}
    batches = (analyzer.analyze(batch, listed) for batch in chunks(tokens.values(), CHUNK))
    found = dict(zip(tokens, (own[:n_best] for batch in batches for own in batch), strict=True))
    readers = grid.readers & Readers.of(main_file(Path(folder)).stat())
    if treebank and (output or prints):
        write_verbatim(treebank.changes(found), outputs.table, readers, encoding)
    elif output or prints:
        rows = (row for line, own in found.items() for row in _rows(tokens[line].form, own))
        write_rows([HEADER, *rows], outputs.table, readers)
    marks = {line: own for line, x in tokens.items() if (own := analyzer.unknown_marks(x.form))}
    for mark in sorted({mark for own in marks.values() for mark in own}):
        lines, what = (
            list_lines([x for x in marks if mark in marks[x]]),
            character_name(mark).lower(),
        )
        listen(Notice(f"{grid.name}, {lines}: training never saw the {what}. It is set aside."))
    if left := [line for line, own in found.items() if not own]:
        listen(Notice(f"{grid.name}, {list_lines(left)}: no analysis fits the word."))
    return list(found.values())


def _opened(words: Words, options: ReadOptions) -> Grid:
    if isinstance(words, str | os.PathLike):
        return open_grid(words, options)
    return open_grid([{"word": word} for word in words], options)


def _rows(form: str, analyses: list[Analysis]) -> list[list[str]]:
    """Give a row for each analysis, or a blank one for a word that has none."""
    rows = [[form, x.lemma, x.tags, Number(f"{x.confidence:.3f}")] for x in analyses]
    return rows or [[form, "", "", ""]]
