"""From a click to an outline, and how the polar outliner learns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from breastcad.cases import Truth
from breastcad.findings import Request
from breastcad.image import Array, Image, Point, Region, Study
from breastcad.mammo.settings import MammoSettings
from breastcad.segmentation import polar, region_growing
from breastcad.segmentation.patch import Patch
from breastcad.segmentation.ranker import Ranker, fit_ranker

_SPACING_MM = 0.4


def outline_mass(image: Image, click: Point, settings: MammoSettings) -> Region:
    patch = Patch.cut(image, click, polar.REACH_MM, _SPACING_MM)
    if not settings.grows_region:
        return patch.to_region(_polar_level(patch, settings.ranker))
    sigmas_mm = region_growing.SIGMAS_MM if settings.sigma_mm is None else (settings.sigma_mm,)
    tolerances = region_growing.TOLERANCES if settings.t is None else (settings.t,)
    return patch.to_region(region_growing.grow_best(patch, sigmas_mm, tolerances) - 0.5)


def _polar_level(patch: Patch, ranker: Ranker | None) -> Array:
    candidates = polar.find_candidates(patch, np.zeros(2))
    merit = candidates.descriptions[:, 0] if ranker is None else ranker.merit(candidates.descriptions)
    weights = np.exp((merit - merit.max()) / 0.04)
    return polar.outline_level(patch, np.zeros(2), np.exp(weights @ np.log(candidates.radii_mm) / weights.sum()))


def ranking_examples(study: Study, request: Request, truth: Truth, settings: MammoSettings) -> dict[str, Array] | None:
    if truth.box is None or not request.clicks:
        return None
    patch = Patch.cut(study.image, request.clicks[0], polar.REACH_MM, _SPACING_MM)
    candidates = polar.find_candidates(patch, np.zeros(2))
    points = candidates.radii_mm[..., None] * polar.DIRECTIONS
    low, high = (np.reshape(truth.box, (2, 2)) - patch.centre[:2]) * study.image.spacing_mm[:2]
    shared = (np.minimum(points.max(1), high) - np.maximum(points.min(1), low)).clip(0).prod(1)
    overlaps = shared / (np.ptp(points, axis=1).prod(1) + (high - low).prod() - shared)
    return {"descriptions": candidates.descriptions, "overlaps": overlaps}


def fit_outliner(examples: Sequence[Mapping[str, Array]], settings: MammoSettings) -> MammoSettings:
    if not examples:
        return settings
    descriptions, overlaps = (np.concatenate([case[key] for case in examples]) for key in ("descriptions", "overlaps"))
    return replace(settings, ranker=fit_ranker(descriptions, overlaps))
