"""A running `breastcad` command: its progress, Cancel, and how it ended."""

import logging
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad_slicer.command import Command, Ending, Step
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import Action, Widget, button, column, label, row

POLL_MS = 200
FAILURE_LINES = 4


class CohortRun:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._done: Callable[[], None] = lambda: None
        self._next: Action = lambda: None
        self._prefix = ""
        self.command: Command | None = None
        self.blocks: list[Widget] = []
        """Widgets that are disabled while a command runs."""
        self.bar = qt.QProgressBar()
        self.cancel_button = button(_("Cancel"), _("Stop. Finished cases are kept for the next run."), self._cancel)
        self._progress = row(self.bar, self.cancel_button, stretch=0)
        self.summary = label()
        self.next_button = button("", "", messages.guarded(lambda: self._next()))
        self.failures = qt.QPlainTextEdit()
        self.failures.readOnly = True
        self.failures.setFixedHeight((FAILURE_LINES + 1) * qt.QFontMetrics(self.failures.font).lineSpacing())
        self.widget = column(self._progress, self.summary, self.failures, self.next_button)
        self._timer = qt.QTimer()
        self._timer.interval = POLL_MS
        self._timer.connect("timeout()", self._poll)
        self.clear()

    def start(self, arguments: Sequence[str], folder: Path, done: Callable[[], None]) -> None:
        """`done` follows if the command gets to its end, even if some cases failed. Paths are shown from `folder`."""
        logging.info("Running: breastcad %s", shlex.join(arguments))
        self.clear()
        self.command, self._done, self._prefix = Command(arguments), done, f"{folder}{os.sep}"
        self._show_step(None)
        self._show_running(True)
        self._timer.start()

    def offer(self, text: str, tip: str, action: Action) -> None:
        """The button for what to do with the result."""
        self.next_button.text, self.next_button.toolTip, self._next = text, tip, action
        self.next_button.show()

    def clear(self) -> None:
        """End the command if one runs, and show nothing."""
        self._timer.stop()
        if self.command is not None:
            self.command.close()
        self.command = None
        self._show_running(False)
        self._show_ending(Ending((), ()))
        self.next_button.hide()

    def say(self, text: str) -> None:
        """In place of the last run's ending."""
        self.clear()
        self._show_ending(Ending((text,), ()))

    def _cancel(self) -> None:
        self.say(_("Cancelled. Press the same button again to resume."))

    def _poll(self) -> None:
        assert self.command
        if self.command.running:
            self._show_step(self.command.step)
            return
        with self._messages.reporting():
            try:
                ending, log = self.command.ending(), self.command.log
            finally:
                self.clear()
            if ending is None:
                logging.warning("breastcad stopped unexpectedly:\n%s", log)
                raise InputError(_("The run stopped unexpectedly; see View, Error Log. The same button resumes it."))
            self._show_ending(ending)
            self._done()

    def _show_running(self, running: bool) -> None:
        self._progress.visible = running
        for widget in self.blocks:
            widget.enabled = not running

    def _show_step(self, step: Step | None) -> None:
        if step is None:
            self.bar.setRange(0, 0)
            self.bar.format = ""
            return
        text = _("{step}: {done} of {total}, {time} left") if step.time_left else _("{step}: {done} of {total}")
        self.bar.setRange(0, step.total)
        self.bar.value = step.done
        self.bar.format = text.format(step=step.name, done=step.done, total=step.total, time=step.time_left)

    def _show_ending(self, ending: Ending) -> None:
        failed = _("Cases that failed: {count}").format(count=len(ending.failed_cases)) if ending.failed_cases else ""
        self.summary.text = "\n".join(filter(None, (*ending.said, failed))).replace(self._prefix, "")
        self.summary.visible = bool(self.summary.text)
        self.failures.plainText = "\n".join(ending.failed_cases).replace(self._prefix, "")
        self.failures.visible = bool(ending.failed_cases)
