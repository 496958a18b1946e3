"""The `breastcad` command. Nothing heavy is imported until the arguments have been read."""

import sys
from collections.abc import Sequence
from importlib import import_module

from breastcad.cli.parser import build_parser
from breastcad.errors import InputError, SpacingNeededError

DONE, SOME_FAILED, REFUSED, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = build_parser().parse_args(arguments)
        module, function = options.run
        problems = getattr(import_module(f"breastcad.cli.{module}"), function)(options)
    except InputError as error:
        message = f"{str(error).rstrip('.')} with --spacing." if isinstance(error, SpacingNeededError) else error
        print(f"breastcad: {message}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("breastcad: Interrupted. The same command resumes a cohort where it stopped.", file=sys.stderr)
        return INTERRUPTED
    for problem in problems:
        print(problem, file=sys.stderr)
    return SOME_FAILED if problems else DONE
