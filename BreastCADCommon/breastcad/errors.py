"""The one kind of exception that a user can mend. Anything else is a bug, and propagates."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Input that was refused. The message is one sentence: what, why, and what to do."""


class SpacingNeededError(InputError):
    """The image has no trustworthy pixel size, so the user must be asked for it."""


class PolarityNeededError(InputError):
    """A mammogram's pixels cannot tell whether it is a negative, so the user must be asked."""


@contextmanager
def naming(what: str) -> Iterator[None]:
    """Say which of several images, such as "Visit 2", a refusal is of."""
    try:
        yield
    except InputError as error:
        error.args = (f"{what}: {error}" if what else str(error), *error.args[1:])
        raise
