"""Regions made from a box, or from other regions of one grid."""

from collections.abc import Iterable

import numpy as np

from breastcad.image import EMPTY_REGION, Box, Region
from breastcad.imaging.voxels import corner_of


def filling(box: Box) -> Region:
    z, y, x = corner_of(box)
    return Region(np.ones([part.stop - part.start for part in box], dtype=bool), (z, y, x))


def union(regions: Iterable[Region]) -> Region:
    used = [region for region in regions if region.mask.size]
    if not used:
        return EMPTY_REGION
    starts = np.min([region.corner for region in used], axis=0)
    stops = np.max([np.add(region.corner, region.mask.shape) for region in used], axis=0)
    box = tuple(map(slice, starts.tolist(), stops.tolist()))
    mask = np.zeros(stops - starts, dtype=bool)
    for region in used:
        mask |= region.within(box)
    return Region.from_mask(mask, corner_of(box))
