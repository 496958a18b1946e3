"""Jobs on a thread, one after another, with progress and Cancel."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import qt
from slicer.i18n import tr as _

from breastcad.findings import Progress
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import Action, button, row
from breastcad_slicer.scene.job import AnyJob, Job

T = TypeVar("T")

# Slicer's idle main thread holds Python's lock, so the worker runs only while the timer's slot waits for it.
WAIT_S = 0.02
SHOW_AFTER_TICKS = 15
"""Work that is over at once would only make the panel jump."""


class _CancelledError(Exception):
    pass


class _Run:
    def __init__(self, job: AnyJob, thread: ThreadPoolExecutor) -> None:
        self.job = job
        self.cancelled = False
        self.progress = (0.0, "")
        self.ticks = 0
        self.future: Future[Any] = thread.submit(job.work, self._report)

    def _report(self, share: float, step: str) -> None:
        if self.cancelled:
            raise _CancelledError
        self.progress = (share, step)


class BackgroundTask:
    def __init__(self, messages: Messages, on_ended: Action, is_held: Callable[[], bool]) -> None:
        """`on_ended` follows each job, even a refused or cancelled one. No job begins or ends while `is_held`."""
        self._messages, self._on_ended, self._is_held = messages, on_ended, is_held
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Callable[[], AnyJob | None]] = deque()
        self._run: _Run | None = None
        self._bar = qt.QProgressBar()
        self.cancel_button = button(_("Cancel"), _("Stop, and leave the scene as it is."), self.cancel)
        self.widget = row(self._bar, self.cancel_button, stretch=0)
        self.widget.hide()
        self._timer = qt.QTimer()
        self._timer.interval = 1
        self._timer.connect("timeout()", self._tick)

    @property
    def busy(self) -> bool:
        return self._run is not None or bool(self._waiting)

    def enqueue(self, make: Callable[[], AnyJob | None]) -> None:
        """The job is made when its turn comes, from the scene as it is then."""
        self._waiting.append(make)
        self._timer.start()

    def start(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        self.enqueue(lambda: Job(title, work, done))

    def cancel(self) -> None:
        """With all that waits."""
        self._waiting.clear()
        if self._run is not None:
            self._run.cancelled = True
        self.widget.hide()

    def _tick(self) -> None:
        if self._is_held():
            return
        if (run := self._run) is None:
            self._begin()
        elif wait([run.future], WAIT_S).done:
            self._finish(run)
        elif not run.cancelled:
            share, step = run.progress
            run.ticks += 1
            self._bar.value, self._bar.format = round(100 * share), step or run.job.title
            self.cancel_button.enabled = run.job.cancellable
            self.widget.visible = run.ticks >= SHOW_AFTER_TICKS

    def _begin(self) -> None:
        if not self._waiting:
            self._timer.stop()
            return
        with self._messages.reporting():
            if job := self._waiting.popleft()():
                self._run = _Run(job, self._thread)
        if self._run is None:
            self._on_ended()

    def _finish(self, run: _Run) -> None:
        self._run = None
        self.widget.hide()
        if not run.cancelled:
            with self._messages.reporting():
                run.job.done(run.future.result())
        self._on_ended()


class Derived:
    """Something to show that is slow to work out, and so is made on the task whenever its source has changed."""

    def __init__(self, task: BackgroundTask, title: str) -> None:
        self._task, self._title = task, title
        self._wanted: object = None
        self._begun: object = None

    def update(self, source: object, work: Callable[[], T], show: Callable[[T], object]) -> None:
        """Call it at every refresh. What comes too late for its source is dropped, and what is refused not retried."""

        def job() -> AnyJob:
            self._begun = source
            return Job(self._title, lambda _progress: work(), done, cancellable=False)

        def done(made: T) -> None:
            if source == self._wanted:
                show(made)
            else:
                self._begun = None

        self._wanted = source
        if source != self._begun and not self._task.busy:
            self._task.enqueue(job)

    def forget(self) -> None:
        self._wanted = self._begun = None
