"""An outline on a patch of its image, with the geometry that the features of a mass share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from breastcad.image import Array, Mask
from breastcad.mammo.patch import Patch

CONTOUR_POINTS = 128
_CONTOUR_SMOOTHING_MM = 0.3
_MARGIN_DEPTH_MM = 2.0


@dataclass(frozen=True, eq=False)
class OutlinedMass:
    patch: Patch
    """Centred on the mass's centroid."""
    coverage: Array
    """The share of each of the patch's pixels that the outline covers."""

    @cached_property
    def mask(self) -> Mask:
        return self.coverage > 0.5

    @cached_property
    def area_mm2(self) -> float:
        return float(self.mask.sum() * self.patch.spacing_mm**2)

    @property
    def radius_mm(self) -> float:
        """Of the disc of equal area."""
        return float(np.sqrt(self.area_mm2 / np.pi))

    @cached_property
    def distance_mm(self) -> Array:
        """Each pixel's distance from the outline, negative inside."""
        from_rim = ndimage.distance_transform_edt(~self.mask | ndimage.binary_erosion(self.mask))
        return (np.where(self.mask, -from_rim, from_rim) - 0.5) * self.patch.spacing_mm

    def band(self, from_mm: float, to_mm: float) -> Mask:
        """The known pixels within a range of distances from the outline."""
        return (self.distance_mm >= from_mm) & (self.distance_mm < to_mm) & self.patch.known

    @cached_property
    def core(self) -> Mask:
        """The known pixels that lie well clear of the margin."""
        depth_mm = -self.distance_mm[self.patch.known].min()
        return self.band(-np.inf, -min(_MARGIN_DEPTH_MM, depth_mm / 2))

    def scaled(self, factor: float) -> "OutlinedMass":
        """The outline enlarged or shrunk about the centroid."""
        points = np.stack(np.meshgrid(self.patch.offsets_mm, self.patch.offsets_mm), axis=-1) / factor
        return OutlinedMass(self.patch, self.patch.sample(self.coverage, points))

    @cached_property
    def contour_mm(self) -> Array:
        """Evenly spaced points round the largest piece, smoothed just enough to hide the image's pixel size."""
        smooth = self.patch.smoothed(_CONTOUR_SMOOTHING_MM, self.coverage)
        line = max(find_contours(smooth, 0.5 * smooth.max(), positive_orientation="high"), key=len)
        along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))])
        even = np.linspace(0, along[-1], CONTOUR_POINTS, endpoint=False)
        points = np.column_stack([np.interp(even, along, line[:, axis]) for axis in (1, 0)])
        return (points - self.patch.half) * self.patch.spacing_mm

    @cached_property
    def normals(self) -> Array:
        """Outward unit vectors at the contour's points."""
        tangents = ndimage.gaussian_filter1d(self.contour_mm, 3, axis=0, order=1, mode="wrap")
        return tangents[:, ::-1] * (-1, 1) / np.linalg.norm(tangents, axis=1, keepdims=True)

    @property
    def perimeter_mm(self) -> float:
        return float(np.linalg.norm(self.contour_mm - np.roll(self.contour_mm, 1, axis=0), axis=1).sum())

    @cached_property
    def diameters_mm(self) -> tuple[float, float]:
        """The longest chord, and the width at right angles to it."""
        chords = (self.contour_mm[:, None] - self.contour_mm).reshape(-1, 2)
        longest = chords[np.argmax((chords**2).sum(axis=1))]
        length = float(np.linalg.norm(longest))
        return length, float(np.ptp(self.contour_mm @ (longest[1], -longest[0]))) / length

    def across_outline(self, plane: Array, offsets_mm: Array) -> Array:
        """An array of the patch's shape, sampled along each normal: a row per contour point."""
        return self.patch.sample(plane, self.contour_mm[:, None] + self.normals[:, None] * offsets_mm[..., None])
