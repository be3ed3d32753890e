"""What each remedy does to loops, against the plain model with the same beam, on the same seeds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onmt_studentforce.experiments.repeats import Outputs
from onmt_studentforce.experiments.report.analysis import PairedRuns, average, group, merged
from onmt_studentforce.experiments.report.names import plain_options
from onmt_studentforce.experiments.report.tables import Summary, count_seeds
from onmt_studentforce.experiments.results import Result
from onmt_studentforce.scoring.significance import mean_interval, ratio_interval

MEASURES = "repeats", "repeats at equal length", "runs on"
_BEAM = re.compile(r"beam_size=(\d+)")


class Trial(NamedTuple):
    """One remedy on one input. `languages` has each one's runs without and with it."""

    system: str
    input: str
    beam: str
    remedy: str  # options of training and of search, as `name=value ...`
    languages: dict[str, PairedRuns]

    @property
    def pair(self) -> PairedRuns:
        """The runs of all languages together."""
        return merged(self.languages.values())

    @property
    def quality(self) -> str:
        """The score that a remedy must not lower."""
        return "accuracy" if self.pair.treated[0].bleu is None else "bleu"

    def counts(self, measure: str) -> list[np.ndarray]:
        """For each language, which outputs have the fault: (without and with, seeds, lines)."""

        def faults(own: Outputs, other: Outputs) -> np.ndarray:
            return own.runs_on if measure == "runs on" else own.loops(other if cut else None)

        cut = measure == "repeats at equal length"
        languages = ([list(map(Outputs.of, runs)) for runs in p] for p in self.languages.values())
        return [np.array([[*map(faults, a, b)], [*map(faults, b, a)]]) for a, b in languages]

    def rates(self, measure: str) -> np.ndarray:
        """The percentage of outputs with the fault, without and with the remedy."""
        return 100 * np.hstack([each.reshape(2, -1) for each in self.counts(measure)]).mean(1)

    def ratio(self, measure: str) -> str:
        """The share of the faults that is left, with its interval if there are several runs."""
        (before, after), share = self.rates(measure), ""
        if before:
            share = f"{after / before:.2f}"
        if before and self.pair.treated[1:]:
            share += " ({:.2f} to {:.2f})".format(*ratio_interval(self.counts(measure)))
        return share

    def change(self) -> str:
        """What the remedy adds to BLEU or accuracy, with its interval over the runs."""
        gain, runs = f"{self.pair.gain(self.quality):+.1f}", self.pair.differences(self.quality)
        return gain + (" ({:+.1f} to {:+.1f})".format(*mean_interval(runs)) if runs[1:] else "")

    def kept(self) -> list[str]:
        """The references' own repeats that one run's outputs have too, without and with."""
        return [f"{average(runs, 'kept_repeats'):.1f}" for runs in self.pair]


def _beam_and_remedy(result: Result) -> tuple[str, str]:
    beam = _BEAM.search(result.search)
    remedy = f"{result.added} {_BEAM.sub('', result.search)}"
    return beam[1] if beam else "", " ".join(remedy.split())


def plainly_searched(results: Sequence[Result]) -> list[Result]:
    """The runs whose search sets only the beam."""
    return [result for result in results if _BEAM.fullmatch(result.search)]


def trials(results: Sequence[Result]) -> list[Trial]:
    """Each remedy that has runs, by system, input and beam."""
    found = []
    cells = group(results, lambda r: (r.system, r.size, r.input, _beam_and_remedy(r)[0]))
    for (system, _, asked, beam), runs in sorted(cells.items()):
        remedies = group(runs, lambda r: _beam_and_remedy(r)[1])
        plain = remedies.pop("", [])
        for remedy, treated in sorted(remedies.items()):
            if languages := PairedRuns.by_language(plain, treated):
                found.append(Trial(system, asked, beam, remedy, languages))
    return found


def summary(results: Sequence[Result], name: str, by_language: bool = False) -> Summary:
    """A row for each trial, over all of its languages or for each."""
    listed = trials(results)
    if by_language:
        listed = [t._replace(languages={k: v}) for t in listed for k, v in t.languages.items()]
    rows = [
        [t.system, ", ".join(t.languages), t.input, t.beam, plain_options(t.remedy)]
        + [count_seeds(t.pair.treated), f"{average(t.pair.without, t.quality):.1f}", t.change()]
        + ["{:.2f} → {:.2f}".format(*t.rates(measure)) for measure in MEASURES[::2]]
        + [t.ratio(measure) for measure in MEASURES]
        + [" → ".join(f"{average(runs, 'length_ratio'):.2f}" for runs in t.pair)]
        + [" → ".join(t.kept()) + f" of {average(t.pair.without, 'own_repeats'):.0f}"]
        for t in listed
    ]
    columns = ["system", "data", "input", "beam", "remedy", "seeds", "BLEU or accuracy", "change"]
    columns += [f"{measure} (%)" for measure in MEASURES[::2]]
    columns += [f"{measure}, ratio" for measure in MEASURES]
    return Summary(name, [*columns, "length ÷ reference", "right repeats"], rows)
