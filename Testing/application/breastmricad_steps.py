"""What BreastMRICAD's tests and its tutorial do again and again."""

import numpy as np
import qt
import slicer

from application.driving import choose_effect, choose_node, click, drag, open_module, press, settle
from breastcad.image import as_point
from breastcad.mri.phantom import make_phantom
from breastcad_slicer.scene.segments import fingerprint
from breastcad_slicer.scene.volumes import add_study

SMALL_STUDY = make_phantom(spacing_mm=(2.0, 2.0, 2.5)).study


def open_phantom():
    """Coarser than the sample data, which the tutorial follows, and so quicker."""
    return choose_study(add_study(slicer.mrmlScene, SMALL_STUDY, "Phantom"))


def choose_study(volume):
    panel = open_module("BreastMRICAD")
    choose_node(panel.chooser.selector, volume)
    settle(panel)
    return panel


def analyse(panel):
    press(panel.analyse_button)
    settle(panel)
    return panel


def findings(panel):
    return list(panel.view.findings(panel.model).values())


def outlines(panel):
    return sorted(fingerprint(finding.region) for finding in findings(panel))


def middle(finding):
    return as_point(np.round(finding.region.centroid))


def choose_row(panel, row):
    table = panel.table.widget
    _click_on(table.viewport(), table.visualItemRect(table.item(row, 1)).center())
    settle(panel)


def add_by_click(panel, view_name, pixel):
    if not panel.add_button.checked:
        press(panel.add_button)
    click(view_name, panel.view.volume, pixel)
    settle(panel)


def use_editor(panel, button):
    panel.corrections.collapsed = False
    choose_effect(panel.editor, button)
    settle(panel)


def stroke(panel, view_name, pixels):
    drag(view_name, panel.view.volume, pixels)
    settle(panel)


def tick(panel, box):
    """On the box itself, since a click on the empty space beside its text does nothing."""
    _click_on(box, qt.QPoint(6, box.height // 2))
    settle(panel)


def _click_on(widget, point):
    for kind, buttons in (
        (qt.QEvent.MouseButtonPress, qt.Qt.LeftButton),
        (qt.QEvent.MouseButtonRelease, qt.Qt.NoButton),
    ):
        event = qt.QMouseEvent(kind, qt.QPointF(point), qt.Qt.LeftButton, buttons, qt.Qt.NoModifier)
        qt.QApplication.sendEvent(widget, event)
