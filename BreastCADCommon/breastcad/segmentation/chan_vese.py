"""The Chan-Vese model of two regions, each of one grey level, in any number of dimensions.

>>> mass = chan_vese(pixels, start=pixels > pixels.mean(), sigma=1.0, smoothness=0.25)

It lowers `sum inside (I - c1)^2 + sum outside (I - c2)^2 + weight * perimeter` by threshold dynamics: the level set
is rebuilt whole in each step from a blurred copy of the region, whose overlap with the outside measures the perimeter.
No time step limits how far the front moves, so a few steps do what hundreds of explicit ones would.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Mask

_MAX_STEPS = 40
_SETTLED_SHARE = 1e-3


def chan_vese(
    values: Array,
    start: Mask,
    sigma: float | Sequence[float] | Array = 1.0,
    smoothness: float = 0.5,
    within: Mask | None = None,
) -> Mask:
    """The region that `start` settles into. It may split, merge or vanish.

    `sigma` is the scale, in voxels along each axis, below which the boundary is smoothed. `smoothness` weighs the
    perimeter in units of `(c1 - c2)^2`, so the result does not depend on the scale or offset of the grey levels.
    With `within`, both regions are confined to that mask.
    """
    values = values.astype(np.float32, copy=False)
    within = np.ones(values.shape, dtype=bool) if within is None else within
    total, size = values[within].sum(dtype=float), np.count_nonzero(within)
    inside = start & within
    for _ in range(_MAX_STEPS):
        count = np.count_nonzero(inside)
        if count in (0, size):
            break
        inner_sum = values[inside].sum(dtype=float)
        inner, outer = float(inner_sum / count), float((total - inner_sum) / (size - count))
        if inner == outer:
            break
        level_set = ndimage.gaussian_filter(inside, sigma, output=np.float32, truncate=2.5)
        level_set += (values - (inner + outer) / 2) / ((inner - outer) * smoothness)
        previous, inside = inside, (level_set > 0.5) & within
        if np.count_nonzero(inside != previous) <= _SETTLED_SHARE * count:
            break
    return inside
