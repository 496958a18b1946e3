"""Working on several images at once. numpy, ITK and ONNX Runtime all let go of Python's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MOST_AT_ONCE = 2
"""Each holds a full-size image's working memory."""

T = TypeVar("T")
R = TypeVar("R")


def thread_limit() -> int:
    """That of numpy, which --jobs and a cohort's workers set; 0 if there is none."""
    return int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0)


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    listed = list(items)
    count = min(len(listed), thread_limit() or MOST_AT_ONCE, MOST_AT_ONCE)
    if count < 2:
        return list(map(work, listed))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, listed))
