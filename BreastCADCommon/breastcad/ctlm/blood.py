"""The blood that stands out from the tissue, and how its brightness curves, on cubic voxels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array
from breastcad.imaging.resampling import blur

SCALES_MM = (2.5, 4.0, 6.0, 9.0)

_BACKGROUND_MM = 30  # Anything at least this wide in every direction is tissue.
_SKIN_MM = 3  # Blur darkens the tissue this far below the skin.
_DEEP_MM = 8
_FAINT = 0.04
_CRESTS = 20  # So many of the brightest spots are mostly vessels, even beside a bright lesion.


@dataclass(frozen=True, eq=False)
class Blood:
    step_mm: float
    excess: Array
    """Brightness above the background, about 1 along a vessel."""
    blurred: Array
    """`[scale, z, y, x]`: the excess under a Gaussian of each of `SCALES_MM`."""
    blobness: Array
    """`[scale, z, y, x]`: how fast that falls in the direction where it falls least. It is 0 along an even tube."""
    hollow: Array
    """`[scale, z, y, x]`: how fast it rises all round in one plane while it falls across that plane, as in a ring."""
    usual_blobness: float
    """Of the study's ordinary forks and bends, over 4 mm: the mean of the third to seventh deep peaks."""

    @classmethod
    def of(cls, values: Array, skin_distance_mm: Array, step_mm: float) -> Self:
        excess = np.maximum(values - _background(values, skin_distance_mm > _SKIN_MM, step_mm), 0)
        excess *= skin_distance_mm > 0
        crests = excess[tuple(peaks(blur(excess, 1.5 / step_mm), 0, _CRESTS).T)]
        excess /= max(np.median(crests) if crests.size else 0, 0.1 * excess.max()) or 1
        blurred = np.array([blur(excess, scale / step_mm) for scale in SCALES_MM])
        blobness, hollow = np.zeros((2, *blurred.shape), dtype=np.float32)
        for index, scale in enumerate(SCALES_MM):
            voxels = np.flatnonzero(blurred[index] > _FAINT)
            highest, middle, lowest = _eigenvalues(hessians(blurred[index], voxels) * (scale / step_mm) ** 2)
            blobness[index].flat[voxels] = np.maximum(-highest, 0)
            hollow[index].flat[voxels] = np.maximum(np.minimum(middle, -lowest), 0)
        deep = skin_distance_mm > _DEEP_MM
        ends = round(_DEEP_MM / step_mm)
        deep[:ends] = deep[-ends:] = False
        found = peaks(blobness[1], 0.005, 60)
        usual = blobness[1][tuple(found[deep[tuple(found.T)]][2:7].T)].sum() / 5
        return cls(step_mm, excess, blurred, blobness, hollow, max(float(usual), 0.015))


def hessians(array: Array, voxels: Array) -> Array:
    """`[3, 3, voxel]`: second differences at these flat indices."""
    padded = np.pad(array, 1, mode="edge")
    flat, strides = padded.ravel(), np.array(padded.strides) // padded.itemsize
    at = strides @ (np.array(np.unravel_index(voxels, array.shape)) + 1)
    result = np.empty((3, 3, len(at)), dtype=np.float32)
    for i, a in enumerate(strides):
        result[i, i] = flat[at + a] + flat[at - a] - 2 * flat[at]
        for j, b in enumerate(strides[:i]):
            result[i, j] = result[j, i] = (
                flat[at + a + b] + flat[at - a - b] - flat[at + a - b] - flat[at - a + b]
            ) / 4
    return result


def peaks(array: Array, floor: float, limit: int) -> Array:
    """`[z, y, x]` rows of the highest local maxima above `floor`, highest first."""
    is_peak = (array > floor) & (array == ndimage.maximum_filter(array, 3, mode="nearest"))
    return np.argwhere(is_peak)[np.argsort(-array[is_peak], kind="stable")[:limit]]


def _eigenvalues(matrices: Array) -> Array:
    """Of symmetric `[3, 3, n]` matrices, highest first. The closed form is ten times as fast as LAPACK here."""
    mean = np.trace(matrices) / 3
    (a, d, e), (_, b, f), (_, _, c) = matrices - np.eye(3, dtype=np.float32)[:, :, None] * mean
    spread = np.sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6) + 1e-9
    determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e)
    angle = np.arccos(np.clip(determinant / (2 * spread**3), -1, 1)) / 3
    return mean + 2 * spread * np.cos(angle + np.array([[0], [-2], [2]], dtype=np.float32) * np.pi / 3)


def _background(values: Array, tissue: Array, step_mm: float) -> Array:
    """A grey-level opening of the tissue, smoothed."""
    smooth, width = blur(values, 1.5 / step_mm), int(_BACKGROUND_MM / step_mm) | 1
    if not tissue.any():
        return smooth
    floor = ndimage.minimum_filter(np.where(tissue, smooth, np.inf), width, mode="nearest")
    opened = ndimage.maximum_filter(np.where(tissue, floor, smooth.min()), width, mode="nearest")
    return blur(opened, 4 / step_mm)
