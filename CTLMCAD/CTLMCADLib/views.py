"""What the slice views and the 3D view show of a study."""

from collections.abc import Mapping

import numpy as np
import qt
import slicer

from breastcad.image import Image, Region
from breastcad.report.palette import BREAST, Colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.flight import Flight
from breastcad_slicer.panels.slices import fit_slices, show_in_slices, slice_logics
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.state import SavedState
from breastcad_slicer.scene.surfaces import Surface, Surfaces, add_unsaved_node, remove_nodes
from CTLMCADLib.clock import ClockFace
from CTLMCADLib.logic import CtlmChoices, CtlmVolume
from CTLMCADLib.overlay import Overlay
from CTLMCADLib.rendered import RIM_MM, breast_only, object_only, without_objects

LAYOUT = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalWidescreenView
CORONAL_VIEW = "Green"
GREEN_TABLE = "vtkMRMLColorTableNodeGreen"
GREEN: Colour = (40, 235, 60)
CAMERAS = {"front": ((0, 1, 0), (0, 0, 1)), "side": ((-1, 0, 0), (0, 0, 1)), "top": ((0, 0, 1), (0, -1, 0))}
"""The direction towards the camera, and its up, in RAS."""
UNCHOSEN_SHADE = 0.75
WHITE_PERCENTILE = 99.99
SURROUNDINGS_MM = 32.0


class Views:
    def __init__(self, state: SavedState[CtlmChoices]) -> None:
        self._state = state
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self.overlay = Overlay()
        self.flight = Flight()
        self.clock: ClockFace | None = None
        self.clock_model: Node = None
        self._display: Node = None
        self._observer = 0
        self._front_to_back = False
        self._colour = GREEN
        self._made_from: dict[str, object] = {}

    def show_study(self, view: CtlmVolume, choices: CtlmChoices) -> None:
        """The image is put into the views only when it changes, so that the user may put another there."""
        if self._changed("volume", view.volume.GetDisplayNode()):
            _dress(view.volume.GetDisplayNode(), view.study.image)
            self._follow(view.volume.GetDisplayNode())
            show_in_slices(view.volume)
        if self._changed("clock", view.revision, view.breast):
            self._make_clock(view.study.image, view.breast)
        if self.clock_model is not None:
            self.clock_model.SetDisplayVisibility(choices.clock_face and not choices.isolated)
        self._front_to_back = choices.front_to_back

    def show_objects(
        self, view: CtlmVolume, colours: Mapping[str, Colour], selected: str | None, *, isolated: bool
    ) -> None:
        """These objects are drawn solid. The rest of the blood is the rendering, or hidden if one is isolated."""
        surfaces = {
            key: Surface(view.outlines.region(key), colour if key == selected else _shaded(colour))
            for key, colour in colours.items()
        }
        alone = surfaces[selected].region if isolated and selected and surfaces[selected].region.mask.size else None
        self._colour = colours[selected] if alone and selected else GREEN
        surfaces = {key: each for key, each in surfaces.items() if alone is None and each.region.mask.size}
        self.surfaces.show(view.volume, surfaces)
        if self._changed("overlay", view.revision, surfaces, self._front_to_back):
            self._show_overlay()
        cleared = {each.region for each in surfaces.values() if self._front_to_back}
        if min(view.study.image.size) > 1 and self._changed("rendering", view.revision, view.breast, alone, cleared):
            image = without_objects(view.study.image, cleared) if cleared else view.study.image
            self.projection.set_image(object_only(image, alone) if alone else breast_only(image, view.breast))
        self._show_window()

    def arrange(self, view: CtlmVolume) -> None:
        if slicer.app.layoutManager().layout != LAYOUT:
            slicer.app.layoutManager().setLayout(LAYOUT)
            # The views get their new size, which fitting depends on.
            slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)
        show_in_slices(view.volume)
        three_d.darken_view()
        # A view that was not in the earlier layout has only now been made.
        self._show_overlay()
        self.fit(view)

    def fit(self, view: CtlmVolume) -> None:
        """The whole breast, and its clock face, in every view. After that, the views are the user's."""
        fitted_to = (
            *view.study.image.affine.round(3).ravel().tolist(),
            float(view.breast is None),
            float(self.clock is None),
        )
        if fitted_to == self._state.choices.fitted_to:
            return
        self._state.update(fitted_to=fitted_to)
        fit_slices(view.volume)
        for node in (logic.GetSliceNode() for logic in slice_logics()):
            if self.clock is not None and node.GetLayoutName() == CORONAL_VIEW:
                width, height, depth = node.GetFieldOfView()
                zoom = float(np.ptp(self.clock.corners, axis=0).max()) / min(width, height)
                node.SetFieldOfView(zoom * width, zoom * height, depth)
        self.look_from(view, "front")

    def look_from(self, view: CtlmVolume, name: str) -> None:
        image = view.study.image
        points = three_d.corners_in_world(image, _shown_box(image, view.breast))
        self.flight.stop()
        three_d.frame(points if self.clock is None else np.vstack([points, self.clock.corners]), *CAMERAS[name])

    def fly_to(self, view: CtlmVolume, region: Region, *, isolated: bool) -> None:
        corners = three_d.corners_in_world(view.study.image, region.box)
        radius_mm = float(np.linalg.norm(np.ptp(corners, axis=0))) / 2
        self.flight.start(corners.mean(axis=0), radius_mm + (2 * RIM_MM if isolated else SURROUNDINGS_MM))

    def release(self) -> None:
        self.flight.stop()
        self._follow(None)
        self.overlay.release()
        self.surfaces.release()
        self.projection.release()
        remove_nodes(self.clock_model)
        self.clock = self.clock_model = None
        self._made_from = {}

    def _changed(self, part: str, *inputs: object) -> bool:
        changed, self._made_from[part] = self._made_from.get(part) != inputs, inputs
        return changed

    def _follow(self, display: Node) -> None:
        """One window serves the slices and the rendering, whichever tool sets it."""
        if self._display is not None:
            self._display.RemoveObserver(self._observer)
        self._display = display
        if display is not None:
            self._observer = display.AddObserver("ModifiedEvent", self._show_window)

    def _show_overlay(self) -> None:
        self.overlay.show(() if self._front_to_back else self.surfaces.models.values())

    def _show_window(self, *_event: object) -> None:
        window = (self._display.GetWindowLevelMin(), self._display.GetWindowLevelMax())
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


def _dress(display: Node, image: Image) -> None:
    """Slicer's automatic window saturates the vessels. A window or colours that the user has set stay."""
    if display.GetColorNodeID() == "vtkMRMLColorTableNodeGrey":
        display.SetAndObserveColorNodeID(GREEN_TABLE)
    if display.GetAutoWindowLevel():
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(*np.percentile(image.array[:, ::2, ::2], (0, WHITE_PERCENTILE)))


def _shaded(colour: Colour) -> Colour:
    red, green, blue = (round(UNCHOSEN_SHADE * value) for value in colour)
    return red, green, blue


def _shown_box(image: Image, region: Region | None) -> tuple[slice, ...]:
    return region.box if region and region.mask.size else tuple(slice(0, length) for length in image.array.shape)
