"""Operations on masks that the steps of the MRI pipeline share."""

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Mask


def filled(mask: Mask, axis: int) -> Mask:
    """The mask with the holes of each slice across `axis` filled."""
    in_plane = np.zeros((3, 3, 3), dtype=bool)
    np.moveaxis(in_plane, axis, 0)[1] = ndimage.generate_binary_structure(2, 1)
    gaps, count = ndimage.label(~mask, in_plane)
    enclosed = np.ones(count + 1, dtype=bool)
    slices = np.moveaxis(gaps, axis, 0)
    enclosed[slices[:, [0, -1]]] = enclosed[slices[:, :, [0, -1]]] = False
    enclosed[0] = True
    return enclosed[gaps]


def large_parts(mask: Mask, share: float) -> Mask:
    """The connected parts that are at least `share` of the size of the largest."""
    parts = ndimage.label(mask)[0]
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    return (sizes >= max(share * sizes.max(), 1))[parts]


def local_mean(values: Array, known: Mask, sigma: Array) -> Array:
    """The Gaussian mean of the `known` values around each voxel, which tends to their overall mean far from any."""
    overall = values[known].mean()
    weights = ndimage.gaussian_filter(known, sigma, output=np.float32, truncate=3)
    return overall + ndimage.gaussian_filter((values - overall) * known, sigma, truncate=3) / (weights + 1e-4)
