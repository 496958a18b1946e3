"""Height maps: the cheapest smooth surface through a volume, and the base that is left under a map's bumps."""

from collections.abc import Sequence

import numpy as np

from breastcad.image import Array


def cheapest_surface(cost: Array, step_cost: float) -> Array:
    """For `cost[row, column, level]`, a level for each row and column, when a step of one level costs `step_cost`.

    The exact cheapest path is found along every row, and those paths' costs are then minimised along every column.
    """
    for axis in (1, 0):
        lines = np.moveaxis(cost, axis, 0)
        total = lines + _arriving(lines, step_cost) + _arriving(lines[::-1], step_cost)[::-1]
        cost = np.moveaxis(total - total.min(axis=-1, keepdims=True), 0, axis) / 2
    return cost.argmin(axis=-1)


def _arriving(lines: Array, step_cost: float) -> Array:
    """The least cost of coming from the first axis's start to each place and level, without that place's own."""
    ramp = step_cost * np.arange(lines.shape[-1], dtype=lines.dtype)
    arriving = np.zeros_like(lines)
    for place in range(1, len(lines)):
        before = arriving[place - 1] + lines[place - 1]
        rising = np.minimum.accumulate(before - ramp, axis=-1) + ramp
        falling = np.minimum.accumulate((before + ramp)[:, ::-1], axis=-1)[:, ::-1] - ramp
        arriving[place] = np.minimum(rising, falling) - before.min(axis=-1, keepdims=True)
    return arriving


def base_surface(height_mm: Array, spacing_mm: Sequence[float] | Array, radii_mm: Sequence[float]) -> Array:
    """The highest surface under `height_mm` that a dome with these radii of curvature sweeps out.

    An infinite height is unknown, and holds nothing down.
    """
    drops = [
        (np.subtract.outer(np.arange(length), np.arange(length)) * spacing) ** 2 / (2 * radius)
        for length, spacing, radius in zip(height_mm.shape, spacing_mm, radii_mm, strict=True)
    ]
    tops = (height_mm[None] + drops[0][:, :, None]).min(axis=1)
    tops = (tops[:, None] + drops[1]).min(axis=2)
    base = (tops[None] - drops[0][:, :, None]).max(axis=1)
    return (base[:, None] - drops[1]).max(axis=2)
