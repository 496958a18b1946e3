"""A lesion's own voxels, smoothed at one physical scale so that noise and voxel size leave little mark."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask, Region
from breastcad.imaging.voxels import slice_axis, steps_per_mm, voxel_mm


@dataclass(frozen=True, eq=False)
class Interior:
    """Its arrays have a value for each voxel of the region."""

    region: Region
    grid: Image
    smoothing_mm: float = 1.0

    def signal(self, image: Image) -> Array:
        """Only the region's voxels are averaged, so a tight crop gives what the whole study gives."""
        return self._smoothed(image.array[self.region.box] * self.region.mask) / self._weights

    @cached_property
    def depth_mm(self) -> Array:
        """The distance from the outline within the voxel's own slice."""
        axis = slice_axis(self.grid)
        slices, pixel_mm = np.moveaxis(self.region.mask, axis, 0), np.delete(voxel_mm(self.grid), axis)
        depths = np.stack([ndimage.distance_transform_edt(np.pad(each, 1), pixel_mm)[1:-1, 1:-1] for each in slices])
        return np.moveaxis(depths, 0, axis)[self.region.mask] - pixel_mm.min() / 2

    @cached_property
    def central(self) -> Mask:
        """The voxels of the slices that have half the largest area or more. The others are mostly partial volume."""
        mask = self.region.mask
        areas = mask.sum(axis=tuple(np.delete(range(3), slice_axis(self.grid))), keepdims=True)
        return np.broadcast_to(2 * areas >= areas.max(), mask.shape)[mask]

    @cached_property
    def _weights(self) -> Array:
        return self._smoothed(self.region.mask)

    def _smoothed(self, values: Array) -> Array:
        sigma = self.smoothing_mm * steps_per_mm(self.grid)
        return ndimage.gaussian_filter(values, sigma, output=np.float32, mode="constant", truncate=3)[self.region.mask]
