"""Why a case failed, in a sentence for the cases that a run lists."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from breastcad.cases import Case
from breastcad.cohort.journal import files_of
from breastcad.errors import InputError


def describe_failure(error: Exception) -> str:
    """A cohort outlives even a bug in one case. The same case, run by itself, gives the traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error.strerror}."
    return f"BreastCAD failed unexpectedly ({type(error).__name__}: {error}); please report this."


def without_paths(problems: Mapping[int, str], cases: Sequence[Case]) -> dict[int, str]:
    """For what may be passed on: files and folders are often named after the patient."""
    patients = {case.row: case.patient for case in cases}
    # Rows that share a study fail together, so a cause may name another row's file.
    return {
        row: _unnamed(problem, [case for case in cases if case.patient == patients[row]])
        for row, problem in problems.items()
    }


def _unnamed(problem: str, cases: Sequence[Case]) -> str:
    given = [path for case in cases for path in (*case.source.images, case.source.mask, case.truth.reference_mask)]
    paths = [path for path in given if path]
    names = {str(each) for path in paths for each in (path, path.absolute())}
    with suppress(OSError):
        names.update(text for file in files_of(paths) for text in (str(file), file.name))
    for name in sorted((name for name in names if name in problem), key=len, reverse=True):
        problem = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "(file)", problem)
    return problem
