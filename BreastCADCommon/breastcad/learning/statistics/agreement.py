"""How well outlines agree with reference outlines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from breastcad.errors import InputError
from breastcad.image import Region


@dataclass(frozen=True)
class Overlap:
    dice: float
    jaccard: float
    """Intersection over union."""
    reference_covered: float
    """Intersection over the reference."""
    error_percent: float
    """The volumetric overlap error, 100 (1 - Jaccard)."""


@dataclass(frozen=True)
class AreaAgreement:
    correlation: float | None
    """Pearson's; None if either set of areas is constant."""
    mean_difference: float
    """Outline less reference, in the areas' unit."""
    p_value: float | None
    """Of the paired t-test; None if the differences are all alike."""


def overlap(outline: Region, reference: Region) -> Overlap:
    """Both lie on one grid. An empty outline, which is a miss, overlaps by 0."""
    if reference.voxel_count == 0:
        raise InputError("The reference outline is empty, so nothing can be compared with it.")
    shared, total = outline.overlap(reference), outline.voxel_count + reference.voxel_count
    jaccard = shared / (total - shared)
    return Overlap(2 * shared / total, jaccard, shared / reference.voxel_count, 100 * (1 - jaccard))


def region_box(region: Region) -> tuple[float, float, float, float]:
    """x0, y0, x1, y1 around a region, where x1 and y1 lie just past its last pixel."""
    _, rows, columns = region.box
    return columns.start, rows.start, columns.stop, rows.stop


def box_iou(first: Sequence[float], second: Sequence[float]) -> float:
    """Intersection over union of two boxes x0, y0, x1, y1, each x1 - x0 wide."""
    starts, stops = np.array([first, second], dtype=float).reshape(2, 2, 2).swapaxes(0, 1)
    shared = np.prod(np.maximum(stops.min(axis=0) - starts.max(axis=0), 0))
    return float(shared / (np.prod(stops - starts, axis=1).sum() - shared)) if shared > 0 else 0.0


def area_agreement(areas: ArrayLike, reference_areas: ArrayLike) -> AreaAgreement:
    """Compare the areas, or volumes, of the same lesions."""
    ours, theirs = np.asarray(areas, dtype=float), np.asarray(reference_areas, dtype=float)
    if ours.size == 0:
        raise InputError("Comparing areas needs at least one case with a reference outline.")
    differences = ours - theirs
    return AreaAgreement(
        correlation=float(scipy.stats.pearsonr(ours, theirs).statistic) if np.ptp(ours) and np.ptp(theirs) else None,
        mean_difference=float(differences.mean()),
        p_value=float(scipy.stats.ttest_rel(ours, theirs).pvalue) if np.ptp(differences) else None,
    )
