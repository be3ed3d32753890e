"""`evaluate`: matches a file of predictions with the gold table, and scores it."""

import os
import re
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from onmt_studentforce.commands.analyzing.scoring import analysis_scores
from onmt_studentforce.data.rows import Notation, Row
from onmt_studentforce.data.tokens import is_character, join_tokens
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.scoring.evaluation import Evaluation, both_counts, judge
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import option, split_keywords
from onmt_studentforce.support.limits import MAX_ROWS
from onmt_studentforce.support.process import collection_paused
from onmt_studentforce.tables.cells import clean
from onmt_studentforce.tables.files.grid import Grid, Source, open_grid
from onmt_studentforce.tables.files.text import SAMPLE
from onmt_studentforce.tables.layout.evidence import alike
from onmt_studentforce.tables.reading import (
    USERS_OPTIONS,
    Ambiguous,
    Column,
    Purpose,
    Reading,
    ReadOptions,
    Role,
    nameable,
)
from onmt_studentforce.tables.signs import looks_spaced
from onmt_studentforce.tables.table import Table, TableStream, read_table

_SCORE = re.compile(r"\t(-?\d+\.\d+(e-?\d+)?|-?\d+e-?\d+|-inf)$")


@collection_paused()
def evaluate(
    gold: Source,
    predicted: Source,
    *,
    given: Source | None = None,
    tokens: bool = False,
    **reading: Any,
) -> Evaluation:
    """Score predictions against gold forms. Any gold form of a cell counts as right.

    Args:
        gold: A path or rows, with the right forms.
        predicted: A table, which is matched by lemma and tags, or a list of `Prediction`s. A list
            of words, such as the output of `onmt_translate`, is matched line by line. Or the
            output of `analyze`, whose lemmas and tags are then scored.
        given: The table that was filled. Its forms are not scored.
        tokens: Count every gold row, as for running text. By default a repeated one counts once.
        **reading: The keywords for reading that `train` lists.

    Returns:
        The scores, the mistakes, and notes on how the tables were read.

    Raises:
        InputError: A table cannot be read, or the two do not match.
    """
    (reading,) = split_keywords("evaluate", reading, USERS_OPTIONS)
    options = ReadOptions(**reading, purpose=Purpose.GOLD)
    truth, gold_grid = _read(*_opened(gold, options), options, None)
    filled = truth.filled()
    options, inventory = truth.guide(options), Inventory.of(truth.rows, truth.reading)
    of_predicted = replace(options, purpose=Purpose.PREDICTED)
    words, grid = _opened(predicted, of_predicted)
    may_be_analyses = grid and not (given is not None or options.columns or grid.marks_guesses)
    if (
        grid
        and gold_grid
        and may_be_analyses
        and (scores := analysis_scores(truth, gold_grid, grid, tokens))
    ):
        return replace(scores, notes=[*truth.report().lines(), *scores.notes])
    guess, grid = _read(words, grid, of_predicted, truth)
    if truth.reading.has_lemmas and not guess.reading.has_lemmas:  # Gold has no gaps to show that.
        truth = read_table(gold, replace(options, like=guess.reading, columns=guess.reading.roles))
        filled, options = truth.filled(), truth.guide(options)
        inventory = Inventory.of(truth.rows, truth.reading)
    notes = [*truth.report().lines(), *guess.report().lines()]
    if [Role.FORM] in (truth.reading.roles, guess.reading.roles):
        rows = _line_by_line(truth, guess)
    else:
        guess.filled()
        rows = inventory.adopt(r for r in guess.rows if not r.set_aside)
        rows = [row for row in rows if not row.lacks_lemma or not guess.reading.has_lemmas]
    has_guesses = any(row.guessed for row in rows)
    known = {row.key for row in rows if has_guesses and row.form and not row.guessed}
    if given is not None:
        table = read_table(given, replace(options, purpose=Purpose.FILL))
        known |= {row.key for row in inventory.adopt(table.rows) if row.form}
        notes += table.report().lines()
    wanted = [row for row in filled if row.key not in known] if known else filled
    if not wanted:
        raise InputError(f"every form of {truth.name} was given, so there is nothing to score")
    rows = [row for row in rows if row.key not in known] if known else rows
    if guess.reading.lexicon or any(row.set_aside for row in guess.rows):
        # A word that got no phones has no entry, and a bad row predicts nothing.
        present = {row.key for row in rows}
        rows += [row._replace(form="", variants=()) for row in wanted if row.key not in present]
    rows = _matched(wanted, truth, rows, guess.name)
    each_form = chain(rows, (row._replace(form=form) for row in rows for form in row.variants))
    result = judge(wanted, each_form, truth.spaced)
    repeats = len(wanted) - result.count
    if tokens or repeats or any(row.occurrences != 1 for row in wanted):
        by_token = judge(wanted, _in_order_of(wanted, rows), truth.spaced, tokens=True)
        is_text = tokens or by_token.count > len({(row.key, row.form) for row in wanted})
        notes += both_counts(result, by_token) if is_text else []
        result, repeats = (by_token, 0) if tokens else (result, repeats)
    if grid and not result.mistakes and not options.columns:
        _refuse_a_copy_of_gold(guess, grid)
    counts = {
        "were given, and are not scored": len(known and {row.key for row in filled} & known),
        "repeat another, and count once": repeats,
        "have no prediction, and count as wrong": sum(not word.predicted for word in result.words),
    }
    notes += [f"{count} gold rows {what}." for what, count in counts.items() if count]
    return replace(result, notes=notes)


