"""Reordering and reversing an array's axes, with no resampling."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import Self

import numpy as np

from breastcad.image import Array, Image, Region


@dataclass(frozen=True)
class Reorientation:
    """A new order and direction for an array's axes."""

    order: tuple[int, ...]
    flipped: tuple[int, ...]
    """The axes to reverse once they are in order."""

    @classmethod
    def to_patient(cls, image: Image) -> Self:
        """The one after which x runs most nearly to the left, y to the back and z to the head."""
        cosines = image.directions[::-1, ::-1]
        order = max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
        return cls(order, tuple(axis for axis in range(3) if cosines[axis, order[axis]] < 0))

    @property
    def inverse(self) -> "Reorientation":
        return Reorientation(
            tuple(self.order.index(axis) for axis in range(3)), tuple(self.order[a] for a in self.flipped)
        )

    def then(self, other: "Reorientation") -> "Reorientation":
        flipped = (new for new, old in enumerate(other.order) if (old in self.flipped) != (new in other.flipped))
        return Reorientation(tuple(self.order[axis] for axis in other.order), tuple(flipped))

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
        """A region of `image`, on the grid of the reoriented image."""
        z, y, x = (
            image.array.shape[old] - region.box[old].stop if new in self.flipped else region.corner[old]
            for new, old in enumerate(self.order)
        )
        return Region(self.array(region.mask), (z, y, x))
