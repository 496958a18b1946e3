"""The shadow of a body along its length, which tells a chest with breasts from a head or an abdomen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask
from breastcad.imaging.identity import BODY_LEVEL, block_means, body_mask
from breastcad.imaging.voxels import voxel_mm

_BLOCK_MM = 5.0
_OVAL_OVERLAP = 0.9
_LEAST_AIR = 0.15
_SMALLEST_MM2 = 5000.0
_TRUNK_MM = (130.0, 220.0)
"""Its least depth, over its least width."""
_SOLID, _SHALLOW_MM = 0.92, 15.0
"""Real breast studies have clefts of over 25 mm."""


def fills_ellipse(mask: Mask) -> bool:
    points = np.argwhere(mask)
    offsets = np.moveaxis(np.indices(mask.shape), 0, -1) - points.mean(axis=0)
    ellipse = np.einsum("...i,ij,...j", offsets, np.linalg.pinv(np.cov(points.T)), offsets) < 4
    return bool(np.count_nonzero(ellipse & mask) > _OVAL_OVERLAP * np.count_nonzero(ellipse | mask))


@dataclass(frozen=True, eq=False)
class Silhouette:
    body: Mask
    """By slice, seen from above. Rows run from front to back, or the other way, if the image has an orientation."""
    spacing_mm: Array
    air_share: float
    """Of the volume, without zeros. Beside those, noisy air passes for body, and leaves none."""

    @classmethod
    def from_above(cls, image: Image, level: float = BODY_LEVEL) -> Self:
        """An image with no orientation is seen through its slices."""
        coarse = block_means(image, _BLOCK_MM)
        along = 2 - int(np.abs(coarse.directions[2]).argmax()) if image.oriented else 0
        others = [axis for axis in range(3) if axis != along]
        if image.oriented:
            others.sort(key=lambda axis: -abs(coarse.directions[1, 2 - axis]))
        body = body_mask(coarse.array, level)
        return cls(body.transpose(along, *others), voxel_mm(coarse)[others], np.mean(~body & (coarse.array != 0)))

    @cached_property
    def mask(self) -> Mask:
        shadow = ndimage.binary_fill_holes(self.body.sum(axis=0) > min(2, len(self.body) - 1))
        return ndimage.median_filter(shadow, 3)

    @property
    def is_solid_trunk(self) -> bool:
        """Whether it is as large as a chest, with no lungs inside and no cleft between breasts, as an abdomen is."""
        depths_mm = self.mask.sum(axis=0) * self.spacing_mm[0]
        deep = np.flatnonzero(depths_mm > _TRUNK_MM[0])
        if len(deep) * self.spacing_mm[1] < _TRUNK_MM[1] or self.air_share < _LEAST_AIR:
            return False
        middle = replace(self, body=self.body[..., deep[0] : deep[-1] + 1])
        inner = ndimage.binary_erosion(middle.mask, iterations=3)
        return bool(middle.body[:, inner].mean() > _SOLID and middle.deepest_cleft_mm < _SHALLOW_MM)

    @property
    def is_oval(self) -> bool:
        """Whether it fills an ellipse, with air in front and behind."""
        is_large = np.count_nonzero(self.mask) * self.spacing_mm.prod() >= _SMALLEST_MM2
        return is_large and not self.mask[[0, -1]].any() and fills_ellipse(self.mask)

    @property
    def deepest_cleft_mm(self) -> float:
        """How far the body falls back from its convex hull, as it does between two breasts."""
        from skimage.morphology import convex_hull_image

        if not self.mask.any():
            return 0.0
        return float(ndimage.distance_transform_edt(~self.mask, self.spacing_mm)[convex_hull_image(self.mask)].max())
