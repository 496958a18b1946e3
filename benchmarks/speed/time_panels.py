"""The panels, driven with the mouse in the real Slicer. `in_slicer.py` does the driving."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from stopwatch import Row

COLUMNS = ("panel and input", "action", "longest freeze", "without drawing")
HERE = Path(__file__).parent


def rows(scratch: Path) -> Iterator[Row]:
    sys.path.append(str(HERE.parents[1] / "Testing"))
    from application.session import Session, find_slicer

    if find_slicer() is None:
        print("Skipped: put Slicer on the PATH, or name it in SLICER.")
        return
    session, results = Session(scratch / "slicer").start(), scratch / "panels.json"
    try:
        answer = session.ask(
            code=f"import sys; sys.path.append({str(HERE)!r}); import in_slicer; in_slicer.run({str(results)!r})"
        )
    finally:
        session.stop()
    if answer["failed"]:
        raise RuntimeError(answer["output"])
    yield from map(tuple, json.loads(results.read_text()))
