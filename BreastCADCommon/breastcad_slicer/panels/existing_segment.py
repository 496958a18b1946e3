"""The section that scores a segment drawn elsewhere."""

from functools import partial

import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import button, folded_section
from breastcad_slicer.scene import jobs


class ExistingSegment:
    def __init__(self, controller: AnyController) -> None:
        self._controller = controller
        self.selector = slicer.qMRMLSegmentSelectorWidget()
        self.selector.noneEnabled = True
        self.selector.setMRMLScene(slicer.mrmlScene)
        tip = _("Add a copy of this segment as a finding. The segment itself is not changed.")
        self.button = button(_("Score this segment"), tip, controller.action(self._pressed))
        self.widget = folded_section(_("Score an existing segment"), self.selector, self.button)

    def _pressed(self) -> None:
        segmentation, segment_id = self.selector.currentNode(), self.selector.currentSegmentID()
        if segmentation is None or not segment_id:
            raise InputError(_("Choose a segmentation and one of its segments first."))
        self._controller.run(partial(jobs.copying, self._controller.review, segmentation, segment_id))
