"""What is asked of every file, whatever its format."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Image

MAX_SLICE_PIXELS = 12_000 * 12_000
MAX_STUDY_VALUES = 4_000_000_000


def require_within_limits(name: Path | str, columns: int, rows: int, slices: int = 1) -> None:
    """Refuse a size that a header claims, before memory is taken. `slices` counts those of all phases."""
    if columns * rows > MAX_SLICE_PIXELS or columns * rows * slices > MAX_STUDY_VALUES:
        raise InputError(
            f"{name} claims {columns} x {rows} x {slices} pixels, over the limit of {MAX_SLICE_PIXELS:,} in a slice "
            f"and {MAX_STUDY_VALUES:,} in a study; crop it, or export it again if it is damaged."
        )


def require_usable(image: Image, name: Path | str) -> None:
    """Refuse an image that is constant, or that holds values which are not numbers."""
    low, high = image.array.min(), image.array.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise not_finite(name)
    if low == high:
        raise InputError(f"{name} is constant (every pixel is {float(low):g}); export the image again.")


def not_finite(name: Path | str) -> InputError:
    return InputError(f"{name} holds NaN or infinite values; replace them with the background's grey level.")


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated or damaged, so it cannot be read; copy or export it again.")


class _ThisThread:
    """Stands for the pattern in a warnings filter, and matches whatever the thread that made it warns of."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def match(self, message: str) -> bool:
        return threading.get_ident() == self._thread


@contextmanager
def _quietly() -> Iterator[None]:
    """`warnings.catch_warnings` would silence all threads, and for good if two of them overlap."""
    filters = cast(list[object], warnings.filters)
    own = ("ignore", _ThisThread(), Warning, None, 0)
    filters.insert(0, own)
    try:
        yield
    finally:
        with suppress(ValueError):  # Another thread has reset the filters.
            filters.remove(own)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn a library's failure on `path` into one sentence.

    Decoders raise nearly any type on a damaged file. Their messages and warnings are dropped, since they can quote
    a header's values.
    """
    try:
        with _quietly():
            yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path.") from None
    except PermissionError:
        raise InputError(f"{path} cannot be opened; check its permissions, and close programs that use it.") from None
    except Exception as error:
        if isinstance(error, MemoryError) or "allocate memory" in str(error):
            raise InputError(f"{path} does not fit in the free memory; crop it, or run fewer jobs at once.") from None
        raise damaged(path) from None
