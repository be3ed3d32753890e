"""`analyze`: from forms to their lemmas and tags, for a list of words or for CoNLL-U."""

import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from unicodedata import name as character_name

from onmt_studentforce.commands.analyzing.treebank import Treebank
from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.commands.filling.streaming import Pipe
from onmt_studentforce.commands.load import load_pipeline, main_file, refuse_own_files
from onmt_studentforce.commands.word_lists import (
    HEADER,
    Words,
    further_forms,
    open_words,
    read_forms,
    read_list,
)
from onmt_studentforce.model.analysis.analyzer import Analysis, Analyzer
from onmt_studentforce.model.analysis.proposals import Token
from onmt_studentforce.model.word_list import WordList
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Listener, Notice, list_lines
from onmt_studentforce.support.files import AnyPath, Readers
from onmt_studentforce.support.iterate import chunks
from onmt_studentforce.support.printing import listener_for
from onmt_studentforce.tables.cells import Number
from onmt_studentforce.tables.files.grid import is_workbook
from onmt_studentforce.tables.files.output import write_rows, write_verbatim
from onmt_studentforce.tables.formats.treebank import is_treebank

CHUNK = 10_000  # words that are analyzed at a time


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
        lemmas: A dictionary's words or its path, in place of any list that the model has.
        encoding: That of text files.
        progress: Print the notices to standard error.
        prints: With no `output`, print the result, as the command does.

    Returns:
        Each word's analyses, best first. In CoNLL-U, only words with a blank count.

    Raises:
        InputError: The model, a file or the output cannot be used. Nothing is written then.
    """
    listen = listener_for(progress)
    refuse_own_files(Path(folder), output)
    outputs = Outputs.of(
        file if isinstance(file, str | os.PathLike) else [], output, None, overwrite
    )
    outputs.refuse_feedback()
    pipe = Pipe() if prints and str(file) == "-" and not output and Pipe.is_open() else None
    analyzer = Analyzer(model := load_pipeline(Path(folder)))
    listed = WordList(read_list(open_words(lemmas, encoding), listen)) if lemmas else None
    pieces = pipe.word_lists(encoding) if pipe else iter([(0, open_words(file, encoding))])
    _, grid = next(pieces)
    readers = grid.readers & Readers.of(main_file(Path(folder)).stat())

    def analyzed(tokens: Mapping[int, Token]) -> dict[int, list[Analysis]]:
        batches = (analyzer.analyze(batch, listed) for batch in chunks(tokens.values(), CHUNK))
        found = dict(zip(tokens, (own[:n_best] for batch in batches for own in batch), strict=True))
        _report(analyzer, tokens, found, grid.name, listen)
        return found

    def answered(words: Mapping[int, str], header: list[list[str]]) -> list[list[Analysis]]:
        found = analyzed({line: Token(word) for line, word in words.items()})
        if output or prints:
            rows = (row for line, own in found.items() for row in _rows(words[line], own))
            write_rows([*header, *rows], outputs.table, readers)
            sys.stdout.flush()
        return list(found.values())

    if not is_treebank(grid):
        first = answered(read_forms(grid, listen), [HEADER])
        for before, piece in pieces:  # A pipe may never end, so its later answers are not kept.
            answered(further_forms(piece, before), [])
        return first
    treebank = Treebank(grid, model.inventory, analyzer.is_of_treebank)
    if n_best or output and is_workbook(output):
        raise InputError(
            f"CoNLL-U holds one analysis of a word, as text: {grid.name} is such a file"
        )
    if not analyzer.is_of_treebank:
        listen(Notice("The model was not trained on CoNLL-U, so it fills only lemmas."))
    found = analyzed(treebank.tokens())
    if output or prints:
        write_verbatim(treebank.changes(found), outputs.table, readers, encoding)
    return list(found.values())


def _report(
    analyzer: Analyzer,
    tokens: Mapping[int, Token],
    found: Mapping[int, list[Analysis]],
    name: str,
    listen: Listener,
) -> None:
    """Name the marks that are set aside, and the words that nothing fits."""
    marks = defaultdict(list)
    for line, token in tokens.items():
        for mark in {*analyzer.shapes.unknown_marks(token.form)}:
            marks[mark].append(line)
    for mark, lines in sorted(marks.items()):
        what = f"training never saw the {character_name(mark).lower()}"
        listen(Notice(f"{name}, {list_lines(lines)}: {what}. It is set aside."))
    if left := [line for line, own in found.items() if not own]:
        listen(Notice(f"{name}, {list_lines(left)}: no analysis fits the word."))


def _rows(form: str, analyses: list[Analysis]) -> list[list[str]]:
    """Give a row for each analysis, or a blank one for a word that has none."""
    rows = [
        [form, x.lemma, x.tags, *(Number(f"{p:.3f}") for p in (x.confidence, x.lemma_confidence))]
        for x in analyses
    ]
    return rows or [[form, *[""] * len(HEADER[1:])]]
