"""The tables of the pages about the plugin and the papers."""

import json
from collections.abc import Sequence
from functools import cache

from records import read_table

from manual import RESULTS, markdown
from onmt_studentforce.experiments.report import added, analysis, looping
from onmt_studentforce.experiments.report.analysis import PairedRuns, average, merged
from onmt_studentforce.experiments.report.names import bare_system, in_papers_order
from onmt_studentforce.experiments.report.tables import count_seeds, p_value
from onmt_studentforce.experiments.results import Result, read_csv

_DISTANCE = "normalized_edit_distance"
_MODELS = {"lstm": "LSTM", "transformer": "Transformer"}
_ADVICE = "made_up_rate=auto weight_shrink=auto"
_BAN, _RELATIVE = "block_ngram_repeat=6", "counter=s counter_relative=True"
_REMEDIES = {
    _BAN: "The ban",
    "counter=s": "`s`",
    _RELATIVE: "`s`, relative",
    f"{_RELATIVE} {_BAN}": "**`s`, relative, and the ban**",
    "counter=u counter_gamma=2": "`u`, γ=2",
    f"counter=u counter_gamma=2 {_BAN}": "`u`, γ=2, and the ban",
}


@cache
def _results(searched: bool = False) -> list[Result]:
    results = read_csv(RESULTS / "results.csv")
    return analysis.label([result for result in results if bool(result.search) == searched])


def _plain() -> list[Result]:
    return [result for result in _results() if not result.added]


def _arrow(pair: PairedRuns, score: str, digits: int = 1) -> str:
    return "→".join(f"{average(runs, score):.{digits}f}" for runs in pair)


def _effects(system: str, size: str) -> dict[str, added.Addition]:
    found = added.effects(_results()).items()
    own = (each for key, listed in found if key[:2] == (size, system) for each in listed)
    return {effect.added: effect for effect in own}


def downloads() -> str:
    """What each install route downloads, by system and Python."""
    cells: dict[str, dict[str, list[dict[str, float]]]] = {}
    for record in map(json.loads, (RESULTS / "wheels.jsonl").read_text().splitlines()):
        cells.setdefault(record["system"], {}).setdefault(record["python"], []).append(record)

    def cell(routes: list[dict[str, float]]) -> str:
        sizes = " / ".join(f"{route['gigabytes']:.1f}" for route in routes)
        return sizes if all(route["plugin"] for route in routes) else f"{sizes}, no plugin"

    heading = ["", *(f"Python {version}" for version in next(iter(cells.values())))]
    return markdown(heading, ([name, *map(cell, row.values())] for name, row in cells.items()))


def forcing() -> str:
    """The paper's three systems, with a teacher and with each language's tuned P."""
    tuned, rows = analysis.tuned(_plain()), []
    for size, system in sorted(tuned, key=lambda key: in_papers_order(bare_system(key[1]))):
        gains = added.Addition("", tuned[size, system])
        pair, closer = gains.pair, sum(gain < 0 for gain in gains.gains(_DISTANCE))
        rows.append(
            [f"`{bare_system(system)}`", size, count_seeds(pair.treated), _arrow(pair, "accuracy")]
            + [p_value(gains.gains("accuracy")), f"{analysis.error_reduction(pair):.1f}%"]
            + [_arrow(pair, _DISTANCE, 3), f"{closer}/{len(gains.languages)}"]
        )
    heading = ["System", "Size", "Seeds", "Accuracy", "p", "Errors removed", "Distance", "Closer"]
    return markdown(heading, rows)


def wrong_inputs() -> str:
    """The greedy student, the blank one and noise, on the pointer-generator with 100 rows."""
    shares, effects = analysis.forcing_pairs(_plain())["low", "pointer"], _effects("pointer", "low")
    named = {
        "Greedy student": added.Addition("", {k: pairs[0.3] for k, pairs in shares.items()}),
        "Blank student": effects["student_forcing=0.3 student_input=blank"],
        "Noise": effects["student_noise=0.3"],
    }
    rows = (
        [name, _arrow(each.pair, "accuracy"), p_value(each.gains("accuracy"))]
        + [sum(gain > 2 for gain in each.gains("accuracy")), _arrow(each.pair, _DISTANCE, 3)]
        for name, each in named.items()
    )
    return markdown(["At 0.3", "Accuracy", "p", "Languages 2 points up", "Distance"], rows)


