"""From a model's metadata and its weights files to a pipeline that runs on torch."""

from collections.abc import Mapping, Sequence

import safetensors.torch
import torch

from onmt_studentforce.data.vocabulary import Vocabulary
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.model.pooling import Ensemble
from onmt_studentforce.model.storage.metadata import Member, Metadata
from onmt_studentforce.nn.groups import ensemble_of
from onmt_studentforce.nn.models import Network, build_network


def build_pipeline(metadata: Metadata, weights: Mapping[str, bytes]) -> Pipeline:
    """Build a model whose networks have these `weights`: each file's content, by its checksum."""

    def ensemble(members: Sequence[Member], power: float) -> Ensemble:
        return ensemble_of(
            [restore(member, weights[member.sha256]) for member in members],
            [member.weight for member in members],
            [member.backward for member in members],
            power,
            [i for i, member in enumerate(members) if member.alone],
        )

    return Pipeline(metadata, ensemble)


def restore(member: Member, weights: bytes) -> Network:
    """A member's network, from the content of its weights file."""
    with torch.random.fork_rng(devices=[]):  # Building draws weights; the caller's seed stays.
        network = build_network(member.settings, Vocabulary(**member.symbols))
    network.load_state_dict(safetensors.torch.load(weights))
    return network.eval()
