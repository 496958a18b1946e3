"""The kinds of value that options take."""

import math
from argparse import ArgumentTypeError
from contextlib import suppress

MOST_JOBS = 1024


def numbers(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        if all(map(math.isfinite, values := tuple(map(float, text.split(","))))):
            return values
    raise ArgumentTypeError(f'"{text}" is not finite numbers parted by commas')


def lengths(text: str) -> tuple[float, ...]:
    if len(numbers(text)) > 3 or min(numbers(text)) <= 0:
        raise ArgumentTypeError(f'"{text}" is not one to three positive numbers of millimetres')
    return numbers(text)


def whole_numbers(text: str) -> tuple[int, ...]:
    if not all(value.is_integer() for value in numbers(text)):
        raise ArgumentTypeError(f'"{text}" is not whole numbers')
    return tuple(int(value) for value in numbers(text))


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise ArgumentTypeError(f"{text} is not between 0 and {2**32 - 1}")
    return int(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def jobs(text: str) -> int:
    if not 0 <= int(text) <= MOST_JOBS:
        raise ArgumentTypeError(f"{text} is not between 0 and {MOST_JOBS}")
    return int(text)


def point(text: str) -> tuple[float, ...]:
    if len(numbers(text)) not in (2, 3):
        raise ArgumentTypeError(f'"{text}" is not X,Y or X,Y,Z')
    return numbers(text)


def names(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())


def side(text: str) -> str:
    if text.lower() not in ("l", "left", "r", "right"):
        raise ArgumentTypeError(f'"{text}" is neither left nor right')
    return text[0].upper()


def sides(text: str) -> list[str]:
    return [side(part) for part in names(text)]
