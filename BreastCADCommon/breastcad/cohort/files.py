"""The files that a table names: to keep them safe, and to keep their names out of what may be passed on."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from breastcad.cases import Case
from breastcad.cohort.sharing import grouped
from breastcad.io import input_files

_HIDDEN = "(file)"
_ANY_PATH = re.compile(r"""(?<=['"])(?:[A-Za-z]:)?[\\/][^'"]+|(?<![\w)])(?:[A-Za-z]:)?[\\/][^\s\\/]+[\\/][^\s;,]*""")


def named_paths(cases: Iterable[Case]) -> list[Path]:
    paths: list[Path | None] = []
    for case in cases:
        paths += (path for visit in (case.source, *case.source.priors) for path in (*visit.images, visit.mask))
        paths.append(case.truth.reference_mask)
    return [path for path in paths if path]


def files_in_table(table: Path, columns: Sequence[str]) -> Iterator[str]:
    """The files that a table of our own output lists."""
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream, suppress(csv.Error):
        yield from (name for line in csv.DictReader(stream) for column in columns if (name := line.get(column)))


def path_remover(cases: Sequence[Case]) -> Callable[[Case, str], str]:
    """What takes the paths out of a message about a case. Files and folders are often named after the patient."""
    # Rows that share a study fail together, so a message may name another row's file.
    sharing = grouped(cases, lambda case: case.source.images)

    @cache
    def remove(images: tuple[Path, ...], message: str) -> str:
        return _without_paths(message, named_paths(sharing[images]))

    return lambda case, message: message and remove(case.source.images, message)


def _without_paths(message: str, paths: Sequence[Path]) -> str:
    names = {str(each) for path in paths for each in (path, path.absolute())}
    names.update(path.name for path in paths if path.suffix)
    with suppress(OSError):
        names.update(text for file in input_files(paths) for text in (str(file), file.name))
    # A bare number is far more often a count or a series than the name of a slice.
    for name in sorted((name for name in names if name in message and not name.isdigit()), key=len, reverse=True):
        message = re.sub(rf"(?<![\w.]){re.escape(name)}(?:[\\/][^\s;,]*)?(?!\w)", _HIDDEN, message)
    return _ANY_PATH.sub(_HIDDEN, message)
