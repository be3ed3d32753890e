"""Matches the output of `analyze` with gold rows."""

from collections import defaultdict
from dataclasses import replace

from onmt_studentforce.commands.analyzing.treebank import FORM, LEMMA, UPOS, words_of, written_tags
from onmt_studentforce.commands.word_lists import HEADER
from onmt_studentforce.data.counts import Key
from onmt_studentforce.data.tags import parse_tags
from onmt_studentforce.model.inventory import Inventory
from onmt_studentforce.scoring.analyses import Analysed, judge_analyses
from onmt_studentforce.scoring.evaluation import Evaluation, both_counts
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.cells import Record, clean
from onmt_studentforce.tables.files.grid import Grid
from onmt_studentforce.tables.formats.treebank import is_treebank
from onmt_studentforce.tables.table import Table


def analysis_scores(
    gold: Table, gold_grid: Grid, predicted: Grid, tokens: bool
) -> Evaluation | None:
    """Score the output of `analyze`. Its header shows it, and any other file gets None."""
    if is_treebank(predicted):
        return _of_treebanks(gold_grid, predicted) if is_treebank(gold_grid) else None
    records = (record.cleaned() for record in predicted.records() if any(record.cells))
    if (header := next(records, None)) is None or header.cells not in (HEADER, HEADER[:4]):
        return None
    inventory, found = (
        Inventory.of(gold.rows, gold.reading),
        defaultdict[str, dict[Key, None]](dict),
    )
    for record in (record for record in records if record.cell(1)):
        found[record.cell(0)][record.cell(1), inventory.read(record.cell(2)).tags] = None
    rows, right = gold.filled(), defaultdict[str, set[Key]](set)
    for row in rows:
        for form in row.forms:
            right[form].add(row.key)
    # A treebank's forms are read in the letter case of their lemmas.
    found |= {form.lower(): own for form, own in found.items() if form.lower() not in found}
    by_token = judge_analyses(
        Analysed(r.form, [r.key], [*found.get(r.form, ())], r.occurrences) for r in rows
    )
    by_type = judge_analyses(Analysed(x, own, [*found.get(x, ())]) for x, own in right.items())
    notes = [
        f"{predicted.name} is scored as the output of `analyze`.",
        *both_counts(by_type, by_token),
    ]
    return replace(by_token if tokens else by_type, notes=notes)


def _of_treebanks(gold: Grid, predicted: Grid) -> Evaluation | None:
    ours, theirs = (words_of([*grid.records()], grid.name) for grid in (gold, predicted))
    pairs = list(zip(ours, theirs, strict=False))
    if len(ours) != len(theirs) or any(a.cell(FORM) != b.cell(FORM) for a, b in pairs):
        if all(a.cell(LEMMA) == b.cell(LEMMA) for a, b in pairs):
            return None  # Its forms are the predictions.
        line = next((b.line for a, b in pairs if a.cell(FORM) != b.cell(FORM)), theirs[-1].line)
        raise InputError(f"{predicted.name}, line {line}: its words are not those of {gold.name}")

    def key(word: Record) -> Key:
        return clean(word.cell(LEMMA)), parse_tags(written_tags(word))

    scores = judge_analyses(
        Analysed(right.cell(FORM), [key(right)], [key(found)])
        for right, found in pairs
        if right.cell(UPOS) not in ("PUNCT", "SYM") and right.cell(LEMMA) != "_"
    )
    return replace(scores, notes=["Every token is counted, but for punctuation and symbols."])
