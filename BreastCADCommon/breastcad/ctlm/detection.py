"""Places that the network takes for angiogenesis, in the outline that it gives them."""

import numpy as np
from scipy import ndimage

from breastcad.ctlm.blood import peaks
from breastcad.image import Array, Region

_FAINTEST = -2.0
_FALL = 2.0
"""In log-odds. An outline lies at even odds, or this far below its peak if that is lower."""
_PEAKS_TRIED = 60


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
