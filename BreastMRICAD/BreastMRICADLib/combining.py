"""Asks which volumes of the scene are a study's phases, and in which order."""

import re
from collections.abc import Sequence

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad_slicer.panels.widgets import Widget, button, label, row
from breastcad_slicer.scene import Node

SAME_FIELD_MM = 5.0


def ask_for_phases(parent: Widget, chosen: Node) -> list[Node]:
    """In time order; empty if the user cancels. Volumes that cover the chosen one's field are ticked to begin with."""
    volumes = [
        node
        for node in slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
        if node.GetClassName() == "vtkMRMLScalarVolumeNode" and node.GetImageData() and not node.GetHideFromEditors()
    ]
    if len(volumes) < 2:
        raise InputError(_("The scene holds no other volume; load the other phases first, or open all their files."))
    listed = _volume_list(sorted(volumes, key=_natural_order), chosen)
    dialog = qt.QDialog(parent)
    dialog.windowTitle = _("Phases of one study")
    answers = qt.QDialogButtonBox()
    answers.standardButtons = qt.QDialogButtonBox.Ok | qt.QDialogButtonBox.Cancel
    answers.connect("accepted()", dialog, "accept()")
    answers.connect("rejected()", dialog, "reject()")
    earlier = button(_("Earlier"), _("Move the chosen volume up."), lambda: _move(listed, -1))
    later = button(_("Later"), _("Move the chosen volume down."), lambda: _move(listed, 1))
    layout = qt.QVBoxLayout(dialog)
    layout.addWidget(label(_("Tick the phases, and put them in time order, with the one before contrast first.")))
    layout.addWidget(listed)
    layout.addWidget(row(earlier, later, answers, stretch=2))
    items = map(listed.item, range(listed.count)) if dialog.exec_() else ()
    ticked = [item.data(qt.Qt.UserRole) for item in items if item.checkState() == qt.Qt.Checked]
    dialog.deleteLater()
    return list(map(slicer.mrmlScene.GetNodeByID, ticked))


def _volume_list(volumes: Sequence[Node], chosen: Node) -> Widget:
    listed = qt.QListWidget()
    listed.dragDropMode = qt.QAbstractItemView.InternalMove
    for volume in volumes:
        item = qt.QListWidgetItem(volume.GetName())
        item.setData(qt.Qt.UserRole, volume.GetID())
        alike = np.allclose(_bounds(volume), _bounds(chosen), rtol=0, atol=SAME_FIELD_MM)
        item.setCheckState(qt.Qt.Checked if alike else qt.Qt.Unchecked)
        listed.addItem(item)
    return listed


def _bounds(volume: Node) -> list[float]:
    bounds = [0.0] * 6
    volume.GetRASBounds(bounds)
    return bounds


def _natural_order(volume: Node) -> tuple[bool, list[str]]:
    """A name such as "pre" first, and 2 before 10."""
    name = volume.GetName().casefold()
    return not re.search(r"(?<![a-z])pre", name), [part.zfill(12) for part in re.split(r"(\d+)", name)]


def _move(listed: Widget, step: int) -> None:
    place = listed.currentRow
    if place >= 0 and 0 <= place + step < listed.count:
        listed.insertItem(place + step, listed.takeItem(place))
        listed.currentRow = place + step
