"""Point lists as pixels of a volume."""

from collections.abc import Mapping

from breastcad.image import Point
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import local_to_world, nearest_pixel, to_world
from breastcad_slicer.scene.surfaces import add_unsaved_node


def add_point_list(volume: Node, name: str) -> Node:
    """Small unlabelled crosses that the user can drag, but not add to or delete. They are not saved."""
    points = add_unsaved_node(volume.GetScene(), "vtkMRMLMarkupsFiducialNode", name)
    points.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    points.SetFixedNumberOfControlPoints(True)
    display = points.GetDisplayNode()
    display.SetGlyphType(display.Cross2D)
    display.SetGlyphScale(2.0)
    display.SetPointLabelsVisibility(False)
    display.SetPropertiesLabelVisibility(False)
    return points


def read_points(points: Node, volume: Node) -> dict[str, Point]:
    """The pixel under each placed point, by the point's description."""
    local_to_world(points)  # Refuses a non-linear transform.
    return {
        points.GetNthControlPointDescription(n): nearest_pixel(volume, points.GetNthControlPointPositionWorld(n))
        for n in range(points.GetNumberOfControlPoints())
        if points.GetNthControlPointPositionStatus(n) == points.PositionDefined
    }


def write_points(points: Node, volume: Node, pixels: Mapping[str, Point]) -> None:
    """Make the list hold just these pixels, each described by its key, such as the ID of its segment."""
    if read_points(points, volume) == pixels:
        return
    was_modifying = points.StartModify()
    fixed = points.GetFixedNumberOfControlPoints()
    points.SetFixedNumberOfControlPoints(False)
    points.RemoveAllControlPoints()
    for key, pixel in pixels.items():
        n = points.AddControlPointWorld(to_world(volume, pixel))
        points.SetNthControlPointDescription(n, key)
        points.SetNthControlPointAssociatedNodeID(n, volume.GetID())
    points.SetFixedNumberOfControlPoints(fixed)
    points.EndModify(was_modifying)
