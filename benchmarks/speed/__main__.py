"""Times every feature through every interface, and beside its peers. It prints the tables of docs/measured-results.md.

    uv run --group benchmark python benchmarks/speed [peers] [library] [commands] [cohorts] [panels]

Real images come from BREASTCAD_DATA. Run it on an idle machine.
"""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = ("peers", "library", "commands", "cohorts", "panels")
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")


def main(sections: list[str]) -> None:
    if unknown := set(sections) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}.")
    # pictologics would compile all its kernels on import; the few that are timed are warmed up by running them.
    os.environ |= dict.fromkeys((*ONE_THREAD, "PICTOLOGICS_DISABLE_WARMUP"), "1")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, one thread a process")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sections or SECTIONS:
            section = import_module(f"time_{name}")
            print(f"\n| {' | '.join(section.COLUMNS)} |\n|{' --- |' * len(section.COLUMNS)}")
            for row in section.rows(Path(scratch)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
