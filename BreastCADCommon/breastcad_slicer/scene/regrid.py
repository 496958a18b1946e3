"""Changing a volume's spacing or axes. Slicer would leave the outlines and clicks behind; here they move along."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import slicer

from breastcad.image import Array, Study
from breastcad_slicer.scene import Node, nodes_of_class
from breastcad_slicer.scene.geometry import (
    RAS_TO_LPS,
    grid_to_local,
    index_to_local,
    index_to_world,
    local_to_world,
    to_matrix,
    transformed,
)
from breastcad_slicer.scene.segments import LABELMAP, drawn_on
from breastcad_slicer.scene.volumes import phase_volumes, renew_storage, study_from_volume, write_header

Converter = slicer.vtkSegmentationConverter
REFERENCE_GRID = Converter.GetReferenceImageGeometryParameterName()


def set_spacing(volume: Node, spacing_mm: float | Sequence[float]) -> None:
    study = study_from_volume(volume)
    update_study(volume, replace(study, phases=(study.image.with_spacing(spacing_mm),)))


def update_study(volume: Node, study: Study) -> None:
    """Give the volume, and its later phases, the grid and header of `study`, whose pixels are not looked at."""
    before, after = index_to_world(volume), RAS_TO_LPS @ study.image.affine
    if not np.allclose(before, after, rtol=0, atol=1e-6):
        phases = phase_volumes(volume)
        outlines, points = list(_segmentations_on(phases)), list(_point_lists_on(phases))
        # Worked out first, since a non-linear transform is refused here and nothing may have moved by then.
        moves = {node: _in_frame_of(node, after @ np.linalg.inv(before)) for node in (*outlines, *points)}
        for node in phases:
            node.SetIJKToRASMatrix(to_matrix(np.linalg.inv(local_to_world(volume)) @ after))
            renew_storage(node)
        for node in outlines:
            _move_segmentation(node, moves[node])
        for node in points:
            for n in range(node.GetNumberOfControlPoints()):
                node.SetNthControlPointPosition(n, *transformed(moves[node], node.GetNthControlPointPosition(n)))
    write_header(volume, study)


def follow_volume(segmentation: Node, volume: Node) -> bool:
    """Put outlines back on their pixels after another module has moved or scaled the volume. True if it had."""
    if segmentation.GetTransformNodeID() != volume.GetTransformNodeID():
        segmentation.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    drawn_on = _reference_grid(segmentation)
    if drawn_on is None or drawn_on.GetDimensions() != volume.GetImageData().GetDimensions():
        return False
    before, after = grid_to_local(drawn_on), index_to_local(volume)
    if np.allclose(before, after, rtol=1e-5, atol=1e-6):
        return False
    _move_segmentation(segmentation, after @ np.linalg.inv(before))
    return True


def _in_frame_of(node: Node, move_in_world: Array) -> Array:
    to_world = local_to_world(node)
    return np.linalg.inv(to_world) @ move_in_world @ to_world


def _segmentations_on(volumes: list[Node]) -> Iterator[Node]:
    for node in nodes_of_class(volumes[0].GetScene(), "vtkMRMLSegmentationNode"):
        if drawn_on(node) in volumes:
            yield node


def _point_lists_on(volumes: list[Node]) -> Iterator[Node]:
    """Slicer notes on each point the volume on which it was placed."""
    ids = {volume.GetID() for volume in volumes}
    for node in nodes_of_class(volumes[0].GetScene(), "vtkMRMLMarkupsNode"):
        placed_on = {node.GetNthControlPointAssociatedNodeID(n) for n in range(node.GetNumberOfControlPoints())}
        if placed_on and placed_on <= ids:
            yield node


def _move_segmentation(node: Node, move: Array) -> None:
    segmentation = node.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != LABELMAP:
        node.ApplyTransformMatrix(to_matrix(move))
        return
    # Only the grids are moved, so no voxel is resampled.
    had_surface = segmentation.ContainsRepresentation("Closed surface")
    for layer in range(segmentation.GetNumberOfLayers()):
        _move_grid(segmentation.GetLayerDataObject(layer), move)
    reference = _reference_grid(node)
    if reference is not None:
        _move_grid(reference, move)
        segmentation.SetConversionParameter(REFERENCE_GRID, Converter.SerializeImageGeometry(reference))
    if had_surface:
        node.CreateClosedSurfaceRepresentation()


def _reference_grid(segmentation: Node) -> Node:
    grid = slicer.vtkOrientedImageData()
    text = segmentation.GetSegmentation().GetConversionParameter(REFERENCE_GRID)
    return grid if Converter.DeserializeImageGeometry(text, grid, False) else None


def _move_grid(image: Node, move: Array) -> None:
    image.SetImageToWorldMatrix(to_matrix(move @ grid_to_local(image)))
