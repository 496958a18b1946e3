"""A lesion's slices on the working grid, where every scanner's pixels have one size and one sharpness."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.features.shape2d import outer_contour
from breastcad.image import Array, Mask, Region
from breastcad.mri.grid import corner_of, slice_axis, voxel_mm
from breastcad.mri.outline import CLIP_PERCENTILE
from breastcad.mri.phases import Contrast

MARGIN_MM = 4.0
BLUR_MM = 0.75


@dataclass(frozen=True, eq=False)
class Sections:
    """Arrays are `[slice, row, column]`. The slices are the image's own; rows and columns centre on the lesion."""

    values: Array
    cover: Array
    """How much of each pixel is lesion, 0 to 1."""
    seen: Mask
    """`[row, column]`: whether the pixel lies within the image."""
    spacing_mm: float
    slice_mm: float
    to_image: Array
    """3 x 4, from `(slice, row, column, 1)` to the image's `(x, y, z)`."""

    @classmethod
    def of(cls, contrast: Contrast, region: Region, spacing_mm: float) -> Self:
        image, axis = contrast.image, slice_axis(contrast.image)
        box = list(region.padded_box(image, MARGIN_MM + 2 * BLUR_MM))
        box[axis] = region.box[axis]
        values = np.moveaxis(contrast.window(tuple(box)).array, axis, 0)
        mask = np.moveaxis(region.within(tuple(box)), axis, 0)

        to_image = np.zeros((3, 4))
        to_image[axis, 0], to_image[:, 3] = 1, corner_of(tuple(box))
        kernels, seen = [], []
        for place, along in enumerate(np.delete(range(3), axis), start=1):
            pixel_mm, used = voxel_mm(image)[along], np.nonzero(mask)[place]
            count = int((np.abs(used - used.mean()).max() * pixel_mm + MARGIN_MM) / spacing_mm + 1e-6) + 1
            positions = used.mean() + np.arange(-count, count + 1) * spacing_mm / pixel_mm
            # Large pixels bring blur of their own, so they are given less.
            sigma = max(np.sqrt(max(BLUR_MM**2 - pixel_mm**2 / 6, 0)) / pixel_mm, 0.45)
            length = mask.shape[place]
            kernel = np.exp(-0.5 * ((np.clip(positions, -1, length)[:, None] - np.arange(length)) / sigma) ** 2)
            kernels.append(kernel / kernel.sum(axis=1, keepdims=True))
            seen.append(np.abs(positions - (length - 1) / 2) <= length / 2)
            to_image[along, place] = spacing_mm / pixel_mm
            to_image[along, 3] += positions[0]
        within = np.outer(*seen)
        rows, columns = kernels
        cover = rows @ mask @ columns.T * within
        return cls(rows @ values @ columns.T, cover, within, spacing_mm, voxel_mm(image)[axis], to_image[::-1])

    @cached_property
    def inside(self) -> Mask:
        return self.cover > 0.5

    @cached_property
    def largest(self) -> int:
        """The slice where the lesion is largest; of equal ones, the brightest."""
        areas = np.round((self.cover * self.inside).sum(axis=(1, 2)), 6)
        return int(np.lexsort(((self.values * self.cover).sum(axis=(1, 2)), areas))[-1])

    @cached_property
    def contour(self) -> Array:
        """The outline on the largest slice, in pixels."""
        return outer_contour(self.cover[self.largest])

    @cached_property
    def depth_mm(self) -> Array:
        """The distance within each slice from the outline: positive inside, negative outside."""
        # A step between slices is made too long to be the shortest way.
        steps = (1e4, self.spacing_mm, self.spacing_mm)
        inner, outer = (ndimage.distance_transform_edt(mask, steps) for mask in (self.inside, ~self.inside))
        return inner - outer

    @cached_property
    def bright(self) -> float:
        """The level of the lesion's well-enhancing part. It is low enough to be spared when a picture is clipped."""
        return float(np.percentile(self.values[self.inside], CLIP_PERCENTILE))

    @cached_property
    def contrast(self) -> float:
        """`bright` less the median level 1 to 3 mm outside the outline; all of it if no outside is in the image."""
        outside = (self.depth_mm < 0) & (self.depth_mm >= -3) & self.seen
        clear = outside & (self.depth_mm < -1)
        around = self.values[clear if clear.any() else outside]
        return self.bright - float(np.median(around) if around.size else 0)
