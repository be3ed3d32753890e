"""The weights that training starts from: fresh ones, or another network's."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from onmt_studentforce.config.settings import TrainingSettings
from onmt_studentforce.data.vocabulary import Vocabulary
from onmt_studentforce.nn.models import Network, build_network

USUAL_RANGE, EMBEDDING_STD = 0.1, 0.5


def new_network(settings: TrainingSettings, vocabulary: Vocabulary) -> Network:
    """A network with its initial weights, drawn from the run's seed."""
    if settings.seed >= 0:
        torch.manual_seed(settings.seed)
    network = build_network(settings.model, vocabulary)
    bound = USUAL_RANGE if settings.param_init is None else settings.param_init
    for weight in network.parameters():
        if bound:
            nn.init.uniform_(weight, -bound, bound)
        else:
            (nn.init.xavier_uniform_ if weight.dim() > 1 else nn.init.zeros_)(weight)
    # The usual range leaves the inputs so weak that small data is learned by heart first.
    for module in network.modules():
        if isinstance(module, nn.Embedding) and settings.param_init is None:
            nn.init.normal_(module.weight, std=EMBEDDING_STD)
    return network.to("cuda" if settings.gpu_ranks else "cpu")


def inherit(network: Network, weights: Mapping[str, Tensor], vocabulary: Vocabulary) -> None:
    """Take over weights that were trained with `vocabulary`. New tokens keep their fresh rows."""
    shared = network.vocabulary.shared_ids(vocabulary)
    loaded = with_idle_counter(weights, network)
    for name, new in network.state_dict().items():
        if name == "costs":  # Training learns them anew.
            loaded[name] = new
        elif name.split(".")[-2] in ("embedding", "output"):
            old, loaded[name] = loaded[name], new.clone()
            for i, j in shared:
                if i < len(new) and j < len(old):
                    loaded[name][i] = old[j]
    network.load_state_dict({name: loaded[name] for name in network.state_dict()})


def with_idle_counter(weights: Mapping[str, Tensor], model: nn.Module) -> dict[str, Tensor]:
    """Add the model's counter if the weights have none. It writes zeros, so it changes nothing."""
    counter = {
        name: torch.zeros_like(weight) if ".write." in name else weight
        for name, weight in model.state_dict().items()
        if "counter" in name.split(".")
    }
    return counter | dict(weights)