def counter() -> str:
    """The looping paper's comparison: no counter against mode `s`."""

    def in_mode(result: Result) -> str:
        return "s" if result.added == "counter=s" else "" if result.added else result.counter

    rows = []
    runs = (r for r in _results() if r.size == "low" and r.system not in _MODELS)
    for (system, language), own in analysis.group(runs, lambda r: (r.system, r.language)).items():
        modes = analysis.group(own, in_mode)
        if (pair := PairedRuns.of(modes.get("n", []), modes.get("s", []))).treated:
            rows.append(
                [f"`{bare_system(system)}`", language.title(), len(pair.treated)]
                + [_arrow(pair, "loop_rate", 2), p_value(pair.differences("loop_rate"))]
                + [_arrow(pair, "accuracy")]
            )
    return markdown(["System", "Language", "Seeds", "Loops (%)", "p", "Accuracy"], rows)


def stock() -> str:
    """What student forcing and the counter do to a stock decoder's word accuracy."""
    rows = []
    for system, name in _MODELS.items():
        for size in "low", "medium":
            effects = _effects(system, size)
            own = (effects.get(options) for options in ("student_forcing=0.3", "counter=s"))
            rows.append([name, size, *(_arrow(e.pair, "accuracy") if e else "" for e in own)])
    return markdown(["Model", "Size", "Student forcing", "Counter `s`"], rows)


def advice() -> str:
    """The errors that made-up pairs and weight decay remove: in all, and from least to most."""

    def cell(pairs: Sequence[PairedRuns]) -> str:
        whole, each = merged(pairs), list(map(analysis.error_reduction, pairs))
        share = f"{analysis.error_reduction(whole):.0f}%"
        return f"{share} ({min(each):.0f} to {max(each):.0f}, in {len(pairs)})"

    def closed(system: str) -> str:
        """The share that they close of the gap to the table commands' model."""
        best = {name.lower(): float(x) for name, x, _ in read_table("inflection_medium")[1:]}
        own = _effects(system, "medium")[_ADVICE].languages
        gap = sum(best[name] - average(pair.without, "accuracy") for name, pair in own.items())
        return f"{sum(pair.gain('accuracy') for pair in own.values()) / gap:.0%}"

    sizes = "low", "medium", "high"
    rows = (
        [name, *(cell([*_effects(system, size)[_ADVICE].languages.values()]) for size in sizes)]
        + [closed(system)]
        for system, name in _MODELS.items()
    )
    return markdown(["", "100 lines", "1,000", "10,000", "Gap closed at 1,000"], rows)


def _trials(*inputs: str) -> list[looping.Trial]:
    """The remedies for loops in translation, with greedy search."""
    trials = looping.trials([result for result in _results(True) if result.bleu is not None])
    shown = (t for t in trials if t.beam == "1" and t.input in inputs and t.remedy in _REMEDIES)
    return sorted(
        shown, key=lambda t: (t.system, inputs.index(t.input), [*_REMEDIES].index(t.remedy))
    )


def remedies() -> str:
    """Each remedy, on test and on joined sentences."""
    rows = []
    settings = analysis.group(_trials("test", "joined"), lambda t: (t.system, t.input))
    for (system, asked), own in settings.items():
        fullest = max(own, key=lambda t: len(t.pair.treated))
        sides = [(f"{_MODELS[system]}, {asked}", "None", fullest, 0)]
        for heading, remedy, trial, side in sides + [("", _REMEDIES[t.remedy], t, 1) for t in own]:
            runs = trial.pair[side]
            rows.append(
                [heading, remedy, len(runs)]
                + [f"{trial.rates(measure)[side]:.1f}" for measure in looping.MEASURES[::2]]
                + [f"{average(runs, 'bleu'):.1f}", f"{average(runs, 'length_ratio'):.2f}"]
            )
    return markdown(["", "Remedy", "Runs", "Repeats (%)", "Runs on (%)", "BLEU", "Length"], rows)


def ratios() -> str:
    """The share of repeats that each counter leaves at equal length, with its interval."""
    inputs = "test", "joined", "news"
    trials = (trial for trial in _trials(*inputs) if _BAN not in trial.remedy)
    rows = (
        [_MODELS[system], _REMEDIES[remedy], *(t.ratio(looping.MEASURES[1]) for t in own)]
        for (system, remedy), own in analysis.group(trials, lambda t: (t.system, t.remedy)).items()
    )
    return markdown(["Model", "Counter", *map(str.title, inputs)], rows)


def long_words() -> str:
    """Each remedy on compounds that are far longer than any word of training."""
    trials = [t for t in looping.trials(_results(True)) if t.input == "long"]
    sides = [("None", trials[0], 0), *((_REMEDIES[t.remedy], t, 1) for t in trials)]
    rows = (
        [name, len(t.pair[side]), f"{t.rates('repeats')[side]:.0f}"]
        + [f"{average(t.pair[side], 'accuracy'):.1f}"]
        for name, t, side in sides
    )
    return markdown(["Remedy", "Runs", "Repeats (%)", "Accuracy"], rows)
