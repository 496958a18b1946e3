"""The evidence on the image: the spicules that were found, and the outline coloured by the margin's sharpness."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from breastcad.findings import Stroke
from breastcad.report.palette import SPICULE, margin_colour
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.geometry import index_to_world, transformed
from breastcad_slicer.scene.surfaces import add_unsaved_node

LINE_PIXELS = 3
SHADES = 32
"""Of the margin's colour, numbered from 0. The next number is the spicules' colour."""
COLOURS_NAME = "MammoCAD evidence colours"


def add_evidence(volume: Node, strokes: Sequence[Stroke], view_id: str) -> Node:
    node = add_unsaved_node(volume.GetScene(), "vtkMRMLModelNode", f"{volume.GetName()} evidence")
    node.SetAndObserveMesh(_ribbons(volume, strokes))
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetViewNodeIDs([view_id])
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(LINE_PIXELS)
        display.SetActiveScalar("colour", vtk.vtkAssignAttribute.POINT_DATA)
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(0, SHADES)
        display.SetAndObserveColorNodeID(_colour_table(volume.GetScene()).GetID())
        display.SetScalarVisibility(True)
    return node


def _ribbons(volume: Node, strokes: Sequence[Stroke]) -> Node:
    """Each stroke is one slice deep, so that a slice view cuts it into a line, on that slice only."""
    along = np.concatenate([stroke.points for stroke in strokes])
    edges = (along[:, None] + np.array([(0, 0, -0.5), (0, 0, 0.5)])).reshape(-1, 3)
    mesh = vtk.vtkPolyData()
    mesh.SetPoints(vtk.vtkPoints())
    mesh.GetPoints().SetData(numpy_support.numpy_to_vtk(transformed(index_to_world(volume), edges), deep=True))
    strips, start = vtk.vtkCellArray(), 0
    for stroke in strokes:
        count = 2 * len(stroke.points)
        strips.InsertNextCell(count, range(start, start + count))
        start += count
    mesh.SetStrips(strips)
    shades = [np.where(stroke.kind == "spicule", SHADES, stroke.strength * (SHADES - 1)) for stroke in strokes]
    colours = numpy_support.numpy_to_vtk(np.repeat(np.concatenate(shades), 2), deep=True)
    colours.SetName("colour")
    mesh.GetPointData().SetScalars(colours)
    return mesh


def _colour_table(scene: Scene) -> Node:
    table = scene.GetFirstNodeByName(COLOURS_NAME)
    if table is None:
        table = add_unsaved_node(scene, "vtkMRMLColorTableNode", COLOURS_NAME)
        colours = [*map(margin_colour, np.linspace(0, 1, SHADES)), SPICULE]
        with slicer.util.NodeModify(table):
            table.SetTypeToUser()
            table.SetNumberOfColors(len(colours))
            for number, colour in enumerate(colours):
                table.SetColor(number, *(value / 255 for value in colour), 1.0)
            # So that the spicules themselves still show.
            table.SetOpacity(SHADES, 0.45)
    return table
