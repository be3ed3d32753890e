"""What added options gain: each set of them against the same system without, on the same seeds."""

from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from onmt_studentforce.experiments.report.analysis import PairedRuns, group, merged
from onmt_studentforce.experiments.report.names import plain_options
from onmt_studentforce.experiments.results import Result


class Setting(NamedTuple):
    """A system at one size, to which options are added."""

    size: str
    system: str
    student_forcing: str
    counter: str

    def __str__(self) -> str:
        parts = [self.system]
        if self.student_forcing not in ("", "0"):
            parts.append(f"P = {self.student_forcing}")
        if self.counter != "n":
            parts.append(f"counter {self.counter}")
        return ", ".join(parts)


class Addition(NamedTuple):
    """One set of added options. `languages` has each one's runs without and with them."""

    added: str
    languages: dict[str, PairedRuns]

    @property
    def name(self) -> str:
        """The options in words."""
        return plain_options(self.added)

    @property
    def pair(self) -> PairedRuns:
        """The runs of all languages together."""
        return merged(self.languages.values())

    def gains(self, score: str) -> list[float]:
        """The differences for a paired test: one for each language, or each seed of one."""
        differences = [pair.differences(score) for pair in self.languages.values()]
        return list(map(mean, differences)) if len(differences) > 1 else differences[0]


def effects(results: Sequence[Result]) -> dict[Setting, list[Addition]]:
    """The effect of each set of added options, by setting. Single options come first."""
    found = {}
    settings = group(results, lambda r: Setting(r.size, r.system, r.student_forcing, r.counter))
    for setting, runs in settings.items():
        variants = group(runs, lambda r: r.added)
        names = sorted(variants.keys() - {""}, key=lambda added: (added.count("="), added))
        compared = (_effect(name, variants.get("", []), variants[name]) for name in names)
        if listed := [effect for effect in compared if effect.languages]:
            found[setting] = listed
    return found


def own_shares(results: Sequence[Result]) -> list[tuple[Setting, str, Addition]]:
    """Each option of a combination: the combination, and its gain over the rest of it."""
    shares = []
    for setting, listed in effects(results).items():
        runs = {effect.added: effect.pair.treated for effect in listed}
        for added, whole in runs.items():
            for option in added.split():
                rest = " ".join(other for other in added.split() if other != option)
                if (effect := _effect(option, runs.get(rest, []), whole)).languages:
                    shares.append((setting, added, effect))
    return shares


def _effect(added: str, without: Sequence[Result], treated: Sequence[Result]) -> Addition:
    return Addition(added, PairedRuns.by_language(without, treated))
