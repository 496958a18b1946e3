"""Clusters of grey levels, found on the histogram. Each method returns its centres, darkest first."""

from collections.abc import Callable

import numpy as np

from breastcad.image import Array

_BINS = 256
_TOLERANCE = 1e-6  # Of the range of grey levels.
_MAX_ITERATIONS = 500


def histogram(values: Array) -> tuple[Array, Array]:
    """The mean value and the count of each occupied one of 256 equal bins, which loses nothing of 8-bit data."""
    values = values.ravel()
    if values.dtype == np.uint8:
        counts = np.bincount(values)
        return np.flatnonzero(counts).astype(float), counts[counts > 0]
    low, high = float(values.min()), float(values.max())
    position = np.subtract(values, low, dtype=float)
    position *= (_BINS - 1) / (high - low or 1)
    position += 0.5
    bins = position.astype(np.intp)
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0], counts[counts > 0]


def boundaries(centres: Array) -> Array:
    """The grey levels at which the nearest centre, and so the greatest fuzzy membership, changes."""
    return (centres[:-1] + centres[1:]) / 2


def settle(values: Array, cluster_count: int, weigh: Callable[[Array, Array], Array]) -> Array:
    """Move each centre to its weighted mean until none moves. `weigh(levels, centres)` gives `[cluster, level]`."""
    levels, counts = histogram(values)
    span = levels[-1] - levels[0]
    # Starting within the bulk of the values keeps a few hot voxels from taking a cluster.
    low, high = levels[np.searchsorted(np.cumsum(counts), np.array([0.001, 0.999]) * counts.sum())]
    start, width = (low, high - low) if high > low else (levels[0], span)
    centres = start + width * (np.arange(cluster_count) + 0.5) / cluster_count
    moments = np.column_stack([counts, counts * levels])
    for _ in range(_MAX_ITERATIONS):
        mass, moment = (weigh(levels, centres) @ moments).T
        previous, centres = centres, np.divide(moment, mass, out=centres.copy(), where=mass > 0)
        if np.abs(centres - previous).max() <= _TOLERANCE * span:
            break
    return np.sort(centres)


def k_means(values: Array, cluster_count: int) -> Array:
    """Lloyd's iteration: each value belongs wholly to its nearest centre."""
    clusters = np.arange(cluster_count)[:, None]
    return settle(
        values, cluster_count, lambda levels, centres: np.searchsorted(boundaries(centres), levels) == clusters
    )


def colour_quantisation(values: Array, cluster_count: int) -> Array:
    """A minimum-variance palette for one channel: again and again, make the one cut that removes most variance.

    There are fewer centres than asked for if there are fewer grey levels.
    """
    levels, counts = histogram(values)
    mass, moment = (np.concatenate([[0], np.cumsum(part)]) for part in (counts, counts * (levels - levels[0])))
    cuts = np.array([0, len(levels)])
    for _ in range(min(cluster_count, len(levels)) - 1):
        candidates = np.setdiff1d(np.arange(len(levels)), cuts)
        after = np.searchsorted(cuts, candidates)
        (left, left_mean), (right, right_mean) = (
            (mass[stop] - mass[start], (moment[stop] - moment[start]) / (mass[stop] - mass[start]))
            for start, stop in ((cuts[after - 1], candidates), (candidates, cuts[after]))
        )
        best = np.argmax((right_mean - left_mean) ** 2 * left / (left + right) * right)
        cuts = np.insert(cuts, after[best], candidates[best])
    return levels[0] + np.diff(moment[cuts]) / np.diff(mass[cuts])
