"""A lesion's slices on the working grid, where every scanner's pixels have one size and one sharpness."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from breastcad.features.shape2d import outer_contour
from breastcad.image import Array, Mask, Region
from breastcad.imaging.morphology import grown
from breastcad.imaging.voxels import corner_of, slice_axis, voxel_mm
from breastcad.mri.outline import CLIP_PERCENTILE
from breastcad.mri.phases import Contrast

SURROUNDINGS_MM = 3.0
MARGIN_MM = SURROUNDINGS_MM + 1
BLUR_MM = 0.75


@dataclass(frozen=True, eq=False)
class Sections:
    """Arrays are `[slice, row, column]`. The slices are the image's own; rows and columns centre on the lesion."""

    values: Array
    cover: Array
    """How much of each pixel is lesion, 0 to 1."""
    seen: Mask
    """`[row, column]`: whether the pixel lies within the image."""
    bright: float
    """The level of the well-enhancing part. `values` are clipped to it, so that it matters not if the picture was."""
    spacing_mm: float
    to_image: Array
    """3 x 4, from `(slice, row, column, 1)` to the image's `(x, y, z)`."""

    @classmethod
    def of(cls, contrast: Contrast, region: Region, spacing_mm: float) -> Self:
        image, axis = contrast.image, slice_axis(contrast.image)
        box = list(region.padded_box(image, MARGIN_MM + 2 * BLUR_MM))
        box[axis] = region.box[axis]
        values = np.moveaxis(contrast.window(tuple(box)).array, axis, 0)
        mask = np.moveaxis(region.within(tuple(box)), axis, 0)
        bright = float(np.percentile(values[mask], CLIP_PERCENTILE))
        values = np.minimum(values, bright)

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
        cover = rows @ mask.astype(float) @ columns.T * within
        return cls(rows @ values @ columns.T, cover, within, bright, spacing_mm, to_image[::-1])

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
    def around(self) -> Mask:
        """The pixels within 3 mm of the outline in their own slice."""
        return _within_mm(self, SURROUNDINGS_MM) & ~self.inside & self.seen

    @cached_property
    def contrast(self) -> float:
        """`bright` less the median level 1 to 3 mm outside the outline; all of it if no outside is in the image."""
        clear = self.around & ~_within_mm(self, 1.0)
        values = self.values[clear if clear.any() else self.around]
        return self.bright - float(np.median(values) if values.size else 0)


def _within_mm(sections: Sections, reach_mm: float) -> Mask:
    return grown(sections.inside, np.array([0, 1, 1]) / sections.spacing_mm, reach_mm)
