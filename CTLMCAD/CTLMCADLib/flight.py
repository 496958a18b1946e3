"""Moving the 3D view's camera smoothly, so that the user keeps their bearings."""

import time

import numpy as np
import qt

from breastcad.image import Array
from breastcad_slicer.panels.three_d import view_node, view_widget

FLIGHT_S = 0.4
FRAME_MS = 15


class Flight:
    """It goes by the clock, so a slow renderer draws fewer steps and takes no longer."""

    def __init__(self) -> None:
        self._path = np.zeros((2, 4))
        """The focal point and the half height of the view, at the start and at the end."""
        self._started_s = 0.0
        self._timer = qt.QTimer()
        self._timer.interval = FRAME_MS
        self._timer.connect("timeout()", self._step)

    @property
    def busy(self) -> bool:
        return self._timer.active

    def start(self, centre: Array, radius_mm: float) -> None:
        """Until a ball of this radius about `centre`, in world RAS, fills the view. The camera does not turn."""
        if view_widget() is None:
            return
        view = view_widget().threeDView()
        camera, half_height = view.cameraNode(), radius_mm * max(view.height / max(view.width, 1), 1)
        self._path = np.array([[*camera.GetFocalPoint(), camera.GetParallelScale()], [*centre, half_height]])
        self._started_s = time.monotonic()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _step(self) -> None:
        share, node = min((time.monotonic() - self._started_s) / FLIGHT_S, 1), view_node()
        if share == 1:
            self.stop()
        eased = share**2 * (3 - 2 * share)
        *focus, half_height = ((1 - eased) * self._path[0] + eased * self._path[1]).tolist()
        camera = view_widget().threeDView().cameraNode()
        camera.SetPosition((np.subtract(camera.GetPosition(), camera.GetFocalPoint()) + focus).tolist())
        camera.SetFocalPoint(focus)
        node.SetFieldOfView(half_height)
        camera.SetParallelScale(half_height)
        camera.ResetClippingRange()
