"""Resampling. Between grids that share their axes it is one matrix product an axis, in `[z, y, x]` order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Box, Image, Mask, Region
from breastcad.imaging.voxels import voxel_mm

_LANCZOS_LOBES = 3


def on_grid_of(image: Image, target: Image, *, is_mask: bool) -> Array:
    """Between any two grids. An image repeats its edge, since zeros there would pass for enhancement or washout."""
    import SimpleITK as sitk  # Slow to import, and most studies need none of it.

    mapping = np.linalg.inv(image.affine) @ target.affine
    resampler = sitk.ResampleImageFilter()
    resampler.SetSize(target.size)
    resampler.SetTransform(sitk.AffineTransform(mapping[:3, :3].ravel().tolist(), mapping[:3, 3].tolist()))
    resampler.SetInterpolator(sitk.sitkNearestNeighbor if is_mask else sitk.sitkLinear)
    resampler.SetOutputPixelType(sitk.sitkUInt8 if is_mask else sitk.sitkFloat32)
    resampler.SetUseNearestNeighborExtrapolator(not is_mask)
    return sitk.GetArrayFromImage(resampler.Execute(sitk.GetImageFromArray(image.array, isVector=False)))


def linear_weights(targets: Array, sources: Array, reach: float) -> Array:
    """`[target, source]` weights that fall to 0 at `reach`: linear interpolation, or a wider average."""
    gaps = np.abs(np.clip(targets, sources[0], sources[-1])[:, None] - sources)
    weights = np.maximum(reach - gaps, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def resample_axes(array: Array, matrices: Sequence[Array]) -> Array:
    """Apply one `[target, source]` matrix along each axis, which is far quicker than interpolating point by point."""
    along_z, along_y, along_x = matrices
    planes = along_y @ (np.ascontiguousarray(array, dtype=np.float32) @ along_x.T)
    return np.tensordot(along_z, planes, axes=1)


def blur(array: Array, sigma: float) -> Array:
    """A Gaussian filter `sigma` voxels wide that repeats the edge, as three matrix products for speed."""
    return resample_axes(array, [_gaussian_weights(length, sigma) for length in array.shape])


@lru_cache(maxsize=64)
def _gaussian_weights(length: int, sigma: float) -> Array:
    return ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, axis=0, mode="nearest")


def lanczos_plane(plane: Array, rows: Array, columns: Array, zero: float = 0) -> Array:
    """Lanczos resampling at evenly spaced positions, as two matrix products. The plane's edge is repeated."""
    down, used_rows = _lanczos_weights(rows, plane.shape[0])
    across, used_columns = _lanczos_weights(columns, plane.shape[1])
    return down @ np.subtract(plane[used_rows, used_columns], zero, dtype=np.float32) @ across.T


def _lanczos_weights(positions: Array, length: int) -> tuple[Array, slice]:
    width = max(np.ptp(positions) / max(len(positions) - 1, 1), 1.0)
    reach = int(np.ceil(_LANCZOS_LOBES * width))
    positions = positions.clip(0, length - 1)[:, None]
    taps = np.floor(positions).astype(int) + np.arange(1 - reach, reach + 1)
    distances = (taps - positions) / width
    kernel = np.sinc(distances) * np.sinc(distances / _LANCZOS_LOBES) * (np.abs(distances) < _LANCZOS_LOBES)
    taps = taps.clip(0, length - 1)
    first, stop = taps.min(), taps.max() + 1
    weights = np.zeros((len(positions), stop - first), dtype=np.float32)
    np.add.at(weights, (np.arange(len(positions))[:, None], taps - first), kernel / kernel.sum(1, keepdims=True))
    return weights, slice(first, stop)


