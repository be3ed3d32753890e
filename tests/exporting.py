"""Tiny exports, and the model's own pipeline around an export's graph."""

import math
import shutil
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pytest
from toy import ROOT

from onmt_studentforce.config.settings import ModelSettings, TrainingSettings
from onmt_studentforce.config.training_options import TrainingOptions
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.variables import fold_copy
from onmt_studentforce.data.vocabulary import Vocabulary
from onmt_studentforce.ensemble.evaluation import pipeline_of
from onmt_studentforce.ensemble.job import Job, train_member
from onmt_studentforce.ensemble.stages import Stages
from onmt_studentforce.model.lexicon import entries_of
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.pooling import Candidate, Ensemble
from onmt_studentforce.portable.distillation import Answer
from onmt_studentforce.portable.loading import MODEL, PROGRAMS, open_export
from onmt_studentforce.portable.packing import Distilled
from onmt_studentforce.tables.table import read_table

NODE_MODULES = ROOT / "examples/javascript/node_modules"
needs_npm = pytest.mark.skipif(not NODE_MODULES.is_dir(), reason="npm has not installed it")
STRAYS = [
    *"'’`-– \xa0.7éñßİıIΣжЖ한字ǅ€😀\u0301\u200b\u200d\ufeff\x07\t\\\U000f0001",
    "  ",
    " x ",
    "$&",
]
ODD_WORDS = ["", " ", "-", "7", "a" * 251, "a " * 251, "constructor", "__proto__", "ΟΔΟΣ"]


def awkward_word(words, random):
    word = random.choice(words)
    if random.random() < 0.5:
        word = word[:3] + random.choice(words)[2:]
    if random.random() < 0.15:
        word += random.choice(" -–") + random.choice(words)
    while random.random() < 0.3:
        at = random.randint(0, len(word))
        word = word[:at] + random.choice(STRAYS) + word[at:]
    change = random.choice([str, str, str, str.upper, str.lower, str.title, str.swapcase])
    word = random.choice(ODD_WORDS) if random.random() < 0.03 else change(word)
    return normalize(random.choice(["NFC", "NFD"]), word)


class Graph(NamedTuple):
    """An export's session as a `Proposer`, with one candidate, scored by its confidence."""

    session: Any
    vocabulary: Vocabulary
    running = nullcontext

    def propose(self, sources, *_):
        alphabet, examples = self.vocabulary.alphabet, [*map(self.vocabulary.encode, sources)]
        parts = list(map(alphabet.parts, examples))
        words = np.zeros((len(parts), max(len(word) for word, _ in parts)), np.int32)
        tags = np.zeros((len(parts), max(alphabet.size - alphabet.first_tag, 1)), np.float32)
        for i, (word, own) in enumerate(parts):
            words[i, : len(word)] = word
            tags[i, [tag - alphabet.first_tag for tag in own]] = 1
        words[words >= alphabet.size] *= -1
        forms, chances, *_ = self.session.run(None, {"word": words, "tags": tags})
        found = zip(np.abs(forms).tolist(), examples, chances.clip(1e-9).tolist(), strict=True)
        return [
            [Candidate(self.vocabulary.decode([*filter(None, steps)], example), math.log(chance))]
            for steps, example, chance in found
        ]


def quick_export(source, folder, steps=60):
    """Export a small network that has half learned a table. Returns the model that it stands for.

    That is the package's pipeline, with the table's whole lexicon, around the export's graph.
    """
    stages = Stages(table := read_table(source), TrainingOptions())
    rows, task = stages.rows, stages.task
    folded = [row._replace(form=fold_copy(row.lemma, row.form)) for row in rows if task.copies]
    shape = ModelSettings("edit", 16, 32, tag_attention=task.tagged, learned_costs=not task.copies)
    settings = TrainingSettings(
        shape, seed=1, optim="adam", learning_rate=0.03, train_steps=steps, valid_steps=steps
    )
    train_member(
        job := Job("a", "a", False, settings, Corpus.of(task.pairs(folded or rows)), [], folder)
    )
    member, weights = job.result()
    job.path.unlink()
    model = pipeline_of(replace(stages.metadata(), members=[member]), {member.sha256: weights})
    distilled = Distilled(model, member, weights, [Answer(row, 0.8) for row in rows])
    half = open_export(distilled.pack(rows[::2]).content, MODEL)
    found = half.results([row._replace(form="") for row in rows[1::2]])
    distilled.calibrate([(result, i % 3 > 0) for i, result in enumerate(found)])
    (folder / MODEL).write_bytes(content := distilled.pack(table.rows).content)
    for name in PROGRAMS:
        shutil.copy(ROOT / "onmt_studentforce/portable" / name, folder)
    loaded = open_export(content, MODEL)
    graph = Graph(loaded.runner.session, Vocabulary(**member.symbols))
    metadata = replace(loaded.metadata, lexicon=entries_of(table.rows))
    return Pipeline(metadata, lambda *_: Ensemble([graph], [1.0]))
