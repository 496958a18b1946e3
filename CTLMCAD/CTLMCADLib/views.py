"""What the slice views and the 3D view show of a study."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import slicer
from slicer.i18n import tr as _

from breastcad.image import Image, Region
from breastcad.report.palette import BREAST, Colour, segment_colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.layouts import set_layout
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.slices import fit_slices, jump_to, show_in_slices, slice_logics
from breastcad_slicer.panels.task import Derived
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import Surface, Surfaces, add_unsaved_node, remove_nodes
from breastcad_slicer.scene.volumes import sampled_window, set_window
from CTLMCADLib.clock import ClockFace
from CTLMCADLib.flight import Flight
from CTLMCADLib.logic import CtlmChoices, stands_out
from CTLMCADLib.overlay import SurfaceOverlay
from CTLMCADLib.rendered import RIM_MM, rendered

LAYOUT = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalWidescreenView
CORONAL_VIEW = "Green"
GREEN_TABLE = "vtkMRMLColorTableNodeGreen"
GREEN: Colour = (40, 235, 60)
CAMERAS = {"front": ((0, 1, 0), (0, 0, 1)), "side": ((-1, 0, 0), (0, 0, 1)), "top": ((0, 0, 1), (0, -1, 0))}
"""The direction towards the camera, and its up, in RAS."""
UNCHOSEN_SHADE = 0.75
WHITE_PERCENTILE = 99.99
SURROUNDINGS_MM = 32.0


class BloodViews:
    def __init__(self, controller: Controller[CtlmChoices]) -> None:
        self._controller, self._review, self._state = controller, controller.review, controller.state
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self._rendering = Derived(controller.side_task, _("Rendering"))
        self.overlay = SurfaceOverlay()
        self.flight = Flight()
        self.clock: ClockFace | None = None
        self.clock_model: Node = None
        self._window = Watcher(self._show_window)
        """One window serves the slices and the rendering, whichever tool sets it."""
        self._front_to_back = False
        self._colour = GREEN
        self._made_from: dict[str, object] = {}
        controller.drive(self)
        controller.analysed.connect(partial(controller.refresh, self._show_analysed))

    def pickable(self) -> Sequence[Iterable[str]]:
        """A solid object shows through the vessels in front of it, so it comes first."""
        return () if self._state.choices.isolated else (self.surfaces.models, self._review.findings)

    def look_from(self, name: str) -> None:
        (image,) = self._review.images
        self._state.update(isolated=False)
        points = three_d.corners_in_world(image.study.image, image.breast)
        self.flight.stop()
        three_d.frame(points if self.clock is None else np.vstack([points, self.clock.corners]), *CAMERAS[name])

    def show(self) -> None:
        if not self._review.images:
            self.release()
        for image in self._review.images:
            self._show_study(image, self._state.choices)
        self._controller.pacer.insert(self._show_all_objects)

    def _show_all_objects(self) -> None:
        for image in self._review.images:
            self._show_objects(image, self._review.selected, self._state.choices.isolated)

    def _show_study(self, image: ReviewedImage, choices: CtlmChoices) -> None:
        """The image is put into the views only when it changes, so that the user may put another there."""
        if self._changed("volume", image.volume.GetDisplayNode()):
            _dress(image.volume, image.study.image)
            self._window.watch(image.volume.GetDisplayNode())
            show_in_slices(image.volume)
        if self._changed("clock", image.inputs.revision, image.breast):
            self._make_clock(image.study.image, image.breast)
        if self.clock_model is not None:
            self.clock_model.SetDisplayVisibility(choices.clock_face and not choices.isolated)
        self._front_to_back = choices.front_to_back

    def _show_objects(self, image: ReviewedImage, selected: str | None, isolated: bool) -> None:
        """Those that stand out are solid. The rest of the blood is the rendering, or hidden if one is isolated."""
        surfaces = {
            key: Surface(each.region, segment_colour(each) if key == selected else _shaded(segment_colour(each)))
            for key, each in self._review.findings.items()
            if each.region.mask.size and (key == selected or stands_out(each))
        }
        alone = surfaces.get(selected or "") if isolated else None
        self._colour, surfaces = (alone.colour, {}) if alone else (GREEN, surfaces)
        self.surfaces.show(image.volume, surfaces)
        grid, revision = image.study.image, image.inputs.revision
        if self._changed("overlay", revision, surfaces, self._front_to_back):
            self._show_overlay()
        cleared = {each.region for each in surfaces.values() if self._front_to_back}
        if min(grid.size) > 1:
            render = partial(rendered, grid, image.breast, alone.region if alone else None, cleared)
            self._rendering.update((revision, image.breast, alone, cleared), render, self.projection.set_image)
        self._show_window(image.volume.GetDisplayNode())

    def arrange(self) -> None:
        for image in self._review.images:
            if set_layout(LAYOUT):
                self._state.update(fitted_to=())
            show_in_slices(image.volume)
            three_d.darken_view()
            # A view that was not in the earlier layout has only now been made.
            self._controller.refresh(self._show_overlay, self._fit)

    def _show_analysed(self) -> None:
        """The whole breast stays in view, with the slices on the chosen object."""
        self._fit()
        self._jump()

    def _jump(self) -> None:
        if finding := self._review.current:
            jump_to(self._review.images[0].volume, finding.region)

    def _fit(self) -> None:
        """The whole breast, and its clock face, in every view. After that, the views are the user's."""
        if (image := self._review.chosen_image) is None:
            return
        grid = image.study.image
        fitted_to = (*grid.affine.round(3).ravel().tolist(), float(image.breast is None), float(self.clock is None))
        if fitted_to == self._state.choices.fitted_to:
            return
        self._state.update(fitted_to=fitted_to)
        fit_slices(image.volume)
        for node in (logic.GetSliceNode() for logic in slice_logics()):
            if self.clock is not None and node.GetLayoutName() == CORONAL_VIEW:
                width, height, depth = node.GetFieldOfView()
                zoom = float(np.ptp(self.clock.corners, axis=0).max()) / min(width, height)
                node.SetFieldOfView(zoom * width, zoom * height, depth)
        self.look_from("front")
        self._jump()

    def reveal(self) -> None:
        if (finding := self._review.current) and (region := finding.region).mask.size:
            (image,) = self._review.images
            jump_to(image.volume, region)
            corners = three_d.corners_in_world(image.study.image, region)
            radius_mm = float(np.linalg.norm(np.ptp(corners, axis=0))) / 2
            margin_mm = 2 * RIM_MM if self._state.choices.isolated else SURROUNDINGS_MM
            self.flight.start(corners.mean(axis=0), radius_mm + margin_mm)

    def release(self) -> None:
        self.flight.stop()
        self._window.watch()
        self.overlay.release()
        self.surfaces.release()
        self.projection.release()
        self._rendering.forget()
        remove_nodes(self.clock_model)
        self.clock = self.clock_model = None
        self._made_from = {}

    def _changed(self, part: str, *inputs: object) -> bool:
        changed, self._made_from[part] = self._made_from.get(part) != inputs, inputs
        return changed

    def _show_overlay(self) -> None:
        self.overlay.show(() if self._front_to_back else self.surfaces.models.values())

    def _show_window(self, display: Node) -> None:
        window = (display.GetWindowLevelMin(), display.GetWindowLevelMax())
        if self.projection.volume is not None and self._changed("window", window, self._colour, self._front_to_back):
            self.projection.set_look(*window, self._colour, front_to_back=self._front_to_back)

    def _make_clock(self, image: Image, breast: Region | None) -> None:
        remove_nodes(self.clock_model)
        self.clock = self.clock_model = None
        if not image.oriented or breast is None or not breast.mask.size:
            return
        self.clock = ClockFace.around(breast, image)
        self.clock_model = add_unsaved_node(slicer.mrmlScene, "vtkMRMLModelNode", "Clock face")
        self.clock_model.SetAndObserveMesh(self.clock.mesh())
        display = self.clock_model.GetDisplayNode()
        with slicer.util.NodeModify(display):
            display.SetColor([value / 255 for value in BREAST])
            display.SetLighting(False)
            display.SetVisibility2D(True)
            display.SetSliceDisplayModeToProjection()
            display.SetViewNodeIDs(["vtkMRMLViewNode1", f"vtkMRMLSliceNode{CORONAL_VIEW}"])


def _dress(volume: Node, image: Image) -> None:
    """An automatic window saturates the vessels. A window or colours that the user has set stay."""
    display = volume.GetDisplayNode()
    if display.GetColorNodeID() == "vtkMRMLColorTableNodeGrey":
        display.SetAndObserveColorNodeID(GREEN_TABLE)
    window = display.GetWindowLevelMin(), display.GetWindowLevelMax()
    if display.GetAutoWindowLevel() or np.allclose(window, sampled_window([image])):
        set_window(volume, *sampled_window([image], (0, WHITE_PERCENTILE)))


def _shaded(colour: Colour) -> Colour:
    red, green, blue = (round(UNCHOSEN_SHADE * value) for value in colour)
    return red, green, blue
