"""What the slice views and the 3D view show of a study."""

from collections.abc import Mapping

import numpy as np
import qt
import slicer
from scipy import ndimage

from breastcad.image import Image, Region
from breastcad.report.palette import BREAST, Colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.flight import Flight
from breastcad_slicer.panels.slices import fit_slices, show_in_slices, slice_logics
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.surfaces import Surface, Surfaces, add_unsaved_node, remove_nodes
from CTLMCADLib.clock import ClockFace
from CTLMCADLib.logic import CtlmChoices, CtlmVolume

LAYOUT = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalWidescreenView
CORONAL_VIEW = "Green"
GREEN_TABLE = "vtkMRMLColorTableNodeGreen"
GREEN: Colour = (40, 235, 60)
CAMERAS = {"front": ((0, 1, 0), (0, 0, 1)), "side": ((-1, 0, 0), (0, 0, 1)), "top": ((0, 0, 1), (0, -1, 0))}
"""The direction towards the camera, and its up, in RAS."""
UNCHOSEN_SHADE = 0.65
ISOLATED_MARGIN_MM = 4.0
SURROUNDINGS_MM = 32.0


class Views:
    def __init__(self) -> None:
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self.flight = Flight()
        self.clock: ClockFace | None = None
        self.clock_model: Node = None
        self._display: Node = None
        self._observer = 0
        self._front_to_back = False
        self._made_from: dict[str, object] = {}

    def show_study(self, view: CtlmVolume, choices: CtlmChoices) -> None:
        """The image is put into the views only when it changes, so that the user may put another there."""
        if self._changed("volume", view.volume.GetDisplayNode()):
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
        alone = view.outlines.region(selected) if isolated and selected else None
        self.surfaces.show(view.volume, {} if alone else surfaces)
        if self._changed("rendering", view.revision, view.breast, alone):
            self.projection.set_image(_rendered(view.study.image, view.breast, alone))
        self._show_window()

    def arrange(self, view: CtlmVolume) -> None:
        if slicer.app.layoutManager().layout != LAYOUT:
            slicer.app.layoutManager().setLayout(LAYOUT)
            # The views get their new size, which fitting depends on.
            slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)
        show_in_slices(view.volume)
        three_d.darken_view()
        self.fit(view)

    def fit(self, view: CtlmVolume) -> None:
        """The whole breast, and its clock face, in every view. After that, the views are the user's."""
        if not self._changed("fitted", view.study.image.affine.tobytes(), view.breast is None, self.clock is None):
            return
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
        self.flight.start(corners.mean(axis=0), radius_mm + (ISOLATED_MARGIN_MM if isolated else SURROUNDINGS_MM))

    def release(self) -> None:
        self.flight.stop()
        self._follow(None)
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
            if display.GetColorNodeID() == "vtkMRMLColorTableNodeGrey":
                display.SetAndObserveColorNodeID(GREEN_TABLE)
            self._observer = display.AddObserver("ModifiedEvent", self._show_window)

    def _show_window(self, *_event: object) -> None:
        window = (self._display.GetWindowLevelMin(), self._display.GetWindowLevelMax())
        if self.projection.volume is not None and self._changed("window", window, self._front_to_back):
            self.projection.set_look(*window, GREEN, front_to_back=self._front_to_back)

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


def _shaded(colour: Colour) -> Colour:
    red, green, blue = (round(UNCHOSEN_SHADE * value) for value in colour)
    return red, green, blue


def _shown_box(image: Image, region: Region | None) -> tuple[slice, ...]:
    return region.box if region and region.mask.size else tuple(slice(0, length) for length in image.array.shape)


def _rendered(image: Image, breast: Region | None, alone: Region | None) -> Image:
    """Without what lies outside the breast, such as burnt-in text, or without all but one object."""
    kept = alone or breast
    if kept is None or not kept.mask.size:
        return image
    box = kept.padded_box(image, ISOLATED_MARGIN_MM)
    inside, part, darkest = kept.within(box), image.crop(box), float(image.array.min())
    if alone is None:
        return part.with_array(np.where(inside, part.array, image.array.min()))
    fading = 1 - ndimage.distance_transform_edt(~inside, image.spacing_mm[::-1]) / ISOLATED_MARGIN_MM
    return part.with_array((darkest + (part.array - darkest) * fading.clip(0, 1)).astype(np.float32))
