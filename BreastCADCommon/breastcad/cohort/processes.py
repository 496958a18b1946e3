"""Child processes of this machine as a cohort's workers."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any


class Processes:
    crash: type[Exception] = BrokenProcessPool

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = self._new_pool()

    def submit(self, task: Callable[[Any], Any], item: object) -> Future[Any]:
        try:
            return self._pool.submit(task, item)
        except BrokenProcessPool:
            self._pool = self._new_pool()
            return self._pool.submit(task, item)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self.size, multiprocessing.get_context("spawn"), _exit_with_parent)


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
