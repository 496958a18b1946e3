"""Why an outline gets no score. A `problem` is the reason as a sentence, or is empty."""

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Image, Region
from breastcad.mammo.features.lines import FAINTEST
from breastcad.mammo.features.mass import OutlinedMass
from breastcad.mammo.features.spiculation import SURROUNDINGS_MM

SMALLEST_AREA_MM2 = 4.0
LARGEST_EXTENT_MM = 150.0
PIXEL_RANGE_MM = (0.005, 0.6)
_NOISE_RATIO = 0.2
"""Of coarse structure to fine. White noise gives about 0.1 at most, and faint masses several times as much."""
_AIR_LEVEL = 0.15
"""Of the way from the image's darkest grey levels to its brightest."""
_OVERVIEW_PIXELS = 64

NO_MASS = "There is no mass here, only air, a label or an even background; click or outline the mass itself."
ONLY_TISSUE = "There is no mass here that the network can see; if you see one, draw its outline to have it scored."


def require_mammographic_pixels(image: Image) -> None:
    image.require_spacing()
    finest, coarsest = PIXEL_RANGE_MM
    for size_mm in image.spacing_mm[:2]:
        if not finest <= round(size_mm, 6) <= coarsest:
            raise InputError(
                f"A mass cannot be measured on pixels of {size_mm:.3g} mm, only of {finest:g} to {coarsest:g} mm;"
                " check the spacing."
            )


def size_problem(region: Region, image: Image) -> str:
    """For a region of one slice."""
    width_mm, height_mm, _ = image.spacing_mm
    area_mm2 = region.voxel_count * width_mm * height_mm
    extent_mm = max(region.mask.shape[2] * width_mm, region.mask.shape[1] * height_mm)
    if area_mm2 < SMALLEST_AREA_MM2:
        return f"The outline covers {area_mm2:.1f} mm², which is too small to measure; enlarge it or check the spacing."
    if extent_mm > LARGEST_EXTENT_MM:
        return f"The outline spans {extent_mm:.0f} mm, which is too large for one mass; trim it or check the spacing."
    return ""


def coverage_problem(mass: OutlinedMass) -> str:
    """Every band that a feature reads must hold some tissue."""
    if not mass.mask.any() or mass.distance_mm.min() >= -0.7:
        return "The outline is too thin to measure; fill it in."
    if not mass.band(-np.inf, -0.7).any() or mass.patch.known[mass.mask].mean() < 0.5:
        return NO_MASS
    if not all(mass.band(*band).any() for band in ((-0.6, 0.6), (0.3, 0.6), (2, 3), (4, SURROUNDINGS_MM))):
        return "The image shows too little tissue around the outline; use a wider crop."
    return ""


def content_problem(mass: OutlinedMass) -> str:
    return NO_MASS if _is_featureless(mass) or (_is_dark(mass) and not _stands_out(mass)) else ""


def _is_featureless(mass: OutlinedMass) -> bool:
    patch, near = mass.patch, mass.band(-3, 3)
    smooth = patch.smoothed(1)
    coarse, fine = smooth - patch.smoothed(3), patch.values - smooth
    return bool(np.median(np.abs(coarse[near])) <= _NOISE_RATIO * np.median(np.abs(fine[near])) + FAINTEST)


def _is_dark(mass: OutlinedMass) -> bool:
    """The air on scanned film has grain and shading, and only the rest of the image shows how dark it is."""
    patch = mass.patch
    plane = patch.image.array[round(patch.centre[2])]
    rows, columns = (np.linspace(0, length - 1, _OVERVIEW_PIXELS).round().astype(int) for length in plane.shape)
    darkest, brightest = np.percentile(plane[np.ix_(rows, columns)].astype(float), [5, 98])
    level = patch.zero + patch.unit * float(np.median(patch.values[mass.core]))
    return bool(level < darkest + _AIR_LEVEL * (brightest - darkest))


def _stands_out(mass: OutlinedMass) -> bool:
    """Whether most of the core, unlike scattered lettering, is clearly brighter than the plane of its surroundings."""
    patch, ring = mass.patch, mass.band(0.3, 4)
    design = np.column_stack([np.ones(ring.sum()), np.argwhere(ring) - patch.half])
    plane = np.linalg.lstsq(design, patch.values[ring])[0]
    core, roughness = patch.values[mass.core], (patch.values[ring] - design @ plane).std()
    return bool(np.median(core) - plane[0] > max(2 * roughness, 0.5 * core.std()))
