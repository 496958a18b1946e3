"""Using Slicer as a person does: with the mouse, the keyboard and the file dialogs."""

import time

import ctk
import numpy as np
import qt
import slicer

from breastcad_slicer.scene.geometry import to_array, to_world, transformed

PATIENCE_S = 120
LARGEST_SCREENSHOT_BYTES = 300_000


def open_module(name):
    """Returns its panel."""
    slicer.util.selectModule(name)
    panel = slicer.util.getModuleWidget(name).panel
    settle(panel)
    return panel


def load_sample(name):
    """Press its button in the Sample Data module. Returns the panel that this opens."""
    slicer.util.selectModule("SampleData")
    press(slicer.util.findChild(slicer.util.getModuleWidget("SampleData").parent, f"{name}PushButton"))
    return open_module(slicer.util.selectedModule())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        slicer.app.processEvents()
        time.sleep(0.002)


def settle(panel=None):
    """Let layouts, renders, and the tasks and rescoring of the panel, or else of the open one, come to an end."""
    panel = panel or getattr(slicer.util.getModuleWidget(slicer.util.selectedModule()), "panel", None)
    for _ in range(3):
        slicer.app.processEvents()
        wait_until(lambda: panel is None or not panel.controller.busy)
        time.sleep(0.01)


def press(button):
    assert button.enabled
    assert button.height, "it lies in a folded section"
    click_on(button, button.rect.center())


def type_into(field, text):
    """Replace a line edit's text, and press Enter."""
    field.setFocus()
    field.selectAll()
    for key, letters in ((0, text), (qt.Qt.Key_Return, "\r")):
        qt.QApplication.sendEvent(field, qt.QKeyEvent(qt.QEvent.KeyPress, key, qt.Qt.NoModifier, letters))
    settle()


def choose(combo, index):
    """An item of a plain combo box."""
    combo.currentIndex = index
    combo.activated(index)


def choose_node(selector, node):
    """The selector does this by pressing Enter on the item, as a user would."""
    selector.setCurrentNode(node)


def answer_file_dialog(path):
    """Call before pressing the button that opens the dialog."""

    def answer():
        dialog = qt.QApplication.activeModalWidget()
        if dialog is None:
            qt.QTimer.singleShot(20, answer)
        else:
            dialog.findChild(qt.QLineEdit, "fileNameEdit").text = str(path)
            dialog.accept()

    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    qt.QTimer.singleShot(0, answer)


def open_path(panel, chooser, path):
    """Through the chooser's Open menu."""
    answer_file_dialog(path)
    chooser.open_button.menu().actions()[0 if path.is_dir() else 1].trigger()
    settle(panel)


def on_screen(view_name, volume, pixel):
    """Where a pixel of a volume is drawn, in the coordinates of the slice view's widget."""
    widget = slicer.app.layoutManager().sliceWidget(view_name)
    x, y, _ = transformed(np.linalg.inv(to_array(widget.mrmlSliceNode().GetXYToRAS())), to_world(volume, pixel))
    view = widget.sliceView()
    ratio = view.devicePixelRatioF()
    point = qt.QPoint(round(x / ratio), view.height - 1 - round(y / ratio))
    assert view.rect.contains(point), f"{pixel} is not visible in the {view_name} view"
    return point


def click(view_name, volume, pixel):
    drag(view_name, volume, [pixel])


def drag(view_name, volume, pixels):
    """With the left button down through these pixels: a paint stroke, or moving a point."""
    settle()
    points = [on_screen(view_name, volume, pixel) for pixel in pixels]
    drag_on(slicer.app.layoutManager().sliceWidget(view_name).sliceView(), points)


def click_on(widget, point):
    _mouse(widget, qt.QEvent.MouseButtonPress, point, qt.Qt.LeftButton, qt.Qt.LeftButton)
    _mouse(widget, qt.QEvent.MouseButtonRelease, point, qt.Qt.LeftButton, qt.Qt.NoButton)


def drag_on(view, points):
    """The same in any slice or 3D view, through `QPoint`s. The events take the way that the window system's do."""
    target = view.VTKWidget()
    qt.QApplication.sendEvent(target, qt.QEvent(qt.QEvent.Enter))
    _mouse(target, qt.QEvent.MouseMove, points[0], qt.Qt.NoButton, qt.Qt.NoButton)
    _mouse(target, qt.QEvent.MouseButtonPress, points[0], qt.Qt.LeftButton, qt.Qt.LeftButton)
    for point in points[1:]:
        slicer.app.processEvents()
        _mouse(target, qt.QEvent.MouseMove, point, qt.Qt.NoButton, qt.Qt.LeftButton)
    slicer.app.processEvents()
    _mouse(target, qt.QEvent.MouseButtonRelease, points[-1], qt.Qt.LeftButton, qt.Qt.NoButton)
    qt.QApplication.sendEvent(target, qt.QEvent(qt.QEvent.Leave))


def shown(panel):
    """The findings table as the user reads it."""
    table = panel.table.widget
    columns = [column for column in range(table.columnCount) if not table.isColumnHidden(column)]
    return [[table.item(row, column).text() for column in columns] for row in range(table.rowCount)]


def beside(pixel, right=0, down=0):
    return pixel[0] + right, pixel[1] + down, pixel[2]


def save_and_reopen(path):
    assert slicer.util.saveScene(str(path))
    slicer.mrmlScene.Clear()
    settle()
    slicer.util.loadScene(str(path))


def render_three_d(enabled):
    """Without a graphics card each frame takes seconds, so it is drawn only when a test looks at it."""
    layout = slicer.app.layoutManager()
    for number in range(layout.threeDViewCount):
        layout.threeDWidget(number).threeDView().renderEnabled = enabled


def paint_window(enabled):
    """Without a graphics card, painting would take most of a test's time. So it too waits until the test looks."""
    window = slicer.util.mainWindow()
    if window.updatesEnabled != enabled:
        # A change of layout would leave its viewport disabled for good.
        window.updatesEnabled = slicer.app.layoutManager().viewport().updatesEnabled = enabled
        slicer.app.setRenderPaused(not enabled)


def grab(widget, three_d=True):
    settle()
    was_painting = slicer.util.mainWindow().updatesEnabled
    paint_window(True)
    render_three_d(three_d)
    slicer.util.forceRenderAllViews()
    render_three_d(False)
    picture = ctk.ctkWidgetsUtils.grabWidget(widget)
    paint_window(was_painting)
    return picture


def save_screenshot(path, widget=None):
    """A .png of a panel, or a .jpg of the window down to its status bar, whose images would make a PNG too large."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = grab(widget or slicer.util.mainWindow())
    if widget is None:
        picture = picture.copy(0, 0, picture.width(), slicer.util.mainWindow().statusBar().y)
    assert picture.save(str(path), path.suffix[1:], 88 if path.suffix == ".jpg" else -1)
    assert path.stat().st_size < LARGEST_SCREENSHOT_BYTES
    return path


def _mouse(widget, kind, point, button, buttons):
    qt.QApplication.sendEvent(widget, qt.QMouseEvent(kind, qt.QPointF(point), button, buttons, qt.Qt.NoModifier))
