"""Images, outlines and studies.

There is one axis order. Arrays have three axes and are indexed `[z, y, x]`, so a picture has one slice. Points,
sizes and spacings are written `(x, y, z)`: column, row, slice, with whole numbers at pixel centres. Physical space is
LPS, in millimetres.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from breastcad.errors import InputError, SpacingNeededError

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Point = tuple[float, float, float]
Box = tuple[slice, ...]
Side = Literal["L", "R"]

UNKNOWN_SPACING = "unknown"
GRID_TOLERANCE_MM = 1e-3

_LPS_DIRECTIONS = {"L": (1, 0, 0), "R": (-1, 0, 0), "P": (0, 1, 0), "A": (0, -1, 0), "S": (0, 0, 1), "I": (0, 0, -1)}


def as_point(values: Sequence[float] | Array) -> Point:
    """`(x, y)` or `(x, y, z)` as three plain floats. A missing z is slice 0."""
    x, y, z = (*values, 0.0)[:3]
    return float(x), float(y), float(z)


@dataclass(frozen=True, eq=False)
class Image:
    """Grey levels on a grid, with brighter meaning denser or more enhanced."""

    array: Array
    affine: Array
    """4 x 4, from `(x, y, z, 1)` to LPS millimetres."""
    spacing_source: str = UNKNOWN_SPACING
    """Where the spacing came from, in words that a result can quote, such as "user" or "DICOM PixelSpacing"."""
    oriented: bool = False
    """Whether the affine's directions are anatomical. A picture's are not."""

    @classmethod
    def from_array(cls, array: ArrayLike, spacing_mm: float | Sequence[float] | None = None) -> Self:
        """Wrap a `[y, x]` or `[z, y, x]` array."""
        values = np.asarray(array)
        if values.ndim not in (2, 3):
            raise InputError(f"An image has two or three axes, and this array has {values.ndim}.")
        image = cls(values.reshape(-1, *values.shape[-2:]), np.eye(4))
        return image if spacing_mm is None else image.with_spacing(spacing_mm)

    @property
    def size(self) -> tuple[int, int, int]:
        slices, rows, columns = self.array.shape
        return columns, rows, slices

    @property
    def spacing_mm(self) -> Point:
        return as_point(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def directions(self) -> Array:
        """Unit vectors of x, y and z in LPS, as columns."""
        return self.affine[:3, :3] / self.spacing_mm

    @property
    def voxel_volume_mm3(self) -> float:
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    @property
    def digest(self) -> str:
        """Equal for equal pixels, in whatever format or number type they were saved. It identifies nobody."""
        pixels = np.ascontiguousarray(self.array, dtype="<f4")
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        return digest.hexdigest()[:16]

    def to_physical(self, points: ArrayLike) -> Array:
        return np.asarray(points) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_index(self, points_mm: ArrayLike) -> Array:
        return (np.asarray(points_mm) - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def has_grid_of(self, other: "Image") -> bool:
        return self.size == other.size and np.allclose(self.affine, other.affine, rtol=0, atol=GRID_TOLERANCE_MM)

    def with_array(self, array: Array) -> Self:
        return replace(self, array=array)

    def with_spacing(self, spacing_mm: float | Sequence[float], source: str = "user") -> Self:
        """The same pixels at another size. One number serves x and y; z changes only when it is given."""
        given = np.atleast_1d(np.asarray(spacing_mm, dtype=float))
        if not 1 <= given.size <= 3 or not np.all(np.isfinite(given) & (given > 0)):
            raise InputError(f"The spacing must be one to three positive numbers of millimetres, not {spacing_mm}.")
        spacing = np.array(self.spacing_mm)
        spacing[: max(given.size, 2)] = given
        affine = self.affine.copy()
        affine[:3, :3] = self.directions * spacing
        slices_guessed = given.size < 3 and self.size[2] > 1 and self.spacing_source == UNKNOWN_SPACING
        return replace(self, affine=affine, spacing_source=UNKNOWN_SPACING if slices_guessed else source)

    def with_axes(self, axes: str) -> Self:
        """State where x, y and z run, such as "LIA": to the patient's left, inferior and anterior."""
        directions = np.array([_LPS_DIRECTIONS.get(letter, (0, 0, 0)) for letter in axes.upper()]).T
        if directions.shape != (3, 3) or np.linalg.det(directions) == 0:
            raise InputError(f'The axes "{axes}" must be three letters, one each of L or R, A or P, and S or I.')
        affine = self.affine.copy()
        affine[:3, :3] = directions * self.spacing_mm
        return replace(self, affine=affine, oriented=True)

    def crop(self, box: Box) -> Self:
        """A view of part of the image, in the same place in physical space."""
        affine = self.affine.copy()
        affine[:3, 3] = self.to_physical([part.start or 0 for part in reversed(box)])
        return replace(self, array=self.array[box], affine=affine)

    def require_spacing(self, name: str = "The image") -> None:
        if self.spacing_source == UNKNOWN_SPACING:
            wanted = "the pixel size" if self.size[2] == 1 else "the x, y and z spacing"
            raise SpacingNeededError(f"{name} has no trustworthy spacing; give {wanted} in millimetres.")

    def require_inside(self, point: Point) -> None:
        if not all(-0.5 <= value < length - 0.5 for value, length in zip(point, self.size, strict=True)):
            at = ", ".join(f"{value:g}" for value in point)
            size = " x ".join(map(str, self.size))
            raise InputError(f"The point {at} lies outside the {size} image; give its column, row and slice from 0.")


