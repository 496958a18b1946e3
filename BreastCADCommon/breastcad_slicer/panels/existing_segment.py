"""The section that scores a segment or a mask that was drawn elsewhere."""

from functools import partial

import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Region
from breastcad.io import read_masks
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.study_chooser import ask_for_files, holder_of
from breastcad_slicer.panels.widgets import ask_which, button, folded_section, row
from breastcad_slicer.scene import jobs


class ExistingSegment:
    def __init__(self, controller: AnyController) -> None:
        self._controller = controller
        self.selector = slicer.qMRMLSegmentSelectorWidget()
        self.selector.noneEnabled = True
        self.selector.setMRMLScene(slicer.mrmlScene)
        tip = _("Add a copy of this segment as a finding. The segment itself is not changed.")
        self.button = button(_("Score this segment"), tip, controller.action(self._pressed))
        tip = _("Read a mask as the breastcad command does. Each lesion in it becomes a finding.")
        self.mask_button = button(_("Score a mask file..."), tip, controller.action(self._ask_for_mask))
        self.widget = folded_section(_("Score an existing segment"), self.selector, row(self.button, self.mask_button))

    def _pressed(self) -> None:
        segmentation, segment_id = self.selector.currentNode(), self.selector.currentSegmentID()
        if segmentation is None or not segment_id:
            raise InputError(_("Choose a segmentation and one of its segments first."))
        self._controller.run(partial(jobs.copying, self._controller.review, segmentation, segment_id))

    def _ask_for_mask(self) -> None:
        controller = self._controller
        images = {image.volume.GetName(): image for image in controller.review.images}
        if not images:
            raise InputError(_("Choose the study first, and then its mask."))
        # Views of one size would all fit it.
        image = ask_which(self.widget, _("On which image was the mask drawn?"), images)
        if image is None or (source := ask_for_files(self.widget)) is None:
            return
        path, grid = holder_of(source), image.study.image

        def add(outlines: tuple[Region, ...]) -> None:
            controller.run(partial(jobs.adding, controller.review, {image: Request(outlines=outlines)}))

        controller.task.start(_("Reading the mask"), lambda _progress: read_masks(path, grid), add)
