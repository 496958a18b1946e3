"""The mammography paper's fourteen "visually sensitive" features of a mass."""

import numpy as np
from scipy import ndimage

from breastcad.features.declaration import Feature
from breastcad.image import Array
from breastcad.mammo.features.lines import FAINTEST
from breastcad.mammo.features.mass import OutlinedMass

RING_RADII = 0.6
"""The width of the surrounding ring, in mean radial lengths."""
_BOUNDARY_MM = 0.6

AREA = Feature("area_mm2", "Area", "size", "mm²", "The area within the outline.")
FEATURES = (
    Feature("normalised_radial_length_per_mm", "Normalised mean radial length", "size", "1/mm",
            "The mean distance from the centroid to the outline, over the area; it falls as a mass grows."),
    Feature("max_radial_length_mm", "Maximum radial length", "size", "mm",
            "The greatest distance from the centroid to the outline."),
    AREA,
    Feature("shape_factor", "Shape factor", "shape", "", "The perimeter squared over the area: 4 pi for a disc.",
            guarded=False),
    Feature("radial_length_variation", "Radial length variation", "shape", "",
            "The standard deviation of the distance from the centroid to the outline, over its mean.",
            guarded=False),
    Feature("mean_contrast", "Mean contrast", "contrast", "",
            "The mass's mean grey level less that of a ring 0.6 radii wide, over the ring's standard deviation."),
    Feature("distance_contrast", "Distance-based contrast", "contrast", "",
            "The squared difference between the means of mass and ring, over the sum of their variances."),
    Feature("boundary_gradient_per_mm", "Boundary gradient", "contrast", "1/mm",
            "The mean gradient magnitude on the outline, over the ring's standard deviation."),
    Feature("grey_deviation", "Grey-level deviation", "homogeneity", "",
            "The standard deviation of the grey levels in the mass, over that in the ring."),
    Feature("grey_kurtosis", "Grey-level kurtosis", "homogeneity", "",
            "The kurtosis of the grey levels in the mass: 3 for a normal distribution."),
    Feature("fluctuation_mean", "Mean local fluctuation", "homogeneity", "",
            "The mean over the mass of each pixel's largest difference within 5 x 5, over the ring's deviation."),
    Feature("fluctuation_deviation", "Deviation of local fluctuation", "homogeneity", "",
            "The standard deviation of that largest difference, over the ring's deviation."),
    Feature("radial_angle_kurtosis", "Radial angle kurtosis", "spiculation", "",
            "The kurtosis of the signed angle between the gradient and the direction to the centroid, by the outline."),
    Feature("spiculated_share", "Spiculated pixel share", "spiculation", "",
            "The share of those angles that lie between 60 and 120 degrees, of either sign."),
)  # fmt: skip


def visual_features(mass: OutlinedMass) -> dict[str, float]:
    patch = mass.patch
    lengths = np.linalg.norm(mass.contour_mm, axis=1)
    within = mass.mask & patch.known
    inside, ring = patch.values[within], patch.values[mass.band(0, RING_RADII * lengths.mean())]
    # The floor serves a mass on a perfectly even background.
    unit = max(ring.std(), 0.05 * abs(inside.mean() - ring.mean()), FAINTEST)
    difference = (inside.mean() - ring.mean()) / unit
    highest, lowest = ndimage.maximum_filter(patch.values, 5), ndimage.minimum_filter(patch.values, 5)
    fluctuation = np.maximum(highest - patch.values, patch.values - lowest)[within] / unit
    down, across = np.gradient(ndimage.uniform_filter(patch.values, 3), patch.spacing_mm)
    rows, columns = np.nonzero(mass.band(-_BOUNDARY_MM, _BOUNDARY_MM))
    inward = -(patch.offsets_mm[columns] + 1j * patch.offsets_mm[rows])
    angles = np.degrees(np.angle((across + 1j * down)[rows, columns] * inward.conj()))
    values = (
        lengths.mean() / mass.area_mm2,
        lengths.max(),
        mass.area_mm2,
        mass.perimeter_mm**2 / mass.area_mm2,
        lengths.std() / lengths.mean(),
        difference,
        difference**2 / (1 + inside.var() / unit**2),
        patch.sample(np.hypot(down, across), mass.contour_mm).mean() / unit,
        inside.std() / unit,
        _kurtosis(inside / unit),
        fluctuation.mean(),
        fluctuation.std(),
        _kurtosis(angles),
        np.mean(np.abs(np.abs(angles) - 90) <= 30),
    )
    return {feature.name: float(value) for feature, value in zip(FEATURES, values, strict=True)}


def _kurtosis(values: Array) -> float:
    """Equal values have none, and are given the normal distribution's."""
    squares = (values - values.mean()) ** 2
    return float((squares**2).mean() / squares.mean() ** 2) if squares.mean() > 1e-8 else 3.0
