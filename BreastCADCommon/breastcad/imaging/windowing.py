"""What a flat image's window spans, in the panel and the report alike."""

import numpy as np

from breastcad.image import Array

_GLARE = 4.0
"""Times as bright as bright tissue."""


def tissue_levels(values: Array) -> Array:
    """The grey levels that are neither even air nor glaring lettering."""
    air, bright, white = np.percentile(values, (0, 97, 100))
    if white - air > _GLARE * (bright - air):
        white = air + _GLARE / 2 * (bright - air)
    tissue = values[(values > air) & (values <= white)]
    return tissue if tissue.size and tissue.min() < tissue.max() else values
