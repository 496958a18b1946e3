"""From a point to the outline of the mass there.

The grey level with the clearest edge gives a rough outline. The chosen outliner then sees only that outline and a thin
band around it, with the brightest voxels clipped, so a whole study and a tight, windowed crop give it the same input.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.draw import polygon2mask

from breastcad.features.shape2d import outer_contour
from breastcad.image import Array, Box, Image, Mask, Point, Region
from breastcad.mri.grid import box_around, corner_of, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.morphology import filled, grown, thick_parts
from breastcad.mri.phases import Contrast
from breastcad.segmentation.chan_vese import chan_vese
from breastcad.segmentation.clustering import boundaries
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means
from breastcad.segmentation.gvf_snake import edge_map, gradient_vector_flow, snake

REACHES_MM = (18.0, 36.0, 64.0)
CLICK_TOLERANCE_MM = 3.0
MARGIN_MM = 3.0
CLIP_PERCENTILE = 75
_LEVELS = np.linspace(0.85, 0.25, 9)
_SIZE_PREFERENCE = 0.3


def _chan_vese(window: Image, start: Mask, band: Mask) -> Mask:
    return chan_vese(window.array, start, steps_per_mm(window), smoothness=0.5, within=band)


def _fcm(window: Image, start: Mask, band: Mask) -> Mask:
    return band & (window.array > boundaries(fuzzy_c_means(window.array[band], 2))[0])


def _fcm_gvf(window: Image, start: Mask, band: Mask) -> Mask:
    mask, axis = _fcm(window, start, band), slice_axis(window)
    for pixels, plane in zip(np.moveaxis(window.array, axis, 0), np.moveaxis(mask, axis, 0), strict=True):
        parts, count = ndimage.label(plane)
        if not count or min(plane.shape) == 1:
            continue
        flow = gradient_vector_flow(edge_map(pixels), steps=20)
        for part in (parts == number for number in range(1, count + 1)):
            contour = snake(flow, outer_contour(part)[::4], closed=True, steps=15)
            refined = polygon2mask(plane.shape, contour)
            # Where a part has no edge of its own, the snake collapses onto another's.
            if 2 * np.count_nonzero(refined) > np.count_nonzero(part):
                plane[:] = plane & ~part | refined
    return mask


OUTLINERS: dict[str, Callable[[Image, Mask, Mask], Mask]] = {"chan-vese": _chan_vese, "fcm": _fcm, "fcm-gvf": _fcm_gvf}


def outline_mass(contrast: Contrast, point: Point, outliner: str) -> Region:
    """The mass at `point`, with any dark centre filled; empty if nothing there is brighter than its surroundings."""
    region = _rough_outline(contrast, point)
    if not region.voxel_count:
        return region
    box = region.padded_box(contrast.image, MARGIN_MM)
    window, start = contrast.showing(region).window(box), region.within(box)
    window = window.with_array(np.minimum(window.array, np.percentile(window.array[start], CLIP_PERCENTILE)))
    found = OUTLINERS[outliner](window, start, grown(start, steps_per_mm(window), MARGIN_MM))
    found = _filled_part(found, start, slice_axis(contrast.image))
    return Region.from_mask(_pruned(found, start, contrast.image), corner_of(box)) if found.any() else region


def _pruned(mask: Mask, start: Mask, image: Image) -> Mask:
    """The mass without the vessels and skin that lead away from it, or what they lead to. Short spicules stay."""
    axis, steps = slice_axis(image), steps_per_mm(image)
    body = _filled_part(thick_parts(mask, steps), start, axis)
    if 5 * np.count_nonzero(body) < np.count_nonzero(mask):
        return mask
    return _filled_part(mask & grown(body, steps, MARGIN_MM), body, axis)


def stands_out(region: Region, contrast: Contrast) -> bool:
    """Whether an outline holds tissue that enhances, rather than a chance patch of noise in air or fat."""
    if not region.voxel_count:
        return False
    box = region.padded_box(contrast.image, 2 * MARGIN_MM)
    values, mask = contrast.window(box).array, region.within(box)
    if mask.all():
        return False
    bends = np.abs(np.diff(values, 2, axis=int(np.argmax(np.array(values.shape) * steps_per_mm(contrast.image)))))
    noise = 1.48 * np.median(bends) / np.sqrt(6) if bends.size else 0
    return bool(np.percentile(values[mask], CLIP_PERCENTILE) - np.median(values[~mask]) > 3 * noise)


def _filled_part(mask: Mask, preference: Array, axis: int) -> Mask:
    """The connected part of `mask` that holds the most `preference`, once each slice's holes are filled."""
    parts, count = ndimage.label(filled(mask, axis))
    liked = preference > 0
    held = np.bincount(parts[liked], preference[liked], count + 1)
    held[0] = 0
    return parts == held.argmax() if held.any() else np.zeros_like(mask)


@dataclass(frozen=True, eq=False)
class _Surroundings:
    """The smoothed image within some reach of a point."""

    box: Box
    values: Array
    distance_mm: Array

    @classmethod
    def of(cls, contrast: Contrast, point: Point, reach_mm: float) -> "_Surroundings":
        box = box_around(contrast.image, point, reach_mm)
        spacing = voxel_mm(contrast.image)
        offsets = [(along - at) * mm for along, at, mm in zip(np.ogrid[box], point[::-1], spacing, strict=True)]
        values = ndimage.gaussian_filter(contrast.window(box).array, 0.8 / spacing, truncate=2.5)
        return cls(box, values, np.sqrt(sum(offset.astype(np.float32) ** 2 for offset in offsets)))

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


def _rough_outline(contrast: Contrast, point: Point) -> Region:
    """Lower a threshold step by step, and keep the part at `point` whose edge is steepest for its size."""
    image, axis = contrast.image, slice_axis(contrast.image)
    reaches = list(REACHES_MM)
    near = _Surroundings.of(contrast, point, reaches.pop(0))
    low = np.percentile(near.values, 10)
    high = np.percentile(near.values[near.distance_mm <= max(2 * CLICK_TOLERANCE_MM, near.distance_mm.min())], 95)
    high = max(high, near.rim_level(point, axis))
    best, best_merit = Region.from_mask(np.zeros((1, 1, 1))), 0.0
    for level in low + _LEVELS * (high - low):
        while True:
            closeness = np.maximum(1 - near.distance_mm / (2 * CLICK_TOLERANCE_MM), 0) ** 2
            part = _filled_part(near.values > level, closeness, axis)
            region = Region.from_mask(part, corner_of(near.box))
            merit = _merit(near.values, part, image)
            if not near.cuts(region, image) or not reaches or merit <= best_merit:
                break
            near = _Surroundings.of(contrast, point, reaches.pop(0))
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
        faces += np.count_nonzero(edge)
    dimensions = np.count_nonzero(steps_per_mm(image))
    return drop / faces * np.count_nonzero(part) ** (_SIZE_PREFERENCE / dimensions) if faces else 0.0
