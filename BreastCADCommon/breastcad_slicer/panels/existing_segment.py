"""The section that scores a segment drawn elsewhere."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.widgets import button, folded_section
from breastcad_slicer.scene import Node


class ExistingSegment:
    def __init__(self, panel: Panel[Any], score: Callable[[Node, str], None]) -> None:
        self._score = score
        self.selector = slicer.qMRMLSegmentSelectorWidget()
        self.selector.noneEnabled = True
        self.selector.setMRMLScene(slicer.mrmlScene)
        tip = _("Add a copy of this segment as a finding. The segment itself is not changed.")
        self.button = button(_("Score this segment"), tip, panel.action(self._pressed))
        self.widget = folded_section(_("Score an existing segment"))
        self.widget.layout().addRow(self.selector)
        self.widget.layout().addRow(self.button)

    def _pressed(self) -> None:
        if self.selector.currentNode() is None or not self.selector.currentSegmentID():
            raise InputError(_("Choose a segmentation and one of its segments first."))
        self._score(self.selector.currentNode(), self.selector.currentSegmentID())
