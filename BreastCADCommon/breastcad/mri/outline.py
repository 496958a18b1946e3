"""From a point to the outline of the mass there.

The grey level with the clearest edge gives a rough outline. The chosen segmenter then sees only that outline and a thin
band around it, with the brightest voxels clipped, so a whole study and a tight, windowed crop give it the same input.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage.draw import polygon2mask

from breastcad.features.shape2d import outer_contour
from breastcad.image import Image, Mask, Point, Region
from breastcad.imaging.morphology import filled_part, grown
from breastcad.imaging.voxels import corner_of, distance_from_mm, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.phases import Contrast
from breastcad.mri.rough_outline import rough_outline
from breastcad.segmentation.chan_vese import chan_vese
from breastcad.segmentation.clustering import boundaries
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means
from breastcad.segmentation.gvf_snake import edge_map, gradient_vector_flow, snake

MARGIN_MM = 3.0
CLIP_PERCENTILE = 75
WIDEST_NECK_MM = 5.0
SPICULE_MM = 2.0
LEAST_UPTAKE = 0.25
"""The share of a mass's signal that must come from contrast: an enhancement of a third."""


def _chan_vese(window: Image, start: Mask, band: Mask, axis: int) -> Mask:
    return chan_vese(window.array, start, steps_per_mm(window), smoothness=0.5, within=band)


def _fcm(window: Image, start: Mask, band: Mask, axis: int) -> Mask:
    return band & (window.array > boundaries(fuzzy_c_means(window.array[band], 2))[0])


def _fcm_gvf(window: Image, start: Mask, band: Mask, axis: int) -> Mask:
    mask = _fcm(window, start, band, axis)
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


SEGMENTERS: dict[str, Callable[[Image, Mask, Mask, int], Mask]] = {
    "chan-vese": _chan_vese,
    "fcm": _fcm,
    "fcm-gvf": _fcm_gvf,
}


def outline_mass(contrast: Contrast, point: Point, segmenter: str) -> Region:
    """The mass at `point`, with any dark centre filled; empty if nothing there is brighter than its surroundings."""
    image, region = contrast.image, rough_outline(contrast, point)
    if not region.voxel_count:
        return region
    region = _pruned(region, point, image)
    visible = contrast.showing(region)
    for last in (False, True):
        # The last pass keeps to the mass's own slices, since a crop may hold no others.
        padded, own = region.padded_box(image, MARGIN_MM), region.box
        box = tuple(own[axis] if last and axis == slice_axis(image) else padded[axis] for axis in range(3))
        window, start = visible.window(box), region.within(box)
        window = window.with_array(np.minimum(window.array, np.percentile(window.array[start], CLIP_PERCENTILE)))
        found = SEGMENTERS[segmenter](window, start, grown(start, steps_per_mm(image), MARGIN_MM), slice_axis(image))
        found = filled_part(found, start, slice_axis(image))
        if found.any():
            region = _pruned(Region.from_mask(found, corner_of(box)), point, image)
    return region


def _pruned(region: Region, point: Point, image: Image) -> Region:
    """The mass without the vessels, skin and strands of gland that lead away from it. Short spicules stay."""
    steps = steps_per_mm(image)
    border = [(int(step > 0),) * 2 for step in steps]
    depth_mm = ndimage.distance_transform_edt(np.pad(region.mask, border), voxel_mm(image))
    depth_mm = depth_mm[tuple(slice(width, -width or None) for width, _ in border)]
    from_point_mm = distance_from_mm(point, region.box, image)
    near = np.where(from_point_mm <= from_point_mm[region.mask].min() + 7, depth_mm, 0)
    neck_mm = min(0.4 * near.max(), WIDEST_NECK_MM / 2)
    cores = ndimage.label(depth_mm > neck_mm)[0]
    own = cores == cores.flat[near.argmax()]
    sizes = np.bincount(cores.ravel())
    lobes = (cores > 0) & (sizes >= np.count_nonzero(own) / 4)[cores]
    kept = region.mask & grown(lobes, steps, neck_mm + SPICULE_MM)
    return Region.from_mask(filled_part(kept, own, slice_axis(image)), region.corner)


def is_enhancing_mass(region: Region, point: Point, contrast: Contrast) -> bool:
    """Whether an outline holds enhancing tissue at `point`, rather than a chance patch of noise in air or fat."""
    image = contrast.image
    if not region.voxel_count or distance_from_mm(point, region.box, image)[region.mask].min() > 2 * MARGIN_MM:
        return False
    box = region.padded_box(image, 2 * MARGIN_MM)
    values, mask = contrast.window(box).array, region.within(box)
    signal = np.percentile(image.array[box][mask], CLIP_PERCENTILE)
    uptake = np.percentile(values[mask], CLIP_PERCENTILE)
    sample = image.array[tuple(slice(None, None, length // 40 + 1) for length in image.array.shape)]
    if mask.all() or signal < 0.35 * np.percentile(sample, 99) or uptake < LEAST_UPTAKE * signal:
        return False
    bends = np.abs(np.diff(values, 2, axis=int(np.argmax(np.array(values.shape) * steps_per_mm(image)))))
    noise = 1.48 * np.median(bends) / np.sqrt(6) if bends.size else 0
    return bool(uptake - np.median(values[~mask]) > 3 * noise)
