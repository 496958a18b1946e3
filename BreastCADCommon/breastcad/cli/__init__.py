"""The `breastcad` command. Nothing heavy is imported until the arguments have been read."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from io import StringIO

from breastcad.cli.parser import build_parser
from breastcad.errors import InputError, PolarityNeededError, SpacingNeededError

DONE, SOME_FAILED, REFUSED, INTERRUPTED = 0, 1, 2, 130

_ANSWERS = {SpacingNeededError: "--spacing", PolarityNeededError: "--polarity"}


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with _summary():
            options = build_parser().parse_args(arguments)
            module, function = options.run
            problems = getattr(import_module(f"breastcad.cli.{module}"), function)(options)
    except InputError as error:
        option = _ANSWERS.get(type(error))
        print("breastcad:", f"{str(error).rstrip('.')} with {option}." if option else error, file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("breastcad: Interrupted. The same command resumes a cohort where it stopped.", file=sys.stderr)
        return INTERRUPTED
    for problem in problems:
        print(problem, file=sys.stderr)
    return SOME_FAILED if problems else DONE


@contextmanager
def _summary() -> Iterator[None]:
    """Hold back what a command prints, so that an output that is closed, full or lacks a letter fails no work."""
    held = StringIO()
    try:
        with redirect_stdout(held):
            yield
    finally:
        encoding = sys.stdout.encoding or "utf-8"
        try:
            print(held.getvalue().encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
