"""One undo history for all the images of a review, in the order in which the user acted."""

from collections import deque
from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

MOST_STEPS = 30

K = TypeVar("K")
V = TypeVar("V")


class History(Generic[K, V]):
    """A step holds what each thing that it changed was before. Undoing it gives the step that redoes it."""

    def __init__(self) -> None:
        self.past: deque[Mapping[K, V]] = deque(maxlen=MOST_STEPS)
        self.future: deque[Mapping[K, V]] = deque()

    def record(self, before: Mapping[K, V]) -> None:
        if before:
            self.past.append(before)
            self.future.clear()

    def step(self, now: Mapping[K, V], *, back: bool) -> Mapping[K, V]:
        """What to put in place of `now`. Empty if there is no such step."""
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if not source:
            return {}
        target.append({key: now[key] for key in source[-1]})
        return source.pop()

    def keep_only(self, keys: Collection[K]) -> None:
        for steps in (self.past, self.future):
            kept = [{key: value for key, value in step.items() if key in keys} for step in steps]
            steps.clear()
            steps.extend(filter(None, kept))
