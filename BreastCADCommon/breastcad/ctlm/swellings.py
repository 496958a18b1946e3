"""Places where the blood swells, cut free of the vessels that feed them.

Brightness falls away from a swelling in every direction, but stays level along a vessel. So the cut follows the
curvature, and needs neither a neck nor a difference in brightness.
"""

import numpy as np
from scipy import ndimage

from breastcad.ctlm.relief import Relief, peaks
from breastcad.image import Mask, Region

_LIMIT = 14
_FLOOR = 0.02
_REACH_MM = 30
_CORE_SHARE = 0.3
_RIM_MM = 4


def find_swellings(relief: Relief, taken: Mask) -> list[Region]:
    """The most marked ones first. They overlap neither each other nor `taken`."""
    bulge, taken = relief.bulge[1:].max(axis=0), taken.copy()
    reach = int(_REACH_MM / relief.step_mm)
    found: list[Region] = []
    claimed = taken.copy()
    for peak in peaks(bulge, _FLOOR, 4 * _LIMIT):
        if claimed[tuple(peak)] or len(found) == _LIMIT:
            continue
        corner = np.maximum(peak - reach, 0)
        box = tuple(slice(start, middle + reach + 1) for start, middle in zip(corner, peak, strict=True))
        core = _part_at((bulge[box] > _CORE_SHARE * bulge[tuple(peak)]) & ~claimed[box], tuple(peak - corner))
        near = ndimage.binary_dilation(core, iterations=round(_RIM_MM / relief.step_mm))
        excess = relief.excess[box]
        around = np.median(excess[ndimage.binary_dilation(near, iterations=2) & ~near])
        mask = near & ~taken[box] & (excess > (np.percentile(excess[core], 75) + around) / 2)
        claimed[box] |= near
        taken[box] |= mask
        found.append(Region.from_mask(mask, corner))
    return found


def _part_at(mask: Mask, voxel: tuple[int, ...]) -> Mask:
    labels, _ = ndimage.label(mask)
    return labels == labels[voxel]
