"""Real MRML scenes on the slicer-core wheel."""

import numpy as np
import slicer
import vtk

from breastcad.image import Region
from breastcad_slicer.scene.geometry import to_matrix

slicer.vtkSegmentationConverterFactory.GetInstance().RegisterConverterRule(
    slicer.vtkBinaryLabelmapToClosedSurfaceConversionRule()
)


def new_scene():
    """With the node classes that Slicer's modules would have registered."""
    scene = slicer.vtkMRMLScene()
    slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene)
    for kind in (
        slicer.vtkMRMLMarkupsFiducialNode,
        slicer.vtkMRMLMarkupsFiducialDisplayNode,
        slicer.vtkMRMLMarkupsJsonStorageNode,
        slicer.vtkMRMLSequenceBrowserNode,
    ):
        if not scene.IsNodeClassRegistered(kind.__name__):
            scene.RegisterNodeClass(kind())
    return scene


def saved_and_reopened(scene, folder):
    path = folder / "scene.mrb"
    assert scene.WriteToMRB(str(path))
    return opened(path, folder)


def opened(path, scratch):
    scene = new_scene()
    cache, manager = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(str(scratch / "cache"))
    manager.SetCacheManager(cache)
    scene.SetDataIOManager(manager)
    assert scene.ReadFromMRB(str(path), True)
    return scene


def load_as_slicer_does(scene, path):
    """What Add Data does: a scalar volume, or else a colour one."""
    logic = slicer.vtkSlicerVolumesLogic()
    logic.SetMRMLScene(scene)
    vtk.vtkObject.GlobalWarningDisplayOff()
    try:
        return logic.AddArchetypeVolume(str(path), path.stem, 0)
    finally:
        vtk.vtkObject.GlobalWarningDisplayOn()
        logic.SetMRMLScene(None)


def put_under(node, matrix):
    transform = node.GetScene().AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(to_matrix(np.array(matrix, dtype=float)))
    node.SetAndObserveTransformNodeID(transform.GetID())
    return transform


def block(x, y, width, height, z=0, depth=1):
    return Region(np.ones((depth, height, width), dtype=bool), (z, y, x))
