"""Runs a command on one thread, and times it from outside."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WARM_UP = 3  # steps that are left out of the speed
# A process inherits its parent's peak memory, so a small one starts the command. It prints the
# processor time of all of the command's processes, and the peak of its largest.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_utime + usage.ru_stime, usage.ru_maxrss, sep=chr(0))
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    processor_seconds: float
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
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
    )
    assert process.stdout
    for line in process.stdout:
        lines.append(line)
        if re.search(r"Step +\d+(/|$)", line):
            steps.append(time.perf_counter() - start)
    if process.wait():
        raise RuntimeError(f"{command} failed:\n{''.join(lines[-30:])}")
    output, processor, kilobytes = "".join(lines).rsplit("\0", 2)
    seconds = time.perf_counter() - start
    return Measurement(seconds, float(processor), int(kilobytes) / 1024, steps, output)


def measure_filter(command: Sequence[str | Path], source: Path, output: Path) -> Measurement:
    """Time a command that reads standard input, from a file to a file."""
    script = 'from=$0 to=$1; shift; exec "$@" <"$from" >"$to"'
    return measure(["sh", "-c", script, source, output, *command])
