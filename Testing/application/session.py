"""Starts the real Slicer once, with this checkout's modules, and has it run tests that it is sent through a folder.

To keep one running while you develop, run `python Testing/application/session.py FOLDER`, and then pytest with
`BREASTCAD_SLICER_SESSION=FOLDER`.
"""

import json
import os
import shutil
import signal
import site
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("BreastCADCommon", "MammoCAD", "BreastMRICAD", "CTLMCAD")
SCREEN = "1600x1000x24"
PATIENCE_S = 600


def find_slicer():
    return shutil.which(os.environ.get("SLICER") or "Slicer")


class Session:
    def __init__(self, folder):
        self.folder = Path(folder)
        self._process = None

    def start(self):
        home = self.folder / "home"
        home.mkdir(parents=True, exist_ok=True)
        for stale in (*self.folder.glob("*.json"), *self.folder.glob("*.log")):
            stale.unlink()
        modules = [str(ROOT / name) for name in MODULES if (ROOT / name / f"{name}.py").exists()]
        command = [find_slicer(), "--no-splash", "--ignore-slicerrc", "--disable-settings"]
        command += ["--additional-module-paths", *modules, "--python-script", str(Path(__file__).with_name("serve.py"))]
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            command = ["xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {SCREEN}", *command]
        told = {"folder": str(self.folder), "python": sys.version_info[:2], "packages": site.getsitepackages()}
        environment = os.environ | {"BREASTCAD_IN_SLICER": json.dumps(told), "XDG_CONFIG_HOME": str(home / ".config")}
        if sys.platform == "linux":
            # Slicer would lower its main thread to the last priority, and starve beside the other tests.
            environment["SLICER_BACKGROUND_THREAD_PRIORITY"] = str(os.nice(0))
        with (self.folder / "slicer.log").open("ab") as log:
            self._process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        return self

    @property
    def has_ended(self):
        return self._process.poll() is not None if self._process else (self.folder / "ended.json").exists()

    def ask(self, **request):
        answer = self.folder / "answer.json"
        answer.unlink(missing_ok=True)
        post(self.folder / "request.json", request)
        deadline = time.monotonic() + PATIENCE_S
        while not answer.exists():
            if time.monotonic() > deadline or self.has_ended:
                log = (self.folder / "slicer.log").read_text(errors="replace")
                raise RuntimeError(f"Slicer has crashed or hangs. The end of its output:\n{log[-4000:]}")
            time.sleep(0.05)
        return json.loads(answer.read_text())

    def stop(self):
        if self._process is None:
            return
        post(self.folder / "request.json", {"quit": True})
        try:
            self._process.wait(60)
        except subprocess.TimeoutExpired:
            # The launcher, Slicer and Xvfb are one process group.
            os.killpg(self._process.pid, signal.SIGKILL) if os.name == "posix" else self._process.kill()


def post(path, message):
    """Whole or not at all, since the other side is watching for it."""
    path.with_suffix(".part").write_text(json.dumps(message))
    path.with_suffix(".part").replace(path)


if __name__ == "__main__":
    session = Session(sys.argv[1]).start()
    try:
        session._process.wait()
    except KeyboardInterrupt:
        session.stop()
    post(session.folder / "ended.json", {})
