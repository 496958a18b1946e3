"""Searching a mammogram for masses: a heat map proposes places, and each is outlined and looked at closely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

from breastcad.findings import Progress, no_progress
from breastcad.image import Array, Image, Mask, Point, Region, as_point
from breastcad.imaging.resampling import coarsened, linear_weights
from breastcad.mammo.anatomy import Anatomy
from breastcad.mammo.inference import darkened, run_upright, weights_of
from breastcad.mammo.masses import Masses
from breastcad.mammo.network_layout import DETECTOR_SPACING_MM, DETECTOR_STRIDE, SIDE_MULTIPLE
from breastcad.mammo.refusals import size_problem
from breastcad.mammo.segmentation import guided
from breastcad.mammo.settings import MammoSettings
from breastcad.mammo.tissue import is_metal
from breastcad.pipeline.driver import same_lesion
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

LEAST_LISTED_CONFIDENCE = 0.09
"""Leaves about one false mark an image."""
LEAST_SUSPICIOUS_CONFIDENCE = 0.35
"""With the score's threshold, leaves nothing suspicious on at least 85% of images that have no mass."""
_CALIBRATION = (1.4, 0.8, -0.3)
"""The log-odds of a mass, from the detector's and the classifier's and 1."""
_LEAST_HEAT = -1.95
_MOST_PEAKS = 8
_PEAK_CELLS = 5
_MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class Scan:
    """What one run of the detector says of a view."""

    peaks: tuple[tuple[Point, float], ...]
    """Pixels with their log-odds, the highest first."""
    density: float
    """The network's own estimate, for `density.density_category`."""


def scan_breast(image: Image, anatomy: Anatomy | None, method: Method[MammoSettings]) -> Scan:
    """Of an image of one slice. Where its anatomy is known, labels, borders and markers in the air are not shown."""
    grid, known = _detector_grid(image, anatomy)
    if anatomy:
        tissue = anatomy.tissue_on(grid) & known
        known &= ndimage.maximum_filter(tissue, 2 * round(_MARGIN_MM / DETECTOR_SPACING_MM) + 1)
    outputs = run_upright(weights_of(method, "detector"), darkened(grid.array[0], known))
    peaks = [(pixel, heat) for pixel, heat in _peaks(outputs["heat"]) if known[round(pixel[1]), round(pixel[0])]]
    last = np.subtract(image.size, 1)
    return Scan(
        tuple((as_point(image.to_index(grid.to_physical(pixel)).clip(0, last)), heat) for pixel, heat in peaks),
        float(outputs["density"]),
    )


def find_masses(
    masses: Masses, scan: Scan, known: Sequence[Region], progress: Progress = no_progress
) -> list[Candidate]:
    """Those beside the `known` ones, the surest first. A method with a segmenter of its own gets only their places."""
    found: list[Candidate] = []
    taken = [region for region in known if region.voxel_count]
    peaks = scan.peaks[:_MOST_PEAKS]
    for index, (point, heat) in enumerate(peaks):
        progress(index / len(peaks), "Searching")
        if any(region.contains(point) for region in taken):
            continue
        region = guided.segment(masses.image, point, weights_of(masses.method, "segmenter")).region
        if size_problem(region, masses.image) or any(same_lesion(region, other) for other in taken):
            continue
        if is_metal(masses.image, region):
            continue
        confidence = float(expit(np.dot(_CALIBRATION, (heat, masses.appearance(region).mass_log_odds, 1))))
        if confidence >= LEAST_LISTED_CONFIDENCE:
            taken.append(region)
            found.append(Candidate(point, confidence, region if masses.method.settings.uses_network else None))
    return sorted(found, key=lambda candidate: -candidate.confidence)


def _detector_grid(image: Image, anatomy: Anatomy | None) -> tuple[Image, Mask]:
    """The box round the breast, averaged down to the detector's pixels; and which of those lie on the image."""
    spacing_mm, size = np.array(image.spacing_mm[:2]), np.array(image.size[:2])
    first, stop = np.zeros(2, dtype=int), size
    if anatomy:
        outline = image.to_index(anatomy.tissue_outline)[:, :2]
        first = np.maximum(np.floor(outline.min(axis=0) - _MARGIN_MM / spacing_mm), 0).astype(int)
        stop = np.minimum(np.ceil(outline.max(axis=0) + _MARGIN_MM / spacing_mm) + 1, size).astype(int)
    box = image.crop((slice(0, 1), slice(first[1], stop[1]), slice(first[0], stop[0])))
    blocks = coarsened(box, DETECTOR_SPACING_MM / 2.5)
    to_blocks, matrices, inside = np.eye(4), [], []
    for axis, length in enumerate(blocks.size[:2]):
        step = DETECTOR_SPACING_MM / blocks.spacing_mm[axis]
        count = int(np.ceil(length / step / SIDE_MULTIPLE)) * SIDE_MULTIPLE
        positions = (length - 1) / 2 + (np.arange(count) - (count - 1) / 2) * step
        to_blocks[axis, [axis, 3]] = step, positions[0]
        matrices.append(linear_weights(positions, np.arange(length), max(0.8 * step, 1)))
        inside.append(np.abs(positions - (length - 1) / 2) <= max(length, step) / 2)
    plane = matrices[1] @ blocks.array[0] @ matrices[0].T
    return replace(blocks, array=plane[None], affine=blocks.affine @ to_blocks), np.outer(inside[1], inside[0])


def _peaks(heat: Array) -> list[tuple[Point, float]]:
    """Pixels of the detector's grid, placed between cells by their neighbours' heat."""
    is_peak = (heat == ndimage.maximum_filter(heat, _PEAK_CELLS)) & (heat > _LEAST_HEAT)
    padded = np.pad(heat, 1, constant_values=-np.inf)
    peaks = []
    for row, column in np.argwhere(is_peak):
        y, x = ndimage.center_of_mass(softmax(2 * padded[row : row + 3, column : column + 3]))
        cell = np.array([column + x, row + y]) - 1
        peaks.append((as_point((cell + 0.5) * DETECTOR_STRIDE - 0.5), float(heat[row, column])))
    return sorted(peaks, key=lambda peak: -peak[1])
