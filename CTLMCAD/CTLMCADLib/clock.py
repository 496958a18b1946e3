"""A clock face about the line through the nipple, as a reader sees it when facing the patient."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import vtk

from breastcad.ctlm.location import BreastAxis
from breastcad.image import Array, Image, Region
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import RAS_TO_LPS, to_matrix, transformed

GAP_MM = 3.0
NUMERALS_AT = 1.1
NUMERAL_HEIGHT = 0.075
OUTER_EDGE = 1.17
"""These three are in radii of the dial."""


@dataclass(frozen=True, eq=False)
class ClockFace:
    centre: Array
    """In world RAS, on the chest wall."""
    radius_mm: float

    @classmethod
    def around(cls, breast: Region, image: Image) -> Self:
        axis = BreastAxis.of(breast, image)
        centre = transformed(RAS_TO_LPS, axis.nipple_mm + np.array([0, axis.length_mm, 0]))
        return cls(centre, axis.radius_mm + GAP_MM)

    @property
    def to_world(self) -> Array:
        """From the dial, whose radius is 1 and whose x runs to 3 o'clock and y to 12."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.radius_mm * np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])
        matrix[:3, 3] = self.centre
        return matrix

    @property
    def corners(self) -> Array:
        return transformed(self.to_world, [[-OUTER_EDGE, -OUTER_EDGE, 0], [OUTER_EDGE, OUTER_EDGE, 0]])

    def mesh(self) -> Node:
        parts = vtk.vtkAppendPolyData()
        parts.AddInputData(_ring())
        for hour in range(1, 13):
            parts.AddInputData(_tick(hour))
            parts.AddInputData(_numeral(hour))
        parts.Update()
        return _moved(parts.GetOutput(), self.to_world)


def _towards(hour: int) -> Array:
    return np.array([np.sin(hour * np.pi / 6), np.cos(hour * np.pi / 6), 0])


def _ring() -> Node:
    ring = vtk.vtkRegularPolygonSource()
    ring.SetNumberOfSides(120)
    ring.SetRadius(1)
    ring.GeneratePolygonOff()
    ring.Update()
    return ring.GetOutput()


def _tick(hour: int) -> Node:
    line = vtk.vtkLineSource()
    line.SetPoint1(_towards(hour))
    line.SetPoint2(1.03 * _towards(hour))
    line.Update()
    return line.GetOutput()


def _numeral(hour: int) -> Node:
    text = vtk.vtkVectorText()
    text.SetText(str(hour))
    text.Update()
    height = NUMERAL_HEIGHT * (0.7 if hour % 3 else 1)
    matrix = np.diag([height, height, height, 1])
    matrix[:3, 3] = NUMERALS_AT * _towards(hour) - height * np.array(text.GetOutput().GetCenter())
    return _moved(text.GetOutput(), matrix)


def _moved(mesh: Node, matrix: Array) -> Node:
    transform = vtk.vtkTransform()
    transform.SetMatrix(to_matrix(matrix))
    moved = vtk.vtkTransformFilter()
    moved.SetInputData(mesh)
    moved.SetTransform(transform)
    moved.Update()
    return moved.GetOutput()
