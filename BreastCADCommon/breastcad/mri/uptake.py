"""The breast's enhancement on a coarse grid, on a scale that is the same for every scanner and coil."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask, Region
from breastcad.imaging.morphology import local_mean
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import coarsened
from breastcad.imaging.voxels import steps_per_mm, voxel_mm
from breastcad.mri.phases import Contrast

SEARCH_MM = 1.7
RIND_MM = 3.0
"""The layer of the breast that holds its skin, and any muscle that was taken in at the wall."""


@dataclass(frozen=True, eq=False)
class Uptake:
    image: Image
    """0 in typical breast tissue, and 1 in the brightest: a lesion if there is a large one, else the vessels."""
    inside: Mask
    """The breast without its rind."""
    post: Array
    pre: Array | None

    @classmethod
    def of(cls, contrast: Contrast, breast: Region) -> Self | None:
        """None if nothing in the breast is brighter than the rest."""
        # The blocks of the coarse grid must fall alike however the file is stored.
        orientation = Reorientation.to_patient(contrast.image)
        breast = orientation.region(breast, contrast.image)
        contrast = Contrast(orientation.image(contrast.image), contrast.pre and orientation.image(contrast.pre))
        box = breast.padded_box(contrast.image, 5)
        window = contrast.image.crop(box)
        post = coarsened(window, SEARCH_MM)
        pre = None if contrast.pre is None else coarsened(contrast.pre.crop(box), SEARCH_MM).array
        inside = coarsened(window.with_array(breast.within(box)), SEARCH_MM).array > 0.5
        inside = ndimage.minimum_filter(inside, 2 * np.round(RIND_MM * steps_per_mm(post)).astype(int) + 1)
        plain = post.array if pre is None else pre
        if not inside.any() or plain[inside].mean() <= 0:
            return None
        values = (post.array if pre is None else post.array - pre) / _sensitivity(post.with_array(plain), inside)
        typical, brightest = np.percentile(values[inside], (50, 99.8))
        if brightest <= typical:
            return None
        return cls(
            post.with_array(((values - typical) / (brightest - typical)).astype(np.float32)), inside, post.array, pre
        )

    def covering(self, region: Region, image: Image) -> Region:
        """The coarse voxels that a region of `image` fills at least half as well as any."""
        points_mm = image.to_physical(region.points)
        places = np.clip(np.rint(self.image.to_index(points_mm)), 0, np.subtract(self.image.size, 1)).astype(int)[
            :, ::-1
        ]
        corner = places.min(axis=0)
        counts = np.zeros(np.ptp(places, axis=0) + 1, dtype=int)
        np.add.at(counts, tuple((places - corner).T), 1)
        return Region.from_mask(2 * counts >= counts.max(), corner)


def _sensitivity(image: Image, inside: Mask) -> Array:
    """The slow change of brightness across the breast, judged from its darker tissue so that no lesion sways it."""
    strides = np.maximum(np.round(5 / voxel_mm(image)).astype(int), 1)
    sparse = tuple(slice(None, None, stride) for stride in strides)
    logs = np.log(np.maximum(image.array[sparse], 0) + 0.2 * image.array[inside].mean())
    known = inside[sparse]
    if np.count_nonzero(known) < 100:
        return np.ones(1, np.float32)
    sigma = 25 * steps_per_mm(image) / strides
    excess = logs - local_mean(logs, known, sigma)
    level = local_mean(logs, known & (excess <= np.percentile(excess[known], 60)), sigma)
    # Where the signal fades, evening it out in full would turn noise into lesions.
    level = np.exp(np.maximum(level, np.percentile(level[known], 25)))
    for axis, stride in enumerate(strides):
        level = level.take(np.arange(inside.shape[axis]) // stride, axis)
    return level
