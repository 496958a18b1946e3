"""A finding's outline on each slice, in the pixel coordinates of DICOM's graphics."""

from collections.abc import Iterator

import numpy as np
from skimage.measure import approximate_polygon, find_contours

from breastcad.image import Array, Region

TOLERANCE_PIXELS = 0.3
MOST_POINTS = 4000
"""More would not fit into one DICOM element."""


def contours(region: Region) -> Iterator[tuple[int, Array]]:
    """The slice and the `(column, row)` points of each closed line. The first pixel's centre is at 0.5, 0.5."""
    first, top, left = region.corner
    for index, plane in enumerate(region.mask, start=first):
        for line in find_contours(np.pad(plane, 1), 0.5):
            line = approximate_polygon(line, TOLERANCE_PIXELS * max(len(line) / MOST_POINTS, 1) ** 2)
            yield index, line[:, ::-1] + (left - 0.5, top - 0.5)
