"""A volume in the three slice views."""

import numpy as np
import slicer

from breastcad.image import Array, Point, Region, as_point
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import to_array, to_world, transformed

VIEW_NAMES = ("Red", "Green", "Yellow")
ZOOM_MARGIN = 1.1


def slice_logics() -> list[Node]:
    """None at all when Slicer runs with no main window."""
    layout = slicer.app.layoutManager()
    return [layout.sliceWidget(name).sliceLogic() for name in VIEW_NAMES] if layout else []


def show_in_slices(background: Node, label: Node = None) -> None:
    for logic in slice_logics():
        composite = logic.GetSliceCompositeNode()
        composite.SetBackgroundVolumeID(background.GetID())
        composite.SetForegroundVolumeID(None)
        composite.SetLabelVolumeID(label.GetID() if label else None)


def fit_slices(volume: Node) -> None:
    """Axial, coronal and sagittal, but along the volume's own planes, so that a stroke stays in one of its slices."""
    for logic in slice_logics():
        logic.GetSliceNode().SetOrientationToDefault()
        logic.GetSliceNode().RotateToVolumePlane(volume, False)
        logic.FitSliceToBackground()
        logic.SnapSliceOffsetToIJK()


def zoom_slices(points: Array) -> None:
    """Fill each view with these points, given in world RAS, and leave it on its slice."""
    for logic in slice_logics():
        node = logic.GetSliceNode()
        plane = to_array(node.GetSliceToRAS())
        in_plane = transformed(np.linalg.inv(plane), points)[:, :2]
        field = np.array(node.GetFieldOfView())
        field[:2] *= ZOOM_MARGIN * (np.ptp(in_plane, axis=0) / field[:2]).max()
        node.SetFieldOfView(*field)
        node.SetXYZOrigin(0, 0, 0)
        node.JumpSliceByCentering(*transformed(plane, (*(in_plane.min(axis=0) + in_plane.max(axis=0)) / 2, 0)))


def jump_to(volume: Node, region: Region) -> None:
    if region.mask.size:
        jump_slices(to_world(volume, as_point(np.round(region.centroid))))


def jump_slices(world: Point) -> None:
    for logic in slice_logics():
        jump_slice(logic.GetSliceNode(), world)


def jump_slice(node: Node, world: Point, margin: float = 0.1) -> None:
    """The view goes to the slice through this point, and pans only if it would lie within `margin` of an edge."""
    node.JumpSliceByOffsetting(*world)
    to_screen = node.GetXYToRAS().NewInstance()
    to_screen.Invert(node.GetXYToRAS(), to_screen)
    on_screen = zip(to_screen.MultiplyPoint((*world, 1.0))[:2], node.GetDimensions(), strict=False)
    if not all(margin <= place / max(length, 1) <= 1 - margin for place, length in on_screen):
        node.JumpSliceByCentering(*world)
