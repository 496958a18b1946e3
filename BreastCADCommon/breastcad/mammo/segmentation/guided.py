"""From a click to an outline, by a network that is told where the click is."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask, Point, Region
from breastcad.mammo.inference import network_patch, run_on_patch
from breastcad.mammo.network_layout import PATCH_SIDE, SEGMENTER_SPACING_MM
from breastcad.mammo.patch import Patch

_WIDTHS_MM = PATCH_SIDE * SEGMENTER_SPACING_MM * np.array([1, 1.6, 2.5])
_CROWDED = 0.7
"""An outline that reaches this far towards the patch's edge is drawn again on a wider patch."""
_EDGE_LOG_ODDS = 0.0
_NEAR_CLICK_MM = 3.0
_VAGUE_MARGIN = 1.5
"""A vague mass, of which the network is nowhere sure, ends this far below its highest log-odds."""


@dataclass(frozen=True, eq=False)
class Segmentation:
    region: Region
    mass_log_odds: float
    """That the click is on a mass at all."""


def segment(image: Image, click: Point, weights: str) -> Segmentation:
    for width_mm in _WIDTHS_MM:
        patch = network_patch(image, click, width_mm)
        outputs = run_on_patch(weights, patch)
        level, body = _level(patch, outputs["inside"])
        if np.abs(np.argwhere(body) - patch.half).max() < _CROWDED * patch.half:
            break
    return Segmentation(patch.to_region(level), float(outputs["mass"]))


def _level(patch: Patch, log_odds: Array) -> tuple[Array, Mask]:
    """An array of the patch's shape that is positive on the one filled piece at the click, and that piece."""
    padded = np.pad(log_odds, 1, mode="edge")
    log_odds = (padded[1:, 1:] + padded[1:, :-1] + padded[:-1, 1:] + padded[:-1, :-1]) / 4
    near = np.where(patch.known & (patch.radius_mm < _NEAR_CLICK_MM), log_odds, -np.inf)
    level = log_odds - min(_EDGE_LOG_ODDS, near.max() - _VAGUE_MARGIN)
    pieces, _ = ndimage.label(level > 0)
    body = ndimage.binary_fill_holes(pieces == pieces.flat[near.argmax()])
    return np.where(body, 1, -1) * np.abs(level), body
