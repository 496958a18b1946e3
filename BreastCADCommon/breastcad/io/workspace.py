"""The hidden, locked folder in which a run prepares its output, and from which a killed run is recovered."""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from breastcad.errors import InputError
from breastcad.io.atomic import PARTIAL_PREFIX, atomic_file, writing

SUFFIX = ".breastcad-progress"
ABANDONED_AFTER_S = 7 * 24 * 3600


@dataclass(frozen=True)
class Workspace:
    folder: Path
    output: Path
    """As the user named it."""

    @classmethod
    def inside(cls, output: Path) -> Self:
        return cls(output.absolute() / SUFFIX, output)

    @classmethod
    def beside(cls, output: Path) -> Self:
        return cls(output.absolute().parent / f".{output.name}{SUFFIX}", output)

    @property
    def progress(self) -> Path:
        """A folder that outlives a killed run, so that the next can resume."""
        return self.folder / "finished"

    @property
    def staged(self) -> Path:
        return self.folder / "new"

    def discard_progress(self) -> None:
        shutil.rmtree(self.progress, ignore_errors=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock of a run that is killed. Only progress outlasts the block."""
        from filelock import FileLock, Timeout  # Slow to import, and reading needs none of it.

        lock = FileLock(self.folder / "lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is writing to {self.output}; wait for it, or write elsewhere.") from None
        try:
            self._recover()
            try:
                yield
            finally:
                with writing(self.output):
                    self._recover()
                if not any(self.progress.glob("*")):
                    shutil.rmtree(self.folder, ignore_errors=True)
        finally:
            lock.release()
            with suppress(OSError):
                self.folder.rmdir()  # Windows keeps it until the lock is closed.

    def exchange(self, target: Path, old: Sequence[str], new: Sequence[str]) -> None:
        """Move old files out of `target`, and only then staged ones in, by a written plan that can be undone."""
        moves = [(target / name, self.folder / "old" / name) for name in old]
        moves += [(self.staged / name, target / name) for name in new]
        with atomic_file(self.folder / "moves.json") as plan:
            plan.write_text(json.dumps([[os.path.relpath(path, self.folder) for path in move] for move in moves]))
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)

    def sweep(self) -> None:
        """Remove what killed runs have left: at once if it was meant for this output, and otherwise after a week."""
        parent, own = self.folder.parent, self.beside(self.output).folder
        for left in {own, *parent.glob(f".*{SUFFIX}"), *parent.glob(f"{PARTIAL_PREFIX}*")} - {self.folder}:
            with suppress(OSError, InputError):
                changed = max(each.stat().st_mtime for each in (left, *left.glob("*")))
                if left != own and time.time() - changed < ABANDONED_AFTER_S:
                    continue
                if left.is_file():
                    left.unlink()
                    continue
                abandoned = Workspace(left, self.output)
                with abandoned.locked():
                    abandoned.discard_progress()

    def _recover(self) -> None:
        """Undo moves that a failure or a kill has cut short, and drop what was staged."""
        plan = self.folder / "moves.json"
        if plan.exists():
            moves = [[self.folder / path for path in move] for move in json.loads(plan.read_text())]
            if moves[-1][0].exists():
                for source, destination in reversed(moves):
                    if destination.exists() and not source.exists():
                        destination.replace(source)
            else:
                self.discard_progress()
            plan.unlink()
        for folder in (self.staged, self.folder / "old"):
            shutil.rmtree(folder, ignore_errors=True)
