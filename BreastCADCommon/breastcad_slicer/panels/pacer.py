"""Long work on the main thread, in steps between which Slicer answers the user."""

import time
from collections import deque
from collections.abc import Callable

import qt
import slicer

from breastcad_slicer.panels.widgets import Action

TURN_S = 0.025
"""No further step is begun after this long."""


class Pacer:
    """Steps run in rounds, and one that is asked for several times runs once in the next.

    The views are not drawn meanwhile, so they never show a change half made. Afterwards they are drawn one at a time.
    """

    def __init__(self, run: Callable[[Action], None]) -> None:
        """`run` is given each step."""
        self._run = run
        self._round: deque[Action] = deque()
        self._next_round: dict[Action, None] = {}
        self._paused: list[str] = []
        self._is_pausing = self._is_stepping = self._goes_on = False
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._turn)

    @property
    def busy(self) -> bool:
        return bool(self._round or self._next_round or self._paused or self._is_pausing)

    def add(self, *steps: Action) -> None:
        """To the next round. It starts in a later turn of the event loop, when new layouts have their sizes."""
        self._next_round |= dict.fromkeys(steps)
        # Only a step may put off the drawing. Otherwise nothing would be drawn while a slider is dragged.
        self._goes_on |= self._is_stepping
        if not self._is_pausing and not self._paused:
            slicer.app.pauseRender()
            self._is_pausing = self._goes_on = True
        self._timer.start()

    def insert(self, *steps: Action) -> None:
        """The parts of the step that is running. The scene may change between them."""
        self._round.extendleft(reversed(steps))

    def pause(self) -> None:
        """Draw no view until the next round has ended."""
        if not self._is_pausing:
            slicer.app.pauseRender()
        self._is_pausing = True
        self._timer.start()

    def clear(self) -> None:
        self._round.clear()
        self._next_round.clear()

    def _turn(self) -> None:
        if self._is_stepping:
            return  # The step has opened a dialog.
        try:
            if self._round:
                self._step()
            elif self._is_pausing and not self._goes_on:
                self._start_drawing()
            elif self._paused:
                _set_paused(self._paused.pop(), False)
            else:
                self._start_round()
        finally:
            self._is_stepping = False
            if self.busy:
                self._timer.start()

    def _start_round(self) -> None:
        self.pause()
        self._round, self._next_round = deque(self._next_round), {}
        self._goes_on = False
        self._step()

    def _step(self) -> None:
        self._is_stepping, deadline = True, time.monotonic() + TURN_S
        while self._round and time.monotonic() < deadline:
            self._run(self._round.popleft())

    def _start_drawing(self) -> None:
        layout = slicer.app.layoutManager()
        self._paused = [name for name in layout.sliceViewNames() if layout.sliceWidget(name).visible] if layout else []
        for name in self._paused:
            _set_paused(name, True)
        self._is_pausing = False
        slicer.app.resumeRender()


def _set_paused(view_name: str, paused: bool) -> None:
    if (widget := slicer.app.layoutManager().sliceWidget(view_name)) is not None:
        widget.sliceView().setRenderPaused(paused)
