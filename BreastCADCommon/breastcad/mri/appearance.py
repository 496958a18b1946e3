"""A lesion's shape, texture and pattern of enhancement on the scored phase."""

import numpy as np

from breastcad.features.glcm import glcm_features, quantise
from breastcad.features.shape2d import shape_features, solidity
from breastcad.image import Image, Region
from breastcad.imaging.morphology import filled
from breastcad.mri.section import Sections

LARGE_MM = 20.0
"""The limit of stage T1. A mass that is larger still is no likelier to be malignant."""
STRONG_LEVELS = (0.6, 0.7, 0.8)
"""Shares of the lesion's contrast."""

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
    texture = glcm_features(quantise(values, inside, grey_levels))
    shape = shape_features(sections.contour * sections.spacing_mm)
    return shape | {f"glcm_{name}": float(texture[name][0]) for name in TEXTURES}


def mass_features(sections: Sections, region: Region, image: Image) -> dict[str, float]:
    """Features of the whole mass. The slices through its ends, which are mostly partial volume, count less or not."""
    areas = sections.inside.sum(axis=(1, 2))
    weights = np.clip(2 * areas / areas.max() - 0.5, 0, 1)
    used = np.flatnonzero(weights)
    levels = 1 + (sections.values[used] - sections.bright) / sections.contrast
    enclosed = [(filled(levels > level, 0) & sections.inside[used]).sum(axis=(1, 2)) for level in STRONG_LEVELS]
    solidities = [solidity(cover) for cover in sections.cover[used]]
    around = sections.values[used][sections.around[used]]
    diameter_mm = _equivalent_diameter_mm(region, image)
    features = {
        "equivalent_diameter_mm": diameter_mm,
        "capped_diameter_mm": min(diameter_mm, LARGE_MM),
        "strong_share": np.mean(enclosed, axis=0) @ weights[used] / (areas @ weights),
        "mean_solidity": np.average(solidities, weights=(areas * weights)[used]),
        "surroundings_ratio": np.clip(np.percentile(around, 10) / sections.bright, 0, 1) if around.size else 0,
    }
    return {name: float(value) for name, value in features.items()}


def _equivalent_diameter_mm(region: Region, image: Image) -> float:
    if min(image.size) > 1:
        return (6 / np.pi * region.voxel_count * image.voxel_volume_mm3) ** (1 / 3)
    area_mm2 = region.voxel_count * image.voxel_volume_mm3 / image.spacing_mm[image.size.index(1)]
    return (4 / np.pi * area_mm2) ** (1 / 2)
