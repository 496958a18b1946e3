"""Why a case failed, in a sentence for the cases that a run lists."""

from breastcad.cohort.journal import JournalError
from breastcad.errors import InputError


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
