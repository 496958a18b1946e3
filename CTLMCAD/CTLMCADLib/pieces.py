"""Taking outlines apart, and putting them together."""

import numpy as np
from scipy import ndimage

from breastcad.ctlm.stages import SMALLEST_OUTLINE_MM3
from breastcad.image import Image, Region


def pieces_of(region: Region, image: Image) -> list[Region]:
    """Its unconnected parts, the largest first. A crumb too small to be scored goes with the nearest part."""
    if not region.voxel_count:
        return [region]
    labels, _ = ndimage.label(region.mask, np.ones((3, 3, 3)))
    sizes = np.bincount(labels[region.mask])
    large = [label for label in np.argsort(-sizes) if sizes[label] * image.voxel_volume_mm3 >= SMALLEST_OUTLINE_MM3]
    if len(large) < 2:
        return [region]
    nearest = ndimage.distance_transform_edt(
        ~np.isin(labels, large), image.spacing_mm[::-1], return_distances=False, return_indices=True
    )
    owners = labels[tuple(nearest)] * region.mask
    return [Region.from_mask(owners == label, region.corner) for label in large]


def union_of(first: Region, second: Region) -> Region:
    box = tuple(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(first.box, second.box, strict=True))
    return Region.from_mask(first.within(box) | second.within(box), [part.start for part in box])
