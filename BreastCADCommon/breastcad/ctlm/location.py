"""Where an object lies, in a reader's terms. No score depends on this."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from breastcad.image import Array, Image, Region, Side
from breastcad.imaging.anatomy import clock_and_quadrant, depth_third

_TIP_MM = 6.0


@dataclass(frozen=True, eq=False)
class BreastAxis:
    """The line straight back from the nipple, in LPS."""

    nipple_mm: Array
    length_mm: float
    """From the nipple to the chest wall."""
    radius_mm: float
    """How far from the line the breast reaches."""
    widens_backwards: bool
    """False suggests that the slices are in the other order than was stated."""

    @classmethod
    def of(cls, breast: Region, image: Image) -> Self:
        """For an oriented image."""
        stride = np.maximum(2 // np.array(image.spacing_mm[::-1]), 1).astype(int)
        voxels = np.argwhere(breast.mask[tuple(slice(None, None, step) for step in stride)]) * stride + breast.corner
        points = image.to_physical(voxels[:, ::-1])
        front, back = points[:, 1].min(), points[:, 1].max()
        left, _, superior = points[points[:, 1] <= front + _TIP_MM].mean(axis=0)
        radius_mm = float(np.hypot(points[:, 0] - left, points[:, 2] - superior).max())
        widens_backwards = points[:, 1].mean() >= (front + back) / 2
        return cls(np.array([left, front, superior]), max(back - front, 1), radius_mm, widens_backwards)

    def locate(self, point_mm: Array, side: Side | None) -> dict[str, float | str]:
        offset = point_mm - self.nipple_mm
        return {"depth": depth_third(offset[1], self.length_mm), **clock_and_quadrant(offset, side)}
