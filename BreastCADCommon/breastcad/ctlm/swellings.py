"""Places where the blood swells, cut free of the vessels that feed them.

Brightness falls away from a swelling in every direction, but stays level along a vessel. So the cut follows the
curvature, and needs neither a neck nor a difference in brightness.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.ctlm.blood import Blood, peaks
from breastcad.image import Array, Mask, Region
from breastcad.imaging.voxels import corner_of

_LIMIT = 14
_FAINTEST_BLOBNESS = 0.02
_REACH_MM = 30
_CORE_SHARE = 0.3
"""A swelling's core is where the blobness is at least this share of its peak."""
_RIM_MM = 4
_LOBE_BLOBNESS = 1.7
"""Against the study's usual blobness. Weaker swellings are never joined, since most are forks."""


@dataclass(frozen=True, eq=False)
class _Swelling:
    label: int
    peak: Array
    blobness: float
    edge: float
    """The excess at its surface: halfway from its surroundings to its inside."""


def find_swellings(blood: Blood, taken: Mask) -> list[Region]:
    """They overlap neither each other nor `taken`."""
    blobness = blood.blobness[1:3].max(axis=0)  # The finest scale sees every kink, and the broadest whole bundles.
    labels, claimed = -taken.astype(np.int8), taken.copy()
    swellings: list[_Swelling] = []
    for peak in peaks(blobness, _FAINTEST_BLOBNESS, 4 * _LIMIT):
        if len(swellings) < _LIMIT and not claimed[tuple(peak)]:
            edge = _grow(blood, blobness, peak, len(swellings) + 1, labels, claimed)
            swellings.append(_Swelling(len(swellings) + 1, peak, blobness[tuple(peak)], edge))
    lobes = [each for each in swellings if each.blobness > _LOBE_BLOBNESS * blood.usual_blobness]
    for index, weaker in enumerate(lobes):
        for stronger in lobes[:index]:
            _join(blood, stronger, weaker, labels)
    return [
        Region.from_mask(labels[box] == label, corner_of(box))
        for label, box in enumerate(ndimage.find_objects(labels), start=1)
        if box
    ]


def _grow(blood: Blood, blobness: Array, peak: Array, label: int, labels: Array, claimed: Mask) -> float:
    """Label the bright voxels round the peak's core, claim their neighbourhood, and return the edge's level."""
    reach = int(_REACH_MM / blood.step_mm)
    corner = np.maximum(peak - reach, 0)
    box = tuple(slice(start, middle + reach + 1) for start, middle in zip(corner, peak, strict=True))
    parts, _ = ndimage.label((blobness[box] > _CORE_SHARE * blobness[tuple(peak)]) & ~claimed[box])
    core = parts == parts[tuple(peak - corner)]
    near = ndimage.binary_dilation(core, iterations=round(_RIM_MM / blood.step_mm))
    excess = blood.excess[box]
    around = excess[ndimage.binary_dilation(near, iterations=2) & ~near]
    edge = (np.percentile(excess[core], 75) + (np.median(around) if around.size else 0)) / 2
    labels[box][near & (labels[box] == 0) & (excess > edge)] = label
    claimed[box] |= near
    return float(edge)


def _join(blood: Blood, stronger: _Swelling, weaker: _Swelling, labels: Array) -> None:
    """Make two like lobes one object, with the neck between them, if a short straight one joins them."""
    length_mm = np.linalg.norm(stronger.peak - weaker.peak) * blood.step_mm
    neck = np.rint(np.linspace(stronger.peak, weaker.peak, 32)).astype(int)
    level, label = 0.6 * min(stronger.edge, weaker.edge), labels[tuple(stronger.peak)]
    alike = weaker.blobness > 0.55 * stronger.blobness and label > 0
    if alike and length_mm <= _REACH_MM and blood.excess[tuple(neck.T)].min() > level:
        around = np.zeros(labels.shape, dtype=bool)
        around[tuple(neck.T)] = True
        around = ndimage.binary_dilation(around) & (blood.excess > level)
        labels[(labels == weaker.label) | (around & (labels == 0))] = label
