"""What CTLMCAD's tests and its tutorial do again and again."""

import numpy as np
import qt
import slicer
from PIL import Image as Pillow

from application.driving import drag_on, grab, settle, wait_until
from application.steps import middle
from breastcad_slicer.scene.geometry import to_world


def beside_from_the_front(lesion, others):
    """The object that is least likely to hide the lesion, or be hidden by it."""
    return max(others, key=lambda each: np.hypot(*np.subtract(middle(each), lesion.region.centroid)[:2]))


def three_d_view():
    return slicer.app.layoutManager().threeDWidget(0).threeDView()


def in_three_d(volume, pixel):
    """Where a voxel is drawn, in the coordinates of the 3D view's widget."""
    view = three_d_view()
    renderer = view.renderWindow().GetRenderers().GetFirstRenderer()
    renderer.SetWorldPoint(*to_world(volume, pixel), 1)
    renderer.WorldToDisplay()
    x, y, _ = np.array(renderer.GetDisplayPoint()) / view.devicePixelRatioF()
    return qt.QPoint(round(x), view.height - 1 - round(y))


def click_in_three_d(panel, pixel):
    drag_on(three_d_view(), [in_three_d(panel.review.images[0].volume, pixel)])
    land(panel)


def land(panel):
    wait_until(lambda: not panel.views.flight.busy)
    settle(panel)


def turn(panel, right, down):
    land(panel)
    start = three_d_view().rect.center()
    drag_on(three_d_view(), [start, qt.QPoint(start.x() + right, start.y() + down)])
    settle(panel)


def rendered(folder):
    """The 3D view's picture, `[y, x, colour]`."""
    grab(three_d_view()).save(str(folder / "view.png"))
    return np.asarray(Pillow.open(folder / "view.png").convert("RGB")).astype(int)


def slide(panel, slider, value):
    """Type into a slider's number box."""
    field = slider.widget.findChild(qt.QLineEdit)
    field.setFocus()
    field.selectAll()
    for key, letters in (*((0, digit) for digit in str(value)), (qt.Qt.Key_Return, "\r")):
        qt.QApplication.sendEvent(field.parent(), qt.QKeyEvent(qt.QEvent.KeyPress, key, qt.Qt.NoModifier, letters))
    settle(panel)


def drag_handle(slider, start, end):
    """Between these shares of a slider's length."""
    margin = 7
    points = [qt.QPointF(margin + share * (slider.width - 2 * margin), slider.height / 2) for share in (start, end)]
    for kind, point, buttons in (
        (qt.QEvent.MouseButtonPress, points[0], qt.Qt.LeftButton),
        (qt.QEvent.MouseMove, points[1], qt.Qt.LeftButton),
        (qt.QEvent.MouseButtonRelease, points[1], qt.Qt.NoButton),
    ):
        event = qt.QMouseEvent(kind, point, qt.Qt.LeftButton, buttons, qt.Qt.NoModifier)
        qt.QApplication.sendEvent(slider.findChild(qt.QSlider), event)


def write_green_pictures(folder, study):
    """As a workstation might export it: from the nipple, mirrored, and with no spacing."""
    folder.mkdir()
    for number, plane in enumerate(study.image.array[::-1, :, ::-1], start=1):
        Pillow.fromarray(np.stack([0 * plane, plane, 0 * plane], axis=-1)).save(folder / f"slice{number}.tif")
