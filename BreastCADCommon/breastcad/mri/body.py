"""The body on a coarse grid: its skin, which way it faces, and the torso from which the breasts stand out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask
from breastcad.imaging.morphology import filled, grown, large_parts, local_mean
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import coarsened
from breastcad.imaging.voxels import steps_per_mm, voxel_mm
from breastcad.mri.signals import is_whole
from breastcad.segmentation.clustering import boundaries
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means
from breastcad.segmentation.surface import base_surface

COARSE_MM = 2.9
LEAST_PROTRUSION_MM = 10.0
CHEST_RADIUS_MM = 200.0
"""How the chest curves away to either side of the breastbone."""
_DOME_RADII_MM = (300.0, 80.0)
_LEAST_FRONTNESS = 0.6
_HEADER_TRUST = 1.0
_FACINGS = tuple(Reorientation(order, flipped) for order in ((0, 1, 2), (0, 2, 1), (1, 0, 2)) for flipped in ((), (1,)))


@dataclass(frozen=True, eq=False)
class Body:
    """Arrays are turned so that y runs from front to back. Maps are `[z, x]`, in millimetres from the front face."""

    image: Image
    mask: Mask
    tissue: Array
    """The grey levels, with air at 0 and typical tissue at 1."""
    orientation: Reorientation
    """From the study's own axes to these."""

    @cached_property
    def depth_mm(self) -> Array:
        """Each voxel's y in millimetres, ready to compare with `a_map[:, None]`."""
        return np.arange(self.mask.shape[1])[:, None] * voxel_mm(self.image)[1]

    @cached_property
    def skin_mm(self) -> Array:
        """Infinite where a line from front to back misses the body."""
        skin = np.where(self.mask.any(axis=1), self.mask.argmax(axis=1) * voxel_mm(self.image)[1], np.inf)
        return ndimage.median_filter(skin, 3)

    @cached_property
    def torso_mm(self) -> Array:
        """Roughly where the skin would be without the breasts."""
        return self._torso[0] + self.bend_mm

    @property
    def bend_mm(self) -> Array:
        """The part of `torso_mm` that comes from the chest curving away on either side of the breastbone."""
        return self._torso[1]

    @cached_property
    def _torso(self) -> tuple[Array, Array]:
        spacing = voxel_mm(self.image)[::2]
        cleft = cleft_between_breasts(self.skin_mm, spacing)
        if cleft is None:
            height_mm = np.where(self.skin_mm < np.inf, -self.skin_mm, np.inf)
            return -base_surface(height_mm, spacing, _DOME_RADII_MM), np.zeros(1)
        across_mm = (np.arange(self.mask.shape[2]) - cleft[0]) * spacing[1]
        plane_mm = _breastbone_mm(self, *cleft)[:, None] + _roll(self.skin_mm, cleft[0], spacing[1]) * across_mm
        return plane_mm, across_mm**2 / (2 * CHEST_RADIUS_MM)

    @cached_property
    def protruding(self) -> Mask:
        """The voxels that stand so far out from the torso that they can only be breast."""
        return large_parts(self.mask & (self.depth_mm < self.torso_mm[:, None] - LEAST_PROTRUSION_MM), 0.1)

    @cached_property
    def under_skin_mm(self) -> Array:
        """The distance from the air in front of the torso."""
        air = ~self.mask & (self.depth_mm < self.torso_mm[:, None] + LEAST_PROTRUSION_MM)
        return ndimage.distance_transform_edt(~air, voxel_mm(self.image))

    @cached_property
    def logs(self) -> Array:
        """Log grey levels, in which the coil's uneven sensitivity is a slow offset."""
        values = np.maximum(self.image.array, 0)
        return np.log(values + 0.05 * values[self.protruding].mean())

    @cached_property
    def fat_suppressed(self) -> bool:
        """Whether the skin outshines the fat under it, which it does only when fat is suppressed."""
        skin = self.protruding & (self.under_skin_mm < 5)
        fat = self.protruding & ~skin & (self.under_skin_mm < 10)
        if not (skin.any() and fat.any()):
            return True
        above_fat = self.logs - local_mean(self.logs, fat, 8 * steps_per_mm(self.image))
        return bool(np.percentile(above_fat[skin], 90) > 0.2)


def find_body(image: Image) -> Body | None:
    """None if the image shows no breast against air, as in a crop around a lesion."""
    if not is_whole(image):
        return None
    to_patient = Reorientation.to_patient(image)
    coarse = coarsened(to_patient.image(image), COARSE_MM)
    tissue = _tissue_share(coarse)
    bright = large_parts(tissue > 0.3, 0.002)
    for axis in range(3):
        bright = filled(bright, axis)
    mask = _smoothed(bright, coarse)
    merits = np.array([_frontness(orientation.array(mask), orientation.array(tissue)) for orientation in _FACINGS])
    merits[0] += _HEADER_TRUST * image.oriented
    if merits.max() < _LEAST_FRONTNESS:
        return None
    orientation = _FACINGS[merits.argmax()]
    coarse = orientation.image(coarse)
    body = Body(
        coarse,
        _smoothed(_within_skin(orientation.array(bright)), coarse),
        orientation.array(tissue),
        to_patient.then(orientation),
    )
    return body if (body.protruding & (body.skin_mm > 0)[:, None]).any() else None


