"""A lesion's shape, texture and pattern of enhancement on the scored phase."""

import numpy as np

from breastcad.features.glcm import glcm_features, quantise
from breastcad.features.shape2d import shape_features
from breastcad.mri.outline import CLIP_PERCENTILE
from breastcad.mri.section import Sections

TEXTURES = (
    "energy",
    "contrast",
    "correlation",
    "inverse_difference_moment",
    "entropy",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "difference_average",
    "difference_variance",
    "difference_entropy",
    "information_correlation_1",
    "information_correlation_2",
)


def paper_features(sections: Sections, grey_levels: int) -> dict[str, float]:
    """Ten of shape and thirteen of texture, on the slice where the lesion is largest."""
    values, inside = sections.values[sections.largest], sections.inside[sections.largest]
    clipped = np.minimum(values, np.percentile(values[inside], CLIP_PERCENTILE))
    texture = glcm_features(quantise(clipped, inside, grey_levels))
    shape = shape_features(sections.contour * sections.spacing_mm)
    return shape | {f"glcm_{name}": float(texture[name][0]) for name in TEXTURES}
