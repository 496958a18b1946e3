"""Outputs that appear whole or not at all, and that never cost the user a file.

A run claims its output, and works in a hidden, locked folder. Even with `overwrite` it replaces only files that carry
BreastCAD's signature, removes only those that the earlier output also lists, and touches none of its own inputs.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path

from breastcad.errors import InputError

PROGRESS_SUFFIX = ".breastcad-progress"
ABANDONED_AFTER_S = 7 * 24 * 3600
_PARTIAL_PREFIX = ".breastcad-partial-"
_FINISHED = "finished"

_SIGNATURE_BYTES = 4096
_SIGNATURES = (
    rb"\nBreastCAD_spacing_known:=",  # NRRD. Slicer drops the key when it saves a corrected outline.
    rb"title>BreastCAD:",  # Pages and plots.
    rb'"format": ?"breastcad-|"breastcad_version":',
    rb"(?s:\A.{128}DICM.*BreastCAD)",
    rb"\A.*,(rank,score,fused_score|score,fused_score,threshold),",  # The header of findings and of scores.
    rb"\A.*,reference_mask,simulated\r\n",
    rb"\A\Z",  # An empty file holds nothing to lose.
)

AnyPath = str | PathLike[str]


class _WriteError(InputError):
    """Its cause is the `OSError`, so that an enclosing output can report it under the name that the user knows."""


@dataclass(frozen=True)
class Layout:
    """What one kind of output folder holds."""

    names: Sequence[str]
    """The files that it always has. The first is its index, which leaves first and arrives last."""
    listed: Callable[[Path], Iterable[str]] = lambda index: ()
    """The other files that an earlier index names."""


@dataclass(frozen=True)
class Output:
    """Files in `folder` that one run has claimed."""

    folder: Path
    layout: Layout
    overwrite: bool
    inputs: Sequence[AnyPath]
    workspace: Path

    @property
    def progress(self) -> Path:
        """A folder that outlives a killed run, so that the next can resume. It goes once the output is whole."""
        return self.workspace / _FINISHED

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder to fill. If the block ends well, its files move into place."""
        new = self.workspace / "new"
        with _writing(self.folder):
            new.mkdir()
            yield new
            if self.folder.exists():
                self._merge(new)
            else:
                new.rename(self.folder)
        self.discard_progress()

    def discard_progress(self) -> None:
        shutil.rmtree(self.progress, ignore_errors=True)

    def _merge(self, new: Path) -> None:
        """Old files leave before new ones come, so that the two are never mixed."""
        names = [file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file()]
        names.sort(key=lambda name: (name != self.layout.names[0], name))
        old = _replaceable(self.folder, Layout(names, self.layout.listed), self.overwrite, self.inputs)
        moves = [(self.folder / name, self.workspace / "old" / name) for name in old]
        moves += [(new / name, self.folder / name) for name in reversed(names)]
        with atomic_file(self.workspace / "moves.json") as plan:
            plan.write_text(json.dumps([[os.path.relpath(path, self.workspace) for path in move] for move in moves]))
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)


@contextmanager
def claim_folder(
    path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()
) -> Iterator[Output]:
    """Hold an output folder for the length of a run. `inputs` are the paths that the user named for it to read."""
    path = Path(path)
    with _claim(path, Output(path, layout, overwrite, tuple(inputs), path.absolute() / PROGRESS_SUFFIX)) as output:
        yield output


@contextmanager
def claim_file(path: AnyPath, overwrite: bool = False, inputs: Iterable[AnyPath] = ()) -> Iterator[Output]:
    """Hold one output file for the length of a run."""
    path = Path(path)
    with _claim(path, Output(path.parent, Layout([path.name]), overwrite, tuple(inputs), _beside(path))) as output:
        yield output


@contextmanager
def atomic_folder(
    path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()
) -> Iterator[Path]:
    """Claim a folder and stage its files, for a run with nothing to resume. A new folder appears in one step."""
    path = Path(path)
    workspace = path.absolute() / PROGRESS_SUFFIX if os.path.isdir(path) else _beside(path)  # noqa: PTH112
    with _claim(path, Output(path, layout, overwrite, tuple(inputs), workspace)) as output, output.staging() as staging:
        yield staging


