"""The nipples, skin and chest wall, read from a breast mask alone, so that a corrected mask moves them too."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from breastcad.image import Array, Image, Mask, Region
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.voxels import voxel_mm
from breastcad.mri.body import cleft_between_breasts
from breastcad.segmentation.surface import base_surface

SAMPLING_MM = 2.0
_OVERHANG_MM = 12.0


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Points in physical space, one to a row."""

    nipples: Array
    """One for each breast, in the order of rising x on the turned grid."""
    skin: Array
    wall: Array

    @classmethod
    def of(cls, breast: Region, image: Image, orientation: Reorientation) -> Self | None:
        """`orientation` makes y run from front to back. None if the mask is too small to have landmarks."""
        breast, image = orientation.region(breast, image), orientation.image(image)
        strides = np.maximum(np.round(SAMPLING_MM / voxel_mm(image)).astype(int), 1)
        box = breast.padded_box(image, 2 * SAMPLING_MM)
        mask = np.ascontiguousarray(breast.within(box)[tuple(slice(None, None, stride) for stride in strides)])
        spacing = voxel_mm(image) * strides

        def physical(indices: Array) -> Array:
            return image.crop(box).to_physical((indices * strides)[..., ::-1])

        covered = mask.any(axis=1)
        if not covered.any():
            return None
        front, back = mask.argmax(axis=1), mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)
        # The underside of a breast that hangs over also faces backwards, but it stands clear of the wall.
        wall_mm = -base_surface(np.where(covered, -back * spacing[1], np.inf), spacing[::2], (60.0, 60.0))
        z, x = np.nonzero(covered & (back * spacing[1] > wall_mm - _OVERHANG_MM))
        wall = np.column_stack([z, back[z, x] + 0.5, x])
        surface = _faces(mask)
        z, x = surface[:, 0].astype(int), surface[:, 2].astype(int)
        on_skin = surface[:, 1] * spacing[1] < wall_mm[z, x] - _OVERHANG_MM
        z, x = np.nonzero(covered & (front > 0))
        skin = np.vstack([surface[on_skin], np.column_stack([z, front[z, x] - 0.5, x])])
        nipples = _nipples(np.where(covered, front * spacing[1], np.inf), spacing)
        return cls(physical(nipples), physical(skin), physical(wall)) if len(skin) else None

    def nearest_nipple(self, point_mm: Array) -> int:
        return int(np.linalg.norm(self.nipples - point_mm, axis=1).argmin())


def distances_mm(points_mm: Array, targets_mm: Array) -> Array:
    """From each point to the nearest target."""
    return KDTree(targets_mm, balanced_tree=False, compact_nodes=False).query(points_mm)[0]


def gap_mm(points_mm: Array, targets_mm: Array) -> float:
    """The least distance between two sets of points."""
    # Only targets that may beat a first guess are searched, since far searches are slow.
    centre = points_mm.mean(axis=0)
    from_centre = np.linalg.norm(targets_mm - centre, axis=1)
    bound = np.linalg.norm(points_mm - targets_mm[from_centre.argmin()], axis=1).min() + 1e-6
    near = targets_mm[from_centre <= bound + np.linalg.norm(points_mm - centre, axis=1).max()]
    return float(KDTree(points_mm, balanced_tree=False).query(near, distance_upper_bound=bound)[0].min())


def _faces(mask: Mask) -> Array:
    """The places halfway between a voxel of the mask and a neighbour outside it."""
    return np.vstack([np.argwhere(np.diff(mask, axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)])


def _nipples(front_mm: Array, spacing: Array) -> Array:
    """For each breast, the middle of the cap that stands out furthest, as `[z, y, x]`."""
    cleft = cleft_between_breasts(front_mm, spacing[::2])
    columns = np.arange(front_mm.shape[1])
    nipples = []
    for half in (columns >= 0,) if cleft is None else (columns < cleft[0], columns > cleft[0]):
        depth_mm = np.where(half, front_mm, np.inf)
        caps = ndimage.label(depth_mm <= depth_mm.min() + 3)[0]
        z, x = np.argwhere(caps == caps.flat[depth_mm.argmin()]).mean(axis=0)
        nipples.append((z, depth_mm.min() / spacing[1] - 0.5, x))
    return np.array(nipples)
