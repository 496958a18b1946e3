"""The body of a mass: its shape and size, how it stands out, and what it holds."""

import numpy as np

from breastcad.features.declaration import Feature
from breastcad.image import Mask
from breastcad.mammo.features.lines import FAINTEST, Curvature, Lines
from breastcad.mammo.features.mass import OutlinedMass
from breastcad.mammo.features.spiculation import SURROUNDINGS_MM

DIAMETER = Feature("diameter_mm", "Longest diameter", "size", "mm", "The longest chord of the outline.", guarded=False)
FEATURES = (
    Feature("roundness", "Roundness", "shape", "",
            "The square of the short diameter over the longest: 1 for a disc, less for an oval.",
            guarded=False),
    Feature("long_axis", "Clear long axis", "shape", "",
            "How far the coarse structure along the margin runs one way, as an oval's sides do: 0 to 1.",
            guarded=False),
    DIAMETER,
    Feature("density", "Density", "contrast", "",
            "The core's median grey level less that of the tissue 1 to 8 mm outside, over that tissue's standard"
            " deviation, on an arcsinh scale."),
    Feature("prominence", "Prominence", "contrast", "",
            "The curvature of the smoothed grey levels up to 3 mm outside the outline, over the sum of that and"
            " the curvature beyond: 0.5 if the mass makes no difference."),
    Feature("clear_surroundings", "Clear surroundings", "contrast", "",
            "How far the tissue around is an even, dark ground crossed by thin bright lines: the skew of its"
            " Laplacian, as median less mean over standard deviation."),
    Feature("patchiness", "Patchy interior", "homogeneity", "",
            "How unevenly fine structure, such as calcifications, is spread over the core: the tanh of the"
            " standard deviation of its logarithm."),
    Feature("parallel_lines", "Parallel lines inside", "homogeneity", "",
            "How much more the lines within the mass run one way than those around it, as in overlapping tissue."),
)  # fmt: skip


def body_features(mass: OutlinedMass, lines: Lines) -> dict[str, float]:
    longest_mm, width_mm = mass.diameters_mm
    ring = mass.patch.values[mass.band(1, 8)]
    contrast = np.median(mass.patch.values[mass.core]) - np.median(ring)
    near, beyond = (lines.coarse.size[mass.band(*band)].mean() for band in ((0.3, 3), (3, SURROUNDINGS_MM)))
    laplacian = lines.medium.laplacian[mass.band(2, SURROUNDINGS_MM)]
    values = (
        (width_mm / longest_mm) ** 2,
        _parallelism(lines.coarse, mass.band(-1.5, 1)),
        longest_mm,
        np.arcsinh(contrast / (ring.std() + 0.05 * abs(contrast) + FAINTEST)),
        near / (near + beyond),
        (np.median(laplacian) - laplacian.mean()) / (laplacian.std() + FAINTEST),
        _patchiness(mass, lines),
        _parallelism(lines.medium, mass.band(-np.inf, -0.7)) - _parallelism(lines.medium, mass.band(2, 7)),
    )
    return {feature.name: float(value) for feature, value in zip(FEATURES, values, strict=True)}


def _patchiness(mass: OutlinedMass, lines: Lines) -> float:
    """Averaging within the core alone keeps a sharp margin from counting as a patch."""
    core = mass.core.astype(np.float32)
    structure, weight = (mass.patch.smoothed(1.2, plane)[mass.core] for plane in (lines.fine.size * core, core))
    return float(np.tanh(np.log(structure / weight).std()))


def _parallelism(curvature: Curvature, pixels: Mask) -> float:
    """1 if all the bright and dark lines run one way, 0 if they run every way."""
    directions = curvature.direction[pixels] * np.sign(curvature.laplacian[pixels])
    return float(abs(directions.sum()) / (np.abs(directions).sum() + FAINTEST))
