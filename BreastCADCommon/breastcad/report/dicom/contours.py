"""A finding's outline on each slice, in the pixel coordinates of DICOM's graphics."""

from collections.abc import Iterator

import numpy as np
from skimage.measure import find_contours

from breastcad.image import Array, Region

MOST_POINTS = 300


def contours(region: Region) -> Iterator[tuple[int, Array]]:
    """The slice and the `(column, row)` points of each closed line. The first pixel's centre is at 0.5, 0.5."""
    first, top, left = region.corner
    for index, plane in enumerate(region.mask, start=first):
        for line in find_contours(np.pad(plane, 1), 0.5):
            turns = np.flatnonzero(np.diff(line, 2, axis=0).any(axis=1)) + 1
            line = line[[0, *turns[:: 1 + len(turns) // MOST_POINTS], 0]]
            yield index, line[:, ::-1] + (left - 0.5, top - 0.5)
