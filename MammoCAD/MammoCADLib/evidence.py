"""The evidence on the image: the spicules that were found, and the outline coloured by the margin's sharpness."""

from collections.abc import Sequence

import numpy as np
import vtk
from vtk.util import numpy_support

from breastcad.findings import Stroke
from breastcad.report.palette import SPICULE, margin_colour
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import index_to_world, transformed

LINE_PIXELS = 2


def add_evidence_node(volume: Node) -> Node:
    """It is worked out afresh from the outlines, so it is not saved with the scene."""
    scene = volume.GetScene()
    node = scene.CreateNodeByClass("vtkMRMLModelNode")
    node.UnRegister(None)
    node.SetName(f"{volume.GetName()} evidence")
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    scene.AddNode(node).CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetSaveWithScene(False)
    display.SetVisibility2D(True)
    display.SetVisibility3D(False)
    display.SetSliceIntersectionThickness(LINE_PIXELS)
    display.SetActiveScalar("colour", vtk.vtkAssignAttribute.POINT_DATA)
    display.SetScalarRangeFlag(display.UseDirectMapping)
    display.SetScalarVisibility(True)
    return node


def draw_evidence(node: Node, volume: Node, strokes: Sequence[Stroke]) -> None:
    """Each stroke is a ribbon one slice deep, so that a slice view cuts it into a line, on that slice only."""
    mesh = vtk.vtkPolyData()
    if strokes:
        along = np.concatenate([stroke.points for stroke in strokes])
        edges = (along[:, None] + [(0, 0, -0.5), (0, 0, 0.5)]).reshape(-1, 3)
        mesh.SetPoints(vtk.vtkPoints())
        mesh.GetPoints().SetData(numpy_support.numpy_to_vtk(transformed(index_to_world(volume), edges), deep=True))
        ribbons, start = vtk.vtkCellArray(), 0
        for stroke in strokes:
            count = 2 * len(stroke.points)
            ribbons.InsertNextCell(count, range(start, start + count))
            start += count
        mesh.SetStrips(ribbons)
        rgb = np.repeat([colour for stroke in strokes for colour in _colours(stroke)], 2, axis=0)
        colours = numpy_support.numpy_to_vtk(rgb.astype(np.uint8), deep=True)
        colours.SetName("colour")
        mesh.GetPointData().SetScalars(colours)
    node.SetAndObserveMesh(mesh)


def _colours(stroke: Stroke) -> list[tuple[int, int, int]]:
    return [SPICULE if stroke.kind == "spicule" else margin_colour(strength) for strength in stroke.strength]
