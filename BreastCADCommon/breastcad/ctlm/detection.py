"""Places that the network takes for angiogenesis, in the outline that it gives them."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.special import expit

from breastcad.ctlm.blood import peaks
from breastcad.image import Array, Region

_FAINTEST = -2.0
_FALL = 2.0
"""In log-odds. An outline lies at even odds, or this far below its peak if that is lower."""
_PEAKS_TRIED = 60
_WIDEST_GAP_MM = 8.0
_FIRM = 2.4
"""The mean log-odds that few lobules reach, in simulated studies with their tissue blacked out."""


def detect_lesions(log_odds: Array) -> list[Region]:
    """The likeliest first. They do not touch each other."""
    found, taken = [], np.zeros(log_odds.shape, dtype=bool)
    for peak in map(tuple, peaks(log_odds, _FAINTEST, _PEAKS_TRIED)):
        if taken[peak]:
            continue
        parts, _ = ndimage.label(log_odds > min(log_odds[peak] - _FALL, 0), np.ones((3, 3, 3)))
        outline = parts == parts[peak]
        # A weak peak on the flank of a stronger one would come out as a shell round it.
        if not taken[outline].any():
            found.append(Region.from_mask(outline))
        taken |= outline
    return found


def joined(detections: Sequence[Region], log_odds: Array, step_mm: float) -> list[Region]:
    """Likely detections that nearly touch, such as a dumbbell's lobes or a polyp's head and neck, as one lesion."""
    likely = log_odds > 0
    groups, _ = ndimage.label(
        ndimage.distance_transform_edt(~likely, step_mm) <= _WIDEST_GAP_MM / 2, np.ones((3, 3, 3))
    )
    lesions: dict[object, Region] = {}
    for region in detections:
        group = groups[region.box][region.mask & likely[region.box]].max(initial=0)
        lesions.setdefault(group or region, Region.from_mask(likely & (groups == group)) if group else region)
    return list(lesions.values())


def confidence_without_tissue(log_odds: Array) -> float:
    """That an object with these log-odds is a lesion, where the window has blacked out the tissue.

    The tip of a lobule then stands alone, as a lesion does, and only the network's firmest answers can be trusted.
    An object that the network passed over is left to the score.
    """
    return float(expit(log_odds.mean() - _FIRM)) if log_odds.mean() > _FAINTEST - _FALL else 1.0
