"""Other ways to lay out an image's voxels: turned, coarser, or cut to a box. None copies a whole phase."""

from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Self

import numpy as np

from breastcad.image import Array, Box, Image, Mask, Point, Region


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


@dataclass(frozen=True)
class Turn:
    """A new order and direction for an array's axes."""

    order: tuple[int, ...]
    flipped: tuple[int, ...]
    """The axes to reverse once they are in order."""

    @classmethod
    def to_patient(cls, image: Image) -> Self:
        """The turn after which x runs most nearly to the left, y to the back and z to the head."""
        cosines = image.directions[::-1, ::-1]
        order = max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
        return cls(order, tuple(axis for axis in range(3) if cosines[axis, order[axis]] < 0))

    @property
    def inverse(self) -> "Turn":
        return Turn(tuple(self.order.index(axis) for axis in range(3)), tuple(self.order[a] for a in self.flipped))

    def then(self, other: "Turn") -> "Turn":
        flipped = (new for new, old in enumerate(other.order) if (old in self.flipped) != (new in other.flipped))
        return Turn(tuple(self.order[axis] for axis in other.order), tuple(flipped))

    def array(self, array: Array) -> Array:
        return np.flip(array.transpose(self.order), self.flipped)

    def image(self, image: Image) -> Image:
        """A view of the same voxels in the same physical places."""
        array = self.array(image.array)
        affine = image.affine[:, [*(2 - axis for axis in reversed(self.order)), 3]]
        for axis in self.flipped:
            affine[:, 3] += affine[:, 2 - axis] * (array.shape[axis] - 1)
            affine[:, 2 - axis] *= -1
        return replace(image, array=array, affine=affine)

    def region(self, region: Region, image: Image) -> Region:
        """A region of `image`, on the grid of the turned image."""
        z, y, x = (
            image.array.shape[old] - region.box[old].stop if new in self.flipped else region.corner[old]
            for new, old in enumerate(self.order)
        )
        return Region(self.array(region.mask), (z, y, x))


def coarsened(image: Image, spacing_mm: float) -> Image:
    """The means of blocks of voxels that are about `spacing_mm` on a side."""
    shape = np.array(image.array.shape)
    factors = np.clip(np.round(spacing_mm / voxel_mm(image)).astype(int), 1, shape)
    ends = shape // factors * factors
    parts = [image.array[tuple(map(slice, start, ends, factors))] for start in product(*map(range, factors))]
    total = parts[0].astype(np.float32)
    for part in parts[1:]:
        total += part
    blocks = np.diag([*factors[::-1], 1.0])
    blocks[:3, 3] = (factors[::-1] - 1) / 2
    return replace(image, array=np.ascontiguousarray(total) / len(parts), affine=image.affine @ blocks)


def interpolation(positions: Array, length: int) -> Array:
    """The matrix that takes `length` samples to their linear interpolation at `positions`, level beyond the ends."""
    distances = np.abs(np.clip(positions, 0, length - 1)[:, None] - np.arange(length))
    return np.maximum(1 - distances, 0).astype(np.float32)


def region_above(field: Image, level: float, image: Image) -> Region:
    """The voxels of `image` at which `field`, on a grid with the same axes, is above `level`."""
    found = Region.from_mask(field.array > level)
    if not found.voxel_count:
        return found
    field = field.crop(found.padded_box(field, voxel_mm(field).min()))
    first, steps = field.to_index(image.affine[:3, 3])[::-1], voxel_mm(image) / voxel_mm(field)
    weights, corner = [], []
    for start, step, count, length in zip(first, steps, image.array.shape, field.array.shape, strict=True):
        positions = start + step * np.arange(count)
        used = np.flatnonzero((positions > -1) & (positions < length + 0.5))
        weights.append(interpolation(positions[used], length))
        corner.append(used[0])
    mask: Mask = np.empty([len(matrix) for matrix in weights], dtype=bool)
    for index, plane in enumerate(np.tensordot(weights[0], field.array.astype(np.float32), 1)):
        mask[index] = weights[1] @ plane @ weights[2].T > level
    return Region.from_mask(mask, corner)
