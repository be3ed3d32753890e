"""Groups results into the comparisons that the papers make."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import mean
from typing import NamedTuple, TypeVar

from onmt_studentforce.experiments.recipe import ROWS
from onmt_studentforce.experiments.results import Result

Item = TypeVar("Item")
Key = TypeVar("Key")
LARGEST_TUNED_P = 0.5


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their key, in the order in which they came."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def average(results: Iterable[Result], score: str) -> float:
    """The mean over languages of the mean over seeds."""
    languages = group(results, lambda result: result.language).values()
    return mean(mean(getattr(result, score) for result in runs) for runs in languages)


def label(results: Sequence[Result]) -> list[Result]:
    """Sort results, and rename them so that other settings or data are never averaged together."""
    named = [replace(r, system=f"{r.system} ({r.changes})") if r.changes else r for r in results]
    versions = {
        k: {r.data for r in v} for k, v in group(named, lambda r: (r.language, r.size)).items()
    }
    named = [
        replace(r, language=f"{r.language} [{r.data[:4]}]")
        if len(versions[r.language, r.size]) > 1
        else r
        for r in named
    ]
    versions = {
        k: {r.settings for r in v} for k, v in group(named, lambda r: (r.system, r.size)).items()
    }
    named = [
        replace(r, system=f"{r.system} [{r.settings[:4]}]")
        if len(versions[r.system, r.size]) > 1
        else r
        for r in named
    ]
    sizes = list(ROWS)
    return sorted(
        named,
        key=lambda r: (
            sizes.index(r.size),
            r.system,
            r.language,
            r.student_forcing,
            r.counter,
            r.added,
            r.seed,
        ),
    )


class PairedRuns(NamedTuple):
    """One language's runs without and with a treatment, on the same seeds."""

    without: list[Result]
    treated: list[Result]

    @classmethod
    def of(cls, without: Sequence[Result], treated: Sequence[Result]) -> "PairedRuns":
        seeds = {r.seed for r in without} & {r.seed for r in treated}
        return cls(*([r for r in runs if r.seed in seeds] for runs in (without, treated)))

    @classmethod
    def by_language(
        cls, without: Sequence[Result], treated: Sequence[Result]
    ) -> dict[str, "PairedRuns"]:
        """The pair of each language that has one."""
        baselines = group(without, lambda r: r.language)
        languages = group(treated, lambda r: r.language).items()
        pairs = {name: cls.of(baselines.get(name, []), runs) for name, runs in languages}
        return {name: pair for name, pair in pairs.items() if pair.treated}

    def differences(self, score: str) -> list[float]:
        """What the treatment adds to a score, run by run."""
        return [getattr(b, score) - getattr(a, score) for a, b in zip(*self, strict=True)]

    def gain(self, score: str) -> float:
        """What the treatment adds to a score's mean."""
        return average(self.treated, score) - average(self.without, score)

    def by_seed(self) -> list["PairedRuns"]:
        """One pair for each seed that every language has."""
        languages = len({r.language for r in self.treated})
        seeds = group(zip(*self, strict=True), lambda runs: runs[0].seed).values()
        return [PairedRuns(*map(list, zip(*s, strict=True))) for s in seeds if len(s) == languages]


def forcing_pairs(
    results: Sequence[Result],
) -> dict[tuple[str, str], dict[str, dict[float, PairedRuns]]]:
    """Each P against P = 0, with no counter, by (size, system), language and P."""
    pairs: dict[tuple[str, str], dict[str, dict[float, PairedRuns]]] = defaultdict(dict)
    plain = (r for r in results if r.counter == "n" and r.student_forcing)
    for (size, system, language), runs in group(
        plain, lambda r: (r.size, r.system, r.language)
    ).items():
        by_share = group(runs, lambda r: float(r.student_forcing))
        matched = {
            p: PairedRuns.of(by_share.get(0, []), treated) for p, treated in by_share.items() if p
        }
        if matched := {p: pair for p, pair in matched.items() if pair.treated}:
            pairs[size, system][language] = matched
    return dict(pairs)


def tuned(results: Sequence[Result]) -> dict[tuple[str, str], dict[str, PairedRuns]]:
    """For each language, the P above 0 and up to 0.5 that gains most on dev. Test plays no part."""

    def gain(pair: PairedRuns) -> tuple[float, float]:
        return mean(pair.differences("dev_accuracy")), -mean(pair.differences("dev_edit_distance"))

    chosen: dict[tuple[str, str], dict[str, PairedRuns]] = defaultdict(dict)
    for setting, languages in forcing_pairs(results).items():
        for language, by_share in languages.items():
            if candidates := [pair for p, pair in by_share.items() if p <= LARGEST_TUNED_P]:
                chosen[setting][language] = max(candidates, key=gain)
    return dict(chosen)


def merged(pairs: Iterable[PairedRuns]) -> PairedRuns:
    """The pairs of several languages as one."""
    listed = list(pairs)
    return PairedRuns(
        [r for p in listed for r in p.without], [r for p in listed for r in p.treated]
    )


def error_reduction(pair: PairedRuns) -> float:
    """(error of teacher − error of student) / error of teacher, in percent."""
    teacher, student = (100 - average(runs, "accuracy") for runs in pair)
    return 100 * (teacher - student) / teacher if teacher else 0.0


def counter_groups(results: Sequence[Result]) -> dict[str, dict[str, list[Result]]]:
    """The runs of each setting in which a counter was tried, by mode."""

    def setting(r: Result) -> str:
        forcing = f", P = {r.student_forcing}" if r.student_forcing not in ("", "0") else ""
        return f"{r.system}, {r.language} {r.size}{forcing}"

    def order(r: Result) -> tuple[int, int]:
        return int(r.counter[:-1] or 1), "nifus".index(r.counter[-1])

    return {
        name: group(sorted(runs, key=order), lambda r: r.counter)
        for (name, _), runs in group(results, lambda r: (setting(r), r.student_forcing)).items()
        if any(r.counter != "n" for r in runs)
    }


def loop_rates(runs: Sequence[Result]) -> dict[float, list[float]]:
    """The dev loop rates at each epoch, of the runs that got that far."""
    points = (tuple(map(float, p.split(":"))) for r in runs for p in r.dev_loop_rates.split())
    return {
        epoch: [p[1] for p in same] for epoch, same in sorted(group(points, lambda p: p[0]).items())
    }


def loop_curve(runs: Sequence[Result]) -> dict[float, float]:
    """The mean dev loop rate at each epoch."""
    return {epoch: mean(rates) for epoch, rates in loop_rates(runs).items()}
