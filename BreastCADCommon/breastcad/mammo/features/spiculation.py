"""Lines that run towards a mass."""

import numpy as np
from scipy import ndimage

from breastcad.features.declaration import Feature
from breastcad.findings import Stroke
from breastcad.image import Array, Mask
from breastcad.mammo.features.lines import ANGLES, Lines
from breastcad.mammo.features.mass import OutlinedMass

FEATURES = (
    Feature("line_convergence", "Converging lines", "spiculation", "",
            "How far fine lines from 2 mm inside the outline to 5 mm outside point at the centre: the mean cosine of"
            " twice their angle to it, 1 if all are radial and -1 if all circle the mass."),
    Feature("margin_spikes", "Spikes through the margin", "spiculation", "",
            "The same mean for the fine ridges and valleys on the margin itself."),
    Feature("margin_clefts", "Clefts in the margin", "spiculation", "",
            "The same mean for long dark lines on the margin, weighted by their strength: fat between spicules."),
    Feature("distortion", "Distortion of the tissue around", "spiculation", "",
            "The same mean for fine lines 4 to 11 mm outside the outline."),
    Feature("stranding", "Stranding", "spiculation", "",
            "How much clearer long bright lines are 4 to 11 mm outside the outline than in the mass's core."),
)  # fmt: skip

SURROUNDINGS_MM = 11.0
_FAINTEST_SPICULE, _CLEAREST_SPICULE = 0.34, 0.6
_SHORTEST_SPICULE_MM = 3.5
_MOST_SPICULES = 40


def spiculation_features(mass: OutlinedMass, lines: Lines) -> dict[str, float]:
    margin, near, far = mass.band(-2.3, 0.7), mass.band(-2, 5), mass.band(4, SURROUNDINGS_MM)

    def convergence(directions: Array, pixels: Mask) -> Array:
        return (directions * lines.radial[pixels].conj()).real

    darkness = lines.strands[:, margin].clip(None, 0) ** 2
    values = (
        convergence(lines.grain[near], near).mean(),
        convergence(lines.ridges[margin], margin).mean(),
        (darkness * convergence(np.exp(2j * ANGLES)[:, None], margin)).sum() / (darkness.sum() + 1e-9),
        convergence(lines.grain[far], far).mean(),
        lines.brightest_strand[far].mean() - lines.brightest_strand[mass.core].mean(),
    )
    return {feature.name: float(value) for feature, value in zip(FEATURES, values, strict=True)}


def spicule_strokes(mass: OutlinedMass, lines: Lines) -> list[Stroke]:
    """The clearest bright lines that start near the outline and run away from the centre."""
    around = mass.band(-0.5, SURROUNDINGS_MM)
    radial = (np.exp(2j * ANGLES)[:, None] * lines.radial[around].conj()).real > np.cos(np.radians(2 * 22))
    clarity = np.zeros_like(mass.patch.values)
    clarity[around] = (lines.strands[:, around] * radial).max(axis=0)
    labels, _ = ndimage.label(clarity > _FAINTEST_SPICULE, np.ones((3, 3)))
    strokes = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        rows, columns = np.add(np.nonzero(labels[box] == label), [[box[0].start], [box[1].start]])
        radii_mm = mass.patch.radius_mm[rows, columns]
        if np.ptp(radii_mm) < _SHORTEST_SPICULE_MM or mass.distance_mm[rows, columns].min() > 1:
            continue
        # One point for each millimetre of radius, in the middle of the line.
        rings = np.unique((radii_mm - radii_mm.min()).astype(int), return_inverse=True)[1]
        pixels = (mass.patch.offsets_mm[columns], mass.patch.offsets_mm[rows], clarity[rows, columns])
        x, y, strength = (np.bincount(rings, values) / np.bincount(rings) for values in pixels)
        points = mass.patch.to_image(np.column_stack([x, y]))
        strokes.append(Stroke("spicule", points, np.interp(strength, (_FAINTEST_SPICULE, _CLEAREST_SPICULE), (0.3, 1))))
    return sorted(strokes, key=lambda stroke: -stroke.strength.sum())[:_MOST_SPICULES]
