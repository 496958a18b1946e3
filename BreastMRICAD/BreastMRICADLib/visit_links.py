"""Which place in one visit is which in another, for linking the views and carrying the reader's boxes."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import qt
from slicer.i18n import tr as _

from breastcad.findings import Analysis, Progress
from breastcad.image import Array
from breastcad.mri.followup.alignment import Alignment, align
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed
from breastcad_slicer.scene.job import AnyJob, Job
from BreastMRICADLib.ftv_boxes import carry_boxes
from BreastMRICADLib.logic import DceVolume, MriChoices


class VisitLinks:
    """Visits are counted as the review's images are, from the latest."""

    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self._backwards: Sequence[Alignment] = ()
        """From each visit to the one before it."""
        self._made_from: object = None
        controller.updated.connect(self._update)

    @property
    def is_ready(self) -> bool:
        return bool(self._backwards) and self._made_from == self._revisions()

    def carried(self, start: int, end: int, world: Array) -> Array:
        """A point of one visit in another, both in the RAS of the views."""
        chain = Alignment.chained(self._backwards[min(start, end) : max(start, end)])
        points_mm = transformed(RAS_TO_LPS, [world])
        return transformed(RAS_TO_LPS, (chain if start < end else chain.inverse)(points_mm))[0]

    def _revisions(self) -> object:
        return [DceVolume(image.volume).revision for image in self._review.images]

    def _update(self) -> None:
        images = self._review.images
        if self.is_ready:
            for later in reversed(range(len(images) - 1)):
                if carry_boxes(images[later + 1].volume, images[later].volume, partial(self.carried, later + 1, later)):
                    qt.QTimer.singleShot(0, self._controller.refresh_soon)
        elif self._made_from != self._revisions() and self._analyses() and not self._controller.task.busy:
            self._controller.task.enqueue(self._job)

    def _analyses(self) -> list[Analysis]:
        """Empty unless every visit has been measured."""
        images = self._review.images
        measured = [image.measured.analysis for image in images if image.measured and not image.measured.problem]
        return measured if len(measured) == len(images) > 1 and self._review.is_measured else []

    def _job(self) -> AnyJob:
        analyses = self._analyses()
        # Noted now, so that visits which cannot be aligned are not tried over and over.
        self._backwards, self._made_from = (), self._revisions()

        def work(_progress: Progress) -> list[Alignment]:
            return [align(earlier, later).inverse for later, earlier in pairwise(analyses)]

        def keep(alignments: list[Alignment]) -> None:
            self._backwards = alignments

        return Job(_("Linking the views"), work, keep, cancellable=False)
