"""The breast: its mask, how deep each voxel lies, and which way it faces."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import ndimage

from breastcad.errors import InputError
from breastcad.features.compactness import even_directions
from breastcad.image import Array, Mask, Region
from breastcad.imaging.resampling import CubicGrid

_COARSE_MM = 3.0
_HIDDEN_TISSUE_MM = 10.0


def coronal_axes(first_slice: Literal["chest-wall", "nipple"], mirrored: bool = False) -> str:
    """The axes of a stack of coronal pictures with the head at the top, for `Image.with_axes`.

    A picture that is not mirrored is seen facing the patient, so her left is on its right.
    """
    if first_slice not in ("chest-wall", "nipple"):
        raise InputError(f'The first slice is at the "chest-wall" or the "nipple", not "{first_slice}".')
    return ("R" if mirrored else "L") + "I" + ("A" if first_slice == "chest-wall" else "P")


def find_breast(slices: Array, spacing_mm: Sequence[float]) -> tuple[Region, bool]:
    """All that is brighter than the air in the corners, and whether its skin is a guess. The spacing is `[z, y, x]`."""
    grid = CubicGrid.whole(slices.shape, spacing_mm, _COARSE_MM)
    coarse = grid.sample(slices)
    corners = coarse[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    air = np.median(corners)
    noise = 1.5 * np.median(np.abs(corners - air))
    darkest, brightest = np.percentile(coarse, [1, 99.9])
    lit = coarse[coarse > air + max(4 * noise, 0.005 * (brightest - air))]
    if lit.size == 0 or brightest - air < air - darkest:
        raise InputError("Nothing in the image is brighter than its corners; give a CTLM study with air shown dark.")
    height = 0.45 * (np.median(lit) - air)
    above = coarse > air + height
    labels, _ = ndimage.label(above)
    sizes = np.bincount(labels[above])
    body = labels == sizes.argmax()
    depth = ndimage.distance_transform_cdt(body)
    guessed = bool(sizes.max() < 0.8 * sizes.sum() or np.count_nonzero(depth > 2) < 0.15 * sizes.max())
    if guessed:
        # A window that blacks out the tissue leaves loose vessels, and the skin must be guessed from them.
        field = _HIDDEN_TISSUE_MM - _beyond_hull((sizes >= min(8, sizes.max()))[labels]) * _COARSE_MM
    else:
        # Interpolating the grey levels at the rim places the skin more finely than the coarse voxels could.
        body = _span(body)
        field = np.clip((coarse - air) / height - 1, -1, 1)
        field = np.where(body, np.maximum(field, 0.1), np.minimum(field, -0.1))
    return Region.from_mask(grid.restore(field) > 0), guessed


def nipple_is_last(breast: Mask) -> bool:
    """Whether the breast narrows from its first slice to its last."""
    return bool(np.count_nonzero(breast, axis=(1, 2)) @ np.linspace(-1, 1, len(breast)) <= 0)


def skin_distance_mm(breast: Mask, step_mm: float) -> Array:
    """On a cubic grid that just holds the breast. The cut at the chest wall is not skin."""
    front = (0, 1) if nipple_is_last(breast) else (1, 0)
    distance = ndimage.distance_transform_edt(np.pad(breast, (front, (1, 1), (1, 1))))
    return (np.maximum(distance[front[0] :][: len(breast), 1:-1, 1:-1] - 0.5, 0) * step_mm).astype(np.float32)


def _beyond_hull(mask: Mask) -> Array:
    """About how many voxels each voxel lies outside the mask's convex hull; negative inside."""
    beyond = np.full(mask.shape, -np.inf)
    z, y, x = np.ix_(*map(np.arange, mask.shape))
    for up, down, across in even_directions(50):
        heights = z * up + y * down + x * across
        reached = heights[mask]
        beyond = np.maximum(beyond, np.maximum(heights - reached.max(), reached.min() - heights))
    return beyond


def _span(mask: Mask) -> Mask:
    """Fill in each slice's rows, then its columns, between their first and last voxels."""
    for axis in (2, 1):
        mask = np.logical_or.accumulate(mask, axis) & np.flip(np.logical_or.accumulate(np.flip(mask, axis), axis), axis)
    return mask
