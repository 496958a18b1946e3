"""Sizes, boxes and distances among an image's voxels, in the order of its array: `[z, y, x]`."""

import numpy as np

from breastcad.image import Array, Box, Image, Point, Region


def voxel_mm(image: Image) -> Array:
    """The spacing along the array's axes, `[z, y, x]`, free of the rounding that differs between file formats."""
    return np.round(image.spacing_mm[::-1], 4)


def steps_per_mm(image: Image) -> Array:
    """Voxels in a millimetre along the array's axes; 0 across a single slice, where there is nothing to step to."""
    return (np.array(image.array.shape) > 1) / voxel_mm(image)


def slice_axis(image: Image) -> int:
    """The array's axis across the plane of finest detail; of equally fine planes, the one nearest to axial."""
    if 1 in image.array.shape:
        return image.array.shape.index(1)
    spacing = voxel_mm(image)
    return int(np.argmax((spacing > 0.95 * spacing.max()) * (1 + np.abs(image.directions[2, ::-1]))))


def box_around(image: Image, point: Point, reach_mm: float) -> Box:
    z, y, x = (round(value) for value in point[::-1])
    return Region(np.ones((1, 1, 1), dtype=bool), (z, y, x)).padded_box(image, reach_mm)


def distance_from_mm(point: Point, box: Box, image: Image) -> Array:
    """The distance of each voxel of `box` from `point`."""
    places = zip(box, point[::-1], voxel_mm(image), strict=True)
    z, y, x = np.ix_(*(((np.arange(part.start, part.stop) - at) * mm).astype(np.float32) for part, at, mm in places))
    return np.sqrt(z**2 + y**2 + x**2)


def corner_of(box: Box) -> list[int]:
    return [part.start for part in box]
