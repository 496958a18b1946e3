"""Finished work on disk, so that a killed run resumes where it stopped."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from breastcad import __version__
from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.io import atomic_file, input_files
from breastcad.model_file import to_json
from breastcad.pipeline.modality import AnyModality


class JournalError(InputError):
    """Finished work cannot be saved. That is no fault of the case, so it stops the run, which can then resume."""


@dataclass(frozen=True)
class Journal:
    """A folder of entries, each named by a digest of all that went into it, so that no stale one can be found."""

    folder: Path

    def entry(self, *inputs: object) -> Path:
        return self.folder / digest(*inputs)


@contextmanager
def saving() -> Iterator[None]:
    """Around whatever writes into a journal."""
    try:
        yield
    except InputError as error:
        raise JournalError(str(error)) from None


def write_entry(entry: Path, content: object) -> None:
    with saving(), atomic_file(entry, overwrite=True) as temporary:
        temporary.write_bytes(to_json(content))


def digest(*values: object) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()[:32]


def definitions_digest(modality: AnyModality, *settings: object) -> str:
    """Changes with the settings, and with any definition behind a measurement."""
    return digest(__version__, modality.name, modality.features, modality.segmenters, settings)


def source_digest(source: Source, *more_files: Path | None) -> str:
    """Changes with anything that the user says of a study, and with any byte of its files."""
    files = (*input_files(source), *input_files([path for path in more_files if path]))
    return digest(source, [(file, _file_digest(file)) for file in files])


def _file_digest(file: Path) -> str | None:
    """None for a file that is missing, so that reading the case can say so in its own words."""
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
