"""Operations on masks of three axes."""

from itertools import product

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


def grown(mask: Mask, steps_per_mm: Array, reach_mm: float) -> Mask:
    """The mask with every voxel within `reach_mm` of it."""
    # A ball is a bundle of runs along x. Shifting the mask's runs is many times faster than a distance map.
    result = mask.copy()
    lengths = [np.arange(int(reach_mm * steps + 1e-6) + 1) / (steps or 1) for steps in steps_per_mm]
    z_mm, y_mm, x_mm = np.ix_(*lengths)
    ball = z_mm**2 + y_mm**2 + x_mm**2 <= reach_mm**2 + 1e-6
    runs = [mask]
    for _ in range(1, ball.shape[2]):
        runs.append(runs[-1].copy())
        _spread(runs[-1], runs[-2], (0, 0, 1))
    for z, y in np.argwhere(ball[:, :, 0]):
        _spread(result, runs[np.count_nonzero(ball[z, y]) - 1], (z, y, 0))
    return result


def _spread(target: Mask, source: Mask, offset: tuple[int, int, int]) -> None:
    """Add to `target` the source moved by `offset` with every choice of signs."""
    for shift in product(*({step, -step} for step in offset)):
        to, start = ([slice(max(sign * step, 0), min(sign * step, 0) or None) for step in shift] for sign in (1, -1))
        target[tuple(to)] |= source[tuple(start)]


def filled_part(mask: Mask, preference: Array, axis: int) -> Mask:
    """The connected part of `mask` that holds the most `preference`, once each slice's holes are filled."""
    parts, count = ndimage.label(filled(mask, axis))
    liked = preference > 0
    held = np.bincount(parts[liked], preference[liked], count + 1)
    held[0] = 0
    return parts == held.argmax() if held.any() else np.zeros_like(mask)
