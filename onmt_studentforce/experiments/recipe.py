"""A recipe, narrowed by the user, as a list of runs."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pooch
import yaml

from onmt_studentforce.config.presets import architecture, defaults
from onmt_studentforce.config.settings import (
    ANY_KIND,
    DEFAULT_KIND,
    KINDS,
    CounterSettings,
    probability,
)
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.support.errors import InputError

# Part of every run's key. Raise it with any change to the code that changes what a run yields.
REVISION = 1
STOCK_REVISION = 2  # The same, for a change that touches only OpenNMT-py's own decoders.
ROWS = {"low": 100, "medium": 1000, "high": 10_000}
STOCK_DECODERS = ("rnn", "transformer")
# What a trained model can be asked. `experiments/inputs.py` makes them.
SENTENCE_INPUTS = ("test", "joined", "news", "dev", "joined-dev")
TABLE_INPUTS = ("test", "long", "dev", "long-dev")
Options = dict[str, Any]


def spell(options: Options) -> str:
    """Options as `name=value ...`, in the order of their names."""
    return " ".join(f"{key}={value}" for key, value in sorted(options.items()))


def digest(value: Any) -> str:
    """A short hash of a value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Run:
    """One cell of a grid: a system, its data and a seed.

    `stages` has the options of `onmt_train` for each stage; the last gets P and the counter.
    """

    system: str
    language: str
    size: str
    student_forcing: float | None
    counter: str
    seed: int
    stages: tuple[Options, ...]
    beam_size: int
    data: str  # a digest of the three tables
    changes: str  # what --set changed
    seconds: float  # an estimate
    tables: tuple[Callable[[], Path], ...] = field(compare=False)
    added: Options = field(default_factory=dict)  # on top of the system, to measure their effect
    pieces: int = 0  # The size of SentencePiece's vocabulary, if the data is sentences.
    input: str = "test"
    search: Options = field(default_factory=dict)  # options of `onmt_translate`
    throughout: bool = False  # Whether the earlier stages get the added options too.

    @property
    def is_stock(self) -> bool:
        """Whether the decoder is one of OpenNMT-py's own."""
        return self.stages[-1]["decoder_type"] in STOCK_DECODERS

    @property
    def last_stage(self) -> Options:
        """The last stage's options, with P, the counter and the added options."""
        counter = {} if self.is_stock and self.counter == "n" else {"counter": self.counter}
        forcing = {} if self.student_forcing is None else {"student_forcing": self.student_forcing}
        return self.stages[-1] | counter | forcing | self.added

    @property
    def trained_stages(self) -> list[Options]:
        """Each stage's options, less those that change nothing, so that equal stages look equal."""
        last = dict(self.last_stage)
        if last.get("counter") == "n":
            del last["counter"]
        of_students = {name: value for name, value in last.items() if name.startswith("student_")}
        kind = KINDS.get(last["decoder_type"])
        if of_students == {"student_forcing": 0} and kind and not kind.chooses_paths:
            del last["student_forcing"]
        early = self.added if self.throughout else {}
        return [*(stage | early for stage in self.stages[:-1]), last]

    @property
    def family(self) -> str:
        """A hash that is the same for runs that begin by training the same model."""
        return digest([self.data, self.pieces, self.seed, self.trained_stages[0]])

    @property
    def settings(self) -> str:
        """A hash of the system's settings. A report never averages runs that differ in it."""
        parts = [STOCK_REVISION if self.is_stock else REVISION, self.stages, self.beam_size]
        if self.pieces:
            parts.append(self.pieces)
        if self.throughout:
            parts.append("throughout")
        return digest(parts)

    @property
    def key(self) -> str:
        """A hash of all that decides the run's result, under which that is stored."""
        labels = (
            self.system,
            self.language,
            self.size,
            self.student_forcing,
            self.counter,
            self.seed,
        )
        parts: list[Any] = [self.settings, self.data, labels]
        if self.added:
            parts.append(self.added)
        if self.search:
            parts += [self.input, self.search]
        return digest(parts)

    def __str__(self) -> str:
        forcing = "" if self.student_forcing is None else f" P={self.student_forcing:g}"
        counter = "" if self.counter == "n" else f" counter {self.counter}"
        added = f" {spell(self.added)}" if self.added else ""
        data = f"{self.language} {self.size}"
        asked = f", on {self.input} with {spell(self.search)}" if self.search else ""
        return f"{self.system} {data}{forcing}{counter}{added} seed {self.seed}{asked}"


