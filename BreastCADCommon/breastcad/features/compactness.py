"""Four measures of how compact a solid is. Masks are `[z, y, x]` and not empty; spacings are `(x, y, z)` in mm."""

from functools import lru_cache

import numpy as np

from breastcad.image import Array, Mask, Point

_STEPS = np.array([step for step in np.ndindex(3, 3, 3) if step > (1, 1, 1)]) - 1
_BALL_MOMENT = 3 ** (5 / 3) / (5 * (4 * np.pi) ** (2 / 3))


def even_directions(count: int) -> Array:
    """Rows of unit vectors, spread evenly over half a sphere on a Fibonacci spiral."""
    height, angle = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.column_stack([height, radius * np.cos(angle), radius * np.sin(angle)])


def surface_area_mm2(mask: Mask, spacing_mm: Point) -> float:
    """By Crofton's formula, from how often lines in 13 directions cross the surface.

    Counting voxel faces instead would make a ball's surface half as large again, at any resolution.
    """
    steps, areas_mm2 = _crofton_lines(spacing_mm)
    return float(areas_mm2 @ _crossings(mask, steps))


def classical_compactness(mask: Mask, spacing_mm: Point) -> float:
    """Area^3 / volume^2: 36 pi for a ball, and more for anything else."""
    return surface_area_mm2(mask, spacing_mm) ** 3 / _volume_mm3(mask, spacing_mm) ** 2


def discrete_compactness(mask: Mask, spacing_mm: Point) -> float:
    """Bribiesca's (n - A / 6) / (n - n^(2/3)) for n cubes with A outer faces: 1 for a cube, 0 if none touch.

    The cubes are 1 mm wide whatever the voxels are, so that the value does not depend on the resolution.
    """
    cubes = _volume_mm3(mask, spacing_mm)
    faces = _crossings(mask, np.eye(3, dtype=int)) @ (np.prod(spacing_mm) / np.array(spacing_mm[::-1]))
    return max(float(cubes - faces / 6) / (cubes - cubes ** (2 / 3)), 0.0) if cubes > 1 else 1.0


def sphere_overlap(mask: Mask, spacing_mm: Point) -> float:
    """Intersection over union with the ball that has the same volume and centroid: 1 for a ball."""
    radius_mm = (3 * _volume_mm3(mask, spacing_mm) / (4 * np.pi)) ** (1 / 3)
    shared = np.mean(_squared_radii(mask, spacing_mm) <= radius_mm**2)
    return float(shared / (2 - shared))


def moment_compactness(mask: Mask, spacing_mm: Point) -> float:
    """3^(5/3) / (5 (4 pi)^(2/3)) m000^(5/3) / (m200 + m020 + m002): 1 for a ball, and less for anything else."""
    within_voxel = np.square(spacing_mm).sum() / 12
    mean_square = _squared_radii(mask, spacing_mm).mean() + within_voxel
    return float(_BALL_MOMENT * _volume_mm3(mask, spacing_mm) ** (2 / 3) / mean_square)


def _volume_mm3(mask: Mask, spacing_mm: Point) -> float:
    return float(np.count_nonzero(mask) * np.prod(spacing_mm))


def _squared_radii(mask: Mask, spacing_mm: Point) -> Array:
    """Each voxel's squared distance from the centroid."""
    indices = np.array(np.unravel_index(np.flatnonzero(mask), mask.shape))
    return np.square(spacing_mm[::-1]) @ (indices - indices.mean(axis=1, keepdims=True)) ** 2


def _crossings(mask: Mask, steps: Array) -> Array:
    """For each `[z, y, x]` step, how often taking it enters or leaves the solid."""
    padded = np.zeros(np.add(mask.shape, 2 * steps.max()), dtype=bool)
    padded[(slice(steps.max(), -steps.max()),) * 3] = mask
    flat = padded.ravel()
    return np.array([np.count_nonzero(flat[offset:] != flat[:-offset]) for offset in steps @ padded.strides])


@lru_cache(maxsize=8)
def _crofton_lines(spacing_mm: Point) -> tuple[Array, Array]:
    """Steps spread evenly in space whatever the voxel's shape, and the area that a crossing of each stands for.

    The areas are fitted so that a flat face measures alike whichever way it faces.
    """
    spacing = np.array(spacing_mm[::-1])
    longest = np.abs(_STEPS * spacing).max(axis=1, keepdims=True)
    steps = _STEPS * np.rint(longest / spacing).astype(int)
    crossings_per_mm2 = np.abs(even_directions(2000) @ (steps * spacing).T) / spacing.prod()
    return steps, np.linalg.lstsq(crossings_per_mm2, np.ones(len(crossings_per_mm2)))[0]
