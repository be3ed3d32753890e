"""Plain names for the report's systems, options and counter modes."""

import re

_SYSTEMS = {
    "pointer": "pointer-generator",
    "hard": "hard attention",
    "gateless": "gateless hard attention",
    "poster": "the poster's model",
    "risk": "minimum risk",
    "edit": "edit transducer",
    "lstm": "stock LSTM",
    "transformer": "stock Transformer",
    "subword-lstm": "stock LSTM on subwords",
    "subword-transformer": "stock Transformer on subwords",
}
_OPTIONS = {"made_up_rate": "made-up pairs", "counter_gamma": "γ", "weight_shrink": "weight decay"}
_MODES = {
    "n": "no counter",
    "i": "a growing input",
    "f": "fed back",
    "u": "has to grow",
    "s": "has to grow, fed back",
}


def plain_options(spelt: str) -> str:
    """Options in words: `a_b=1 c=2` is `a b 1, c 2`."""
    options = (option.partition("=") for option in re.split(r" (?=\w+=)", spelt))
    return ", ".join(f"{_OPTIONS.get(k, k.replace('_', ' '))} {value}" for k, _, value in options)


def bare_system(label: str) -> str:
    """A system's label without its changed options."""
    return re.sub(r" \(\w+=.*\)", "", label)


def in_papers_order(system: str) -> tuple[int, str]:
    """A key that sorts the papers' systems as they name them, and others after."""
    return [*_SYSTEMS, system].index(system), system


def plain_system(label: str) -> str:
    """A system's label in words. It starts with a name, and has changed options in brackets."""
    label = re.sub(r"\((\w+=.*)\)", lambda match: f"({plain_options(match[1])})", label)
    return re.sub(r"^[\w-]+", lambda match: _SYSTEMS.get(match[0], match[0]), label)


def plain_mode(mode: str) -> str:
    """A counter's mode in words: `3s` is `has to grow, fed back, 3 values (3s)`."""
    size = f", {mode[:-1]} values" if mode[:-1] else ""
    return f"{_MODES[mode[-1]]}{size} ({mode})"
