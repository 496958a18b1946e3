"""Putting images on another grid, in physical space."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Region

MIN_PHASE_COVERAGE = 0.8
"""The share of the first phase that each other phase must cover."""


def describe_grid(image: Image) -> str:
    size = " x ".join(map(str, image.size))
    if image.spacing_source == UNKNOWN_SPACING:
        return f"{size} pixels"
    spacing = " x ".join(f"{value:.4g}" for value in image.spacing_mm)
    origin = ", ".join(f"{value:.5g}" for value in image.affine[:3, 3])
    return f"{size} pixels of {spacing} mm from ({origin})"


def on_one_grid(phases: Sequence[Image], names: Sequence[str] = ()) -> tuple[Image, ...]:
    """The phases on the grid of the first. One that is there already is not copied. `names` serve in messages."""
    first = phases[0]
    result = []
    for index, phase in enumerate(phases):
        placed = UNKNOWN_SPACING not in (first.spacing_source, phase.spacing_source)
        if phase.has_grid_of(first) or (not placed and phase.size == first.size):
            result.append(first.with_array(phase.array))
        elif placed and _coverage(phase, first) >= MIN_PHASE_COVERAGE:
            result.append(first.with_array(_resampled(phase, first, is_mask=False)))
        else:
            name = names[index] if names else f"Phase {index + 1}"
            raise InputError(
                f"{name} ({describe_grid(phase)}) does not cover the first phase ({describe_grid(first)}); "
                "give only the phases of one study."
            )
    return tuple(result)


def region_on_grid(mask: Image, image: Image) -> Region:
    """The voxels of `image` whose centres lie in a non-zero voxel of `mask`."""
    region = Region.from_mask(mask.array)
    if region.mask.size == 0 or mask.has_grid_of(image):
        return region
    mask = replace(mask.crop(region.box), array=region.mask.view(np.uint8))
    corners = image.to_index(mask.to_physical(list(product(*[(-0.5, length - 0.5) for length in mask.size]))))
    start = np.clip(np.floor(corners.min(axis=0)), 0, image.size).astype(int)[::-1]
    stop = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, image.size).astype(int)[::-1]
    target = image.crop(tuple(map(slice, start, stop)))
    inside = _resampled(mask, target, is_mask=True) if target.array.size else target.array
    return Region.from_mask(inside, start.tolist())


def _coverage(phase: Image, first: Image) -> float:
    lattice = list(product(*[(np.arange(20) + 0.5) / 20 * length - 0.5 for length in first.size]))
    index = phase.to_index(first.to_physical(lattice))
    return float(np.all((index >= -0.5) & (index <= np.array(phase.size) - 0.5), axis=1).mean())


def _resampled(image: Image, target: Image, *, is_mask: bool) -> Array:
    from breastcad.imaging.resampling import on_grid_of  # Imports scipy, which is slow, and reading seldom needs.

    return on_grid_of(image, target, is_mask=is_mask)
