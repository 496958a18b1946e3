"""Flat views of an image: which way up they are shown, and where its voxels fall in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from breastcad.image import Array, Box, Image
from breastcad.imaging.orientation import Reorientation

FRAME = 300
"""A picture's width and height in its own drawing units."""

# The LPS directions that run to the right and downwards, as radiologists hang each plane.
_HANGINGS = {"Axial": ((1, 0, 0), (0, 1, 0)), "Sagittal": ((0, 1, 0), (0, 0, -1)), "Coronal": ((1, 0, 0), (0, 0, -1))}
_LETTERS = ("RL", "AP", "IS")


@dataclass(frozen=True)
class Plane:
    """Two of an image's axes (0 is x, 1 is y, 2 is z), with no resampling: an oblique image shows its nearest plane."""

    title: str = ""
    across: int = 0
    down: int = 1
    flipped: tuple[bool, bool] = (False, False)

    @property
    def normal(self) -> int:
        return 3 - self.across - self.down

    def flatten(self, block: Array) -> Array:
        """The maximum of a `[z, y, x]` block along the normal, as rows and columns on the page."""
        flipped = tuple(axis for axis, is_flipped in zip((2, 1), self.flipped, strict=True) if is_flipped)
        ordered = Reorientation((2 - self.normal, 2 - self.down, 2 - self.across), flipped).array(block)
        return ordered[0] if len(ordered) == 1 else ordered.max(axis=0)

    def letters(self, image: Image) -> tuple[str, ...]:
        """The patient's directions at the left, right, top and bottom edges; none if they are unknown."""
        if not image.oriented:
            return ()
        letters: list[str] = []
        for axis, flipped in zip((self.across, self.down), self.flipped, strict=True):
            direction = image.directions[:, axis] * (-1 if flipped else 1)
            nearest = int(np.abs(direction).argmax())
            letters += _LETTERS[nearest][:: 1 if direction[nearest] > 0 else -1]
        return tuple(letters)


def planes_of(image: Image) -> list[Plane]:
    """The plane of the slices and, for a volume, the other two. Anatomical where the image says how it lies."""
    if image.oriented:
        order = tuple(2 - axis for axis in reversed(Reorientation.to_patient(image).order))
        planes = [_hung(image, order, title, *hanging) for title, hanging in _HANGINGS.items()]
    else:
        planes = [Plane("x-y"), Plane("z-y", 2, 1), Plane("x-z", 0, 2)]
    planes.sort(key=lambda plane: plane.normal != 2)
    return planes if image.size[2] > 1 else planes[:1]


def _hung(image: Image, order: tuple[int, ...], title: str, right: tuple[int, ...], below: tuple[int, ...]) -> Plane:
    """`order` holds the image axes nearest to L, P and S."""
    across, down = (order[int(np.flatnonzero(direction)[0])] for direction in (right, below))
    flipped = bool(image.directions[:, across] @ right < 0), bool(image.directions[:, down] @ below < 0)
    return Plane(title, across, down, flipped)


@dataclass(frozen=True, eq=False)
class Viewport:
    """A box of an image seen in a plane, centred in the frame at its true aspect."""

    image: Image
    plane: Plane
    box: Box
    """One voxel thick for a slice; thicker for a maximum-intensity projection."""
    field_mm: float
    """How much the frame spans."""

    @property
    def counts(self) -> Array:
        """Voxels across and down."""
        return np.array([part.stop - part.start for part in self._parts])

    @property
    def size_mm(self) -> Array:
        return self.counts * self._spacing_mm

    @property
    def units_per_mm(self) -> float:
        return FRAME / self.field_mm

    @property
    def extent(self) -> Array:
        """The width and height that the box takes in the frame."""
        return self.size_mm * self.units_per_mm

    def at_slice(self, index: int) -> Self:
        """The same view of one slice along the plane's normal."""
        axis = 2 - self.plane.normal
        return replace(self, box=(*self.box[:axis], slice(index, index + 1), *self.box[axis + 1 :]))

    def place(self, points: ArrayLike) -> Array:
        """Where `(x, y, z)` rows on the image's grid fall in the frame."""
        indices = np.asarray(points, dtype=float)[..., [self.plane.across, self.plane.down]]
        indices = indices - [part.start for part in self._parts]
        return self.place_flat(np.where(self.plane.flipped, self.counts - 1 - indices, indices))

    def place_flat(self, columns_and_rows: Array) -> Array:
        """Where pixels of the flattened box fall in the frame."""
        return FRAME / 2 + ((columns_and_rows + 0.5) / self.counts - 0.5) * self.extent

    @property
    def _parts(self) -> tuple[slice, slice]:
        return self.box[2 - self.plane.across], self.box[2 - self.plane.down]

    @property
    def _spacing_mm(self) -> Array:
        return np.take(self.image.spacing_mm, [self.plane.across, self.plane.down])
