"""What the slice views and the 3D view show of a single study."""

from functools import partial

import numpy as np
import slicer
from slicer.i18n import tr as _

from breastcad.image import Image, Region
from breastcad.imaging.voxels import slice_axis
from breastcad.report.palette import BREAST, segment_colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.layouts import set_layout
from breastcad_slicer.panels.slices import fit_slices, jump_to, show_in_slices, zoom_slices
from breastcad_slicer.panels.task import Derived
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import Surface, Surfaces
from breastcad_slicer.scene.volumes import sampled_window
from BreastMRICADLib import layouts
from BreastMRICADLib.logic import Analysed, DceVolume, MriChoices

BREAST_OPACITY = 0.35
CAMERAS = {"Red": ((0, 0, -1), (0, 1, 0)), "Green": ((0, 1, 0), (0, 0, 1)), "Yellow": ((-1, 0, 0), (0, 0, 1))}
"""Towards the camera and upwards, in RAS, for the 3D view to match each slice view."""


class StudyViews:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self._background: Node = None
        self._projecting = Derived(controller.side_task, _("Projecting"))
        self._fitted_to: object = None
        self._framed_searched = False
        controller.drive(self)
        controller.analysed.connect(partial(controller.refresh, self.reveal))

    def show(self) -> None:
        if len(self._review.images) != 1:
            self.release()
            return
        # The image is put into the views only when it changes, so that the user may put another there.
        shown = DceVolume(self._review.images[0].volume).shown_node(self._review.state.choices.shown)
        if shown is not self._background:
            show_in_slices(shown)
            self._background = shown
        self._controller.pacer.insert(self._show_three_d)

    def _show_three_d(self) -> None:
        if len(self._review.images) != 1:
            return
        image, choices, findings = self._review.images[0], self._review.state.choices, self._review.findings
        mip = choices.mip and min(image.study.image.size) > 1
        surfaces = {key: Surface(each.region, segment_colour(each)) for key, each in findings.items()}
        if image.breast and not mip:
            surfaces["breast"] = Surface(image.breast, BREAST, BREAST_OPACITY)
        self.surfaces.show(image.volume, surfaces)
        self._show_projection(image, mip)
        if image.is_searched and not self._framed_searched:
            self._controller.pacer.insert(self._frame)

    def arrange(self) -> None:
        """The plane that was scanned is shown large. There is a plot if there is a curve, and 3D if there is depth."""
        if self._background is None:
            return
        image = self._review.images[0]
        grid = image.study.image
        layout = _layout_for(grid, with_curve=DceVolume(image.volume).phases.pre is not None)
        layouts.register_layouts()
        set_layout(layout)
        show_in_slices(self._background)
        self._controller.refresh()
        if self._fitted_to != (layout, grid.affine.tobytes()):
            self._fitted_to = (layout, grid.affine.tobytes())
            self._controller.refresh(self._fit, three_d.darken_view, self._frame, self.reveal)

    def _fit(self) -> None:
        for image in self._review.images[:1]:
            fit_slices(image.volume)

    def reveal(self) -> None:
        if finding := self._review.current:
            jump_to(self._review.image_of(finding.id).volume, finding.region)

    def release(self) -> None:
        self.surfaces.release()
        self.projection.release()
        self._projecting.forget()
        self._background = self._fitted_to = None

    def _frame(self) -> None:
        """Once it has been searched, the breast fills the views. In 3D it is seen as in the large slice view."""
        if (image := self._review.chosen_image) is None:
            return
        corners = three_d.corners_in_world(image.study.image, image.breast)
        three_d.frame(corners, *CAMERAS[main_view(image.study.image)])
        self._framed_searched = image.is_searched
        if image.is_searched:
            zoom_slices(corners)

    def _show_projection(self, image: ReviewedImage, wanted: bool) -> None:
        if not wanted:
            self._projecting.forget()
            self.projection.release()
            return
        analysed = Analysed.of(image)
        project = partial(_projected, analysed, image.breast)
        self._projecting.update((analysed.revision, image.breast), project, self._project)

    def _project(self, image: Image) -> None:
        white = max(sampled_window([image], (0, 99.99))[1], 1e-6)
        self.projection.set_image(image)
        self.projection.set_look(0.1 * white, white)


def _projected(analysed: Analysed, breast: Region | None) -> Image:
    image = analysed.subtracted()
    if breast is None or not breast.mask.size:
        return image
    # The heart would outshine everything else.
    return image.crop(breast.box).with_array(image.array[breast.box] * breast.mask)


def main_view(image: Image) -> str:
    across_slices = np.abs(image.directions[:, 2 - slice_axis(image)])
    return ("Yellow", "Green", "Red")[int(across_slices.argmax())]


def _layout_for(image: Image, with_curve: bool) -> int:
    main = main_view(image)
    if min(image.size) > 1:
        return layouts.VOLUME_LAYOUTS[main] if with_curve else slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    alone = getattr(slicer.vtkMRMLLayoutNode, f"SlicerLayoutOneUp{main}SliceView")
    return layouts.SLICE_LAYOUTS[main] if with_curve else alone
