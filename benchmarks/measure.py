"""Runs a command on one thread, and times it from outside."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WARM_UP = 3  # steps that are left out of the speed


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    steps: list[float]  # when each training step was reported, in seconds from the start
    output: str

    @property
    def steps_per_second(self) -> float:
        return (len(self.steps) - 1 - WARM_UP) / (self.steps[-1] - self.steps[WARM_UP])


def measure(command: Sequence[str | Path], **environment: str) -> Measurement:
    """A training command has to print a line with `Step N` after each step."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"} | environment
    start, steps, lines = time.perf_counter(), [], []
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    )
    assert process.stdout
    for line in process.stdout:
        lines.append(line)
        if re.search(r"Step +\d+(/|$)", line):
            steps.append(time.perf_counter() - start)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{''.join(lines[-30:])}")
    # The memory is that of the largest process.
    return Measurement(time.perf_counter() - start, usage.ru_maxrss / 1024, steps, "".join(lines))
