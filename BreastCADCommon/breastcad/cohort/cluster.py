"""A Dask cluster as a cohort's workers. Dask itself would wait for ever for a scheduler or a worker to come back."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from breastcad.errors import InputError

PATIENCE_S = 30.0
"""How long a cluster may be silent or have no worker. Dask starts a crashed worker again well within this."""
_SCHEDULER_GONE = "The Dask scheduler no longer answers; start it again, and the same command resumes."


class Cluster:
    crash: type[Exception] = KilledWorker

    def __init__(self, address: str) -> None:
        try:
            self._client: Any = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
        self.size = max(self._threads(), 1)

    def submit(self, task: Callable[[Any], Any], item: object) -> "Future[Any]":
        self._require_scheduler()
        return self._client.submit(task, item, pure=False)

    def result(self, future: "Future[Any]") -> Any:
        staffed_at = time.monotonic()
        while True:
            self._require_scheduler()
            try:
                return future.result(PATIENCE_S / 5)
            except (CancelledError, CommClosedError):
                raise InputError(_SCHEDULER_GONE) from None
            except TimeoutError:
                if self._threads():
                    staffed_at = time.monotonic()
            if time.monotonic() - staffed_at > PATIENCE_S:
                raise InputError("The Dask cluster has no worker left; start one, and the same command resumes.")

    def close(self) -> None:
        # A client that has lost its scheduler logs tracebacks as it closes.
        with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
            self._client.close(timeout=PATIENCE_S / 10)

    def _threads(self) -> int:
        self._require_scheduler()
        try:
            return sum(self._client.sync(self._client.scheduler.ncores, callback_timeout=PATIENCE_S).values())
        except OSError:
            raise InputError(_SCHEDULER_GONE) from None

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise InputError(_SCHEDULER_GONE)
