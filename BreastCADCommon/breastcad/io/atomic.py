"""A file that appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from os import PathLike
from pathlib import Path

from breastcad.errors import InputError

PARTIAL_PREFIX = ".breastcad-partial-"

AnyPath = str | PathLike[str]


class _WriteError(InputError):
    """Its cause is the `OSError`, so that an enclosing output can report it under the name that the user knows."""


@contextmanager
def atomic_file(path: AnyPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It becomes `path` if the block ends well.

    This is the writers' own step, and replaces any file on request. A path from the user is claimed first.
    """
    path = Path(path)
    require_free_file(path, overwrite)
    partial = path.with_name(f"{PARTIAL_PREFIX}{os.urandom(4).hex()}{''.join(path.suffixes[-2:])}")
    with writing(path), made(path.parent):
        try:
            yield partial
            require_free_file(path, overwrite)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def require_free_file(path: AnyPath, overwrite: bool = False) -> None:
    """Refuse now what `atomic_file` would refuse, before the work starts."""
    path = Path(path)
    with writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists already; choose another name, or replace it with --overwrite.")
        require_writable(path.parent)


def require_writable(folder: Path) -> None:
    nearest = next((each for each in (folder, *folder.parents) if each.exists()), folder)
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, where a folder is needed; choose another place for the output.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; choose another place for the output.")


@contextmanager
def made(folder: Path) -> Iterator[None]:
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
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, _WriteError) as error:
        cause = error.__cause__ if isinstance(error, _WriteError) else error
        reason = getattr(cause, "strerror", None) or cause
        raise _WriteError(
            f"{path} could not be written ({reason}); free some space, or choose another place."
        ) from cause
