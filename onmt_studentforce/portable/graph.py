"""A distilled network's weights, laid out for the graph in `search.jinja`.

torch's exporter cannot follow our packed encoder or a loop that ends by its data, so that graph is
written by hand, and a test holds it to the network's plain step.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import onnx
import onnx.parser
from scipy.linalg import block_diag

from onmt_studentforce.config.settings import TAG_HEADS
from onmt_studentforce.data.vocabulary import CONTROLS, COPY, END, REPEAT, START, UNKNOWN
from onmt_studentforce.kernels.constants import NEVER
from onmt_studentforce.nn.edit import EditTransducer
from onmt_studentforce.support.compiler import Array

STEPS_PER_SYMBOL = 3  # A search that takes more, beyond the longest affixes, is in a loop.


def build_graph(network: EditTransducer, growth: int, head: Array | None = None) -> onnx.ModelProto:
    """The whole search as one graph.

    Args:
        network: The distilled network.
        growth: The most symbols that a form may have beyond its lemma's.
        head: The confidence's weights for the graph's `evidence`, and then its bias. By default
            the confidence is the chance of the path, and the evidence is a third output.
    """
    settings, alphabet = network.settings, network.alphabet
    text = jinja2.Template(files(__package__).joinpath("search.jinja").read_text()).render(
        tags=max(alphabet.size - alphabet.first_tag, 1),
        layers=settings.encoder_layers,
        units=settings.hidden,
        attends=settings.tag_attention,
    )
    model = onnx.parser.parse_model(text)
    if head is None:
        head = np.eye(settings.hidden + 2)[0]
        model.graph.output.add(name="evidence")
    weights = {name: x.numpy() for name, x in network.state_dict().items()}
    numbers = {"CONFIDENCE": head[:-1, None], "CONFIDENCE_BIAS": head[-1:]}
    numbers |= _encoder(network, weights) | _decoder(network, weights) | _tags(network, weights)
    actions, targets = np.arange(network.actions), alphabet.targets
    integers = {"START": START, "END": END, "COPY": COPY, "REPEAT": REPEAT}
    tables = {
        "WRITES": actions % targets * (actions % targets >= CONTROLS),
        "MOVES": network.moving,
    }
    limits = {"STEPS_PER_SYMBOL": STEPS_PER_SYMBOL, "MORE_STEPS": 2 * growth}
    typed: list[tuple[Mapping[str, Any], str]] = [
        (numbers, "f4"),
        (integers | tables, "i4"),
        (limits, "i8"),
    ]
    for group, kind in typed:
        for name, value in group.items():
            tensor = onnx.numpy_helper.from_array(np.asarray(value, kind), name)
            model.graph.initializer.append(tensor)
    return model


def _encoder(network: EditTransducer, weights: Mapping[str, Array]) -> dict[str, Array]:
    table = weights["encoder.embedding.weight"][: network.alphabet.first_tag].copy()
    table[CONTROLS : network.alphabet.first_source] = table[UNKNOWN]  # No lemma had these.
    laid_out = {"EMBEDDING": table}
    for layer in range(network.settings.encoder_layers):
        for name, part in (
            ("INPUT", "input.weight"),
            ("RECURRENT", "recurrent.weight"),
            ("BIAS", "input.bias"),
        ):
            ways = np.stack([weights[f"encoder.layers.{2 * layer + way}.{part}"] for way in (0, 1)])
            i, f, g, o = np.split(
                ways, 4, 1
            )  # ONNX has the gates in another order, and two biases.
            gates = [i, o, f, g, *([0 * ways] if name == "BIAS" else [])]
            laid_out[f"{name}_{layer}"] = np.concatenate(gates, 1)
    return laid_out


def _decoder(network: EditTransducer, weights: Mapping[str, Array]) -> dict[str, Array]:
    def of_actions(name: str) -> Array:
        names = name, f"substitutions.{name}"
        return np.concatenate([weights[each] for each in names if each in weights])

    bias = of_actions("output.bias") + network.barred
    bias[:, UNKNOWN] = NEVER
    embedded = of_actions("embedding.weight") @ weights["layer.input.weight"].T
    return {
        "PLACE_GATES": weights["context.weight"][:, : network.settings.hidden].T,
        "ACTION_GATES": embedded + weights["layer.input.bias"],
        "RECURRENT": weights["layer.recurrent.weight"].T,
        "HIDDEN": weights["hidden.weight"].T,
        "HIDDEN_BIAS": weights["hidden.bias"],
        "OUTPUT": of_actions("output.weight").T,
        "OUTPUT_BIAS": bias,
    }


def _tags(network: EditTransducer, weights: Mapping[str, Array]) -> dict[str, Array]:
    """The heads attend to all tags in one product, whose matrix has a block for each head."""
    first, units = network.alphabet.first_tag, network.settings.hidden
    gates = weights["encoder.embedding.weight"][first:] @ weights["context.weight"][:, units:].T
    gates = gates if len(gates) else np.zeros((1, 4 * units))
    laid_out = {"TAG_GATES": gates, "NO_STATE": 0 * gates[:, :units]}
    if not network.settings.tag_attention:
        return laid_out
    values, keys = np.split(2 * weights["tag_attention.embedding.weight"][first:], [units], 1)
    return laid_out | {
        "QUERY": weights["tag_attention.query.weight"].T,
        "QUERY_BIAS": weights["tag_attention.query.bias"],
        "KEYS": block_diag(*np.split(keys, TAG_HEADS, 1)).T,
        "VALUES": block_diag(*np.split(values, TAG_HEADS, 1)),
    }