@dataclass(frozen=True, eq=False)
class Region:
    """Some voxels of an image's grid, held as a tight mask so that a small lesion costs little in a large image."""

    mask: Mask
    corner: tuple[int, int, int] = (0, 0, 0)
    """The index `[z, y, x]` of `mask[0, 0, 0]` in the image's array."""

    @classmethod
    def from_mask(cls, mask: Array, corner: Sequence[int] = (0, 0, 0)) -> Self:
        """The non-zero voxels of a `[y, x]` or `[z, y, x]` array whose first voxel lies at `corner`."""
        mask = mask.reshape(-1, *mask.shape[-2:]) if mask.ndim == 2 else mask
        start = [int(value) for value in corner]
        for axis in range(3):
            used = np.flatnonzero(mask.any(axis=tuple(other for other in range(3) if other != axis)))
            if used.size == 0:
                return cls(np.zeros((0, 0, 0), dtype=bool))
            mask = mask[(slice(None),) * axis + (slice(used[0], used[-1] + 1),)]
            start[axis] += int(used[0])
        return cls(mask != 0, (start[0], start[1], start[2]))

    @property
    def box(self) -> Box:
        return tuple(slice(start, start + length) for start, length in zip(self.corner, self.mask.shape, strict=True))

    @property
    def voxel_count(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def points(self) -> Array:
        """Its voxels as `(x, y, z)` rows."""
        return (np.argwhere(self.mask) + self.corner)[:, ::-1]

    @property
    def centroid(self) -> Point:
        return as_point((np.argwhere(self.mask).mean(axis=0) + self.corner)[::-1])

    def padded_box(self, image: Image, margin_mm: float) -> Box:
        """The region's box with a margin on every side, cut off at the image's edge."""
        margins = np.ceil(margin_mm / np.array(image.spacing_mm[::-1])).astype(int)
        return tuple(
            slice(max(part.start - int(margin), 0), min(part.stop + int(margin), length))
            for part, margin, length in zip(self.box, margins, image.array.shape, strict=True)
        )

    def within(self, box: Box) -> Mask:
        """The region as a mask that covers `box`."""
        result = np.zeros([part.stop - part.start for part in box], dtype=bool)
        shared = [(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(self.box, box, strict=True)]
        if all(start < stop for start, stop in shared):
            target, source = (
                tuple(slice(start - p.start, stop - p.start) for (start, stop), p in zip(shared, frame, strict=True))
                for frame in (box, self.box)
            )
            result[target] = self.mask[source]
        return result

    def on_grid(self, image: Image) -> Mask:
        return self.within(tuple(slice(0, length) for length in image.array.shape))

    def overlap(self, other: "Region") -> int:
        """The number of voxels in both."""
        return int(np.count_nonzero(self.mask & other.within(self.box)))

    def contains(self, point: Point) -> bool:
        return bool(self.within(tuple(slice(round(value), round(value) + 1) for value in point[::-1])).any())


EMPTY_REGION = Region(np.zeros((0, 0, 0), dtype=bool))


@dataclass(frozen=True, eq=False)
class Study:
    """What is analysed in one go: a mammographic view, a CTLM volume, or the phases of a DCE-MRI."""

    phases: tuple[Image, ...]
    """On one grid, in time order."""
    times_s: tuple[float, ...] | None = None
    """When each phase was taken: since the injection if `timed_from_injection`, else since the first phase."""
    timed_from_injection: bool = False
    side: Side | None = None
    view: str | None = None
    """A mammogram's projection in capitals, such as "CC" or "MLO"."""
    dicom_files: tuple[tuple[Path, ...], ...] = ()
    """Each phase's files in slice order, for DICOM exports to refer to. They reach no other output."""
    notes: tuple[str, ...] = ()
    """What the reader did that the user should know, such as series that it left out. Free of patient identifiers."""
    phase_names: tuple[str, ...] = ()
    """Each phase's file or series, for the screen alone."""
    times_are_starts: bool = False
    """DICOM's clocks mark the start of a phase, while a user's times are taken for its middle."""
    grey_scale_problem: str = ""
    """Why the phases' grey levels cannot be compared, and so give no kinetics."""
    polarity: Literal["assumed", "disputed", "known"] = "assumed"
    """How sure it is that brighter means denser."""
    modality: str = ""
    body_part: str = ""
    """These two are the header's, if it has them."""
    patient_orientation: tuple[str, str] | None = None
    """A mammogram's directions along its rows and down its columns, in DICOM's letters."""
    patient_key: str = ""
    examination_key: str = ""
    """Digests that tell patients and examinations apart, or are empty if unknown. They reach no output."""
    study_date: str = ""
    """The header's, as YYYYMMDD, only to check the order of visits. It reaches no output either."""

    @property
    def image(self) -> Image:
        """The first phase, which gives the study its grid."""
        return self.phases[0]
