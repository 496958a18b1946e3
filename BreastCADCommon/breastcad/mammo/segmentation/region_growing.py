"""Region growing under a Gaussian, with a search for the roundest and sharpest result."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Mask
from breastcad.mammo.patch import Patch

SIGMAS_MM = (4.5, 6.0, 8.0, 10.0)
TOLERANCES = (0.3, 0.35, 0.4)
_SMOOTHING_MM = 0.5
_SEED_RADIUS_MM = 1.5
_REACH_SIGMAS = 2.0


def grow_best(patch: Patch, sigmas_mm: Sequence[float] = SIGMAS_MM, tolerances: Sequence[float] = TOLERANCES) -> Mask:
    """The region round the patch's centre of least `circ - grad`, over every pair of sigma and tolerance t.

    `circ` is the standard deviation of the boundary's distance from the centroid over its mean, and `grad` the mean
    gradient on the boundary over that of the sharpest candidate. So neither has a unit, and sharpness is rewarded.
    """
    smooth = patch.smoothed(_SMOOTHING_MM)
    gradient = np.hypot(*np.gradient(smooth))
    regions, roundness, sharpness = [], [], []
    for sigma_mm in sigmas_mm:
        cut = max(patch.half - int(max(_REACH_SIGMAS * sigma_mm, 2 * _SEED_RADIUS_MM) / patch.spacing_mm), 0)
        window = (slice(cut, len(smooth) - cut),) * 2
        for region in _grow(smooth[window], patch.radius_mm[window], patch.known[window], sigma_mm, tolerances):
            boundary = region & ~ndimage.binary_erosion(region)
            distances = np.linalg.norm(np.argwhere(boundary) - np.argwhere(region).mean(axis=0), axis=1)
            regions.append((region, cut))
            roundness.append(distances.std() / distances.mean())
            sharpness.append(gradient[window][boundary].mean())
    if not regions:
        return np.zeros_like(patch.known)
    region, cut = regions[np.argmin(np.array(roundness) - np.array(sharpness) / max(sharpness))]
    return ndimage.binary_fill_holes(np.pad(region, cut))


def _grow(values: Array, radius_mm: Array, known: Mask, sigma_mm: float, tolerances: Sequence[float]) -> Iterator[Mask]:
    """For each t, add the brightest neighbour until it is no brighter than the region's mean less t.

    Grey levels run from 0 for the background to 1 for the seed, which makes t a share of the mass's contrast. The
    order in which pixels join does not depend on t, so one morphological reconstruction serves every t.
    """
    from skimage.morphology import reconstruction  # Slow to import, and the default method has no use for it.

    seed = radius_mm <= _SEED_RADIUS_MM
    background = np.percentile(values[known], 10)
    contrast = values[seed].mean() - background
    if contrast <= 0:
        return
    levels = np.where(known, (values - background) / contrast, 0).clip(0, 1.2) * np.exp(
        -0.5 * (radius_mm / sigma_mm) ** 2
    )
    levels[seed] = levels[seed].mean()
    joins_at = reconstruction(np.where(seed, levels, 0), levels)
    order = np.argsort(-joins_at, axis=None)
    joining = joins_at.ravel()[order]
    shortfall = np.cumsum(levels.ravel()[order]) / np.arange(1, order.size + 1) - joining
    for tolerance in tolerances:
        refused = np.flatnonzero((shortfall >= tolerance) | (joining <= 0))
        region = joins_at > (joining[refused[0]] if refused.size else 0)
        if region.sum() > 1:
            yield region
