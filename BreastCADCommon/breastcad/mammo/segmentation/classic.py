"""From a click to an outline with no deep network: the polar segmenter, and the paper's region growing."""

import numpy as np
from scipy import ndimage

from breastcad.image import EMPTY_REGION, Array, Image, Point, Region
from breastcad.mammo.patch import Patch
from breastcad.mammo.segmentation import polar, region_growing
from breastcad.mammo.segmentation.ranker import Ranker
from breastcad.mammo.settings import MammoSettings
from breastcad.mammo.tissue import FRINGE_MM, grown, tissue_only

_SPACING_MM = 0.4
_SCOUTS = 0.33 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
"""Where else to cast rays from, in radii of a first outline."""
_CLICK_ERROR_RADII = 0.42
_CENTRE_SOFTNESS, _OUTLINE_SOFTNESS = 0.055, 0.08
"""A candidate that is expected to overlap the truth by this much less gets 1/e of the weight."""
_DISAGREEMENT = 0.35
"""In the logarithm of the radius."""
_ABRUPTNESS = 6.0
"""Low enough to hide coarse calcifications as well as markers, since both would draw the outline."""
_DARKEST = 0.01
"""Of the range of grey levels in sight."""
_FOOT_MM = (0.25, 1.2)
"""How far beyond its steepest slope a mass ends: at a clear edge, and where it fades out."""


def outline_mass(image: Image, click: Point, settings: MammoSettings) -> Region:
    patch = surroundings(image, click)
    if not _could_be_mass(patch):
        return EMPTY_REGION
    level = _grown_level(patch, settings) if settings.grows_region else _polar_level(patch, settings.ranker)
    return patch.to_region(level)


def surroundings(image: Image, click: Point) -> Patch:
    return tissue_only(Patch.cut(image, click, polar.REACH_MM, _SPACING_MM), _ABRUPTNESS)


def _could_be_mass(patch: Patch) -> bool:
    """A click on the darkest level in sight is on air, and must not wander to the nearest tissue."""
    near = patch.known & (patch.radius_mm < 2)
    return bool(near.any() and patch.values[near].max() > np.percentile(patch.values[patch.known], 2) + _DARKEST)


def _grown_level(patch: Patch, settings: MammoSettings) -> Array:
    sigmas_mm = region_growing.SIGMAS_MM if settings.sigma_mm is None else (settings.sigma_mm,)
    tolerances = region_growing.TOLERANCES if settings.t is None else (settings.t,)
    return region_growing.grow_best(patch, sigmas_mm, tolerances) - 0.5


def _polar_level(patch: Patch, ranker: Ranker | None) -> Array:
    centre_mm = _find_centre(patch, ranker)
    rays = polar.Rays.cast(patch, centre_mm)
    radii_mm = _average(*_ranked(rays, ranker))
    radii_mm += np.interp(1 - rays.clarity(radii_mm), (0, 1), _FOOT_MM)
    # The outline may cover a marker on the mass, but not a film border beside it.
    tissue = grown(patch, ndimage.binary_fill_holes(patch.known), FRINGE_MM + _SPACING_MM)
    return np.minimum(polar.outline_level(patch, centre_mm, radii_mm), np.where(tissue, 2, -2) * _SPACING_MM)


def _find_centre(patch: Patch, ranker: Ranker | None) -> Array:
    """The mean centroid of the candidates from the click and from round it, weighted by merit and by nearness.

    A clear mass thus draws every click to its centre, and on a vague one the click is trusted.
    """
    found = [_ranked(polar.Rays.cast(patch, np.zeros(2)), ranker)]
    scouts_mm = _SCOUTS * _average(*found[0]).mean()
    found += [_ranked(polar.Rays.cast(patch, origin), ranker) for origin in scouts_mm]
    radii_mm, merits = map(np.array, zip(*found, strict=True))
    centroids_mm = np.vstack([(0, 0), scouts_mm])[:, None] + polar.centroid_mm(radii_mm)
    errors = np.linalg.norm(centroids_mm, axis=-1) / radii_mm.mean(axis=-1) / _CLICK_ERROR_RADII
    weights = np.exp((merits - merits.max()) / _CENTRE_SOFTNESS - errors**2 / 2)
    return np.average(centroids_mm, axis=(0, 1), weights=weights)


def _ranked(rays: polar.Rays, ranker: Ranker | None) -> tuple[Array, Array]:
    """The candidates' radii and merits."""
    found = rays.candidates()
    merits = found.descriptions[:, 0] if ranker is None else ranker.merit(found.descriptions)
    return found.radii_mm, merits - found.strain


def _average(radii_mm: Array, merits: Array) -> Array:
    """Weighted by merit, and then by agreement, so that a stray candidate cannot drag the outline off the edge."""
    logarithms, weights = np.log(radii_mm), np.exp((merits - merits.max()) / _OUTLINE_SOFTNESS)
    mean = np.average(logarithms, axis=0, weights=weights)
    for _ in range(3):
        agreement = np.exp(-0.5 * ((logarithms - mean) ** 2).mean(axis=1) / _DISAGREEMENT**2)
        mean = np.average(logarithms, axis=0, weights=weights * agreement)
    return np.exp(mean)
