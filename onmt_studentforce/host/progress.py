"""The P of each step, and what student forcing and the counter add to the host's reports."""

from collections import Counter
from typing import Any

from onmt_studentforce.nn.forcing import Forcing


def forcing_at(opt: Any, step: int) -> Forcing:
    probability = getattr(opt, "student_forcing", 0.0)
    if hasattr(opt, "student_forcing_end"):
        last = getattr(opt, "student_forcing_steps", opt.train_steps)
        done = min((step - 1) / (last - 1), 1) if last > 1 else 1
        probability += (opt.student_forcing_end - probability) * done
    return Forcing(probability, getattr(opt, "student_forcing_unit", "") == "symbol")


class Tally:
    """Means since the last report, shown in its log line and under `progress/` in TensorBoard."""

    def __init__(self, report_manager: Any) -> None:
        self._sums: dict[str, float] = {}
        self._counts: Counter[str] = Counter()
        self._report = report_manager._report_training
        report_manager._report_training = self._report_with_means

    def add(self, name: str, total: float, count: int) -> None:
        self._sums[name] = self._sums.get(name, 0.0) + total
        self._counts[name] += count

    def _report_with_means(self, *arguments: Any) -> Any:
        statistics = arguments[-1]
        statistics.computed_metrics = {
            k: total / self._counts[k] for k, total in self._sums.items()
        }
        self._sums, self._counts = {}, Counter()
        return self._report(*arguments)
