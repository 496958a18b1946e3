"""The `breastcad` command in a child process, which keeps a cohort's work, memory and crashes out of Slicer."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from breastcad.cli import DONE, REFUSED, SOME_FAILED
from breastcad.errors import InputError

_STEP = re.compile(r"^(.+): (\d+) of (\d+), ([\d:]+|\?) left$", re.MULTILINE)
_FAILED_CASE = re.compile(r"^Row \d+: .*", re.MULTILINE)
_REFUSAL = re.compile(r"^breastcad[ \w]*: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    name: str
    done: int
    total: int
    time_left: str
    """Such as "01:30". Empty until it can be told."""


@dataclass(frozen=True)
class Ending:
    said: tuple[str, ...]
    """The command's own summary, a line at a time."""
    failed_cases: tuple[str, ...]


class Command:
    """It writes to files rather than pipes, which would stall it whenever Slicer is too busy to read them."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="breastcad-command-"))
        # Slicer adds the modules' folders to its own path only.
        path = os.pathsep.join(filter(None, sys.path))
        with (self._folder / "out").open("wb") as out, (self._folder / "errors").open("wb") as errors:
            self._process = subprocess.Popen(
                [shutil.which("PythonSlicer") or sys.executable, "-m", "breastcad", *arguments],
                env=os.environ | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1", "PYTHONIOENCODING": "utf-8"},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    @property
    def process_id(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def log(self) -> str:
        return self._read("errors")

    @property
    def step(self) -> Step | None:
        if not (steps := _STEP.findall(self.log)):
            return None
        name, done, total, time_left = steps[-1]
        return Step(name, int(done), int(total), time_left.strip("?"))

    def ending(self) -> Ending | None:
        """Once it no longer runs. None if it crashed; if it refused its input, that is raised here."""
        status, said, log = self._process.returncode, self._read("out").splitlines(), self.log
        if status == REFUSED and (refusal := _REFUSAL.search(log)):
            raise InputError(refusal[1])
        # Python's status after a traceback is also 1, but every command that finishes says so.
        return Ending(tuple(said), tuple(_FAILED_CASE.findall(log))) if said and status in (DONE, SOME_FAILED) else None

    def close(self) -> None:
        """End it if it still runs. PythonSlicer is only a launcher, so its Python and the workers must be ended too."""
        if self.running:
            if sys.platform == "win32":
                command = ["taskkill", "/PID", str(self.process_id), "/T", "/F"]
                subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
            else:
                with suppress(ProcessLookupError):
                    os.killpg(self.process_id, signal.SIGTERM)
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        return (self._folder / name).read_text(encoding="utf-8", errors="replace")
