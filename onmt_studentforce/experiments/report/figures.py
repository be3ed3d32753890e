"""The report's figures, as SVG text. There is none where there is nothing to show."""

import io
from collections.abc import Sequence
from itertools import cycle
from statistics import mean, stdev
from typing import Any

import matplotlib
import matplotlib.rcsetup
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from onmt_studentforce.experiments.report import added, analysis
from onmt_studentforce.experiments.report.analysis import PairedRuns, merged
from onmt_studentforce.experiments.report.names import (
    bare_system,
    in_papers_order,
    plain_mode,
    plain_system,
)
from onmt_studentforce.experiments.results import Result

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#555555", "#0072b2", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#56b4e9"]
_STYLE: Any = {
    "svg.hashsalt": "studentforce",  # The same results give the same file.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,  # A title names any changed settings, so it can be long.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=_COLOURS),
    "legend.frameon": False,
}
_styled = matplotlib.rc_context(_STYLE)
_PALE = 0.4
_MARKERS = {"low": "o", "medium": "s", "high": "^"}
_SCORES = {"accuracy": "test accuracy (%)", "normalized_edit_distance": "normalised edit distance"}


def _panels(count: int, height: float = 2.8) -> tuple[Figure, list[Any]]:
    rows, columns = (count + 1) // 2, min(count, 2)
    figure = Figure(figsize=(5 * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def _share_scale(axes: Sequence[Any], direction: str) -> None:
    """Give panels that are compared the same range along x or y."""
    ends = [end for axis in axes for end in getattr(axis, f"get_{direction}lim")()]
    for axis in axes:
        axis.set(**{f"{direction}lim": (min(ends), max(ends))})


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _deviation(values: Sequence[float]) -> float:
    return stdev(values) if len(values) > 1 else 0.0


@_styled
def added_options(results: Sequence[Result]) -> str | None:
    """Bars of what each set of added options gains in accuracy."""
    if not (settings := added.effects(results)):
        return None
    figure, axes = _panels(len(settings), 0.9 + 0.5 * max(map(len, settings.values())))
    for axis, (setting, effects) in zip(axes, settings.items(), strict=True):
        for place, effect in enumerate(effects):
            axis.barh(place, effect.pair.gain("accuracy"), color=_COLOURS[-1])
            gains = [seed.gain("accuracy") for seed in effect.pair.by_seed()]
            axis.plot(gains, [place] * len(gains), "k.")
        axis.set_yticks(range(len(effects)), [e.name.replace(", ", ",\n") for e in effects])
        axis.axvline(0, color="black", lw=0.8)
        axis.invert_yaxis()
        title = f"{plain_system(str(setting))}, {setting.size}"
        axis.set(title=title, xlabel="gain in test accuracy (points)")
    _share_scale(axes, "x")
    return _svg(figure)


def by_language(results: Sequence[Result]) -> dict[str, str]:
    """For each system, a figure laid out as Figure 2 of Nicolai and Silfverberg (2020)."""
    settings = analysis.tuned(results).items()
    systems = analysis.group(settings, lambda setting: bare_system(setting[0][1]))
    return {system: _panels_by_language(system, dict(rows)) for system, rows in systems.items()}


@_styled
def _panels_by_language(system: str, rows: dict[tuple[str, str], dict[str, PairedRuns]]) -> str:
    """A row of panels for each size, and a panel for each language, all on the same scales."""
    languages = sorted({language for row in rows.values() for language in row})
    width = max(1.15 * len(languages) + 1, 6)
    figure = Figure(figsize=(width, 1.9 * len(rows) + 0.9), layout="constrained")
    grid = figure.subplots(len(rows), len(languages), sharey=True, squeeze=False)
    sides = [runs for row in rows.values() for pair in row.values() for runs in pair]
    farthest = max(r.normalized_edit_distance for runs in sides for r in runs)
    for axes, ((size, label), row) in zip(grid, rows.items(), strict=True):
        for axis, language in zip(axes, languages, strict=True):
            distances, is_last = axis.twinx(), language == languages[-1]
            axis.set(xlim=(-0.6, 1.6), ylim=(0, 112), xticks=[])
            distances.set(ylim=(0, 1.12 * farthest or 1))
            distances.spines["right"].set_visible(is_last)
            distances.yaxis.set_visible(is_last)
            distances.set_ylabel("edit distance")
            if language in row:
                _two_bars(axis, 0, row[language], "accuracy", _COLOURS[1], "+.1f")
                _two_bars(
                    distances, 1, row[language], "normalized_edit_distance", _COLOURS[4], "+.3f"
                )
        axes[0].set_ylabel(f"{size}: accuracy (%)")
        if label != system:
            axes[len(axes) // 2].set_xlabel(plain_system(label), size=7)
    for axis, language in zip(grid[0], languages, strict=True):
        axis.set_title(language)
    key = [
        Patch(color=colour, alpha=alpha, label=f"{score}, {who} forcing")
        for score, colour in (("accuracy", _COLOURS[1]), ("distance", _COLOURS[4]))
        for who, alpha in (("teacher", _PALE), ("student", 1))
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=4 if width > 8 else 2)
    figure.suptitle(f"{plain_system(system)}: the numbers are what the student changes")
    return _svg(figure)


def _two_bars(axis: Any, place: int, pair: PairedRuns, score: str, colour: str, form: str) -> None:
    """The teacher's bar and the student's, with their difference above them."""
    tops = []
    for runs, shift, alpha in zip(pair, (-0.2, 0.2), (_PALE, 1), strict=True):
        values = [getattr(result, score) for result in runs]
        height, spread = mean(values), _deviation(values)
        whisker = {"yerr": spread, "error_kw": {"lw": 0.8}} if spread else {}
        axis.bar(place + shift, height, 0.4, color=colour, alpha=alpha, **whisker)
        tops.append(height + spread)
    axis.text(place, max(tops), format(pair.gain(score), form), ha="center", va="bottom", size=7)


@_styled
def error_reduction(results: Sequence[Result]) -> str | None:
    """The share of errors that the tuned P removes, laid out as the paper's Figure 4."""
    if not (tuned := analysis.tuned(results)):
        return None
    figure, (axis,) = _panels(1, 3.6)
    figure.set_figwidth(8)
    sizes = analysis.group(tuned, lambda setting: setting[0])
    systems = sorted({bare_system(label) for _, label in tuned}, key=in_papers_order)
    colours = dict(zip(systems, cycle(_COLOURS[1:])))
    for place, settings in enumerate(sizes.values()):
        settings.sort(key=lambda setting: systems.index(bare_system(setting[1])))
        width = 0.8 / len(settings)
        for i, setting in enumerate(settings):
            pair = merged(tuned[setting].values())
            spread = _deviation(list(map(analysis.error_reduction, pair.by_seed())))
            bar = axis.bar(
                place - 0.4 + width * (i + 0.5),
                value := analysis.error_reduction(pair),
                width,
                yerr=spread or None,
                color=colours[bare_system(setting[1])],
            )
            axis.bar_label(bar, [f"{value:.1f}\nn = {len(tuned[setting])}"], padding=3, size=8)
    axis.axhline(0, color="black", lw=0.8)
    axis.use_sticky_edges = False
    axis.margins(y=0.25)
    axis.set_xticks(range(len(sizes)), list(sizes))
    axis.set_ylabel("error reduction (%), over n languages")
    key = [Patch(color=colour, label=plain_system(name)) for name, colour in colours.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=3)
    return _svg(figure)


@_styled
def against_p(results: Sequence[Result]) -> str | None:
    """Lines of the change in accuracy and distance as P grows."""
    if not (settings := analysis.forcing_pairs(results)):
        return None
    figure, axes = _panels(2, 3.2 + 0.1 * len(settings))
    for (size, system), languages in settings.items():
        # Each line is over one set of languages, so it has the values of P that all of them have.
        shares = sorted(set.intersection(*(set(by_share) for by_share in languages.values())))
        pairs = [merged(by_share[p] for by_share in languages.values()) for p in shares]
        for axis, (score, title) in zip(axes, _SCORES.items(), strict=True):
            axis.errorbar(
                [0, *shares],
                [0, *(pair.gain(score) for pair in pairs)],
                [0, *(_deviation([s.gain(score) for s in pair.by_seed()]) for pair in pairs)],
                marker=_MARKERS[size],
                capsize=2,
                label=f"{plain_system(system)}, {size}",
            )
            axis.set(xlabel="P, the share of students", ylabel=f"change in {title}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return _svg(figure)


@_styled
def loops(results: Sequence[Result]) -> str | None:
    """Lines of the dev loop rate over training, for each counter mode."""
    if not (settings := analysis.counter_groups(results)):
        return None
    figure, axes = _panels(len(settings))
    for axis, (setting, modes) in zip(axes, settings.items(), strict=True):
        for mode, runs in modes.items():
            rates = analysis.loop_rates(runs)
            curve, spread = (np.array(list(map(f, rates.values()))) for f in (mean, _deviation))
            (line,) = axis.plot(list(rates), curve, marker=".", label=plain_mode(mode))
            colour = line.get_color()
            axis.fill_between(
                list(rates), curve - spread, curve + spread, color=colour, alpha=0.12, lw=0
            )
        axis.set(
            title=plain_system(setting).replace("), ", "),\n"),
            xlabel="epoch",
            ylabel="dev loop rate (%)",
            ylim=(0, None),
        )
        axis.legend(fontsize=8)
    systems = analysis.group(zip(axes, settings, strict=True), lambda each: each[1].split(",")[0])
    for panels in systems.values():
        _share_scale([axis for axis, _ in panels], "y")
    return _svg(figure)