def coarsened(image: Image, spacing_mm: float) -> Image:
    """The means of blocks of voxels that are about `spacing_mm` on a side."""
    shape = np.array(image.array.shape)
    factors = np.clip(np.round(spacing_mm / voxel_mm(image)).astype(int), 1, shape)
    ends = shape // factors * factors
    parts = [image.array[tuple(map(slice, start, ends, factors))] for start in product(*map(range, factors))]
    total = parts[0].astype(np.float32)
    for part in parts[1:]:
        total += part
    blocks = np.diag([*factors[::-1], 1.0])
    blocks[:3, 3] = (factors[::-1] - 1) / 2
    return replace(image, array=np.ascontiguousarray(total) / len(parts), affine=image.affine @ blocks)


def region_above(field: Image, level: float, image: Image) -> Region:
    """The voxels of `image` at which `field`, on a grid with the same axes, is above `level`."""
    found = Region.from_mask(field.array > level)
    if not found.voxel_count:
        return found
    field = field.crop(found.padded_box(field, voxel_mm(field).min()))
    first, steps = field.to_index(image.affine[:3, 3])[::-1], voxel_mm(image) / voxel_mm(field)
    weights, corner = [], []
    for start, step, count, length in zip(first, steps, image.array.shape, field.array.shape, strict=True):
        positions = start + step * np.arange(count)
        used = np.flatnonzero((positions > -1) & (positions < length + 0.5))
        weights.append(linear_weights(positions[used], np.arange(length), 1))
        corner.append(used[0])
    mask: Mask = np.empty([len(matrix) for matrix in weights], dtype=bool)
    for index, plane in enumerate(np.tensordot(weights[0], field.array.astype(np.float32), 1)):
        mask[index] = weights[1] @ plane @ weights[2].T > level
    return Region.from_mask(mask, corner)


@dataclass(frozen=True, eq=False)
class CubicGrid:
    """Cubic voxels laid over a box of a scan's own voxels."""

    step_mm: float
    inward: tuple[Array, ...]
    outward: tuple[Array, ...]
    """Each axis's matrix from the scan to this grid, and back. They span the whole scan, and are 0 outside the box."""

    @classmethod
    def over(cls, box: Box, shape: Sequence[int], spacing_mm: Sequence[float], step_mm: float) -> Self:
        inward, outward = [], []
        for part, length, spacing in zip(box, shape, spacing_mm, strict=True):
            own = np.arange(part.start, part.stop) * spacing
            count = max(int(len(own) * spacing / step_mm + 0.501), 1)
            cubic = own.mean() + (np.arange(count) - (count - 1) / 2) * step_mm
            margins = (part.start, length - part.stop)
            inward.append(np.pad(linear_weights(cubic, own, max(spacing, step_mm)), ((0, 0), margins)))
            outward.append(np.pad(linear_weights(own, cubic, step_mm), (margins, (0, 0))))
        return cls(step_mm, tuple(inward), tuple(outward))

    @classmethod
    def whole(cls, shape: Sequence[int], spacing_mm: Sequence[float], step_mm: float) -> Self:
        return cls.over(tuple(slice(0, length) for length in shape), shape, spacing_mm, step_mm)

    def sample(self, array: Array) -> Array:
        """A whole scan on this grid."""
        return resample_axes(array, self.inward)

    def restore(self, array: Array) -> Array:
        """A whole array of this grid on the scan's."""
        return resample_axes(array, self.outward)

    def coverage(self, region: Region) -> tuple[Array, tuple[int, ...]]:
        """How much of each cubic voxel near a region of the scan it fills, and the corner of those voxels."""
        return _resample_part(region, self.inward)

    def restore_region(self, region: Region) -> Region:
        coverage, corner = _resample_part(region, self.outward)
        return Region.from_mask(coverage > 0.5, corner)


def _resample_part(region: Region, matrices: Sequence[Array]) -> tuple[Array, tuple[int, ...]]:
    parts, corner = [], []
    for matrix, sources in zip(matrices, region.box, strict=True):
        reached = np.flatnonzero(matrix[:, sources].any(axis=1))
        start, stop = (int(reached[0]), int(reached[-1]) + 1) if reached.size else (0, 1)
        parts.append(matrix[start:stop, sources])
        corner.append(start)
    return resample_axes(region.mask, parts), tuple(corner)
