"""The thresholds and the boxes of the functional tumour volume."""

from functools import partial

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from breastcad.image import as_point
from breastcad.imaging.voxels import box_around
from breastcad.mri.functional_volume import lesion_box
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.widgets import Slider, button, folded_section, row
from breastcad_slicer.scene import Node
from BreastMRICADLib.ftv_boxes import COUNTED, OMITTED, add_box, boxes_of, remove_boxes
from BreastMRICADLib.logic import MriChoices

OMIT_REACH_MM = 4.0
_BOX_EVENTS = (
    vtk.vtkCommand.ModifiedEvent,
    slicer.vtkMRMLMarkupsNode.PointModifiedEvent,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
)


class FtvControls:
    """Any change here turns on the map of the voxels that are counted."""

    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review, act = controller, controller.review, controller.action
        self._watcher = Watcher(controller.refresh_soon, _BOX_EVENTS)
        tip = _("The least early enhancement of a voxel that counts. The maps of the whole breast use it too.")
        self.pe = Slider((10, 200), 1, tip, act(lambda: self._change(ftv_pe_percent=self.pe.value)))
        tip = _("Its least signal before contrast, in percent of the 95th percentile in the box.")
        self.background = Slider(
            (0, 100), 1, tip, act(lambda: self._change(ftv_background_percent=self.background.value))
        )
        tip = _(
            "Show the chosen finding's box, to adjust by its handles. It serves each finding whose centre it holds."
        )
        self.box_button = button(_("Adjust box"), tip, act(self._add_box))
        tip = _("Add a box whose voxels do not count. Drag it over a vessel by its handles.")
        self.omit_button = button(_("Omit"), tip, act(self._omit))
        tip = _("Remove your boxes, and go back to the model's thresholds.")
        self.reset_button = button(_("Reset"), tip, act(self._reset))
        self.widget = folded_section(
            _("Functional tumour volume"),
            (_("PE, %:"), self.pe.widget),
            (_("Background, %:"), self.background.widget),
            row(self.box_button, self.omit_button, self.reset_button),
        )
        controller.updated.connect(self._show)
        controller.released.connect(partial(self._watch, []))

    def _show(self) -> None:
        review, finding = self._review, self._review.current
        self._watch([box for image in review.images for box in boxes_of(image.volume, COUNTED, OMITTED)])
        self.widget.visible = any(len(image.study.phases) > 2 for image in review.images)
        settings = review.model.method.settings
        self.pe.show(settings.ftv_pe_percent)
        self.background.show(settings.ftv_background_percent)
        self.omit_button.enabled = finding is not None and finding.region.mask.size > 0
        self.box_button.enabled = self.omit_button.enabled and not self._has_box()
        self.reset_button.enabled = bool(self._watcher.observers) or settings != review.own_model.method.settings

    def _has_box(self) -> bool:
        finding = self._review.findings[self._review.selected or ""]
        return any(
            box.contains(finding.region.centroid) for box in self._review.image_of(finding.id).inputs.request.boxes
        )

    def _change(self, **choices: float | None) -> None:
        mapped = self._controller.state.choices.mapped
        self._controller.state.update(kinetics_map=True, mapped="ftv" if mapped == "findings" else mapped, **choices)

    def _add_box(self) -> None:
        if finding := self._review.current:
            image = self._review.image_of(finding.id)
            add_box(image.volume, COUNTED, lesion_box(finding.region, image.study.image).box)
            self._change()

    def _omit(self) -> None:
        """It starts beside the finding, in the slices that are shown, where it omits nothing yet."""
        if finding := self._review.current:
            image = self._review.image_of(finding.id)
            grid, (x, y, z) = image.study.image, finding.region.centroid
            x = lesion_box(finding.region, grid).box[2].stop + OMIT_REACH_MM / grid.spacing_mm[0]
            centre = as_point(np.minimum((x, y, z), np.subtract(grid.size, 1)))
            add_box(image.volume, OMITTED, box_around(grid, centre, OMIT_REACH_MM))
            self._change()

    def _reset(self) -> None:
        for image in self._review.images:
            remove_boxes(image.volume)
        self._controller.state.update(ftv_pe_percent=None, ftv_background_percent=None)

    def _watch(self, boxes: list[Node]) -> None:
        """Only the boxes of the study under review are shown."""
        for box in self._watcher.observers.keys() ^ boxes:
            box.SetDisplayVisibility(box in boxes)
        self._watcher.watch(*boxes)
