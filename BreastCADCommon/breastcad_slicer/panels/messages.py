"""The one line in which a panel says what went wrong, instead of a pop-up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import qt
import slicer

from breastcad.errors import InputError
from breastcad_slicer.panels.widgets import Action, label, row, scroll_to

ICON_PIXELS = 16


class Messages:
    def __init__(self) -> None:
        icon = qt.QLabel()
        icon.setPixmap(slicer.app.style().standardIcon(qt.QStyle.SP_MessageBoxWarning).pixmap(ICON_PIXELS))
        self._label = label()
        self.widget = row(icon, self._label, stretch=1)
        self._refusal = ""
        self._standing = ""
        self._show()

    @property
    def text(self) -> str:
        return self._refusal or self._standing

    def refuse(self, sentence: str) -> None:
        """Say why the user's last action was not done. The next action clears it."""
        self._refusal = sentence
        self._show()
        if sentence:
            scroll_to(self.widget)

    def set_standing(self, sentence: str) -> None:
        """Say what is wrong with the scene as it is. It stays until it is set again."""
        self._standing = sentence
        self._show()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show an `InputError`, and let bugs propagate."""
        try:
            yield
        except InputError as error:
            self.refuse(str(error))

    def guarded(self, action: Action) -> Callable[..., None]:
        """The action as a slot that reports refusals, and ignores the signal's arguments."""

        def slot(*_arguments: object) -> None:
            self.refuse("")
            with self.reporting():
                action()

        return slot

    def _show(self) -> None:
        self._label.text = self.text
        self.widget.visible = bool(self.text)
