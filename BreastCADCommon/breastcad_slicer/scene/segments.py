"""Segments as regions of a volume's grid. The cost follows the size of the segments, not of the image."""

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from breastcad.errors import InputError
from breastcad.image import EMPTY_REGION, Array, Image, Region
from breastcad.io import region_on_grid
from breastcad.report.palette import Colour
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import grid_to_local, index_to_world, local_to_world, to_matrix

LABELMAP = "Binary labelmap"
SAME_GRID_TOLERANCE_PIXELS = 1e-2


def add_segmentation(volume: Node, name: str) -> Node:
    """An empty segmentation on the volume's grid, drawn as unfilled outlines."""
    scene = volume.GetScene()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", scene.GenerateUniqueName(name))
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetVisibility2DFill(False)
    node.GetDisplayNode().SetSliceIntersectionThickness(2)
    return node


def drawn_on(segmentation: Node) -> Node:
    """The volume whose grid it has, or None."""
    return segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())


def segment_ids(segmentation: Node) -> list[str]:
    return list(segmentation.GetSegmentation().GetSegmentIDs())


def get_segment(segmentation: Node, segment_id: str) -> Node:
    return segmentation.GetSegmentation().GetSegment(segment_id)


def new_segment(segmentation: Node, volume: Node, region: Region, name: str, colour: Colour) -> Node:
    """To finish before it is added, since each change of an added one has all of Slicer's views and lists updated."""
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.SetColor([value / 255 for value in colour])
    # Slicer would start it in another segment's labelmap, and every write would then go through all of that.
    segment.AddRepresentation(LABELMAP, _labelmap(segmentation, volume, region))
    return segment


def add_segment(segmentation: Node, volume: Node, region: Region, name: str, colour: Colour) -> str:
    """Returns its ID, which stays the same when the segment is renamed."""
    segment = new_segment(segmentation, volume, region, name, colour)
    segmentation.GetSegmentation().AddSegment(segment)
    return segmentation.GetSegmentation().GetSegmentIdBySegment(segment)


def write_region(segmentation: Node, segment_id: str, volume: Node, region: Region) -> None:
    """Replace one segment's voxels. Segments that it overlaps keep theirs."""
    if not region.mask.size:
        segmentation.GetSegmentation().ClearSegment(segment_id)
        return
    logic, labelmap = slicer.vtkSlicerSegmentationsModuleLogic, _labelmap(segmentation, volume, region)
    logic.SetBinaryLabelmapToSegment(labelmap, segmentation, segment_id, logic.MODE_REPLACE)


def _labelmap(segmentation: Node, volume: Node, region: Region) -> Node:
    labelmap = slicer.vtkOrientedImageData()
    if region.mask.size:
        labelmap.SetExtent([limit for part in reversed(region.box) for limit in (part.start, part.stop - 1)])
        labelmap.GetPointData().SetScalars(numpy_support.numpy_to_vtk(region.mask.astype(np.uint8).ravel(), deep=True))
        labelmap.SetImageToWorldMatrix(to_matrix(np.linalg.inv(local_to_world(segmentation)) @ index_to_world(volume)))
    return labelmap


def read_region(segmentation: Node, segment_id: str, volume: Node) -> Region:
    """One segment on the volume's grid, resampled if it was drawn on another."""
    segment = get_segment(segmentation, segment_id)
    if segment.GetRepresentation(LABELMAP) is None and not segmentation.CreateBinaryLabelmapRepresentation():
        raise InputError(f'The segment "{segment.GetName()}" cannot be turned into pixels; draw it again.')
    labelmap = segment.GetRepresentation(LABELMAP)
    if labelmap.IsEmpty() or labelmap.GetPointData().GetScalars() is None:
        return EMPTY_REGION
    labels = numpy_support.vtk_to_numpy(labelmap.GetPointData().GetScalars()).reshape(labelmap.GetDimensions()[::-1])
    region = Region.from_mask(labels == segment.GetLabelValue(), labelmap.GetExtent()[4::-2])
    if not region.mask.size:
        return region
    grid = Image(_blank(volume), index_to_world(volume))
    drawn = Image(labels, local_to_world(segmentation) @ grid_to_local(labelmap))
    corners = np.array([[0, 0, 0], *np.diag(grid.size)])
    on_grid = np.allclose(grid.to_index(drawn.to_physical(corners)), corners, rtol=0, atol=SAME_GRID_TOLERANCE_PIXELS)
    if on_grid and all(
        part.start >= 0 and part.stop <= n for part, n in zip(region.box, grid.array.shape, strict=True)
    ):
        return region
    return region_on_grid(drawn.crop(region.box).with_array(region.mask), grid)


def _blank(volume: Node) -> Array:
    return np.broadcast_to(False, volume.GetImageData().GetDimensions()[::-1])


def read_tag(segment: Node, tag: str) -> str:
    """Empty if it was never set."""
    text = vtk.reference("")
    segment.GetTag(tag, text)
    return str(text)