def cleft_between_breasts(skin_mm: Array, spacing_mm: Array) -> tuple[int, Array] | None:
    """The column of a front surface `[z, x]` that parts two breasts, and how deep the cleft is there in each row."""
    skin = np.minimum(skin_mm, skin_mm[np.isfinite(skin_mm)].max())
    rim = np.maximum(np.minimum.accumulate(skin, axis=1), np.minimum.accumulate(skin[:, ::-1], axis=1)[:, ::-1])
    hollow = skin - rim
    by_column = np.maximum(hollow - LEAST_PROTRUSION_MM / 2, 0).sum(axis=0)
    if not by_column.any():
        return None
    column = int(np.searchsorted(np.cumsum(by_column), by_column.sum() / 2))
    columns = np.flatnonzero(np.isfinite(skin_mm).any(axis=0))
    if min(column - columns[0], columns[-1] - column) * spacing_mm[1] < 80:
        return None
    return column, hollow[:, column]


def _breastbone_mm(body: Body, column: int, hollow_mm: Array) -> Array:
    """A straight line through the depths of the skin between the breasts, one for each row."""
    z_mm, _, x_mm = voxel_mm(body.image)
    rows, across = np.arange(len(hollow_mm)), np.arange(body.mask.shape[2]) - column
    breastbone = np.minimum(body.skin_mm[:, np.abs(across) * x_mm < 8], body.depth_mm.max()).max(axis=1)
    known = rows[hollow_mm > 0.3 * np.percentile(hollow_mm[hollow_mm > 0], 75)]
    # Theil and Sen's slope is not misled by folds of skin or faded slices. scipy.stats has it, but is slow to load.
    slopes = [(breastbone[high] - breastbone[low]) / (high - low) for low, high in combinations(known, 2)]
    slope = np.clip(np.median(slopes or 0), -0.4 * z_mm, 0.4 * z_mm)
    return slope * rows + np.median(breastbone[known] - slope * known)


def _roll(skin_mm: Array, column: int, step_mm: float) -> float:
    """The slope of the chest from side to side, from the skin at equal distances either side of the breastbone."""
    steps = np.arange(1, min(column + 1, skin_mm.shape[1] - column))
    left, right = skin_mm[:, column + steps], skin_mm[:, column - steps]
    seen = np.isfinite(left + right) & (steps * step_mm > 40)
    slopes = (left[seen] - right[seen]) / np.broadcast_to(2 * steps * step_mm, seen.shape)[seen]
    # On a rounded chest the breastbone moves sideways as it rolls, which makes these slopes a third too steep.
    return float(np.clip(0.75 * np.median(slopes), -0.3, 0.3)) if slopes.size else 0.0


def _tissue_share(image: Image) -> Array:
    values = np.maximum(image.array, 0)
    bright = np.percentile(values, 99)
    if bright <= values.min():
        return np.zeros_like(values)
    logs = np.log(values + 0.03 * bright)
    dark = logs < boundaries(fuzzy_c_means(logs.ravel(), 2))[0]
    air, tissue = np.median(values[dark]), np.median(values[~dark])
    return (values - air) / (tissue - air) * (tissue > 1.7 * air)


def _smoothed(mask: Mask, image: Image) -> Mask:
    return large_parts(ndimage.gaussian_filter(mask, 2.5 * steps_per_mm(image), output=np.float32) > 0.5, 0.1)


def _within_skin(bright: Mask) -> Mask:
    """With whatever has tissue in front of it and on two opposite sides, since well suppressed fat looks like air."""
    between = np.zeros_like(bright)
    for axis in (0, 2):
        from_the_end = np.flip(np.maximum.accumulate(np.flip(bright, axis), axis), axis)
        between |= np.maximum.accumulate(bright, axis) & from_the_end
    # Air in a shallow dent of the skin qualifies too, so the outer layer is left to the skin itself.
    return bright | ~grown(~(between & np.maximum.accumulate(bright, 1)), np.ones(3), 1)


def _frontness(mask: Mask, tissue: Array) -> float:
    """How much the start of y looks like the front: the body tapers to it, faces air there, and has bright skin."""
    areas = mask.sum(axis=(0, 2))
    if np.count_nonzero(areas) < 3:
        return -np.inf
    offsets = np.arange(len(areas)) - np.average(np.arange(len(areas)), weights=areas)
    skewness = np.average(offsets**3, weights=areas) / np.average(offsets**2, weights=areas) ** 1.5
    front, back = _skin_brightness(mask, tissue), _skin_brightness(mask[:, ::-1], tissue[:, ::-1])
    sixth = len(areas) // 6 + 1
    widening = (areas[-sixth:].mean() - areas[:sixth].mean()) / areas.max()
    in_air = (mask.argmax(axis=1) > 0).mean() - 2 * areas[0] / areas.max()
    return float(widening / 2 - skewness + in_air + (front - back) / (front + back + 1))


def _skin_brightness(mask: Mask, tissue: Array) -> float:
    """The summed brightness of the body where it is first met along y, after air."""
    first = mask.argmax(axis=1)
    under = np.minimum(first[:, None] + np.arange(2)[:, None], mask.shape[1] - 1)
    return float(np.clip(np.take_along_axis(tissue, under, axis=1).max(axis=1), 0, 3)[first > 0].sum())
