"""The grid that a phase's slices lie on. Sagittal studies of both breasts have two slabs, with a gap between them."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array, Region
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import pixel_spacing

Slabs = Sequence[Sequence[Frame]]

_UNEVEN = 0.2
"""Of the usual distance between slices."""
_FEWEST_SLICES = 4
_GAP_MM = (8.0, 300.0)


def slabs_of(frames: Sequence[Frame]) -> Slabs:
    """One or two sets of evenly spaced slices. Anything else is refused."""
    points = positions(frames)
    if points is None:
        _require_consecutive_numbers(frames)
    if points is None or len(points) < 3:
        return [frames]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    usual = float(np.sort(steps)[(len(steps) - 1) // 2])
    odd, *others = [*np.flatnonzero(np.abs(steps - usual) > _UNEVEN * usual).tolist(), None]
    if odd is None:
        return [frames]
    slabs = [frames[: odd + 1], frames[odd + 1 :]]
    gap_mm = steps[odd] - usual
    is_whole_steps = abs(math.remainder(gap_mm, usual)) < _UNEVEN * usual  # As lost slices leave.
    least_mm = _GAP_MM[0] if is_whole_steps else 0
    if others == [None] and least_mm <= gap_mm <= _GAP_MM[1] and _are_whole(slabs):
        return slabs
    raise InputError(
        f"A slice is missing or misplaced: {frames[odd].name} and {frames[odd + 1].name} lie {steps[odd]:.3g} mm "
        f"apart, and other slices {usual:.3g} mm; copy the whole series again."
    )


def join_slabs(slices: Array, slabs: Slabs) -> Array:
    """The first slab's grid, carried on to the end of the second, which is moved to the nearest whole voxel.

    The gap gets the grey level of the air, since zeros there would make the air's noise pass for tissue. The grid
    keeps its rows and columns, so a second slab that lies to one side loses an edge.
    """
    if len(slabs) == 1:
        return slices
    first, second = np.split(slices, [len(slabs[0])])
    z, y, x = _second_corner(slabs)
    joined = np.full((z + len(second), *slices.shape[1:]), np.percentile(slices[:, ::4, ::4], 15), slices.dtype)
    joined[: len(first)] = first
    (rows, from_rows), (columns, from_columns) = map(_overlap, (y, x), slices.shape[1:])
    joined[z:, rows, columns] = second[:, from_rows, from_columns]
    return joined


def joined_size(slabs: Slabs) -> tuple[int, int, int]:
    return *slabs[0][0].size, len(slabs[-1]) + (_second_corner(slabs)[0] if len(slabs) > 1 else 0)


def on_frames(region: Region, slabs: Slabs) -> Region:
    """A region of the joined grid, on the frames as they follow each other with no gap."""
    if len(slabs) == 1:
        return region
    columns, rows = slabs[0][0].size
    boxes = (
        np.s_[z : z + len(slab), y : y + rows, x : x + columns]
        for slab, (z, y, x) in zip(slabs, [(0, 0, 0), _second_corner(slabs)], strict=True)
    )
    return Region.from_mask(np.concatenate([region.within(box) for box in boxes]))


def _second_corner(slabs: Slabs) -> list[int]:
    """Where the second slab starts, as `[z, y, x]` on the grid of the first."""
    corner = np.linalg.solve(affine_of(slabs[0]), [*slabs[1][0].position, 1])  # type: ignore[misc]
    return list(np.round(corner[2::-1]).astype(int).tolist())


def affine_of(frames: Sequence[Frame]) -> Array:
    """Of evenly spaced slices. Those with no position lie along the plain axes."""
    first, points = frames[0], positions(frames)
    affine = np.diag([*pixel_spacing(first.tags)[0], slice_spacing_mm(first) or 1.0, 1.0])
    if points is not None:
        affine[:3, :3] = first.directions @ affine[:3, :3]
        affine[:3, 3] = points[0]
        if len(points) > 1:
            affine[:3, 2] = (points[-1] - points[0]) / (len(points) - 1)
    return affine


def slice_spacing_mm(frame: Frame) -> float:
    """As the header states it, or 0."""
    return abs(frame.tags.number("SpacingBetweenSlices") or frame.tags.number("SliceThickness") or 0)


def positions(frames: Sequence[Frame]) -> Array | None:
    known = [frame.position for frame in frames if frame.position is not None]
    return np.array(known) if len(known) == len(frames) else None


def _overlap(shift: int, length: int) -> tuple[slice, slice]:
    ahead, behind = min(max(shift, 0), length), min(max(-shift, 0), length)
    return slice(ahead, length - behind), slice(behind, length - ahead)


def _are_whole(slabs: Slabs) -> bool:
    """Files lost from the middle of one slab leave a gap too, but their numbers count on across it."""
    first, second = slabs
    assert first[0].directions is not None
    if min(len(first), len(second)) < _FEWEST_SLICES or np.abs(first[0].directions[:, 2]).argmax() != 0:
        return False
    near = [*first[-2:], second[0]]
    numbers = np.diff([frame.tags.number("InstanceNumber") or 0 for frame in near])
    steps_mm = np.linalg.norm(np.diff([frame.position for frame in near], axis=0), axis=1)
    return not numbers[0] or abs(numbers[1] / numbers[0] - steps_mm[1] / steps_mm[0]) > 0.5


def _require_consecutive_numbers(frames: Sequence[Frame]) -> None:
    for one, other in pairwise(frames):
        numbers = [frame.tags.number("InstanceNumber") or 0 for frame in (one, other)]
        if one.path != other.path and numbers[1] != numbers[0] + 1:
            raise InputError(
                f"A slice is missing or doubled: {one.name} and {other.name} have no position, and the instance "
                f"numbers {numbers[0]:g} and {numbers[1]:g}; copy the whole series again."
            )
