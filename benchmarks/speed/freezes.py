"""Runs inside Slicer. A freeze is the main thread's CPU time between two turns of the event loop."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import qt
import slicer

from application.driving import settle
from stopwatch import Row, duration


class Freezes(qt.QObject):
    """It also tells how much of the time goes into drawing the views and painting the window."""

    def __init__(self) -> None:
        super().__init__()
        self._drawing_s, self._depth = 0.0, 0
        self._windows: set[Any] = set()

    def during(self, action: Callable[[], object]) -> Row:
        """The longest, and the longest if drawing took no time."""
        beats, heart = list[tuple[float, float]](), qt.QTimer()

        def beat() -> None:
            self._watch_new_views()
            beats.append((time.thread_time(), time.thread_time() - self._drawing_s))

        heart.connect("timeout()", beat)
        heart.start(0)
        slicer.util.mainWindow().installEventFilter(self)
        beat()
        action()
        settle()
        slicer.util.mainWindow().removeEventFilter(self)
        heart.stop()
        return tuple(map(duration, np.diff(beats, axis=0).max(axis=0)))

    def eventFilter(self, window: Any, event: Any) -> bool:
        if event.type() != qt.QEvent.UpdateRequest:
            return False
        self._note(1)
        window.event(event)
        self._note(-1)
        return True

    def _watch_new_views(self) -> None:
        layout = slicer.app.layoutManager()
        if len(names := layout.sliceViewNames()) != len(self._windows):
            for window in {layout.sliceWidget(name).sliceView().renderWindow() for name in names} - self._windows:
                window.AddObserver("StartEvent", lambda *_event: self._note(1))
                window.AddObserver("EndEvent", lambda *_event: self._note(-1))
                self._windows.add(window)

    def _note(self, change: int) -> None:
        """1 where drawing starts, and -1 where it ends. The one may lie inside another."""
        if 0 in (self._depth, self._depth + change):
            self._drawing_s -= change * time.thread_time()
        self._depth += change
