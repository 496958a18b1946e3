"""Outputs that appear whole or not at all: they are written under a hidden name and then renamed."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

from breastcad.errors import InputError


class _WriteError(InputError):
    """Its cause is the `OSError`, so that an enclosing output can report it under the name that the user knows."""


def require_free_file(path: str | PathLike[str], overwrite: bool = False) -> None:
    """Refuse now what `atomic_file` would refuse, before a long run starts."""
    path = Path(path)
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists already; choose another name, or replace it with --overwrite.")
        _require_writable(path.parent)


def require_free_folder(path: str | PathLike[str], names: Iterable[str], overwrite: bool = False) -> None:
    """Refuse now what `atomic_folder` would refuse once it held the files `names`, before a long run starts."""
    path = Path(path)
    with _writing(path):
        _require_writable(path)
    for name in names:
        require_free_file(path / name, overwrite)


@contextmanager
def atomic_file(path: str | PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It becomes `path` if the block ends well."""
    path = Path(path)
    require_free_file(path, overwrite)
    with _writing(path), _staging(path.parent) as staging:
        yield staging / path.name
        require_free_file(path, overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
        (staging / path.name).replace(path)


@contextmanager
def atomic_folder(path: str | PathLike[str], overwrite: bool = False, leftovers: str = "") -> Iterator[Path]:
    """Yield an empty folder to fill. If the block ends well, its files move to `path`, beside any others there.

    Overwriting also removes the files that would pass for part of the new output: those whose relative paths match the
    regular expression `leftovers`.
    """
    path = Path(path)
    require_free_folder(path, (), overwrite)
    with _writing(path), _staging(path) as staging:
        new = staging / "new"
        new.mkdir()
        yield new
        if path.exists():
            _merge(new, path, staging / "old", overwrite, _matching(path, leftovers) if overwrite and leftovers else ())
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            new.rename(path)


def _matching(folder: Path, pattern: str) -> list[str]:
    """It looks only as deep as the pattern goes, since a user's folder may hold a whole archive."""
    files = (file for file in folder.glob("*/" * pattern.count("/") + "*") if file.is_file())
    return [name for file in files if re.fullmatch(pattern, name := file.relative_to(folder).as_posix())]


def _merge(new: Path, folder: Path, old: Path, overwrite: bool, stale: Iterable[str]) -> None:
    """Old files leave before new ones come, so that the two are never mixed. A failure undoes every move."""
    names = sorted(file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file())
    require_free_folder(folder, names, overwrite)
    moves = [(folder / name, old / name) for name in sorted({*names, *stale}) if (folder / name).exists()]
    moves += [(new / name, folder / name) for name in names]
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def _nearest_existing(path: Path) -> Path:
    return next((folder for folder in (path, *path.parents) if folder.exists()), path)


def _require_writable(folder: Path) -> None:
    nearest = _nearest_existing(folder)
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, where a folder is needed; choose another place for the output.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; choose another place for the output.")


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder on the drive of `folder`. One from `tempfile` would pass its owner-only access on."""
    staging = _nearest_existing(folder) / f".breastcad-partial-{os.urandom(4).hex()}"
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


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
