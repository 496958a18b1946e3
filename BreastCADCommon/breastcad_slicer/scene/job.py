"""Slow work, split into the part that may run on a thread and the part that changes the scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from breastcad.findings import Progress, no_progress

T = TypeVar("T")


@dataclass(frozen=True)
class Job(Generic[T]):
    title: str
    work: Callable[[Progress], T]
    """It touches no node, widget or log."""
    done: Callable[[T], object]
    cancellable: bool = True

    def run(self) -> None:
        """Here and now, as tests and scripts want it."""
        self.done(self.work(no_progress))


AnyJob = Job[Any]
