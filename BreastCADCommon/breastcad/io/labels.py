"""What the values of a mask mean, and which of its voxels are one lesion."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Mask, Region
from breastcad.imaging.voxels import corner_of, voxel_mm

MOST_LABELS = 16
"""A mask with more values is a soft one, or no mask at all."""
LESION_GAP_MM = 5.0
"""Pieces of a mask that lie further apart are different lesions."""
SPECK_SHARE, SPECK_MM = 0.02, 3.0
"""A separate piece under both is a slip of the brush. The share is of the largest piece."""

_MOST_LESION = 0.9
"""Of its image."""
_OUTSIDE_BOX, _ALL_FLAGS = 0x20, 0x7F


def flagged_tumour(values: Array) -> Mask | None:
    """The tumour of an I-SPY 2 analysis mask, or None if this is not one.

    Each bit there gives a reason to leave a voxel out, such as lying outside the analyst's box. So the tumour is 0.
    """
    rim = _rim(values)
    if rim.min() < 1 or rim.max() > _ALL_FLAGS or values.max() > _ALL_FLAGS or np.any(rim % 1):
        return None
    in_box = (values > 0) & (values < _OUTSIDE_BOX)
    varied = rim.min() < rim.max() or in_box.any()
    return values == 0 if varied and np.mean(rim.astype(np.uint8) & _OUTSIDE_BOX > 0) > 0.5 else None


def chosen_labels(values: Array, name: Path | str, segment: str) -> Mask:
    """The voxels with any of the values that the user lists."""
    try:
        inside = np.isin(values, [float(word) for word in segment.replace(",", " ").split()])
    except ValueError:
        raise InputError(f'{name} has values, not names; give a value in place of the segment "{segment}".') from None
    if not inside.any():
        raise InputError(f"No voxel of {name} has the value {segment}; give another segment, or none.")
    return inside


def marked_parts(values: Array, name: Path | str, *, any_label: bool = False) -> list[Mask]:
    """What each label marks. Labels that touch are asked about: they may be a lesion in its breast, or its parts."""
    values = np.nan_to_num(values) if values.dtype.kind == "f" else values
    marked = values != _background(values, any_label)
    labels = np.unique(values[marked])
    if len(labels) > MOST_LABELS or (len(labels) > 2 and _is_smoothed(values, labels[-1])):
        return [_hardened(values, name)]
    if len(labels) < 2 or any_label:
        return [marked]
    parts = [values == label for label in labels]
    if _touch(values, marked):
        listed = ", ".join(f"{label:g}" for label in labels.tolist())
        raise InputError(
            f"{name} holds several labels that touch ({listed}); "
            "give the lesion's value, or values, with --segment or a table's segment column."
        )
    return parts


def separate_lesions(region: Region, image: Image) -> list[Region]:
    """A region's pieces, with those that lie close together as one."""
    from scipy import ndimage

    neighbours = np.ones((3, 3, 3))
    if image.spacing_source == UNKNOWN_SPACING or ndimage.label(region.mask, neighbours)[1] < 2:
        return [region]
    spacing_mm = voxel_mm(image)
    reach = ndimage.distance_transform_edt(~region.mask, spacing_mm) <= LESION_GAP_MM / 2
    groups = ndimage.label(reach, neighbours)[0] * region.mask
    pieces = [
        Region.from_mask(groups[box] == number, np.add(region.corner, corner_of(box)).tolist())
        for number, box in enumerate(ndimage.find_objects(groups), 1)
    ]
    least = SPECK_SHARE * max(piece.voxel_count for piece in pieces)
    return [
        piece
        for piece in pieces
        if piece.voxel_count >= least or max((np.array(piece.mask.shape) - 1) * spacing_mm) >= SPECK_MM
    ]


def largest_first(regions: Sequence[Region]) -> tuple[Region, ...]:
    return tuple(sorted(regions, key=lambda region: -region.voxel_count))


def _rim(values: Array) -> Array:
    """The four edges of every slice."""
    return np.concatenate([values[:, [0, -1]].ravel(), values[:, :, [0, -1]].ravel()])


def _background(values: Array, may_fill: bool) -> float:
    """0, unless another value runs all round the edge, or covers more than any lesion would, as in black on white."""
    rim = _rim(values)
    if not rim.any() or values.min() == values.max():
        return 0
    sample = values[:, ::3, ::3]
    if not may_fill and np.mean(sample == (usual := float(np.median(sample)))) > _MOST_LESION:
        return usual
    return float(rim[0]) if rim.min() == rim.max() else 0


def _is_smoothed(values: Array, top: float) -> bool:
    """Whether the values between 0 and a top of 1 or 255 only line an edge, as resizing a mask leaves them."""
    from scipy import ndimage

    between = Region.from_mask((values != 0) & (values != top)).mask
    return top in (1, 255) and not ndimage.binary_erosion(between, np.ones((1, 4, 4))).any()


def _hardened(values: Array, name: Path | str) -> Mask:
    """The far half of the range from the background, in a map of probabilities or a smoothed or compressed mask."""
    lowest, highest = float(values.min()), float(values.max())
    upper = values > (lowest + highest) / 2
    is_probability = lowest >= 0 and highest <= 1
    if not is_probability and np.median(values[upper]) < highest - 0.15 * (highest - lowest):
        raise InputError(f"{name} has the many grey levels of an image; give a mask, with 0 outside the lesion.")
    return ~upper if _rim(upper).all() else upper


def _touch(values: Array, marked: Mask) -> bool:
    region = Region.from_mask(marked)
    for axis in range(3):
        labels, inside = np.moveaxis(values[region.box], axis, 0), np.moveaxis(region.mask, axis, 0)
        if np.any(inside[1:] & inside[:-1] & (labels[1:] != labels[:-1])):
            return True
    return False
