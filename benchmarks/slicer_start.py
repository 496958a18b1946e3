"""How much CPU time the extension adds to Slicer's start. Needs `Slicer` on the PATH."""

import statistics
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STARTS = 3


def main() -> None:
    sys.path.append(str(ROOT / "Testing"))
    from package.fresh_slicer import run_in_fresh_slicer

    times = []
    for _ in range(STARTS):
        with tempfile.TemporaryDirectory() as folder:
            times.append(run_in_fresh_slicer(Path(folder), "time_loading", str(ROOT)))
    for name in ("extension", "slicer"):
        print(f"{name}: {statistics.median(each[name] for each in times):.3f} s of CPU, the median of {STARTS} starts")


if __name__ == "__main__":
    main()
