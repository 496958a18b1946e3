"""Lines on a mammogram: a lesion's spicules and margin, and the view's anatomy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from breastcad.findings import Stroke
from breastcad.image import Array, Image
from breastcad.mammo.anatomy import Anatomy
from breastcad.report.palette import BREAST, SPICULE, margin_colour
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import index_to_world, transformed
from breastcad_slicer.scene.surfaces import add_unsaved_node
from MammoCADLib.colours import colour_table

MARGIN_SHADES = 32
SPICULE_SHADE, ANATOMY_SHADE = MARGIN_SHADES, MARGIN_SHADES + 1
NIPPLE_RADIUS_MM = 3.0
_COLOURS = [
    *((*margin_colour(sharpness), 1.0) for sharpness in np.linspace(0, 1, MARGIN_SHADES)),
    (*SPICULE, 0.45),  # So that the spicules themselves still show.
    (*BREAST, 0.8),
]


@dataclass(frozen=True, eq=False)
class Line:
    pixels: Array
    shades: Array | int
    """Of each point, or of all."""


def evidence_lines(strokes: Sequence[Stroke]) -> list[Line]:
    return [
        Line(it.points, SPICULE_SHADE if it.kind == "spicule" else it.strength * (MARGIN_SHADES - 1)) for it in strokes
    ]


def anatomy_lines(anatomy: Anatomy, image: Image) -> list[Line]:
    """The breast without its muscle, a ring round the nipple, and the line along which depth is measured."""
    angles = np.linspace(0, 2 * np.pi, 24)[:, None]
    ring = anatomy.nipple + NIPPLE_RADIUS_MM * (np.cos(angles) * anatomy.forwards + np.sin(angles) * anatomy.upwards)
    breast = np.vstack([anatomy.breast_outline, anatomy.breast_outline[:1]])
    return [Line(image.to_index(each), ANATOMY_SHADE) for each in (breast, ring, [anatomy.nipple, anatomy.chest_wall])]


def add_lines(volume: Node, view_id: str, width_pixels: int) -> Node:
    node = add_unsaved_node(volume.GetScene(), "vtkMRMLModelNode", f"{volume.GetName()} lines")
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetViewNodeIDs([view_id])
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(width_pixels)
        display.SetActiveScalar("colour", vtk.vtkAssignAttribute.POINT_DATA)
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(0, ANATOMY_SHADE)
        display.SetAndObserveColorNodeID(colour_table(volume.GetScene(), "MammoCAD lines", _COLOURS).GetID())
        display.SetScalarVisibility(True)
    return node


def fill_lines(volume: Node, node: Node, lines: Sequence[Line]) -> None:
    """Each line is one slice deep, so that a slice view cuts it into a line again, on that slice only."""
    along = np.concatenate([line.pixels for line in lines])
    edges = (along[:, None] + np.array([(0, 0, -0.5), (0, 0, 0.5)])).reshape(-1, 3)
    mesh = vtk.vtkPolyData()
    mesh.SetPoints(vtk.vtkPoints())
    mesh.GetPoints().SetData(numpy_support.numpy_to_vtk(transformed(index_to_world(volume), edges), deep=True))
    strips, start = vtk.vtkCellArray(), 0
    for line in lines:
        count = 2 * len(line.pixels)
        strips.InsertNextCell(count, range(start, start + count))
        start += count
    mesh.SetStrips(strips)
    shades = np.concatenate([np.broadcast_to(line.shades, len(line.pixels)) for line in lines], dtype=float)
    colours = numpy_support.numpy_to_vtk(np.repeat(shades, 2), deep=True)
    colours.SetName("colour")
    mesh.GetPointData().SetScalars(colours)
    node.SetAndObserveMesh(mesh)
