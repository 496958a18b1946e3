"""Where a volume's pixels lie. Slicer works in RAS and under transforms; the core works in plain LPS."""

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike

from breastcad.errors import InputError
from breastcad.image import Array, Point, as_point
from breastcad_slicer.scene import Node

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""Its own inverse."""


def to_array(matrix: Node) -> Array:
    return np.array(matrix.GetData()).reshape(4, 4)


def to_matrix(array: Array) -> Node:
    matrix = vtk.vtkMatrix4x4()
    matrix.DeepCopy(array.ravel().tolist())
    return matrix


def transformed(affine: Array, points: ArrayLike) -> Array:
    return np.asarray(points) @ affine[:3, :3].T + affine[:3, 3]


def local_to_world(node: Node) -> Array:
    """The transform that a node lies under, which must be linear."""
    parent = node.GetParentTransformNode()
    if parent is not None and not parent.IsTransformToWorldLinear():
        raise InputError(
            f'"{node.GetName()}" lies under the non-linear transform "{parent.GetName()}"; '
            "harden or remove it in the Transforms module."
        )
    matrix = vtk.vtkMatrix4x4()
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(parent, None, matrix)
    return to_array(matrix)


def index_to_local(volume: Node) -> Array:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return to_array(matrix)


def grid_to_local(labelmap: Node) -> Array:
    """The same for a segmentation's labelmap, whose "world" is the segmentation's own frame."""
    matrix = vtk.vtkMatrix4x4()
    labelmap.GetImageToWorldMatrix(matrix)
    return to_array(matrix)


def index_to_world(volume: Node) -> Array:
    """From `(x, y, z, 1)` on the volume's grid to the RAS millimetres that the views show."""
    return local_to_world(volume) @ index_to_local(volume)


def to_world(volume: Node, point: Point) -> Point:
    return as_point(transformed(index_to_world(volume), point))


def to_index(volume: Node, world: ArrayLike) -> Point:
    return as_point(transformed(np.linalg.inv(index_to_world(volume)), world))


def nearest_pixel(volume: Node, world: ArrayLike) -> Point:
    """The whole column, row and slice under a position, as one would type them after `--at`."""
    return as_point(np.round(to_index(volume, world)) + 0.0)
