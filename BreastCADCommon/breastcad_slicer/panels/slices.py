"""A volume in the three slice views."""

import slicer

from breastcad.image import Point
from breastcad_slicer.scene import Node

VIEW_NAMES = ("Red", "Green", "Yellow")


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


def jump_slices(world: Point) -> None:
    for logic in slice_logics():
        jump_slice(logic.GetSliceNode(), world)


def jump_slice(node: Node, world: Point) -> None:
    """The view goes to the slice through this point, and pans only if the point would lie outside it."""
    node.JumpSliceByOffsetting(*world)
    to_screen = node.GetXYToRAS().NewInstance()
    to_screen.Invert(node.GetXYToRAS(), to_screen)
    on_screen = zip(to_screen.MultiplyPoint((*world, 1.0))[:2], node.GetDimensions(), strict=False)
    if not all(0.1 * length <= place <= 0.9 * length for place, length in on_screen):
        node.JumpSliceByCentering(*world)
