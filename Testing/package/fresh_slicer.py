"""Runs one function of `in_fresh_slicer.py` in a Slicer of its own, which has no settings and none of this checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from application.session import PATIENCE_S, SCREEN, find_slicer


def run_in_fresh_slicer(folder, function, *arguments, module_folder=None):
    """Returns what the function returned. Our packages are lent to that Slicer, and never installed into it."""
    answer = folder / "answer.json"
    packages = [entry for entry in sys.path if entry.endswith("site-packages")]  # `uv run --with` stacks several.
    told = {"function": function, "arguments": arguments, "packages": packages, "answer": str(answer)}
    command = [find_slicer(), "--no-splash", "--ignore-slicerrc", "--disable-settings"]
    command += ["--additional-module-paths", str(module_folder)] if module_folder else []
    command += ["--python-code", f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import in_fresh_slicer"]
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        command = ["xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {SCREEN}", *command]
    environment = os.environ | {"BREASTCAD_TOLD": json.dumps(told), "XDG_CONFIG_HOME": str(folder / "settings")}
    environment.pop("PYTHONPATH", None)
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    ran = subprocess.run(command, env=environment, cwd=folder, timeout=PATIENCE_S, check=False, **output)
    assert answer.exists(), ran.stdout
    return json.loads(answer.read_text(encoding="utf-8"))
