"""How a mass ends. The margin is measured on the edge nearest the outline, however loosely that was drawn."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.features.declaration import Feature
from breastcad.findings import Stroke
from breastcad.image import Array, Mask
from breastcad.mammo.features.lines import FAINTEST, Lines
from breastcad.mammo.features.mass import OutlinedMass
from breastcad.mammo.segmentation.closed_paths import closed_paths

FEATURES = (
    Feature("margin_sharpness", "Margin sharpness", "margin", "",
            "The fall in grey level over 0.8 mm across the edge, as a share of the range over 5 mm; the mean round the"
            " mass."),
    Feature("halo", "Halo", "margin", "",
            "How much darker it is just outside the edge than 2 mm further out, against the fine texture there;"
            " negative when the mass fades into its surroundings."),
)  # fmt: skip

_STEP_MM = 0.2
_SEARCH = np.arange(-12, 13)
_PROFILE = np.arange(-13, 14)
_SEARCH_CENTRE_MM = -0.5
"""Outlines are drawn at the foot of an edge, which is outside its steepest part."""
_BLURRED, _SHARP = 0.15, 0.6


@dataclass(frozen=True, eq=False)
class _Edge:
    """Each array has a value for each point of the contour."""

    sharpness: Array
    halo: Array
    known: Mask


def margin_features(mass: OutlinedMass, lines: Lines) -> dict[str, float]:
    edge = _find_edge(mass, lines)
    values = (edge.sharpness[edge.known].mean(), edge.halo[edge.known].mean())
    return {feature.name: float(value) for feature, value in zip(FEATURES, values, strict=True)}


def margin_stroke(mass: OutlinedMass, lines: Lines) -> Stroke:
    """The outline as a closed line, with its sharpness."""
    edge = _find_edge(mass, lines)
    strength = np.interp(edge.sharpness, (_BLURRED, _SHARP), (0, 1)) * edge.known
    closed = np.arange(len(strength) + 1) % len(strength)
    return Stroke("margin", mass.patch.to_image(mass.contour_mm[closed]), strength[closed])


def _find_edge(mass: OutlinedMass, lines: Lines) -> _Edge:
    known = mass.across_outline(mass.patch.known.astype(np.float32), np.array([-1.0, 2.0])).min(axis=1) > 0.5
    known |= not known.any()
    across = mass.across_outline(lines.sharp, _SEARCH_CENTRE_MM + _STEP_MM * np.arange(-34, 35))
    fall = -np.gradient(ndimage.gaussian_filter1d(across, 0.7, axis=0, mode="wrap"), axis=1)
    texture = np.abs(fall - ndimage.gaussian_filter1d(fall, 5, axis=1))[known].mean() + FAINTEST
    nearby = fall[:, fall.shape[1] // 2 + _SEARCH] * known[:, None]
    path = closed_paths(4 * np.tanh(nearby / (3 * np.abs(nearby[known]).mean() + FAINTEST))[:, None])[0]
    profiles = mass.across_outline(lines.sharp, _SEARCH_CENTRE_MM + _STEP_MM * (path[:, None] + _PROFILE))
    profiles = ndimage.gaussian_filter1d(profiles, 3, axis=0, mode="wrap")

    def level(first: int, last: int) -> Array:
        return profiles[:, (first <= _PROFILE) & (last >= _PROFILE)].mean(axis=1)

    sharpness = (level(-2, -2) - level(2, 2)) / (np.ptp(profiles, axis=1) + FAINTEST)
    return _Edge(sharpness, np.arcsinh((level(8, 13) - level(2, 4)) / (2 * texture)), known)
