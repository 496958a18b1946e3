"""The nipple, on an overview whose chest wall is at the left."""

import numpy as np
from scipy import ndimage

from breastcad.image import Array

_FRONT_MM = 6.0
"""A point of the skin this far behind the front of the breast is as unlikely as a clear nipple is likely."""
_BEHIND_MM = np.arange(2.0, 12.0, 2.0)


def find_nipple(levels: Array, outline: Array, forwards: Array) -> Array:
    """The point of the outline that best combines standing out, having dense tissue behind it, and lying in front.

    Points are `(x, y)`. The outline's are 1 mm apart, and `forwards` is the unit vector away from the chest wall.
    """
    smooth = ndimage.gaussian_filter1d(outline, 8, axis=0, mode="wrap")
    tangents = np.gradient(smooth, axis=0)
    outwards = tangents[:, ::-1] * (1, -1) / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-9)
    depths = smooth @ forwards
    outwards *= np.sign(outwards[depths.argmax()] @ forwards)

    protrusion_mm = _peaks(((outline - smooth) * outwards).sum(axis=1), 2, 12)
    behind = outline - _BEHIND_MM[:, None, None] * outwards
    brightness = ndimage.map_coordinates(levels, behind.T[::-1], order=1, mode="nearest").mean(axis=1)
    density = _peaks(np.log(brightness.clip(0) + 0.05), 4, 20)
    merit = np.tanh(protrusion_mm / 1.0) + np.tanh(density / 0.25) - (depths.max() - depths) / _FRONT_MM
    best = int(merit.argmax())
    # Distances are measured from the nipple's base, which is where it would be if it did not stand out.
    return outline[best] - max(protrusion_mm[best], 0) * outwards[best]


def _peaks(values: Array, width_mm: float, trend_mm: float) -> Array:
    narrow, wide = (ndimage.gaussian_filter1d(values, sigma, mode="wrap") for sigma in (width_mm, trend_mm))
    return narrow - wide
