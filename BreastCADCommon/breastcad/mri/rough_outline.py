"""A first outline of the mass at a point, from the grey level at which it has the clearest edge."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.image import EMPTY_REGION, Array, Box, Image, Mask, Point, Region
from breastcad.imaging.morphology import filled_part
from breastcad.imaging.voxels import box_around, corner_of, distance_from_mm, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.phases import Contrast

REACHES_MM = (18.0, 36.0, 64.0, 64.0)
"""How far around the point is read. A small mass never needs more than the first.

The last lies around the mass's middle instead, since the point may be at one end of a long tumour.
"""
CLICK_TOLERANCE_MM = 6.0
_LEVELS = np.linspace(0.85, 0.25, 9)
_SIZE_PREFERENCE = 0.3


@dataclass(frozen=True, eq=False)
class _Surroundings:
    """The smoothed image within some reach of a point."""

    box: Box
    values: Array
    distance_mm: Array

    @classmethod
    def of(cls, contrast: Contrast, point: Point, reach_mm: float, middle: Point | None = None) -> "_Surroundings":
        box = box_around(contrast.image, middle or point, reach_mm)
        values = ndimage.gaussian_filter(contrast.window(box).array, 0.8 / voxel_mm(contrast.image), truncate=2.5)
        return cls(box, values, distance_from_mm(point, box, contrast.image))

    def rim_level(self, point: Point, axis: int) -> float:
        """The level that the image rises to in every direction within the slice, as it does around a dark centre."""
        at = np.round(point[::-1]).astype(int) - corner_of(self.box)
        plane = self.values.take(at[axis], axis)
        row, column = np.delete(at, axis)
        lines = [
            (plane[row], column),
            (plane[:, column], row),
            (plane.diagonal(column - row), min(row, column)),
            (plane[::-1].diagonal(column + row + 1 - len(plane)), min(len(plane) - 1 - row, column)),
        ]
        return float(min(min(line[: place + 1].max(), line[place:].max()) for line, place in lines))

    def cuts(self, region: Region, image: Image) -> bool:
        """Whether the region runs into a side of the box that is not a side of the image."""
        return any(
            0 < outer.start == inner.start or inner.stop == outer.stop < length
            for inner, outer, length in zip(region.box, self.box, image.array.shape, strict=True)
        )


def rough_outline(contrast: Contrast, point: Point) -> Region:
    """Lower a threshold step by step, and keep the part at `point` whose edge is steepest for its size."""
    image, axis = contrast.image, slice_axis(contrast.image)
    reaches = list(REACHES_MM)
    near = _Surroundings.of(contrast, point, reaches.pop(0))
    low = np.percentile(near.values, 10)
    high = np.percentile(near.values[near.distance_mm <= max(CLICK_TOLERANCE_MM, near.distance_mm.min())], 95)
    high = max(high, near.rim_level(point, axis))
    best, best_merit = EMPTY_REGION, 0.0
    for level in low + _LEVELS * (high - low):
        while True:
            closeness = np.maximum(1 - near.distance_mm / CLICK_TOLERANCE_MM, 0) ** 2
            part = filled_part(near.values > level, closeness, axis)
            region = Region.from_mask(part, corner_of(near.box))
            merit = _merit(near.values, part, image)
            if not near.cuts(region, image) or not reaches or merit <= best_merit:
                break
            reach_mm = reaches.pop(0)
            near = _Surroundings.of(contrast, point, reach_mm, None if reaches else region.centroid)
        if merit > best_merit and not (best_merit and near.cuts(region, image)):
            best, best_merit = region, merit
        elif near.cuts(region, image):
            break
    return best


def _merit(values: Array, part: Mask, image: Image) -> float:
    """The mean step in grey level across the part's edge within the slices, times a low power of its size."""
    drop = faces = 0.0
    for axis in {0, 1, 2} - {slice_axis(image)}:
        inside, grey = np.moveaxis(part, axis, 0), np.moveaxis(values, axis, 0)
        edge = inside[1:] != inside[:-1]
        drop += float(np.abs(grey[1:][edge] - grey[:-1][edge]).sum())
        # The image's border counts partly as an edge with no step, lest gland that fills a crop pass for a mass.
        faces += np.count_nonzero(edge) + np.count_nonzero(inside[[0, -1]]) / 2
    dimensions = np.count_nonzero(steps_per_mm(image))
    return drop / faces * np.count_nonzero(part) ** (_SIZE_PREFERENCE / dimensions) if faces else 0.0
