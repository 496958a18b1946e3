"""Which place in one visit is which in another, for linking the views and carrying the reader's boxes."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from slicer.i18n import tr as _

from breastcad.findings import Analysis
from breastcad.image import Array
from breastcad.mri.followup.alignment import Alignment, align
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.task import Derived
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed
from BreastMRICADLib.ftv_boxes import carry_boxes
from BreastMRICADLib.logic import DceVolume, MriChoices


class VisitLinks:
    """Visits are counted as the review's images are, from the latest."""

    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self._backwards: Sequence[Alignment] = ()
        """From each visit to the one before it."""
        self._made_from: object = None
        self._aligning = Derived(controller.side_task, _("Linking the views"))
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
                    self._controller.refresh()
        elif analyses := self._analyses():
            revisions = self._revisions()
            self._aligning.update(revisions, partial(_aligned, analyses), partial(self._keep, revisions))

    def _keep(self, revisions: object, alignments: Sequence[Alignment]) -> None:
        self._backwards, self._made_from = alignments, revisions

    def _analyses(self) -> list[Analysis]:
        """Empty unless every visit has been measured."""
        images = self._review.images
        measured = [image.measured.analysis for image in images if image.measured and not image.measured.problem]
        return measured if len(measured) == len(images) > 1 and self._review.is_measured else []


def _aligned(analyses: Sequence[Analysis]) -> list[Alignment]:
    return [align(earlier, later).inverse for later, earlier in pairwise(analyses)]