def _in_order_of(gold: list[Row], predicted: list[Row]) -> list[Row]:
    """A predicted row for each gold one: that in its place, or else the first of its word."""
    if [row.key for row in gold] == [row.key for row in predicted]:
        return predicted
    first = {row.key: row for row in reversed(predicted)}
    return [first[row.key] for row in gold]


def _line_by_line(gold: Table, predicted: Table) -> list[Row]:
    if len(predicted.rows) != len(gold.rows):
        raise InputError(
            f"{predicted.name} has {len(predicted.rows)} predictions, "
            f"but {gold.name} has {len(gold.rows)} rows"
        )
    pairs = zip(gold.rows, predicted.rows, strict=True)
    return [g._replace(form=p.form, variants=p.variants, guessed=False) for g, p in pairs if g.form]


def _matched(wanted: list[Row], gold: Table, predicted: list[Row], name: str) -> list[Row]:
    """The predicted rows that have a gold form. Neither table may lack a row of the other."""
    if [row.key for row in wanted] == [row.key for row in predicted]:
        return predicted
    for rows, here, others, there in (
        (predicted, name, gold.rows, gold.name),
        (wanted, gold.name, predicted, name),
    ):
        keys = {row.key for row in others}
        for row in rows:
            if row.key not in keys:
                described = f"{row.label} {row.written_tags}".strip()
                raise InputError(f"{here}, line {row.line}: {described} is not in {there}")
    keys = {row.key for row in wanted}
    return [row for row in predicted if row.key in keys]


def _refuse_a_copy_of_gold(table: Table, grid: Grid) -> None:
    """Refuse a perfect score that may mean that the predictions are in another column."""
    records, reading = {record.line: record for record in grid.records()}, table.reading
    for i in reading.find(Role.UNUSED) if reading.find(Role.FORM) else []:
        forms, cells = (
            [row.form for row in table.rows],
            [clean(records[row.line].cell(i)) for row in table.rows],
        )
        same = sum(a == b for a, b in zip(forms, cells, strict=True))
        is_full = 2 * cells.count("") < len(cells) and cells != [row.lemma for row in table.rows]
        if is_full and same < len(cells) and (same or alike(forms, cells)):
            roles = nameable(reading.roles)
            with_it = [*roles[:i], Role.PREDICTED, *roles[i + 1 :]]
            raise Ambiguous(
                table.name,
                f"its forms are all the gold ones, and column {i + 1} may hold the predictions",
                f"If so, pass {option('columns', ','.join(with_it))}; "
                f"if not, {option('columns', ','.join(roles))}",
            )


def _opened(source: Source, options: ReadOptions) -> tuple[list[str], Grid | None]:
    """A list of words from Python, or else the cells of a table."""
    if not isinstance(source, str | os.PathLike):
        source = list(source)
        if source and all(isinstance(row, str) for row in source):
            return [clean(str(row)) for row in source], None
    return [], open_grid(source, options)


def _read(
    words: list[str], grid: Grid | None, options: ReadOptions, gold: Table | None
) -> tuple[Table, Grid | None]:
    """A table with its cells, or a list of words as a table whose rows have no lemmas."""
    if not grid:
        return _word_list("the words", words, gold), None
    if grid.lines and not (grid.dialect and grid.dialect.lexicon):
        lines = (_SCORE.sub("", line.rstrip("\r\n")) for line in islice(grid.lines(), 2 * MAX_ROWS))
        texts = list(islice(lines, SAMPLE))
        with_cells = sum(bool(re.search(r"\t|[^ ][,;|]|[,;|][^ ]", text)) for text in texts)
        if texts and not 2 * with_cells >= sum(map(bool, texts)) > 0:
            texts += lines
            return _from_lines(grid.name, [text.lstrip("\ufeff") for text in texts], gold), None
    return TableStream(grid, options).read(), grid


def _from_lines(name: str, texts: list[str], gold: Table | None) -> Table:
    while texts and not texts[-1].strip() and (not gold or len(texts) > len(gold.rows)):
        texts.pop()
    tokens = [text.split() for text in texts]
    in_characters = all(
        is_character(token) or token == "<unk>" for line in tokens for token in line
    )
    spaced = gold.spaced if gold else not in_characters and looks_spaced(texts)
    if in_characters or spaced:
        texts = [join_tokens(line, spaced) for line in tokens]
    return _word_list(name, [clean(text) for text in texts], gold)


def _word_list(name: str, words: list[str], gold: Table | None) -> Table:
    if not words:
        raise InputError(f"{name} is empty")
    rows = [Row("", word, (), "", line) for line, word in enumerate(words, 1)]
    notation = Notation(gold.spaced if gold else looks_spaced(words))
    notes = ("Its words are matched line by line.",)
    return Table(name, rows, Reading((Column(Role.FORM),), notation=notation, notes=notes))
