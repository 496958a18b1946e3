"""What the slice views and the 3D view show of a single study."""

import numpy as np
import slicer

from breastcad import mri
from breastcad.image import Image
from breastcad.imaging.voxels import slice_axis
from breastcad.report.palette import BREAST, segment_colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.layouts import set_layout
from breastcad_slicer.panels.slices import fit_slices, jump_to, show_in_slices, zoom_slices
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import Surface, Surfaces
from breastcad_slicer.scene.volumes import voxels
from BreastMRICADLib import layouts
from BreastMRICADLib.logic import Analysed, DceVolume, MriChoices

BREAST_OPACITY = 0.35
CAMERAS = {"Red": ((0, 0, -1), (0, 1, 0)), "Green": ((0, 1, 0), (0, 0, 1)), "Yellow": ((-1, 0, 0), (0, 0, 1))}
"""Towards the camera and upwards, in RAS, for the 3D view to match each slice view."""


class Views:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._review = controller.review
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self._background: Node = None
        self._projected: object = None
        self._fitted_to: object = None
        self._framed_searched = False
        controller.drive(self)
        controller.analysed.connect(self.reveal)

    def show(self) -> None:
        if len(self._review.images) != 1:
            self.release()
            return
        image, choices, findings = self._review.images[0], self._review.state.choices, self._review.findings
        # The image is put into the views only when it changes, so that the user may put another there.
        if (background := background_of(image, choices)) is not self._background:
            show_in_slices(background)
            self._background = background
        mip = choices.mip and min(image.study.image.size) > 1
        surfaces = {key: Surface(each.region, segment_colour(each)) for key, each in findings.items()}
        if image.breast and not mip:
            surfaces["breast"] = Surface(image.breast, BREAST, BREAST_OPACITY)
        self.surfaces.show(image.volume, surfaces)
        self._show_projection(image, mip)
        if image.is_searched and not self._framed_searched:
            self._frame(image)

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
        if self._fitted_to != (layout, grid.affine.tobytes()):
            self._fitted_to = (layout, grid.affine.tobytes())
            fit_slices(image.volume)
            three_d.darken_view()
            self._frame(image)
            self.reveal()

    def reveal(self) -> None:
        if finding := self._review.current:
            jump_to(self._review.image_of(finding.id).volume, finding.region)

    def release(self) -> None:
        self.surfaces.release()
        self.projection.release()
        self._background = self._projected = self._fitted_to = None

    def _frame(self, image: ReviewedImage) -> None:
        """Once it has been searched, the breast fills the views. In 3D it is seen as in the large slice view."""
        corners = three_d.corners_in_world(image.study.image, image.breast)
        three_d.frame(corners, *CAMERAS[main_view(image.study.image)])
        self._framed_searched = image.is_searched
        if image.is_searched:
            zoom_slices(corners)

    def _show_projection(self, reviewed: ReviewedImage, wanted: bool) -> None:
        analysed, breast = Analysed.of(reviewed), reviewed.breast
        projected = (analysed.revision, breast) if wanted else None
        if projected == self._projected:
            return
        self._projected = projected
        if not wanted:
            self.projection.release()
            return
        image = mri.subtraction(analysed.study, DceVolume(reviewed.volume).chosen_phases)
        if breast is not None and breast.mask.size:
            # The heart would outshine everything else.
            image = image.crop(breast.box).with_array(image.array[breast.box] * breast.mask)
        white = max(float(np.percentile(image.array[::2, ::2, ::2], 99.99)), 1e-6)
        self.projection.show(image, 0.1 * white, white)


def background_of(image: ReviewedImage, choices: MriChoices) -> Node:
    dce = DceVolume(image.volume)
    _share_window(dce.shown_node("early"), dce.phase_nodes())
    return dce.shown_node(choices.shown, Analysed.of(image).study)


def main_view(image: Image) -> str:
    across_slices = np.abs(image.directions[:, 2 - slice_axis(image)])
    return ("Yellow", "Green", "Red")[int(across_slices.argmax())]


def _layout_for(image: Image, with_curve: bool) -> int:
    main = main_view(image)
    if min(image.size) > 1:
        return layouts.VOLUME_LAYOUTS[main] if with_curve else slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    alone = getattr(slicer.vtkMRMLLayoutNode, f"SlicerLayoutOneUp{main}SliceView")
    return layouts.SLICE_LAYOUTS[main] if with_curve else alone


def _share_window(early: Node, phases: list[Node]) -> None:
    """Each phase would otherwise be stretched to white, which hides the enhancement. A window set by hand stays."""
    automatic = [node.GetDisplayNode() for node in phases if node.GetDisplayNode().GetAutoWindowLevel()]
    if automatic and len(phases) > 1:
        darkest, brightest = np.percentile(voxels(early)[::2, ::3, ::3], (0.1, 99.95))
        for display in automatic:
            display.SetAutoWindowLevel(False)
            display.SetWindowLevelMinMax(darkest, brightest)
