"""Spreading work over processes or a Dask cluster, with the same results as in one process."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Self, TypeVar

from SimpleITK import ProcessObject
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from breastcad.errors import InputError
from breastcad.learning.folds import Mapper

T = TypeVar("T")
R = TypeVar("R")

TASKS_PER_WORKER = 8
MOST_JOBS = 61 if sys.platform == "win32" else 1024
"""Windows cannot wait on more processes."""
CLUSTER_PATIENCE_S = 30.0
"""How long a cluster may be silent or have no worker. Dask starts a crashed worker again well within this."""
PROGRESS_LINE = "{desc}: {n} of {total}, {remaining} left"
CRASHED = "The process working on it died; the file may be damaged, or memory may have run out."
_SCHEDULER_GONE = "The Dask scheduler no longer answers; start it again, and the same command resumes."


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
        self._jobs, self._show_progress = jobs or 1, show_progress
        self._executor: Executor | None = None
        self._client: Any = None
        self._crashes: tuple[type[Exception], ...] = (BrokenProcessPool,)
        if scheduler:
            self._connect(scheduler)
        elif jobs:
            self._executor = self._new_pool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._client:
            from distributed.utils import silence_logging_cmgr

            # A client that has lost its scheduler logs tracebacks as it closes.
            with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
                self._client.close(timeout=CLUSTER_PATIENCE_S / 10)
        elif self._executor:
            self._executor.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[T], R], items: Sequence[T], step: str, if_crashed: Callable[[T], R] | None = None
    ) -> Iterator[R]:
        """`work` of each item, in order. An item that kills its process gives `if_crashed` of it instead."""
        task = partial(_on_one_thread, work)
        if isinstance(self._executor, ProcessPoolExecutor):
            pickle.dumps(task)  # A pool that meets this fault itself can hang as it shuts down.
        results = self._spread(task, items, if_crashed) if self._executor else map(task, items)
        if not self._show_progress:
            return results
        bar = tqdm if sys.stderr.isatty() else partial(_ProgressLines, bar_format=PROGRESS_LINE, mininterval=1)
        return iter(bar(results, step, len(items), leave=False, delay=1))

    def mapper(self, step: str) -> Mapper:
        return partial(self.map, step=step)

    def _spread(self, task: Callable[[T], R], items: Iterable[T], if_crashed: Callable[[T], R] | None) -> Iterator[R]:
        waiting = iter(items)
        running: deque[tuple[T, Future[R]]] = deque()
        while True:
            # Only a few items are under way at a time, so that memory does not grow with the cohort.
            room = TASKS_PER_WORKER * self._jobs - len(running)
            running.extend((item, self._submit(task, item)) for item in islice(waiting, room))
            if not running:
                return
            item, future = running.popleft()
            try:
                yield self._result(future)
            except self._crashes:
                # A crash takes innocent items with it, so each runs again by itself.
                for suspect in [item, *(other for other, _ in running)]:
                    yield self._run_alone(task, suspect, if_crashed)
                running.clear()

    def _run_alone(self, task: Callable[[T], R], item: T, if_crashed: Callable[[T], R] | None) -> R:
        try:
            return self._result(self._submit(task, item))
        except self._crashes:
            if if_crashed is None:
                raise InputError("A worker process died; memory may have run out, so try fewer jobs.") from None
            return if_crashed(item)

    def _result(self, future: Future[R]) -> R:
        """Dask itself would wait for ever for a scheduler or a worker to come back."""
        staffed_at = time.monotonic()
        while self._client and wait([future], CLUSTER_PATIENCE_S / 30).not_done:
            if self._cluster_threads():
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > CLUSTER_PATIENCE_S:
                raise InputError("The Dask cluster has no worker left; start one, and the same command resumes.")
        try:
            return future.result()
        except CancelledError:
            raise InputError(_SCHEDULER_GONE) from None

    def _cluster_threads(self) -> int:
        if self._client.status == "running":
            with suppress(OSError):
                threads = self._client.sync(self._client.scheduler.ncores, callback_timeout=CLUSTER_PATIENCE_S)
                return sum(threads.values())
        raise InputError(_SCHEDULER_GONE)

    def _submit(self, task: Callable[[T], R], item: T) -> Future[R]:
        assert self._executor
        if self._client and self._client.status != "running":
            raise InputError(_SCHEDULER_GONE)
        try:
            return self._executor.submit(task, item)
        except BrokenProcessPool:
            self._executor = self._new_pool()
            return self._executor.submit(task, item)

    def _new_pool(self) -> Executor:
        return ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), _exit_with_parent)

    def _connect(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker

            client = Client(address, set_as_default=False)
        except ImportError:
            raise InputError('A scheduler needs Dask; install BreastCAD with its "dask" extra.') from None
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
        self._client, self._executor, self._crashes = client, client.get_executor(pure=False), (KilledWorker,)
        self._jobs = max(self._cluster_threads(), 1)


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


def _exit_with_parent() -> None:
    """A pool's processes would otherwise wait for work for ever once their parent is killed.

    Ctrl-C reaches them too. With Python's handler they would print a traceback, or go on to the next case.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
