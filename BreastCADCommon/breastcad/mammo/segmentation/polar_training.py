"""How the polar segmenter learns from the boxes round true outlines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from breastcad.findings import Request
from breastcad.image import Array, Image, Study, as_point
from breastcad.mammo.refusals import require_mammographic_pixels
from breastcad.mammo.segmentation import polar
from breastcad.mammo.segmentation.classic import surroundings
from breastcad.mammo.segmentation.ranker import fit_ranker
from breastcad.mammo.settings import MammoSettings

_CLICK_SCATTERS_RADII = (0.1, 0.15, 0.3, 0.4)
"""One click with each. The far ones teach that an outline cast from off centre is a poor one."""
_READERS_MARGIN_MM = 0.9
"""Readers draw round a mass, not on its edge. Allowing for that keeps the ranker from favouring loose outlines."""


def ranking_examples(study: Study, request: Request, box: Array, settings: MammoSettings) -> dict[str, Array] | None:
    """The candidates from a few clicks near the true box's centre, and how well each matches that box."""
    require_mammographic_pixels(study.image)
    spacing_mm = np.array(study.image.spacing_mm[:2])
    sides = box[1] - box[0]
    if (sides <= 0).any():
        return None
    random = np.random.default_rng(np.abs(box).astype(int).ravel())
    descriptions, overlaps = [], []
    for scatter in _CLICK_SCATTERS_RADII:
        click = box.mean(axis=0) + random.normal(0, scatter, 2).clip(-0.9, 0.9) * sides / 2
        click = click.clip(0, np.subtract(study.image.size[:2], 1))
        image, corner = _cropped_at_random(study.image, box, random)
        patch = surroundings(image, as_point([*(click - corner), request.clicks[0][2] if request.clicks else 0]))
        candidates = polar.Rays.cast(patch, np.zeros(2)).candidates()
        descriptions.append(candidates.descriptions)
        overlaps.append(_box_overlaps(candidates.radii_mm + _READERS_MARGIN_MM, (box - click) * spacing_mm))
    # Large masses are few, and would otherwise be cut down to the usual size.
    importance = np.full(np.size(overlaps), (sides * spacing_mm).mean())
    return {"descriptions": np.vstack(descriptions), "overlaps": np.hstack(overlaps), "importance": importance}


def fit_segmenter(examples: Sequence[Mapping[str, Array]], settings: MammoSettings) -> MammoSettings:
    columns = {key: np.concatenate([case[key] for case in examples]) for key in examples[0]}
    return replace(settings, ranker=fit_ranker(**columns))


def _cropped_at_random(image: Image, box: Array, random: np.random.Generator) -> tuple[Image, Array]:
    """Training images are often cropped to suit their masses, and the ranker must not learn a size from that."""
    margins = random.uniform(3, polar.REACH_MM, (2, 2)) / image.spacing_mm[:2]
    first = np.clip(box[0] - margins[0], 0, np.subtract(image.size[:2], 1)).astype(int)
    stop = np.maximum(box[1] + margins[1] + 1, first + 1).astype(int)
    return image.crop((slice(None), slice(first[1], stop[1]), slice(first[0], stop[0]))), first


def _box_overlaps(radii_mm: Array, box_mm: Array) -> Array:
    """The intersection over union of each outline's box with the true one."""
    points = radii_mm[..., None] * polar.DIRECTIONS
    low, high = points.min(axis=1), points.max(axis=1)
    shared = (np.minimum(high, box_mm[1]) - np.maximum(low, box_mm[0])).clip(0).prod(axis=1)
    return shared / ((high - low).prod(axis=1) + (box_mm[1] - box_mm[0]).prod() - shared)
