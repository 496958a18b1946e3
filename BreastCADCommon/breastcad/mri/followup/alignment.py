"""Which place in one visit is which in another, though the breast lies differently on another grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from breastcad.errors import InputError
from breastcad.findings import Analysis
from breastcad.image import Array, Box, Image, Point, Region, as_point
from breastcad.imaging.registration import Displacement, Level, local_contrast, positions_mm, register
from breastcad.imaging.resampling import coarsened, linear_weights, resample_axes
from breastcad.imaging.voxels import corner_of, voxel_mm

FINEST_MM = 3.5
LEAST_CORRELATION = 0.2
"""A study gives about 0.8 with itself rescanned, and about 0.1 with another patient's or with itself back to front."""
_MARGIN_MM = 7.0
_STIFFNESS_MM, _AFFINE_STIFFNESS_MM = 14.0, 30.0
_AFFINE_ROUNDS = 3
_STRIDE = 4


PointMap = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Alignment:
    """From the physical space of one visit to that of another. Points are LPS rows."""

    forwards: Sequence[PointMap]
    backwards: Sequence[PointMap]

    @classmethod
    def chained(cls, steps: Sequence["Alignment"]) -> "Alignment":
        return cls([f for step in steps for f in step.forwards], [f for step in steps[::-1] for f in step.backwards])

    @property
    def inverse(self) -> "Alignment":
        return Alignment(self.backwards, self.forwards)

    def __call__(self, points_mm: Array) -> Array:
        for step in self.forwards:
            points_mm = step(points_mm)
        return points_mm

    def carry(self, region: Region, source: Image, target: Image) -> Region:
        """A region of the first visit's image, on the grid of the second's."""
        if not region.voxel_count:
            return region
        marked = source.crop(region.box).with_array(region.mask)
        box = self.box_of(region, source, target, margin_mm=3)
        return Region.from_mask(self.inverse.sample(marked, target.crop(box)) > 0.5, corner_of(box))

    def box_of(self, region: Region, source: Image, target: Image, margin_mm: float) -> Box:
        """The box of `target` that holds a region of `source`. It is empty if that lies outside the image."""
        places = target.to_index(self(source.to_physical(region.points[:: 1 + region.voxel_count // 2000])))[:, ::-1]
        margins = margin_mm / voxel_mm(target) + 1
        starts, stops = (
            np.clip(ends, 0, target.array.shape) for ends in (places.min(0) - margins, places.max(0) + margins)
        )
        return tuple(map(slice, starts.astype(int).tolist(), np.ceil(stops).astype(int).tolist()))

    def sample(self, second: Image, first: Image) -> Array:
        """The values of an image of the second visit at the voxels of one of the first; 0 where it has none."""
        # The map is smooth, so it is worked out at every fourth voxel and interpolated.
        axes = [np.arange(length) for length in first.array.shape]
        nodes = [np.arange(0, length + _STRIDE, _STRIDE) for length in first.array.shape]
        places = second.to_index(self(first.to_physical(np.stack(np.meshgrid(*nodes, indexing="ij")[::-1], axis=-1))))
        weights = [linear_weights(own, at, _STRIDE) for own, at in zip(axes, nodes, strict=True)]
        indices = [resample_axes(places[..., axis], weights) for axis in (2, 1, 0)]
        return ndimage.map_coordinates(second.array, indices, np.float32, order=1, mode="grid-constant")


@dataclass(frozen=True, eq=False)
class _Warp:
    """A smooth deformation of a grid, and then an affine map."""

    grid: Image
    displacement: Displacement
    affine: Array

    def forwards(self, points_mm: Array) -> Array:
        return _mapped(self.affine, points_mm + self._offsets_mm(points_mm))

    def backwards(self, points_mm: Array) -> Array:
        target = guess = _mapped(np.linalg.inv(self.affine), points_mm)
        for _ in range(3):
            guess = target - self._offsets_mm(guess)
        return guess

    def _offsets_mm(self, points_mm: Array) -> Array:
        places_mm = self.grid.to_index(points_mm)[..., ::-1] * voxel_mm(self.grid)
        return self.displacement.at(places_mm)[..., ::-1] @ self.grid.directions.T


def align(first: Analysis, second: Analysis) -> Alignment:
    """By the scored phases, in and round the first visit's breast. A tumour that has changed does not pull."""
    fixed, moving = _round_breast(first), coarsened(second.shown, FINEST_MM)
    counts = _breast_on(first, fixed)
    coarse = coarsened(fixed, 2 * FINEST_MM)
    affine = _best_shift(coarse, coarsened(moving, 2 * FINEST_MM), _centre_mm(second) - _centre_mm(first))
    points_mm = _voxels_mm(fixed)
    for _ in range(_AFFINE_ROUNDS):
        displacement = register(_levels(fixed, counts, moving, affine)[:-1], _AFFINE_STIFFNESS_MM)[0]
        some = points_mm[counts][::11]
        moved = _Warp(fixed, displacement, affine).forwards(some)
        affine = _fitted_affine(some, moved)
    warp = _Warp(fixed, register(_levels(fixed, counts, moving, affine)[1:], _STIFFNESS_MM)[0], affine)
    some = points_mm[counts][::11]
    if _correlation(_contrast_at(fixed, some), _contrast_at(moving, warp.forwards(some))) < LEAST_CORRELATION:
        raise InputError("The visits cannot be aligned; check that they show the same breast, and their orientations.")
    return Alignment([warp.forwards], [warp.backwards])


def centre_in(alignment: Alignment, region: Region, source: Image, target: Image) -> Point:
    return as_point(target.to_index(alignment(source.to_physical(region.centroid)[None])[0]))


def _round_breast(analysis: Analysis) -> Image:
    """Cropped after it is coarsened, so that it shares its voxels with a visit on the same grid."""
    coarse = coarsened(analysis.shown, FINEST_MM)
    if analysis.breast is None:
        return coarse
    return coarse.crop(Region.from_mask(_breast_on(analysis, coarse)).padded_box(coarse, _MARGIN_MM))


def _breast_on(analysis: Analysis, grid: Image) -> Array:
    """With the skin's edge, which is the surest guide."""
    if analysis.breast is None:
        return np.ones(grid.array.shape, dtype=bool)
    mask = analysis.shown.crop(analysis.breast.box).with_array(analysis.breast.mask)
    return ndimage.maximum_filter(_sampled(mask, _voxels_mm(grid), order=0) > 0, 5)


def _centre_mm(analysis: Analysis) -> Array:
    box = analysis.breast.box if analysis.breast else tuple(map(slice, (0, 0, 0), analysis.shown.array.shape))
    return analysis.shown.to_physical([(part.start + part.stop - 1) / 2 for part in box[::-1]])


def _best_shift(fixed: Image, moving: Image, guess_mm: Array) -> Array:
    """The translation near a guess at which the images correlate best. The scanners' own origins mean nothing."""
    seen = fixed.with_array(_sampled(moving, _voxels_mm(fixed) + guess_mm, mode="nearest"))
    shape = [fft.next_fast_len(length + length // 2) for length in fixed.array.shape]
    one, other = (fft.rfftn(local_contrast(image), shape) for image in (fixed, seen))
    peak = np.array(np.unravel_index(fft.irfftn(one.conj() * other, shape).argmax(), shape))
    affine = np.eye(4)
    affine[:3, 3] = guess_mm + fixed.affine[:3, :3] @ np.where(peak > np.divide(shape, 2), peak - shape, peak)[::-1]
    return affine


def _levels(fixed: Image, counts: Array, moving: Image, affine: Array) -> list[Level]:
    """The coarsest first."""
    places = moving.to_index(_mapped(affine, _voxels_mm(fixed)))
    covered = ((places > -0.5) & (places < np.subtract(moving.size, 0.5))).all(axis=-1)
    seen = ndimage.map_coordinates(moving.array, np.moveaxis(places, -1, 0)[::-1], order=1, mode="nearest")
    levels = []
    for factor in (4, 2, 1):
        one, other, weight = (
            coarsened(fixed.with_array(array), factor * FINEST_MM) for array in (fixed.array, seen, counts & covered)
        )
        levels.append(Level(local_contrast(one), local_contrast(other), weight.array > 0.3, positions_mm(one, fixed)))
    return levels


def _contrast_at(image: Image, points_mm: Array) -> Array:
    return _sampled(image.with_array(local_contrast(image)), points_mm)


def _correlation(one: Array, other: Array) -> float:
    """Of local contrast, where both visits were scanned."""
    both = (one != 0) & (other != 0)
    return float(np.corrcoef(one[both], other[both])[0, 1]) if np.count_nonzero(both) > len(both) / 5 else 0.0


def _fitted_affine(points_mm: Array, moved_mm: Array) -> Array:
    """By least squares, with a pull towards no change of shape that settles any direction which the points lack."""
    centre, moved_centre = points_mm.mean(axis=0), moved_mm.mean(axis=0)
    spread, pull = points_mm - centre, np.eye(3) * len(points_mm)
    affine = np.eye(4)
    affine[:3, :3] = np.linalg.solve(spread.T @ spread + pull, spread.T @ (moved_mm - moved_centre) + pull).T
    affine[:3, 3] = moved_centre - affine[:3, :3] @ centre
    return affine


def _voxels_mm(image: Image) -> Array:
    return image.to_physical(np.indices(image.size).T)


def _mapped(affine: Array, points_mm: Array) -> Array:
    return points_mm @ affine[:3, :3].T + affine[:3, 3]


def _sampled(image: Image, points_mm: Array, order: int = 1, mode: str = "grid-constant") -> Array:
    places = np.moveaxis(image.to_index(points_mm), -1, 0)[::-1]
    return ndimage.map_coordinates(image.array, places, np.float32, order=order, mode=mode)
