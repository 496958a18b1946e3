"""Opening a case, and saying in a sentence why one failed."""

from dataclasses import replace

from breastcad.cases import Case
from breastcad.cohort.journal import JournalError
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_request, read_study


def open_case(case: Case, *, detail: bool = False) -> tuple[Study, Request]:
    if case.problem:
        raise InputError(case.problem)
    study = read_study(case.source)
    return study, replace(read_request(case.source, study), detail=detail)


def describe_failure(error: Exception) -> str:
    """A cohort outlives even a bug in one case. The same case, run by itself, gives the traceback.

    A journal that cannot be written to is no fault of the case, so that error is raised again.
    """
    if isinstance(error, JournalError):
        raise error
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error.strerror}."
    return f"BreastCAD failed unexpectedly ({type(error).__name__}: {error}); please report this."
