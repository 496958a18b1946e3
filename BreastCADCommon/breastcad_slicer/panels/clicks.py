"""Mouse clicks in the slice views."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer

from breastcad.image import Point, as_point
from breastcad_slicer.panels.widgets import Widget

DRAG_PIXELS = 4

Listener = Callable[[str, Point], None]


class SliceClicks:
    """Reports left clicks as a view's name and a position in world RAS.

    Drags, clicks on a markup, and clicks made while Slicer places points or adjusts the window are not reported.
    """

    def __init__(self, on_click: Listener, on_press: Listener = lambda _view, _world: None) -> None:
        """`on_press` hears of the button going down, before a Segment Editor effect starts its stroke."""
        self._on_press = on_press
        self._on_click = on_click
        self._observers: list[tuple[Any, int]] = []
        self._widgets: list[Widget] = []
        self._cross_shown = False
        self._pressed_at: tuple[int, int] | None = None

    def listen(self, view_names: tuple[str, ...] = ("Red", "Yellow", "Green")) -> None:
        self.stop()
        layout = slicer.app.layoutManager()
        for name in view_names if layout else ():
            widget = layout.sliceWidget(name)
            self._widgets.append(widget)
            interactor = widget.sliceView().interactor()
            # Ahead of the Segment Editor and the markups, which keep the events that they handle to themselves.
            for event, slot in (("LeftButtonPressEvent", self._press), ("LeftButtonReleaseEvent", self._release)):
                self._observers.append((interactor, interactor.AddObserver(event, partial(slot, widget), 2.0)))

    def stop(self) -> None:
        self.show_cross(False)
        for interactor, observer in self._observers:
            interactor.RemoveObserver(observer)
        self._observers, self._widgets = [], []

    def show_cross(self, shown: bool) -> None:
        """A cross for a cursor tells the user that a click will mark something."""
        if shown == self._cross_shown:
            return
        self._cross_shown = shown
        cursor = qt.QCursor(qt.Qt.CrossCursor) if shown else qt.QCursor()
        for widget in self._widgets:
            widget.sliceView().setViewCursor(cursor)
            widget.sliceView().setDefaultViewCursor(cursor)

    def _press(self, widget: Widget, interactor: Any, _event: str) -> None:
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        self._pressed_at = None
        if interaction.GetCurrentInteractionMode() == interaction.ViewTransform:
            self._pressed_at = None if _over_markup() else interactor.GetEventPosition()
            self._on_press(widget.sliceViewName, _world(widget, interactor.GetEventPosition()))

    def _release(self, widget: Widget, interactor: Any, _event: str) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        x, y = interactor.GetEventPosition()
        if pressed_at is None or max(abs(x - pressed_at[0]), abs(y - pressed_at[1])) > DRAG_PIXELS:
            return
        self._on_click(widget.sliceViewName, _world(widget, pressed_at))


def _world(widget: Widget, position: tuple[int, int]) -> Point:
    return as_point(widget.mrmlSliceNode().GetXYToRAS().MultiplyPoint((*position, 0.0, 1.0)))


def _over_markup() -> bool:
    displays = slicer.util.getNodesByClass("vtkMRMLMarkupsDisplayNode")
    return any(display.HasActiveComponent() for display in displays)
