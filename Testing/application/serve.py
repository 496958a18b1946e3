"""Runs inside Slicer: waits for requests from `session.py`, and runs each as pytest would."""

import contextlib
import faulthandler
import importlib
import io
import json
import os
import sys
import traceback
from pathlib import Path

import qt
import slicer

from breastcad_slicer import requirements

TOLD = json.loads(os.environ["BREASTCAD_IN_SLICER"])
FOLDER = Path(TOLD["folder"])


def borrow_packages():
    """After Slicer's own on the path, and outside its installation, which is never changed."""
    if tuple(TOLD["python"]) == sys.version_info[:2]:
        sys.path += TOLD["packages"]
        return
    sys.path.append(str(FOLDER / "packages"))
    if (FOLDER / "packages").exists():
        return
    missing = requirements.missing_requirements()
    pins = FOLDER / "constraints.txt"
    pins.write_text(requirements.constraints(requirements.installed_versions(), missing))
    target = ["--target", str(FOLDER / "packages"), "--constraint", str(pins), "--quiet"]
    slicer.util.executePythonModule("pip", ["install", *target, "pytest", "hypothesis", *map(str, missing)])
    importlib.invalidate_caches()


class Outcomes:
    def __init__(self):
        self.passed, self.skipped = 0, []

    def pytest_runtest_logreport(self, report):
        self.passed += report.passed and report.when == "call"
        if report.skipped:
            self.skipped.append(report.longrepr[2].removeprefix("Skipped: "))


def run_test(test, environment):
    import pytest

    os.environ.update(environment, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    if environment.get("BREASTCAD_SLICER_SESSION"):
        # So that a session that is kept running sees each edit of a test.
        for name in [name for name in sys.modules if name.startswith(("Testing.application", "application."))]:
            del sys.modules[name]
    outcomes, output = Outcomes(), io.StringIO()
    options = [
        "-q",
        "--capture=sys",
        "--tb=short",
        "--show-capture=stderr",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:faulthandler",
    ]
    options.append("--override-ini=addopts=--import-mode=importlib")
    with contextlib.redirect_stdout(output):
        status = pytest.main([test, *options, f"--basetemp={FOLDER / 'tmp'}"], plugins=[outcomes])
    return {"failed": status != 0, "output": output.getvalue(), **vars(outcomes)}


def run_code(code):
    output = io.StringIO()
    with contextlib.redirect_stdout(output):
        exec(code, vars(sys.modules["__main__"]))
    return {"failed": False, "output": output.getvalue()}


def serve():
    path = FOLDER / "request.json"
    if path.exists():
        request = json.loads(path.read_text())
        path.unlink()
        if "quit" in request:
            slicer.mrmlScene.Clear()
            slicer.util.exit()
            return
        try:
            answer = run_test(**request) if "test" in request else run_code(**request)
        except Exception:
            answer = {"failed": True, "output": traceback.format_exc()}
        (FOLDER / "answer.part").write_text(json.dumps(answer))
        (FOLDER / "answer.part").replace(FOLDER / "answer.json")
    qt.QTimer.singleShot(50, serve)


LOADED_AT_START = set(sys.modules)
faulthandler.enable(file=2)
try:
    borrow_packages()
except Exception:
    traceback.print_exc()
    slicer.util.exit(1)
sys.path.append(str(Path(__file__).parents[1]))
qt.QTimer.singleShot(0, serve)
