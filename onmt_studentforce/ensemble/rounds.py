"""A model that goes on from its last round, after a few of its table's cells have changed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from onmt_studentforce.config.options import training_settings
from onmt_studentforce.config.settings import TrainingSettings
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.vocabulary import Example, Vocabulary
from onmt_studentforce.ensemble.job import symbols_of
from onmt_studentforce.ensemble.plan import network_options
from onmt_studentforce.ensemble.scheduling import RELATED
from onmt_studentforce.ensemble.stages import Learned, Stages
from onmt_studentforce.ensemble.training_data import Diet
from onmt_studentforce.model.storage.metadata import Member, Metadata

MOST_CHANGED = 0.3  # of the rows, since the networks were last trained afresh
STEPS = 50  # and one more for each changed row
RATE = 0.3  # of the usual one
SHARE = 0.15  # of the examples, which are of the changed rows


def changed_rows(stages: Stages, old: Metadata) -> tuple[list[Row], int]:
    """The rows that are new or corrected, and how many of the model's the table no longer has."""
    read = stages.paradigms.inventory.read
    had = {(x, read(tags).tags): form for x, forms in old.words for tags, form in forms.items()}
    changed = [
        row
        for row in stages.rows
        if not old.attested.has_cell(row) or had.get(row.key, row.form) not in row.forms
    ]
    return changed, len(had.keys() - {row.key for row in stages.rows})


def next_round(stages: Stages, old: Metadata, weights: Mapping[str, bytes]) -> Learned | None:
    """The model after a brief training on the table as it is now, or None if that will not do.

    Its calibration and its ranking stay those that the last held-out cells gave.
    """
    changed, removed = changed_rows(stages, old)
    if not old.rounds or old.rounds.options != stages.settings or old.task != stages.task.name:
        return None
    rounds = replace(old.rounds, changes=old.rounds.changes + len(changed) + removed)
    new = stages.metadata(stages.rows)
    tags = {tag for row in stages.rows for tag in row.tags}
    known = {tag for text in old.tag_sets for tag in stages.paradigms.inventory.read(text).tags}
    is_alike = tags <= known and (new.letters, new.word_tags) == (old.letters, old.word_tags)
    if not is_alike or rounds.changes > MOST_CHANGED * len(stages.rows):
        return None
    # A word's own tag is too much to learn so briefly, so no word gets a new one.
    corpus = stages.data(stages.rows).knowing(old.members[0].symbols["source"]).corpora()
    keys = {row.key for row in changed}
    places = [i for i, row in enumerate(x for x in stages.rows for _ in x.forms) if row.key in keys]
    members, weights = list(old.members), dict(weights)
    for i, member in enumerate(members if changed else []):
        diet = Diet.WITH_RELATED if member.name.startswith(RELATED) else Diet.OWN_ROWS
        train = _Stressed(
            corpus(Diet.FORM_PAIRS if member.reads_forms else diet, member.backward), places
        )
        settings = _brief(stages, member, len(places))
        members[i], content = _refreshed(member, weights[member.sha256], settings, train)
        weights[members[i].sha256] = content
    new = replace(new, members=members, dev=old.dev, calibration=old.calibration, rounds=rounds)
    return Learned(stages.finish(replace(new, ranking=old.ranking), weights), weights, [])


class _Stressed(Corpus):
    """A corpus in whose epochs the examples at some places come several times."""

    def __init__(self, corpus: Corpus, places: Sequence[int]) -> None:
        self._corpus = corpus
        self._more = [*places] * round(SHARE * len(corpus.examples) / len(places))
        super().__init__(corpus.vocabulary, self._with_more(corpus.examples))
        self.optional = corpus.optional

    def epoch(self, number: int, random: Random) -> Sequence[Example]:
        return self._with_more(self._corpus.epoch(number, random))

    def _with_more(self, examples: Sequence[Example]) -> list[Example]:
        return [*examples, *map(examples.__getitem__, self._more)]


def _brief(stages: Stages, member: Member, changed: int) -> TrainingSettings:
    usual = network_options(stages.options, stages.task, member.settings.kind, len(stages.rows), 0)
    own = {"train_steps": STEPS + changed, "learning_rate": RATE * usual["learning_rate"]}
    if member.student_forcing is not None:
        own["student_forcing"] = member.student_forcing
    settings = training_settings(usual | own | {"seed": stages.options.seed + member.step})
    return replace(settings, model=member.settings)


def _refreshed(
    member: Member, weights: bytes, settings: TrainingSettings, train: Corpus
) -> tuple[Member, bytes]:
    """In this process: a worker would take longer to start than this to train."""
    import safetensors.torch

    from onmt_studentforce.training import Learner, fit, inherit, new_network

    network = new_network(settings, train.vocabulary)
    inherit(network, safetensors.torch.load(weights), Vocabulary(**member.symbols))
    learner = fit(settings, train, [], lambda _: None, Learner(settings, network))
    content = safetensors.torch.save(learner.averaged.state_dict())
    symbols, step = symbols_of(train.vocabulary), member.step + learner.step
    return replace(
        member, symbols=symbols, step=step, sha256=hashlib.sha256(content).hexdigest()
    ), content
