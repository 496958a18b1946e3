"""The 3D view: its look, its camera, and a volume rendering in it."""

from itertools import product

import numpy as np
import slicer

from breastcad.image import Array, Image, Point, Region
from breastcad.report.palette import Colour
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes
from breastcad_slicer.scene.volumes import set_image, set_window

FRAME_MARGIN = 1.08
CAMERA_DISTANCE_MM = 600
WHITE: Colour = (255, 255, 255)
FRONT_TO_BACK_RAMP = ((0, 0), (0.3, 0.002), (0.45, 0.04), (0.7, 0.3), (1, 0.5))
"""The opacity of a millimetre at each share of the window. Dim tissue must be clear, or it would hide everything."""


def view_node() -> Node:
    """None when Slicer runs with no main window."""
    return slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")


def view_widget() -> Node:
    """None until a layout has shown it."""
    return slicer.app.layoutManager().viewWidget(node) if (node := view_node()) is not None else None


def darken_view() -> None:
    """Black and bare, as a projection needs, with a figure that shows which way the patient faces."""
    if (node := view_node()) is not None:
        with slicer.util.NodeModify(node):
            node.SetBackgroundColor(0, 0, 0)
            node.SetBackgroundColor2(0, 0, 0)
            node.SetBoxVisible(False)
            node.SetAxisLabelsVisible(False)
            node.SetRenderMode(node.Orthographic)
            node.SetOrientationMarkerType(node.OrientationMarkerTypeCube)
            node.SetOrientationMarkerSize(node.OrientationMarkerSizeSmall)


def corners_in_world(image: Image, region: Region | None) -> Array:
    """Those of the region's box, or with no region of the whole image."""
    box = region.box if region and region.mask.size else tuple(slice(0, length) for length in image.array.shape)
    corners = list(product(*((part.start - 0.5, part.stop - 0.5) for part in reversed(box))))
    return transformed(RAS_TO_LPS @ image.affine, corners)


def frame(points: Array, towards_camera: Point, up: Point) -> None:
    """Fill the view with these points. The directions are unit vectors at right angles; all is in world RAS."""
    if (widget := view_widget()) is None:
        return
    node, view = view_node(), widget.threeDView()
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    width, height = (np.ptp(points @ np.asarray(axis)) for axis in (np.cross(up, towards_camera), up))
    camera = view.cameraNode()
    camera.SetFocalPoint(middle.tolist())
    camera.SetPosition((middle + CAMERA_DISTANCE_MM * np.asarray(towards_camera)).tolist())
    camera.SetViewUp(np.asarray(up, dtype=float).tolist())
    half_height = FRAME_MARGIN * max(height, width * view.height / max(view.width, 1)) / 2
    # The camera is reset to the view's field whenever the view changes.
    node.SetFieldOfView(half_height)
    camera.SetParallelScale(half_height)
    camera.ResetClippingRange()


class Projection:
    """It renders a volume of its own that is never saved, so the user's own volume renderings stay as they are."""

    def __init__(self) -> None:
        self.volume: Node = None
        self._parts: list[Node] = []

    def set_image(self, image: Image) -> None:
        if self.volume is None:
            self._add_nodes()
        set_image(self.volume, image)

    def set_look(self, black: float, white: float, colour: Colour = WHITE, *, front_to_back: bool = False) -> None:
        """Quick enough to follow a drag. Front to back, what is nearer hides what is behind it, and is shaded."""
        display, properties = self._parts
        with slicer.util.NodeModify(properties):
            colours, opacities = properties.GetColor(), properties.GetScalarOpacity()
            colours.RemoveAllPoints()
            opacities.RemoveAllPoints()
            for share, opacity in FRONT_TO_BACK_RAMP if front_to_back else ((0, 0), (1, 1)):
                colours.AddRGBPoint(black + share * (white - black), *np.divide(colour, 255))
                opacities.AddPoint(black + share * (white - black), opacity)
            properties.GetVolumeProperty().SetShade(front_to_back)
        if (node := view_node()) is not None:
            node.SetRaycastTechnique(node.Composite if front_to_back else node.MaximumIntensityProjection)
            # With it, see-through surfaces turn a projection into noise.
            node.SetUseDepthPeeling(False)
        display.SetVisibility(True)

    def release(self) -> None:
        if self.volume is not None and (node := view_node()) is not None:
            node.SetRaycastTechnique(node.Composite)
            node.SetUseDepthPeeling(True)
        remove_nodes(*self._parts, self.volume)
        self.volume, self._parts = None, []

    def _add_nodes(self) -> None:
        scene, name = slicer.mrmlScene, "Projection"
        self.volume = add_unsaved_node(scene, "vtkMRMLScalarVolumeNode", name)
        # Its window is never used, and an automatic one would read every voxel.
        set_window(self.volume, 0, 1)
        properties = add_unsaved_node(scene, "vtkMRMLVolumePropertyNode", name)
        properties.GetVolumeProperty().SetInterpolationTypeToLinear()
        properties.GetVolumeProperty().SetAmbient(0.25)
        method = slicer.modules.volumerendering.logic().GetDefaultRenderingMethod()
        display = add_unsaved_node(scene, method or "vtkMRMLGPURayCastVolumeRenderingDisplayNode", name)
        display.SetVisibility(False)
        display.SetAndObserveVolumePropertyNodeID(properties.GetID())
        self.volume.AddAndObserveDisplayNodeID(display.GetID())
        self._parts = [display, properties]