def require_free_folder(path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse now what `atomic_folder` would refuse, before the work starts."""
    path = Path(path)
    with _writing(path):
        if (path / PROGRESS_SUFFIX).exists():
            with _locked(path / PROGRESS_SUFFIX, path):
                pass
        _replaceable(path, layout, overwrite, inputs)


def require_free_file(path: AnyPath, overwrite: bool = False) -> None:
    """Refuse now what `atomic_file` would refuse, before the work starts."""
    path = Path(path)
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists already; choose another name, or replace it with --overwrite.")
        _require_writable(path.parent)


@contextmanager
def atomic_file(path: AnyPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It becomes `path` if the block ends well.

    This is the writers' own step, and replaces any file on request. A path from the user is claimed first.
    """
    path = Path(path)
    require_free_file(path, overwrite)
    partial = path.with_name(f"{_PARTIAL_PREFIX}{os.urandom(4).hex()}{''.join(path.suffixes[-2:])}")
    with _writing(path), _made(path.parent):
        try:
            yield partial
            require_free_file(path, overwrite)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.absolute().parent / f".{path.name}{PROGRESS_SUFFIX}"


@contextmanager
def _claim(path: Path, output: Output) -> Iterator[Output]:
    with ExitStack() as held:
        with _writing(path):
            _require_writable(output.folder)
            held.enter_context(_made(output.workspace.parent))
            held.enter_context(_locked(output.workspace, path))
            _replaceable(output.folder, output.layout, output.overwrite, output.inputs)
        _sweep(path, output.workspace)
        yield output


def _replaceable(folder: Path, layout: Layout, overwrite: bool, inputs: Iterable[AnyPath]) -> list[str]:
    """The files of an earlier output that make way for these, with the index first. Any other in the way is refused."""
    _require_writable(folder)
    taken = [name for name in layout.names if (folder / name).exists()]
    index = folder / layout.names[0]
    listed = layout.listed(index) if overwrite and _is_ours(index) else ()
    stale = [name for name in listed if folder.resolve() in (folder / name).resolve().parents]
    names = list(dict.fromkeys([*taken, *(name for name in stale if _is_ours(folder / name))]))
    read = set(map(_identity, inputs)) if names else set()
    for file in (folder / name for name in names):
        if _identity(file) in read:
            raise InputError(f"{file} is an input of this run, and would be lost; choose another place for the output.")
        if file.is_file() and not _is_ours(file):
            raise InputError(
                f"{file} exists already, and is not as BreastCAD wrote it; move it, or choose another place for the"
                " output."
            )
        require_free_file(file, overwrite)
    return names


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        head = stream.read(_SIGNATURE_BYTES)
    return any(re.search(signature, head) for signature in _SIGNATURES)


def _identity(path: AnyPath) -> tuple[int, int] | None:
    """Equal for one file under any of its names."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


@contextmanager
def _locked(workspace: Path, output: Path) -> Iterator[None]:
    """The system frees the lock of a run that is killed. Only progress outlasts the block."""
    from filelock import FileLock, Timeout  # Slow to import, and reading needs none of it.

    lock = FileLock(workspace / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {output}; wait for it, or choose another place.") from None
    try:
        _recover(workspace)
        try:
            yield
        finally:
            with _writing(output):
                _recover(workspace)
            if not any(workspace.glob(f"{_FINISHED}/*")):
                shutil.rmtree(workspace, ignore_errors=True)
    finally:
        lock.release()
        with suppress(OSError):
            workspace.rmdir()  # Windows keeps it until the lock is closed.


def _recover(workspace: Path) -> None:
    """Undo moves that a failure or a kill has cut short, and drop what was staged."""
    plan = workspace / "moves.json"
    if plan.exists():
        moves = [[workspace / path for path in move] for move in json.loads(plan.read_text())]
        if moves[-1][0].exists():
            for source, target in reversed(moves):
                if target.exists() and not source.exists():
                    target.replace(source)
        else:
            shutil.rmtree(workspace / _FINISHED, ignore_errors=True)
        plan.unlink()
    for name in ("new", "old"):
        shutil.rmtree(workspace / name, ignore_errors=True)


def _sweep(path: Path, own: Path) -> None:
    """Remove what killed runs have left: at once if it was meant for this output, and its neighbours after a week."""
    for left in {_beside(path), *own.parent.glob(f".*{PROGRESS_SUFFIX}"), *own.parent.glob(f"{_PARTIAL_PREFIX}*")}:
        with suppress(OSError, InputError):
            changed = max(each.stat().st_mtime for each in (left, *left.glob("*")))
            if left == own or (left != _beside(path) and time.time() - changed < ABANDONED_AFTER_S):
                continue
            if left.is_file():
                left.unlink()
                continue
            with _locked(left, path):
                shutil.rmtree(left / _FINISHED, ignore_errors=True)


def _require_writable(folder: Path) -> None:
    nearest = next((each for each in (folder, *folder.parents) if each.exists()), folder)
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, where a folder is needed; choose another place for the output.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; choose another place for the output.")


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make a folder and its parents. After a failure, those that were new go again if they are empty."""
    new = list(takewhile(lambda each: not each.exists(), (folder, *folder.parents)))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for each in new:
                each.rmdir()
        raise


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, _WriteError) as error:
        cause = error.__cause__ if isinstance(error, _WriteError) else error
        reason = getattr(cause, "strerror", None) or cause
        raise _WriteError(
            f"{path} could not be written ({reason}); free some space, or choose another place."
        ) from cause
