"""How sharply a mass ends."""

import numpy as np
from scipy import ndimage

from breastcad.features.declaration import Feature
from breastcad.features.mass import Mass
from breastcad.findings import Stroke
from breastcad.image import Array

FEATURES = (
    Feature("margin_sharpness", "Margin sharpness", "margin", "",
            "The share of the fall in grey level across the margin that happens within its steepest millimetre."),
)  # fmt: skip


def _sharpness(mass: Mass) -> Array:
    profiles = mass.across_outline(mass.patch.smoothed(0.3), np.arange(-3, 3.1, 0.2))
    profiles = ndimage.gaussian_filter1d(profiles, 2, axis=0, mode="wrap")
    return ((profiles[:, :-5] - profiles[:, 5:]).max(axis=1) / (np.ptp(profiles, axis=1) + 1e-12)).clip(0, 1)


def margin_features(mass: Mass) -> dict[str, float]:
    return {"margin_sharpness": float(_sharpness(mass).mean())}


def margin_stroke(mass: Mass) -> Stroke:
    closed = np.arange(len(mass.contour_mm) + 1) % len(mass.contour_mm)
    return Stroke("margin", mass.patch.to_image(mass.contour_mm[closed]), _sharpness(mass)[closed])
