"""Long work on a thread, with progress and Cancel."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.findings import Progress
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import Widget, button, row

T = TypeVar("T")

# Slicer's idle main thread holds Python's lock, so the worker runs only while the timer's slot waits for it.
WAIT_S = 0.02
SHOW_AFTER_TICKS = 10


class _CancelledError(Exception):
    pass


class _Run:
    def __init__(self, work: Callable[[Progress], Any], done: Callable[[Any], None], inputs: Callable[[], object]):
        self.done = done
        self.inputs = inputs
        self.inputs_at_start = inputs()
        self.cancelled = False
        self.progress = (0.0, "")
        self.ticks = 0
        self.future: Future[Any] = Future()
        threading.Thread(target=self._work, args=(work,), daemon=True).start()

    def _work(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.future.set_result(work(self._report))
        except Exception as error:
            self.future.set_exception(error)

    def _report(self, share: float, step: str) -> None:
        if self.cancelled:
            raise _CancelledError
        self.progress = (share, step)


class BackgroundTask:
    """Runs one piece of work at a time; starting another cancels the first."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._run: _Run | None = None
        self._stopping: Sequence[_Run] = ()
        self._title = ""
        self.blocks: list[Widget] = []
        """Widgets that are disabled while the progress bar shows."""
        self._bar = qt.QProgressBar()
        self.cancel_button = button(_("Cancel"), _("Stop, and leave the scene as it is."), self.cancel)
        self.widget = row(self._bar, self.cancel_button, stretch=0)
        self.widget.hide()
        self._timer = qt.QTimer()
        self._timer.interval = 1
        self._timer.connect("timeout()", self._tick)

    @property
    def busy(self) -> bool:
        return self._run is not None

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        inputs: Callable[[], object] = lambda: None,
    ) -> None:
        """Call `work` on a thread, where it may touch no node, widget or log, and then `done` on the main thread.

        `inputs` describes what the work depends on, such as `volumes.revision`. If that differs at the end, the
        result is stale and is dropped.
        """
        self.cancel()
        self._run = _Run(work, done, inputs)
        self._title = title
        self._timer.start()

    def cancel(self) -> None:
        if self._run is not None:
            self._run.cancelled = True
            self._stopping = (*self._stopping, self._run)
        self._run = None
        self._show(False)

    def _tick(self) -> None:
        run = self._run
        self._stopping = [stopping for stopping in self._stopping if not stopping.future.done()]
        running = [run] if run else self._stopping
        if not running:
            self._timer.stop()
            return
        wait([running[0].future], WAIT_S)
        if run is None:
            return
        if run.future.done():
            self._finish(run)
            return
        share, step = run.progress
        run.ticks += 1
        self._bar.value = round(100 * share)
        self._bar.format = step or self._title
        # Work that is over at once would only make the panel jump.
        self._show(run.ticks >= SHOW_AFTER_TICKS)

    def _show(self, shown: bool) -> None:
        self.widget.visible = shown
        for widget in self.blocks:
            widget.enabled = not shown

    def _finish(self, run: _Run) -> None:
        self._run = None
        self._show(False)
        with self._messages.reporting():
            if run.inputs() != run.inputs_at_start:
                raise InputError(_("The images changed meanwhile, so the result was dropped; run it again."))
            run.done(run.future.result())
