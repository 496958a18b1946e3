"""Mouse clicks in the 3D view."""

from collections.abc import Callable
from typing import Any

import numpy as np
import slicer

from breastcad.image import Array
from breastcad_slicer.panels.clicks import DRAG_PIXELS
from breastcad_slicer.panels.three_d import view_node


class RayClicks:
    """Reports a left click, but no drag, as the line of sight through it: a point and a unit vector in world RAS."""

    def __init__(self, on_click: Callable[[Array, Array], None]) -> None:
        self._on_click = on_click
        self._view: Any = None
        self._observers: list[int] = []
        self._pressed_at: tuple[int, int] | None = None

    def listen(self) -> None:
        self.stop()
        if (node := view_node()) is None or (widget := slicer.app.layoutManager().viewWidget(node)) is None:
            return
        self._view = widget.threeDView()
        slots = {"LeftButtonPressEvent": self._press, "LeftButtonReleaseEvent": self._release}
        self._observers = [self._view.interactor().AddObserver(event, slot, 2.0) for event, slot in slots.items()]

    def stop(self) -> None:
        for observer in self._observers:
            self._view.interactor().RemoveObserver(observer)
        self._view, self._observers = None, []

    def _press(self, interactor: Any, _event: str) -> None:
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        viewing = interaction.GetCurrentInteractionMode() == interaction.ViewTransform
        self._pressed_at = interactor.GetEventPosition() if viewing else None

    def _release(self, interactor: Any, _event: str) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None or np.abs(np.subtract(interactor.GetEventPosition(), pressed_at)).max() > DRAG_PIXELS:
            return
        renderer = self._view.renderWindow().GetRenderers().GetFirstRenderer()
        near, far = (_world(renderer, *pressed_at, depth) for depth in (0, 1))
        self._on_click(near, (far - near) / np.linalg.norm(far - near))


def _world(renderer: Any, x: int, y: int, depth: float) -> Array:
    renderer.SetDisplayPoint(x, y, depth)
    renderer.DisplayToWorld()
    return np.array(renderer.GetWorldPoint()[:3])
