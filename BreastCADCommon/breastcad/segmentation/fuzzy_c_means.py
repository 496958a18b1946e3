"""Fuzzy c-means on grey levels, in any number of dimensions.

>>> centres = fuzzy_c_means(volume[breast], 3)
>>> brightest = breast & (volume > boundaries(centres)[-1])

Voxels of one grey level have one membership, so the iteration runs on the histogram and costs the same at any size.
"""

import numpy as np

from breastcad.image import Array
from breastcad.segmentation.clustering import settle


def memberships(values: Array, centres: Array, fuzziness: float = 2.0) -> Array:
    """`[cluster, ...]`: each value's share in each cluster, in proportion to distance^(-2 / (fuzziness - 1))."""
    squared = np.subtract.outer(centres, values) ** 2 + np.finfo(float).tiny
    closeness = (squared.min(axis=0) / squared) ** (1 / (fuzziness - 1))
    return closeness / closeness.sum(axis=0)


def fuzzy_c_means(values: Array, cluster_count: int, fuzziness: float = 2.0) -> Array:
    """The rising centres that minimise sum membership^fuzziness (value - centre)^2. No random start is used."""
    return settle(values, cluster_count, lambda levels, centres: memberships(levels, centres, fuzziness) ** fuzziness)
