"""The reader's boxes for the functional tumour volume, as Slicer's own ROI nodes. They are saved with the scene."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from breastcad.image import EMPTY_REGION, Array, Box, Region
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import (
    index_to_local,
    index_to_world,
    local_to_world,
    to_array,
    to_matrix,
    transformed,
)
from breastcad_slicer.scene.surfaces import remove_nodes

CARRIED_ATTRIBUTE = "BreastMRICAD.CarriedBoxes"
"""Digests of the earlier visit's boxes and of this one's, as of the last carrying."""


@dataclass(frozen=True)
class BoxKind:
    role: str
    """Under which the study's volume refers to its boxes."""
    name: str
    colour: tuple[float, float, float]


COUNTED = BoxKind("BreastMRICAD.FtvBox", "FTV box", (0.3, 0.9, 0.3))
OMITTED = BoxKind("BreastMRICAD.OmittedBox", "Omit", (0.9, 0.4, 0.9))


@dataclass(frozen=True)
class Placement:
    """Where a box lies on a volume's grid. Equal ones hold the same voxels."""

    to_index: tuple[float, ...]
    """4 x 4, from the cube between -1 and 1."""
    size: tuple[int, int, int]

    @classmethod
    def of(cls, roi: Node, volume: Node) -> Self:
        size_mm = [0.0] * 3
        roi.GetSizeWorld(size_mm)
        to_world = to_array(roi.GetObjectToWorldMatrix()) @ np.diag([*np.divide(size_mm, 2), 1])
        to_index = np.linalg.inv(index_to_world(volume)) @ to_world
        return cls(tuple((to_index.round(3) + 0.0).ravel().tolist()), volume.GetImageData().GetDimensions())


def voxels_in(placement: Placement) -> Region:
    """Those whose centres the box holds, however it is turned."""
    to_index = np.reshape(placement.to_index, (4, 4))
    corners = transformed(to_index, list(product((-1, 1), repeat=3)))
    starts = np.maximum(np.ceil(corners.min(axis=0)), 0).astype(int)
    stops = np.minimum(np.floor(corners.max(axis=0)) + 1, placement.size).astype(int)
    if (stops <= starts).any() or abs(np.linalg.det(to_index)) < 1e-9:
        return EMPTY_REGION
    z, y, x = np.ix_(*map(np.arange, starts[::-1], stops[::-1]))
    inside = [np.abs(a * x + b * y + c * z + d) <= 1 for a, b, c, d in np.linalg.inv(to_index)[:3]]
    return Region.from_mask(np.all(inside, axis=0), starts[::-1])


def boxes_of(volume: Node, *kinds: BoxKind) -> list[Node]:
    """Without those that have been deleted."""
    roles = [(kind.role, n) for kind in kinds for n in range(volume.GetNumberOfNodeReferences(kind.role))]
    return list(filter(None, (volume.GetNthNodeReference(*each) for each in roles)))


def placements(volume: Node, kind: BoxKind) -> tuple[Placement, ...]:
    return tuple(Placement.of(roi, volume) for roi in boxes_of(volume, kind))


def add_box(volume: Node, kind: BoxKind, box: Box) -> Node:
    """Around these voxels, along the volume's own axes."""
    starts, stops = np.transpose([(part.start, part.stop) for part in reversed(box)])
    to_local, spacing_mm = index_to_local(volume), np.array(volume.GetSpacing())
    frame = np.eye(4)
    frame[:3, :3] = to_local[:3, :3] / spacing_mm
    # An ROI's axes are right-handed, and a box is its own mirror image.
    frame[:3, 2] *= np.sign(np.linalg.det(frame))
    frame[:3, 3] = transformed(to_local, (starts + stops - 1) / 2)
    return _add_roi(volume, kind, frame, (stops - starts) * spacing_mm)


def carry_boxes(earlier: Node, later: Node, carried: Callable[[Array], Array]) -> bool:
    """A visit gets the boxes of the one before, until the reader changes them there.

    `carried` takes a point in world coordinates from the earlier visit to the later. Returns whether any changed.
    """
    source, result = (later.GetAttribute(CARRIED_ATTRIBUTE) or f"{_digest()} {_digest()}").split()
    if result != _digest(later) or source == _digest(earlier):
        return False
    remove_nodes(*boxes_of(later, COUNTED, OMITTED))
    for kind in (COUNTED, OMITTED):
        for roi in boxes_of(earlier, kind):
            frame = to_array(roi.GetObjectToWorldMatrix())
            frame[:3, 3] = carried(frame[:3, 3])
            _add_roi(later, kind, np.linalg.inv(local_to_world(later)) @ frame, roi.GetSize())
    later.SetAttribute(CARRIED_ATTRIBUTE, f"{_digest(earlier)} {_digest(later)}")
    return True


def remove_boxes(volume: Node) -> None:
    remove_nodes(*boxes_of(volume, COUNTED, OMITTED))
    volume.RemoveAttribute(CARRIED_ATTRIBUTE)


def _digest(*volumes: Node) -> str:
    placed = [(kind.name, each) for it in volumes for kind in (COUNTED, OMITTED) for each in placements(it, kind)]
    return hashlib.blake2b(repr(placed).encode(), digest_size=8).hexdigest()


def _add_roi(volume: Node, kind: BoxKind, frame: Array, size_mm: ArrayLike) -> Node:
    scene = volume.GetScene()
    roi = scene.AddNewNodeByClass("vtkMRMLMarkupsROINode", scene.GetUniqueNameByString(kind.name))
    roi.SetCenter(frame[:3, 3])
    roi.SetAndObserveObjectToNodeMatrix(to_matrix(frame))
    roi.SetSize(size_mm)
    roi.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    roi.CreateDefaultDisplayNodes()
    display = roi.GetDisplayNode()
    display.SetSelectedColor(kind.colour)
    display.SetFillVisibility(False)
    display.SetPropertiesLabelVisibility(False)
    display.SetInteractionHandleScale(1.5)
    volume.AddNodeReferenceID(kind.role, roi.GetID())
    return roi
