"""A square of one slice, resampled to square pixels of a chosen size, so that later steps work in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask, Point, Region
from breastcad.imaging.resampling import lanczos_plane


@dataclass(frozen=True, eq=False)
class Patch:
    """Its middle pixel lies exactly on `centre`, so a mirrored image gives the mirrored patch.

    Positions within it are `(x, y)` in millimetres from that pixel.
    """

    values: Array
    """Scaled to a range of 1, whatever the image's bit depth: its grey levels are `zero + unit * values`."""
    known: Mask
    """Where the values are the image's. Elsewhere they are filled in, and must not be measured."""
    spacing_mm: float
    image: Image
    centre: Point
    zero: float
    unit: float

    @classmethod
    def cut(cls, image: Image, centre: Point, reach_mm: float, spacing_mm: float) -> "Patch":
        """Only the pixels within reach are read, so the cost does not grow with the image."""
        image.require_inside(centre)
        half = int(np.ceil(reach_mm / spacing_mm))
        columns, rows = _positions(image, centre, spacing_mm, half)
        known = np.outer(_inside(rows, image.size[1]), _inside(columns, image.size[0]))
        plane = image.array[round(centre[2])]
        zero = float(plane[round(centre[1]), round(centre[0])])
        values = lanczos_plane(plane, rows, columns, zero)
        unit = float(np.ptp(values)) or 1.0
        return cls(values / unit, known, spacing_mm, image, centre, zero, unit)

    @property
    def half(self) -> int:
        return len(self.values) // 2

    @cached_property
    def offsets_mm(self) -> Array:
        """The position of each column, and equally of each row."""
        return np.arange(-self.half, self.half + 1, dtype=np.float32) * self.spacing_mm

    @cached_property
    def radius_mm(self) -> Array:
        return np.hypot(self.offsets_mm, self.offsets_mm[:, None])

    def smoothed(self, sigma_mm: float, plane: Array | None = None) -> Array:
        """The patch's values, or another array of their shape, under a Gaussian."""
        plane = self.values if plane is None else plane
        return ndimage.gaussian_filter(plane, sigma_mm / self.spacing_mm, mode="nearest", truncate=3)

    def sample(self, planes: Array, points_mm: Array) -> Array:
        """Interpolate one or several arrays of the patch's shape, linearly, at points whose last axis is `(x, y)`."""
        side = len(self.values)
        position = (points_mm / self.spacing_mm + self.half).clip(0, side - 1.001)
        whole = np.floor(position)
        across, down = np.moveaxis(position - whole, -1, 0)
        flat, first = planes.reshape(*planes.shape[:-2], -1), (whole[..., 1] * side + whole[..., 0]).astype(int)
        a, b, c, d = (flat.take(first + step, axis=-1) for step in (0, 1, side, side + 1))
        return (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down

    def to_image(self, points_mm: Array) -> Array:
        """Points as `(x, y, z)` rows on the image's grid."""
        return np.column_stack([points_mm / self.image.spacing_mm[:2], np.zeros(len(points_mm))]) + self.centre

    def coverage(self, region: Region) -> Array:
        """The share of each pixel that a region of one slice covers."""
        columns, rows = _positions(self.image, self.centre, self.spacing_mm, self.half)
        _, top, left = region.corner
        return lanczos_plane(np.pad(region.mask[0], 1), rows - top + 1, columns - left + 1).clip(0, 1)

    def to_region(self, level: Array) -> Region:
        """The image's pixels at which `level`, an array of the patch's shape, is positive."""
        used = np.argwhere(level > 0)
        if not len(used):
            return Region.from_mask(level > 0)
        extent = self.to_image((np.array([used.min(0) - 1, used.max(0) + 1])[:, ::-1] - self.half) * self.spacing_mm)
        first = np.maximum(np.floor(extent[0]), 0).astype(int)
        last = np.minimum(np.ceil(extent[1]), np.array(self.image.size) - 1)
        columns, rows = (
            (np.arange(first[axis], last[axis] + 1) - self.centre[axis]) * self.image.spacing_mm[axis]
            for axis in (0, 1)
        )
        inside = lanczos_plane(level, rows / self.spacing_mm + self.half, columns / self.spacing_mm + self.half) > 0
        return Region.from_mask(inside, (round(self.centre[2]), first[1], first[0]))


def _positions(image: Image, centre: Point, spacing_mm: float, half: int) -> Sequence[Array]:
    """The image's column under each of a patch's columns, and its row under each row."""
    return [centre[axis] + np.arange(-half, half + 1) * spacing_mm / image.spacing_mm[axis] for axis in (0, 1)]


def _inside(positions: Array, length: int) -> Mask:
    return (positions >= -0.5) & (positions <= length - 0.5)
