"""What a user does again and again, in any of the panels. Each step waits until the panel has come to rest."""

import numpy as np
import qt
import slicer

from application.driving import answer_file_dialog, click, click_on, drag, open_module, press, settle
from breastcad.image import as_point


def sample(module):
    panel = open_module(module)
    push(panel, panel.commands.sample_button)
    return panel


def show(module, *studies):
    panel = open_module(module)
    panel.controller.show_studies(studies, "Phantom")
    settle(panel)
    return panel


def push(panel, button):
    press(button)
    settle(panel)


def tick(panel, box):
    """On the box itself, since a click on the empty space beside its text does nothing."""
    click_on(box, qt.QPoint(6, box.height // 2))
    settle(panel)


def analyse(panel):
    push(panel, panel.commands.analyse_button)
    return panel


def undo(panel):
    push(panel, panel.finding_tools.undo_button)


def findings(panel):
    return list(panel.review.findings.values())


def outlines(panel):
    return sorted(panel.review.outline(key).fingerprint for key in panel.review.findings)


def middle(finding):
    """The voxel of its outline that is nearest the centroid."""
    voxels = finding.region.points
    return as_point(voxels[np.linalg.norm(voxels - finding.region.centroid, axis=1).argmin()])


def choose_row(panel, row):
    table = panel.table.widget
    table.scrollToItem(table.item(row, 0))
    click_on(table.viewport(), table.visualItemRect(table.item(row, 0)).center())
    settle(panel)


def volume_in(view_name):
    return slicer.app.layoutManager().sliceWidget(view_name).sliceLogic().GetBackgroundLayer().GetVolumeNode()


def add_by_click(panel, view_name, pixel):
    if not panel.pointer.add_button.checked:
        push(panel, panel.pointer.add_button)
    click(view_name, volume_in(view_name), pixel)
    settle(panel)


def use_effect(panel, name):
    """ "NULL" puts the effect down."""
    panel.editor.widget.collapsed = False
    settle(panel)
    push(panel, panel.editor.widget.findChild(qt.QToolButton, name))


def stroke(panel, view_name, pixels):
    drag(view_name, volume_in(view_name), pixels)
    settle(panel)


def export(panel, parent):
    """Returns the new folder."""
    answer_file_dialog(parent)
    push(panel, panel.export.files_button)
    return panel.export.folder


def view_of(image):
    """The name of the slice view that shows it."""
    layout, display = slicer.app.layoutManager(), image.segmentation.node.GetDisplayNode()
    names = (name for name in layout.sliceViewNames() if layout.sliceWidget(name).visible)
    return next(name for name in names if display.IsDisplayableInView(f"vtkMRMLSliceNode{name}"))
