"""Spreading work over processes or a Dask cluster, with the same results as in one process."""

import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Protocol, Self, TypeVar

from SimpleITK import ProcessObject
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from breastcad.cohort.processes import Processes
from breastcad.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

TASKS_PER_WORKER = 8
MOST_JOBS = 61 if sys.platform == "win32" else 1024
"""Windows cannot wait on more processes."""
PROGRESS_LINE = "{desc}: {n} of {total}, {remaining} left"
CRASHED = "The process working on it died; the file may be damaged, or memory may have run out."


class Pool(Protocol):
    size: int
    crash: type[Exception]
    """What `result` raises if a worker has died."""

    def submit(self, task: Callable[[Any], Any], item: object) -> Any: ...

    def result(self, future: Any) -> Any: ...

    def close(self) -> None: ...


class _ProgressLines(tqdm):
    """For logs and panels, which cannot redraw a bar."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            print(self, file=sys.stderr, flush=True)


class Workers:
    """Runs work in this process by default, in `jobs` child processes, or on the Dask scheduler at `scheduler`."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None, *, show_progress: bool = False) -> None:
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise InputError(f"The number of jobs must be at least 1 and at most {MOST_JOBS}, not {jobs}.")
        self._show_progress = show_progress
        self._pool: Pool | None = _connect(scheduler) if scheduler else Processes(jobs) if jobs else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.close()

    def map(
        self, work: Callable[[T], R], items: Sequence[T], step: str, if_crashed: Callable[[T], R] | None = None
    ) -> Iterator[R]:
        """`work` of each item, in order. An item that kills its process gives `if_crashed` of it instead."""
        task = partial(_on_one_thread, work)
        if isinstance(self._pool, Processes):
            pickle.dumps(task)  # A pool that meets this fault itself can hang as it shuts down.
        results = _spread(self._pool, task, items, if_crashed) if self._pool else map(task, items)
        if not self._show_progress:
            return results
        bar = tqdm if sys.stderr.isatty() else partial(_ProgressLines, bar_format=PROGRESS_LINE, mininterval=1)
        return iter(bar(results, step, len(items), leave=False, delay=1))

    def mapper(self, step: str) -> Callable[..., Iterator[Any]]:
        """In place of the built-in `map`."""
        return partial(self.map, step=step)


def _connect(address: str) -> Pool:
    try:
        from breastcad.cohort.cluster import Cluster
    except ImportError:
        raise InputError('A scheduler needs Dask; install BreastCAD with its "dask" extra.') from None
    return Cluster(address)


def _spread(pool: Pool, task: Callable[[T], R], items: Iterable[T], if_crashed: Callable[[T], R] | None) -> Iterator[R]:
    def alone(item: T) -> R:
        try:
            return pool.result(pool.submit(task, item))
        except pool.crash:
            if if_crashed is None:
                raise InputError("A worker process died; memory may have run out, so try fewer jobs.") from None
            return if_crashed(item)

    waiting = iter(items)
    running: deque[tuple[T, Any]] = deque()
    while True:
        # Only a few items are under way at a time, so that memory does not grow with the cohort.
        room = TASKS_PER_WORKER * pool.size - len(running)
        running.extend((item, pool.submit(task, item)) for item in islice(waiting, room))
        if not running:
            return
        item, future = running.popleft()
        try:
            yield pool.result(future)
        except pool.crash:
            # A crash takes innocent items with it, so each runs again by itself.
            yield from map(alone, [item, *(other for other, _ in running)])
            running.clear()


def _on_one_thread(work: Callable[[Any], R], item: object) -> R:
    """Jobs would fight over the cores, and sums split over threads can round differently."""
    threads = ProcessObject.GetGlobalDefaultNumberOfThreads()
    ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            return work(item)
    finally:
        ProcessObject.SetGlobalDefaultNumberOfThreads(threads)


@lru_cache(maxsize=1)
def _thread_pools(module_count: int) -> ThreadpoolController:
    """Finding the libraries that have threads is slow, and only an import can add one."""
    return ThreadpoolController()
