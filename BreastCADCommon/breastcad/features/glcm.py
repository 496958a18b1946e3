"""Grey-level co-occurrence matrices and Haralick's features, for a picture or a volume.

>>> texture = glcm_features(quantise(pixels, mask, 32), distances=(1, 2))
>>> texture["contrast"]  # one value for each distance

Matrices are symmetric, grey levels count from 1 and entropies are in bits, as in the IBSI standard.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from breastcad.image import Array, Mask

MEANINGS = {
    "energy": "How uniform the texture is (the angular second moment): sum P^2.",
    "entropy": "How disordered the texture is: -sum P log2 P.",
    "max_probability": "The share of the commonest pair of grey levels: max P.",
    "mean": "The mean grey level of the pairs: sum i P.",
    "variance": "The spread of the grey levels: sum (i - mean)^2 P.",
    "correlation": "How well a level predicts its neighbour's: sum (i - mean)(j - mean) P / variance; 1 if flat.",
    "contrast": "How much neighbours differ: sum (i - j)^2 P.",
    "homogeneity": "How alike neighbours are: sum P / (1 + |i - j|).",
    "inverse_difference_moment": "How alike neighbours are: sum P / (1 + (i - j)^2).",
    "inverse_variance": "How small the steps between unequal neighbours are: sum P / (1 + (i - j)^2) over i != j.",
    "sum_average": "The mean of i + j.",
    "sum_variance": "The variance of i + j, which is also the cluster tendency.",
    "sum_entropy": "The entropy of i + j.",
    "cluster_shade": "How lopsided the grey levels are: the third central moment of i + j.",
    "difference_average": "The mean of |i - j|.",
    "difference_variance": "The variance of |i - j|.",
    "difference_entropy": "The entropy of |i - j|.",
    "information_correlation_1": "Minus the information that neighbours share, over one level's entropy.",
    "information_correlation_2": "sqrt(1 - exp(-2 I)), where I is the information that neighbours share.",
}
"""Every feature of `glcm_features`, with P(i, j) the share of pairs that have levels i and j."""

_DIRECTIONS = np.array([step for step in product((0, 1, -1), repeat=3) if step > (0, 0, 0)])
_TINY = 1e-300  # Makes 0 log 0 come out as 0.
_PAIRS_AT_ONCE = 2**16  # Few enough to stay in the processor's cache.


def quantise(values: Array, mask: Mask, level_count: int) -> Array:
    """Levels 1 to `level_count` in equal steps from the darkest to the brightest value in `mask`, and 0 outside it."""
    levels = np.zeros(mask.shape, dtype=np.min_scalar_type(level_count))
    inside = values[mask].astype(float)
    inside -= inside.min()
    levels[mask] = np.minimum(level_count * inside / (inside.max() or 1), level_count - 1) + 1
    return levels


def cooccurrence(levels: Array, distances: Sequence[int] = (1,)) -> Array:
    """Counts `[distance, direction, i - 1, j - 1]` of the pairs in `levels`, which is 0 outside the region.

    Each pair is counted one way round only. One slice has 4 directions, and a volume 13.
    """
    levels = levels.reshape(-1, *levels.shape[-2:])
    directions = _DIRECTIONS if len(levels) > 1 else _DIRECTIONS[_DIRECTIONS[:, 0] == 0]
    side, reach = int(levels.max()) + 1, max(distances)

    # With a margin after each row and slice, a step off either edge lands on zeros, so an offset is one number.
    slices, rows, columns = levels.shape
    padded = np.zeros((slices + reach + 1, rows + reach, columns + reach), dtype=levels.dtype)
    padded[:slices, :rows, :columns] = levels
    offsets = np.outer(distances, directions @ (np.array(padded.strides) // padded.itemsize)).ravel()
    flat = padded.ravel()
    inside = np.flatnonzero(flat != 0)
    first_cells = flat[inside].astype(np.intp) * side

    counts = np.empty((len(offsets), side * side), dtype=np.intp)
    batch = max(_PAIRS_AT_ONCE // max(len(inside), 1), 1)
    for start in range(0, len(offsets), batch):
        some = offsets[start : start + batch, None]
        cells = inside + some
        np.add(first_cells, flat.take(cells, mode="clip"), out=cells)
        cells[1:] += np.arange(1, len(some))[:, None] * side**2
        counts[start : start + batch] = np.bincount(cells.ravel(), minlength=len(some) * side**2).reshape(-1, side**2)
    return counts.reshape(len(distances), len(directions), side, side)[..., 1:, 1:]


def haralick(counts: Array) -> dict[str, Array]:
    """The features of each of the matrices `counts[matrix, i - 1, j - 1]`, none of which may be empty."""
    count, side = counts.shape[:2]
    # With the matrices along the last axis, every sum below adds whole rows of memory at a time.
    p = np.ascontiguousarray(counts.transpose(1, 2, 0), dtype=float)
    p = p + p.transpose(1, 0, 2)
    level_counts = p.sum(axis=0)
    totals = level_counts.sum(axis=0)
    p /= totals
    sums, differences = _antidiagonal_sums(p), _antidiagonal_sums(p[::-1])[:, side - 1 :]
    differences[:, 1:] *= 2
    cells = p.reshape(-1, count)
    level_entropy, entropy = _entropy((level_counts / totals).T), _entropy(cells.T)
    information = np.maximum(2 * level_entropy - entropy, 0)

    sum_levels, steps = np.arange(2.0, 2 * side + 1), np.arange(side, dtype=float)
    sum_average, difference_average = sums @ sum_levels, differences @ steps
    centred = sum_levels - sum_average[:, None]
    spread = sums * centred * centred
    sum_variance, contrast = spread.sum(axis=1), differences @ steps**2
    variance = (sum_variance + contrast) / 4
    inverse_variance = differences[:, 1:] @ (1 / (1 + steps[1:] ** 2))
    return {
        "energy": np.einsum("ij,ij->j", cells, cells),
        "entropy": entropy,
        "max_probability": cells.max(axis=0),
        "mean": sum_average / 2,
        "variance": variance,
        "correlation": 1 - contrast / np.where(variance > 0, 2 * variance, 1),
        "contrast": contrast,
        "homogeneity": differences @ (1 / (1 + steps)),
        "inverse_difference_moment": inverse_variance + differences[:, 0],
        "inverse_variance": inverse_variance,
        "sum_average": sum_average,
        "sum_variance": sum_variance,
        "sum_entropy": _entropy(sums),
        "cluster_shade": (spread * centred).sum(axis=1),
        "difference_average": difference_average,
        "difference_variance": contrast - difference_average**2,
        "difference_entropy": _entropy(differences),
        "information_correlation_1": -information / np.where(level_entropy > 0, level_entropy, 1),
        "information_correlation_2": np.sqrt(1 - np.exp(-2 * information)),
    }


def glcm_features(levels: Array, distances: Sequence[int] = (1,)) -> dict[str, Array]:
    """Each feature of `MEANINGS` at each of the rising `distances`, as the mean over the directions that have pairs.

    `levels` is `[y, x]` or `[z, y, x]`, 0 outside a region that is not empty. A distance that the region is too small
    for repeats the distance before it; if there is none, each voxel is paired with itself.
    """
    counts = cooccurrence(levels, distances)
    paired: Mask = counts.sum(axis=(2, 3)) > 0
    if not paired[0].any():
        counts[0, 0], paired[0, 0] = np.diag(np.bincount(levels[levels > 0])[1:]), True
    taken_from = np.maximum.accumulate(np.arange(len(distances)) * paired.any(axis=1))
    weights = taken_from[:, None] == np.nonzero(paired)[0]
    weights = weights / weights.sum(axis=1, keepdims=True)
    return {name: weights @ values for name, values in haralick(counts[paired]).items()}


def _antidiagonal_sums(p: Array) -> Array:
    """`[matrix, i + j]` from `p[i, j, matrix]`."""
    side = len(p)
    sums = np.zeros((2 * side - 1, p.shape[2]))
    for i, row in enumerate(p):
        sums[i : i + side] += row
    return sums.T


def _entropy(shares: Array) -> Array:
    return -np.einsum("ij,ij->i", shares, np.log2(np.maximum(shares, _TINY)))
