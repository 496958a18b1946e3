"""Time and peak memory of a function or a process."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Row = tuple[str, ...]

BREASTCAD = (sys.executable, "-m", "breastcad")
MOST_RUNS = 7
BUDGET_S = 6.0

# A child's peak memory starts at its parent's size, so a small process starts it.
_STARTER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status) > 1)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float

    @property
    def cells(self) -> Row:
        return duration(self.seconds), f"{self.peak_bytes / 1e6:,.0f} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def data(name: str) -> Path:
    if not os.environ.get("BREASTCAD_DATA"):
        sys.exit("This section needs real images: set BREASTCAD_DATA to their folder.")
    return Path(os.environ["BREASTCAD_DATA"], name)


def seconds_of(work: Callable[[], object]) -> float:
    """The median of several runs. The caller has warmed it up."""

    def once() -> Cost:
        start = time.perf_counter()
        work()
        return Cost(time.perf_counter() - start, 0)

    return _repeated(once).seconds


def cost_of(work: Callable[[], object]) -> Cost:
    """The memory is what Python and numpy allocate beyond the input."""
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(seconds_of(work), peak)


def cost_of_process(*command: object) -> Cost:
    """The memory is the largest resident size of the process or any one of its children."""

    def once() -> Cost:
        run = subprocess.run([sys.executable, "-c", _STARTER, *map(str, command)], capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(run.stderr)
        return Cost(*map(float, run.stdout.split()))

    return _repeated(once)


def _repeated(once: Callable[[], Cost]) -> Cost:
    costs: Sequence[Cost] = ()
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < BUDGET_S:
        costs = (*costs, once())
    return Cost(median(cost.seconds for cost in costs), median(cost.peak_bytes for cost in costs))
