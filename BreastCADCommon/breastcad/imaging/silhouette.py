"""The shadow of a body along its length, which tells a chest with breasts from a head or an abdomen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask
from breastcad.imaging.identity import BODY_LEVEL, block_means, body_mask
from breastcad.imaging.voxels import voxel_mm

_BLOCK_MM = 5.0
_OVAL_OVERLAP = 0.9
_SMALLEST_MM2 = 5000.0


@dataclass(frozen=True, eq=False)
class Silhouette:
    mask: Mask
    """Its rows run from front to back, or the other way, if the image has an orientation."""
    spacing_mm: Array

    @classmethod
    def from_above(cls, image: Image, level: float = BODY_LEVEL) -> Self:
        """An image with no orientation is seen through its slices."""
        coarse = block_means(image, _BLOCK_MM)
        along = 2 - int(np.abs(coarse.directions[2]).argmax()) if image.oriented else 0
        others = [axis for axis in range(3) if axis != along]
        if image.oriented:
            others.sort(key=lambda axis: -abs(coarse.directions[1, 2 - axis]))
        body = body_mask(coarse.array, level).transpose(along, *others)
        mask = ndimage.binary_fill_holes(body.sum(axis=0) > min(2, len(body) - 1))
        return cls(ndimage.median_filter(mask, 3), voxel_mm(coarse)[others])

    @property
    def is_oval(self) -> bool:
        """Whether it fills an ellipse, with air in front and behind."""
        points = np.argwhere(self.mask)
        if len(points) * self.spacing_mm.prod() < _SMALLEST_MM2 or self.mask[[0, -1]].any():
            return False
        offsets = np.moveaxis(np.indices(self.mask.shape), 0, -1) - points.mean(axis=0)
        ellipse = np.einsum("...i,ij,...j", offsets, np.linalg.pinv(np.cov(points.T)), offsets) < 4
        return bool(np.count_nonzero(ellipse & self.mask) > _OVAL_OVERLAP * np.count_nonzero(ellipse | self.mask))

    @property
    def deepest_cleft_mm(self) -> float:
        """How far the body falls back from its convex hull, as it does between two breasts."""
        from skimage.morphology import convex_hull_image

        if not self.mask.any():
            return 0.0
        return float(ndimage.distance_transform_edt(~self.mask, self.spacing_mm)[convex_hull_image(self.mask)].max())
