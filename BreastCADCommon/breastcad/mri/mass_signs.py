"""The measures behind a reader's terms: the margin, the pattern inside, spicules, and whether there is a mass."""

import numpy as np
from scipy import ndimage

from breastcad.features.shape2d import outer_contour
from breastcad.image import Array, Mask, Region
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.voxels import slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.interior import Interior
from breastcad.mri.phases import Contrast
from breastcad.mri.section import Sections

SMOOTH_WAVELENGTH_MM = 25.0
"""Waves of an outline that are longer than this, and its first three harmonics, are its shape and not its margin."""
STAIRCASE_PIXELS = 0.15
"""The roughness that pixels alone give the outline of a ball."""
ROUGHEST_MM = 2.0
MARGIN_SLICES = 7
EDGE_MM = 1.5
"""The layer under the outline that is partly the tissue around."""
SPICULE_LENGTHS_MM = (4.0, 12.0)
SPICULE_WIDTH_MM = 4.0
BULK_WIDTH_MM = 6.0
_CUBE = np.ones((3, 3, 3), dtype=bool)


def margin_roughness_mm(sections: Sections, pixel_mm: float) -> float:
    """The root mean square of the outline's fine waves, over the largest slices, but none under half the largest."""
    areas = sections.inside.sum(axis=(1, 2))
    central = areas >= max(areas.max() / 2, np.sort(areas)[-MARGIN_SLICES:].min())
    waves_mm = [_fine_waves_mm(outer_contour(cover) * sections.spacing_mm) for cover in sections.cover[central]]
    excess = np.average(waves_mm, weights=areas[central]) ** 2 - (STAIRCASE_PIXELS * pixel_mm) ** 2
    return float(np.sqrt(np.clip(excess, 0, ROUGHEST_MM**2)))


def _fine_waves_mm(contour_mm: Array) -> float:
    points = contour_mm @ [1, 1j]
    perimeter_mm = np.abs(points - np.roll(points, 1)).sum()
    harmonics = np.abs(np.fft.fftfreq(len(points), 1 / len(points)))
    fine = np.clip(harmonics - max(3, perimeter_mm / SMOOTH_WAVELENGTH_MM), 0, 1)
    return float(np.linalg.norm(np.fft.fft(points, norm="forward") * fine))


def pattern_features(contrast: Contrast, interior: Interior) -> dict[str, float]:
    """How much darker the core is than the rest, and how uneven the lesion is at any one depth."""
    values = interior.signal(contrast.image) - (interior.signal(contrast.pre) if contrast.pre else 0)
    values, depth_mm = values[interior.central], interior.depth_mm[interior.central]
    bright = np.percentile(values, 75)
    if bright <= 0:
        return {"rim_enhancement": 0.0, "heterogeneity": 0.0}
    core, deep = depth_mm >= 0.6 * depth_mm.max(), depth_mm >= min(EDGE_MM, depth_mm.max() / 2)
    trend = np.polynomial.polynomial.polyvander(depth_mm[deep], 2)
    residuals = values[deep] - trend @ np.linalg.lstsq(trend, values[deep])[0]
    return {
        "rim_enhancement": float(np.clip(1 - np.median(values[core]) / bright, 0, 1)),
        "heterogeneity": float(min(residuals.std() / bright, 1)),
    }


def spicule_count(contrast: Contrast, region: Region) -> int:
    """The thin enhancing strands that leave the mass and end near it. One that runs on is a vessel."""
    shortest_mm, longest_mm = SPICULE_LENGTHS_MM
    box, steps = region.padded_box(contrast.image, longest_mm), steps_per_mm(contrast.image)
    values, mask = contrast.window(box).array, region.within(box)
    body = _opened(mask, steps, SPICULE_WIDTH_MM)
    if mask.all() or not body.any():
        return 0
    enhancing = mask | (values > (np.percentile(values[mask], 75) + np.median(values[~mask])) / 2)
    root = grown(body, steps, SPICULE_WIDTH_MM / 2)
    strands = ndimage.label(enhancing & ~root, _CUBE)[0]
    within = np.zeros_like(mask)
    within[tuple(slice(1, -1) if step else slice(None) for step in steps)] = True
    rooted = np.unique(strands[ndimage.maximum_filter(root & enhancing, 3)])
    long = np.unique(strands[~grown(body, steps, shortest_mm)])
    others = np.unique(strands[~within | _opened(enhancing, steps, SPICULE_WIDTH_MM)])
    return int(np.count_nonzero(np.setdiff1d(np.intersect1d(rooted, long), others)))


def bulk_share(contrast: Contrast, region: Region) -> float:
    """The share of the outline that enhances, or is ringed by enhancement, in patches 6 mm wide or more."""
    axis, values = slice_axis(contrast.image), contrast.window(region.box).array
    enhancing = filled(region.mask & (values > np.percentile(values[region.mask], 75) / 2), axis)
    # Slices may be thicker than a patch is wide, so width is judged within them.
    in_plane = np.arange(3) != axis
    padded = np.pad(enhancing, np.repeat(in_plane[:, None], 2, axis=1).astype(int))
    bulk = _opened(padded, in_plane / voxel_mm(contrast.image), BULK_WIDTH_MM)
    return min(np.count_nonzero(bulk) / region.voxel_count, 1.0)


def _opened(mask: Mask, steps: Array, width_mm: float) -> Mask:
    """The parts of the mask that a ball of this width fits in."""
    return grown(~grown(~mask, steps, width_mm / 2), steps, width_mm / 2)
