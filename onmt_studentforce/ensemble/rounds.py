"""A model that goes on from its last round, after a few of its table's cells have changed."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from onmt_studentforce.data.rows import Row
from onmt_studentforce.ensemble.job import train_member
from onmt_studentforce.ensemble.plan import round_job
from onmt_studentforce.ensemble.scheduling import choose
from onmt_studentforce.ensemble.stages import Learned, Stages
from onmt_studentforce.model.lexicon import Entry, Lexicon, Status
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.support.events import Notice

MOST_CHANGED = 0.3  # of the rows, since the networks were last trained afresh
STEPS, STEPS_FOR_A_FORM = 20, 3


def next_round(stages: Stages, old: Metadata, weights: Mapping[str, bytes]) -> Learned | None:
    """Train a kept model briefly on the table as it is now. Returns None if that will not do.

    A new form is learned like any other, as repeating it would spread an irregular one. A brief
    training does not unlearn a deleted form, so the lexicon marks it, and analogy takes its cell.
    The features' weights stay those that the last held-out cells gave.
    """
    new, lexicon = stages.metadata(), Lexicon(old.lexicon, stages.paradigms)
    learned = [*(lexicon.rows() if old.reading.has_lemmas else lexicon.rows(Status.NAMELESS))]
    had = {(row.key, form) for row in learned for form in row.forms}
    added = sum((row.key, form) not in had for row in stages.rows for form in row.forms)
    cells = {row.key for row in stages.rows}
    deleted = [row for row in learned if row.key not in cells]
    changes = (old.changes or 0) + added + len(deleted)
    # Analogy can take a deleted form's cell only in paradigms, and from the word's other forms.
    is_bare = any(
        x.status == Status.HEADWORD for row in deleted for x in new.lexicon.get(row.lemma, ())
    )
    known = {tag for text in old.tag_sets for tag in stages.paradigms.inventory.read(text).tags}
    alike = "options", "task", "letters", "word_tags"
    if (
        any(getattr(old, name) != getattr(new, name) for name in alike)
        or not known.issuperset(tag for row in stages.rows for tag in row.tags)
        or changes > MOST_CHANGED * len(stages.rows)
        or (deleted and (is_bare or not stages.task.has_paradigms or not stages.task.has_lemmas))
    ):
        return None
    stages.listen(Notice(f"Going on from the kept model, with {added} new or corrected forms."))
    members, weights = old.members, dict(weights)
    if added or deleted:
        # A word's own tag is too much to learn so briefly, so no word gets a new one.
        tokens = {*members[0].symbols["source"]}
        data = stages.training_set(stages.rows, tokens)
        steps = STEPS + STEPS_FOR_A_FORM * (added + len(deleted))
        with tempfile.TemporaryDirectory() as folder:
            starts = ((member, weights[member.sha256]) for member in members)
            jobs = [round_job(start, stages.options, data, steps, Path(folder)) for start in starts]
            for job in jobs:  # A worker would take longer to start than these to train.
                train_member(job)
            members, weights = choose(jobs)
    withdrawn: list[Row] = [*deleted, *lexicon.rows(Status.WITHDRAWN)]
    entries = {lemma: list(own) for lemma, own in new.lexicon.items()}
    for row in (row for row in withdrawn if row.key not in cells and row.lemma in entries):
        entries[row.lemma].append(Entry(row.written_tags, (), status=Status.WITHDRAWN))
    new = replace(new, members=members, features=old.features, dev=old.dev, lexicon=entries)
    return Learned(replace(new, finished=True, changes=changes), weights, [])