@dataclass(frozen=True)
class Narrowing:
    """The options of `studentforce reproduce`. None leaves the recipe's."""

    languages: Sequence[str] | None = None
    sizes: Sequence[str] | None = None
    seeds: int | None = None
    systems: Sequence[str] | None = None
    student_forcing: Sequence[str] | None = None
    counter: Sequence[str] | None = None
    set: Sequence[str] = ()
    table: Sequence[str] | None = None


def load_recipe(name: str) -> dict[str, Any]:
    """The packaged recipe of this name, or the one in the YAML file at this path."""
    packaged = {
        p.name[:-5]: p
        for p in files("onmt_studentforce.recipes").iterdir()
        if p.name.endswith(".yaml")
    }
    if name not in packaged and not Path(name).is_file():
        raise InputError(
            f"there is no recipe {name}: use {', '.join(sorted(packaged))}, or a YAML file"
        )
    try:
        recipe = yaml.safe_load((packaged.get(name) or Path(name)).read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{name}: {error}") from None
    needed = {"languages", "sizes", "seeds", "systems"}
    optional = {"student_forcing", "counter", "added", "set", "inputs", "searches", "include"}
    if not isinstance(recipe, dict) or not needed <= recipe.keys() <= needed | optional:
        raise InputError(
            f"{name}: a recipe has the keys {sorted(needed)}, and may have {sorted(optional)}"
        )
    return recipe


def _resolve(systems: dict[str, Any]) -> dict[str, Any]:
    """A system given as `recipe/system` is that system of another recipe."""
    resolved = {}
    for name, system in systems.items():
        if isinstance(system, str):
            recipe, _, theirs = system.rpartition("/")
            system = _resolve(load_recipe(recipe)["systems"]).get(theirs)
        if not isinstance(system, dict) or "options" not in system:
            raise InputError(f"the system {name} needs options")
        resolved[name] = system
    return resolved


def _options(system: dict[str, Any], size: str) -> Options:
    """A system's options at one size, over those of any that it is `like`. Null takes one away."""
    like = _options(_resolve({"like": system["like"]})["like"], size) if "like" in system else {}
    options = like | system["options"] | system.get("by_size", {}).get(size, {})
    return {name: value for name, value in options.items() if value is not None or name not in like}


def _stages(system: dict[str, Any], size: str, rows: int, changes: Options) -> list[Options]:
    """Every setting is spelled out, so that a new default cannot pass for an old result."""
    start = _resolve({"start": system["start"]})["start"] if "start" in system else None
    before = _stages(start, size, rows, {}) if start else []
    options = _options(system, size) | changes
    kind = before[-1]["decoder_type"] if before else options.get("decoder_type", DEFAULT_KIND)
    if kind in STOCK_DECODERS:
        if not {"train_steps", "valid_steps"} <= options.keys():
            raise InputError(f"decoder_type {kind} needs train_steps and valid_steps")
        return [*before, before[-1] | options if before else options]
    if kind not in KINDS:
        raise InputError(
            f"unknown decoder_type {kind}: use {', '.join(STOCK_DECODERS)}, {ANY_KIND}"
        )
    usual = defaults(kind, rows, options) | {"decoder_type": kind}
    if before:  # The network stays as it is.
        usual = {name: value for name, value in usual.items() if name not in architecture(kind)}
        if "risk_samples" not in options:  # That implies it.
            options |= {"reset_optim": "all"}
    options = usual | options
    per_epoch = math.ceil(rows / options["batch_size"])
    for in_epochs, in_steps in ("epochs", "train_steps"), ("valid_epochs", "valid_steps"):
        if in_epochs in options and (epochs := options.pop(in_epochs)) and in_steps not in changes:
            options[in_steps] = epochs * per_epoch
    return [*before, options]


def _listed(values: Sequence[Any]) -> list[str]:
    return list(dict.fromkeys(part.lower() for value in values for part in str(value).split(",")))


def _choose(what: str, chosen: Sequence[str] | None, usual: Sequence[str], known: Any) -> list[str]:
    values = _listed(chosen) if chosen else list(usual)
    for value in values:
        if value not in known:
            raise InputError(f"{what} {value}: use {', '.join(known)}")
    return values


def _changes(settings: Sequence[str]) -> Options:
    changes = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.isidentifier() or key in ("seed", "student_forcing", "counter"):
            raise InputError(
                f"--set {setting}: write KEY=VALUE; seeds, P and the counter have flags"
            )
        try:
            changes[key] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise InputError(f"--set {setting}: the value is not valid YAML") from None
    return changes


def _for_size(key: str, values: Any, size: str, otherwise: Any = ()) -> Any:
    """A recipe's value for this size: `values` is one for all sizes, or maps sizes to theirs."""
    if not isinstance(values, dict):
        return values
    for unknown in (name for name in values if name not in ROWS):
        raise InputError(f"{key} is one value, or one for each of {', '.join(ROWS)}, not {unknown}")
    return values.get(size, otherwise)


class _Dataset(NamedTuple):
    language: str
    size: str
    rows: int
    data: str  # a digest of the three tables
    tables: tuple[Callable[[], Path], ...]


def _public_datasets(
    recipe: dict[str, Any], narrowing: Narrowing, sizes: Sequence[str], sources: Sources
) -> Iterator[_Dataset]:
    usual, news = recipe["languages"], "news" in recipe.get("inputs", ())
    for size in sizes:
        for language in _listed(narrowing.languages or _for_size("languages", usual, size)):
            if size == "high" or not sources.has_sentences(language):
                paths = sources.names(language, size, news)
                data = digest([sources.checksum(path) for path in paths])
                tables = tuple(partial(sources.path, path) for path in paths)
                yield _Dataset(language, size, ROWS[size], data, tables)


def _own_dataset(paths: Sequence[str], narrowing: Narrowing, sizes: Sequence[str]) -> _Dataset:
    """The tables of `--table`, with the settings of the size that is given or nearest."""
    from onmt_studentforce.tables.table import read_table

    rows = len(read_table(paths[0]).filled())
    nearest = min(ROWS, key=lambda size: abs(math.log(ROWS[size] / rows)))
    label = (narrowing.languages or [Path(paths[0]).stem])[0]
    return _Dataset(
        re.sub(r"\W+", "_", label),
        sizes[0] if narrowing.sizes else nearest,
        rows,
        digest([pooch.file_hash(path) for path in paths]),
        tuple(partial(Path, path) for path in paths),
    )


def _variants(added: Any, narrowing: Narrowing) -> list[Options]:
    """Nothing added, and each set of added options that the user's own choices leave open."""
    if not isinstance(added, list) or not all(isinstance(each, dict) and each for each in added):
        raise InputError("added is a list of sets of options, such as [{student_noise: 0.3}]")
    chosen = {name for name in ("student_forcing", "counter") if getattr(narrowing, name)}
    chosen |= _changes(narrowing.set).keys()
    return [{}, *(options for options in added if chosen.isdisjoint(options))]


def _treatments(
    recipe: dict[str, Any], system: dict[str, Any], narrowing: Narrowing, size: str
) -> Iterator[tuple[float | None, str, Options]]:
    """Each P, counter mode and set of added options with which a system runs at this size."""
    forcing = narrowing.student_forcing or _for_size(
        "student_forcing", recipe.get("student_forcing"), size
    )
    shares = list(dict.fromkeys(map(probability, _listed(forcing)))) if forcing else [None]
    counters = _listed(narrowing.counter or recipe.get("counter", "n"))
    modes = dict.fromkeys(CounterSettings.parse(counter).name for counter in counters)
    added = _for_size("added", system.get("added", recipe.get("added", [])), size, [])
    for share, mode, options in product(shares, modes, _variants(added, narrowing)):
        # A set with a P of its own would be the same run at every P of the recipe.
        if share == shares[0] or "student_forcing" not in options:
            yield share, mode, options


def _decodings(
    recipe: dict[str, Any], system: dict[str, Any], added: Options, is_stock: bool
) -> list[tuple[str, Options]]:
    """Each input and search that a model gets. `remedies` are searches for the baseline alone."""
    searches = [*recipe.get("searches", ()), *(() if added else system.get("remedies", ()))]
    if not searches and "inputs" not in recipe:
        return [("test", {})]
    if not (is_stock and searches and all(isinstance(each, dict) and each for each in searches)):
        raise InputError("inputs need a stock decoder, and searches such as [{beam_size: 5}]")
    known = SENTENCE_INPUTS if "pieces" in system else TABLE_INPUTS
    return list(product(_choose("inputs", recipe.get("inputs"), ["test"], known), searches))


def plan_runs(recipe: dict[str, Any], narrowing: Narrowing, sources: Sources) -> list[Run]:
    """The recipe's runs. Seeds vary last, so that a grid cut short has covered the languages."""
    parts = [*map(load_recipe, recipe.get("include", ())), recipe]
    known = [name for part in parts for name in part["systems"]]
    names = _choose("--systems", narrowing.systems, known, known)
    runs = [run for part in parts for run in _own_runs(part, names, narrowing, sources)]
    if not runs:
        raise InputError("none of these systems suits this data: sentences need one with pieces")
    return sorted(runs, key=lambda run: run.seed)


def _own_runs(
    recipe: dict[str, Any], names: Sequence[str], narrowing: Narrowing, sources: Sources
) -> list[Run]:
    """The runs of a recipe's systems with these names, apart from what it includes."""
    systems = {name: each for name, each in _resolve(recipe["systems"]).items() if name in names}
    sizes = _choose("--sizes", narrowing.sizes, recipe["sizes"], ROWS)
    if narrowing.table:
        datasets = [_own_dataset(narrowing.table, narrowing, sizes)]
    else:
        datasets = list(_public_datasets(recipe, narrowing, sizes, sources))
    runs = []
    for (language, size, rows, data, finders), name in product(datasets, systems):
        system = systems[name]
        if ("pieces" in system) != (not narrowing.table and sources.has_sentences(language)):
            continue
        changes = _changes([*_for_size("set", recipe.get("set", []), size), *narrowing.set])
        stages = _stages(system, size, rows, changes)
        scale = stages[-1]["train_steps"] / _stages(system, size, rows, {})[-1]["train_steps"]
        seconds = system.get("seconds", {}).get(size, math.nan) * scale
        rest = tuple(stages), system.get("beam_size", 5), data, spell(changes), seconds, finders
        seeds = narrowing.seeds or _for_size("seeds", recipe["seeds"], size, 1)
        pieces, is_stock = system.get("pieces", 0), stages[-1]["decoder_type"] in STOCK_DECODERS
        early = system.get("throughout", False)
        runs += [
            Run(name, language, size, share, mode, seed, *rest, added, pieces, *decoding, early)
            for share, mode, added in _treatments(recipe, system, narrowing, size)
            for seed in range(1, seeds + 1)
            for decoding in _decodings(recipe, system, added, is_stock)
        ]
    return runs
