"""The grid that a phase's slices lie on. Sagittal studies of both breasts have two slabs, with a gap between them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.io.dicom.frames import Frame

_UNEVEN = 0.2
"""Of the usual distance between slices."""
_FEWEST_SLICES = 4
_GAP_MM = (8.0, 300.0)


def slabs_of(frames: Sequence[Frame]) -> list[Sequence[Frame]]:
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
    if others == [None] and _GAP_MM[0] <= steps[odd] - usual <= _GAP_MM[1] and _are_whole(slabs):
        return slabs
    raise InputError(
        f"A slice is missing or misplaced: {frames[odd].name} and {frames[odd + 1].name} lie {steps[odd]:.3g} mm "
        f"apart, and other slices {usual:.3g} mm; copy the whole series again."
    )


def join_slabs(slices: Array, affine: Array, slabs: Sequence[Sequence[Frame]]) -> Array:
    """The first slab's grid, carried on to the end of the second, which is moved to the nearest whole voxel.

    The gap gets the grey level of the air, since zeros there would make the air's noise pass for tissue. The grid
    keeps its rows and columns, so a second slab that lies to one side loses an edge.
    """
    if len(slabs) == 1:
        return slices
    first, second = np.split(slices, [len(slabs[0])])
    x, y, z = np.round(np.linalg.solve(affine[:3, :3], slabs[1][0].position - affine[:3, 3])).astype(int)
    joined = np.full((z + len(second), *slices.shape[1:]), np.percentile(slices[:, ::4, ::4], 15), slices.dtype)
    joined[: len(first)] = first
    (rows, from_rows), (columns, from_columns) = map(_overlap, (y, x), slices.shape[1:])
    joined[z:, rows, columns] = second[:, from_rows, from_columns]
    return joined


def positions(frames: Sequence[Frame]) -> Array | None:
    known = [frame.position for frame in frames if frame.position is not None]
    return np.array(known) if len(known) == len(frames) else None


def _overlap(shift: int, length: int) -> tuple[slice, slice]:
    ahead, behind = min(max(shift, 0), length), min(max(-shift, 0), length)
    return slice(ahead, length - behind), slice(behind, length - ahead)


def _are_whole(slabs: Sequence[Sequence[Frame]]) -> bool:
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
