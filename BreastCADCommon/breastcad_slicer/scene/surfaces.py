"""Outlines as surfaces in the 3D view.

A segmentation's own surfaces are rebuilt at full resolution after every stroke, which takes seconds for a breast.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import vtk
from scipy import ndimage
from vtk.util import numpy_support

from breastcad.image import Array, Region
from breastcad.report.palette import Colour
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.geometry import index_to_world, to_matrix

MOST_STEPS = 80
"""Along each axis of an outline; a larger one is sampled more coarsely."""
_MARGIN = 2


@dataclass(frozen=True)
class Surface:
    region: Region
    colour: Colour
    opacity: float = 1.0


def add_unsaved_node(scene: Scene, class_name: str, name: str) -> Node:
    """For what is worked out afresh from the scene. It is hidden from the user's lists, and never saved."""
    node = scene.CreateNodeByClass(class_name)
    node.UnRegister(None)
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    scene.AddNode(node)
    if node.IsA("vtkMRMLDisplayableNode"):
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetSaveWithScene(False)
    return node


def remove_nodes(*nodes: Node) -> None:
    """Those that are still in a scene that is not closing."""
    for node in filter(None, nodes):
        scene = node.GetScene()
        if scene is not None and not scene.IsClosing() and scene.IsNodePresent(node):
            scene.RemoveNode(node)


class Surfaces:
    def __init__(self) -> None:
        self.models: dict[str, Node] = {}
        self._drawn: dict[str, object] = {}

    def show(self, volume: Node, surfaces: Mapping[str, Surface]) -> None:
        """Have a model for each of these and no other. One is rebuilt only if its region is another object."""
        scene, to_world = volume.GetScene(), index_to_world(volume)
        for key, model in list(self.models.items()):
            if key not in surfaces or not scene.IsNodePresent(model):
                remove_nodes(self.models.pop(key))
                self._drawn.pop(key, None)
        for key, surface in surfaces.items():
            if key not in self.models:
                self.models[key] = add_unsaved_node(scene, "vtkMRMLModelNode", f"{volume.GetName()} surface")
            model, drawn = self.models[key], (surface.region, to_world.tobytes())
            if drawn != self._drawn.get(key):
                model.SetAndObserveMesh(surface_of(surface.region, to_world))
                self._drawn[key] = drawn
            display = model.GetDisplayNode()
            display.SetColor([value / 255 for value in surface.colour])
            display.SetOpacity(surface.opacity)
            display.SetBackfaceCulling(surface.opacity < 1)

    def release(self) -> None:
        remove_nodes(*self.models.values())
        self.models, self._drawn = {}, {}


def surface_of(region: Region, index_to_world: Array) -> Node:
    """A smooth, closed mesh in world coordinates."""
    if not region.mask.size:
        return vtk.vtkPolyData()
    strides = np.ceil(np.array(region.mask.shape) / MOST_STEPS).astype(int)
    inside = np.pad(region.mask[tuple(slice(None, None, step) for step in strides)], _MARGIN).astype(np.float32)
    # Blurring takes off the voxels' steps; the floor keeps a part that is one voxel thin from vanishing.
    field = np.maximum(ndimage.gaussian_filter(inside, 0.9, truncate=2), 0.52 * inside)
    image = vtk.vtkImageData()
    image.SetDimensions(field.shape[::-1])
    image.SetSpacing(strides[::-1].tolist())
    image.SetOrigin((region.corner - _MARGIN * strides)[::-1].tolist())
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(field.ravel(), deep=True))
    contour = vtk.vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeScalarsOff()
    transform = vtk.vtkTransform()
    transform.SetMatrix(to_matrix(index_to_world))
    placed = vtk.vtkTransformFilter()
    placed.SetInputConnection(contour.GetOutputPort())
    placed.SetTransform(transform)
    # A left-handed grid would turn the mesh inside out.
    facing = vtk.vtkReverseSense()
    facing.SetInputConnection(placed.GetOutputPort())
    facing.SetReverseCells(bool(np.linalg.det(index_to_world[:3, :3]) < 0))
    facing.Update()
    return facing.GetOutput()
