"""Deformable registration of two images on one grid, by Lucas-Kanade steps from coarse to fine.

Everything is in the order of the arrays, `[z, y, x]`, and in millimetres along their axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from breastcad.image import Array, Image, Mask
from breastcad.imaging.resampling import blur, linear_weights, resample_axes
from breastcad.imaging.voxels import voxel_mm

_TILE_MM = 10.0
_TILES_AT_ONCE = 48
"""So few stay in the processor's cache."""
_STILL_VOXELS = 0.1
_WIDE_SHARE = 0.05
"""The weight of a window four times as wide, which carries the field across what has no edges."""
_PAIRS = np.triu_indices(3)


@dataclass(frozen=True, eq=False)
class Displacement:
    """Where each place of the fixed image lies in the moving one."""

    nodes_mm: Sequence[Array]
    """Their positions along each axis, from the first voxel's centre."""
    field_mm: Array
    """`[axis, z, y, x]`, at the nodes."""

    def on(self, positions_mm: Sequence[Array]) -> Array:
        """The field on the grid with these positions along each axis."""
        weights = [
            linear_weights(at, nodes, _step(nodes)) for at, nodes in zip(positions_mm, self.nodes_mm, strict=True)
        ]
        return np.stack([resample_axes(component, weights) for component in self.field_mm])

    def at(self, places_mm: Array) -> Array:
        """The field at points whose last axis is `[z, y, x]`."""
        indices = [(places_mm[..., axis] - nodes[0]) / _step(nodes) for axis, nodes in enumerate(self.nodes_mm)]
        return np.stack([ndimage.map_coordinates(each, indices, order=1, mode="nearest") for each in self.field_mm], -1)

    def warp(self, moving: Image, within: Image) -> Image:
        """The moving image laid on the fixed one, wherever `within`, a coarser mask in the same space, is set.

        The field is smooth, so each small tile moves as a whole. That is far faster than moving each voxel.
        """
        spacing, array = voxel_mm(moving), moving.array
        sides = np.clip(np.round(_TILE_MM / spacing), 1, array.shape).astype(int)
        starts = [np.minimum(np.arange(0, n, side), n - side) for n, side in zip(array.shape, sides, strict=True)]
        centres = [start + (side - 1) / 2 for start, side in zip(starts, sides, strict=True)]
        shifts = np.moveaxis(self.on([at * mm for at, mm in zip(centres, spacing, strict=True)]), 0, -1) / spacing
        places = within.to_index(moving.to_physical(np.stack(np.meshgrid(*centres, indexing="ij")[::-1], axis=-1)))
        wanted = ndimage.map_coordinates(within.array, np.moveaxis(places, -1, 0)[::-1], order=0, mode="grid-constant")
        moves = wanted & (np.abs(shifts).max(axis=-1) > _STILL_VOXELS)
        corners = np.stack(np.meshgrid(*starts, indexing="ij"), axis=-1)[moves]
        steps, shares = np.divmod(shifts[moves].astype(np.float32), 1)
        margin, result = int(np.abs(steps).max(initial=0)) + 1, array.copy()
        windows = sliding_window_view(np.pad(array, margin, mode="edge"), sides + 1)
        tiles, sources = sliding_window_view(result, sides, writeable=True), corners + steps.astype(int) + margin
        for batch in np.array_split(np.arange(len(corners)), len(corners) // _TILES_AT_ONCE + 1):
            tiles[*corners[batch].T] = _shifted_tiles(windows[*sources[batch].T], shares[batch])
        return moving.with_array(result)


@dataclass(frozen=True, eq=False)
class Level:
    """Both images at one resolution, as `local_contrast` gives them."""

    fixed: Array
    moving: Array
    counts: Mask
    """The voxels that drive the registration."""
    positions_mm: Sequence[Array]


def positions_mm(grid: Image, image: Image) -> list[Array]:
    """Those of a coarser grid's voxels along each axis, from the first voxel of `image`."""
    first_mm = image.to_index(grid.affine[:3, 3])[::-1] * voxel_mm(image)
    return [
        start + step * np.arange(count)
        for start, step, count in zip(first_mm, voxel_mm(grid), grid.array.shape, strict=True)
    ]


def local_contrast(coarse: Image) -> Array:
    """Local light and dark, which a contrast agent or a coil's shading changes far less than the grey levels."""
    values = np.maximum(coarse.array, 0)
    logs = blur(np.log(values + 0.3 * values.mean() + np.finfo(np.float32).tiny), 0.5)
    return np.tanh((logs - blur(logs, 2)) / 0.2)


def register(levels: Sequence[Level], stiffness_mm: float, steps: int = 4) -> tuple[Displacement, float]:
    """The field, smooth at the scale of `stiffness_mm`, and the share of the last level's mismatch that it removes."""
    nodes = [np.arange(at[0], at[-1] + stiffness_mm, stiffness_mm) for at in levels[-1].positions_mm]
    displacement = Displacement(nodes, np.zeros((3, *map(len, nodes)), dtype=np.float32))
    for level in levels:
        for _ in range(steps):
            displacement = _improved(displacement, level, stiffness_mm)
    before, after = (
        np.abs(moving - level.fixed)[level.counts].mean()
        for moving in (level.moving, _moved(level, displacement.on(level.positions_mm)))
    )
    return displacement, float(1 - after / max(before, 1e-6))


def _improved(displacement: Displacement, level: Level, stiffness_mm: float) -> Displacement:
    field = displacement.on(level.positions_mm)
    fixed, moved = level.fixed, _moved(level, field)
    mean = (fixed + moved) / 2
    slopes = np.stack(
        [
            np.gradient(mean, _step(at), axis=axis) if len(at) > 1 else 0 * mean
            for axis, at in enumerate(level.positions_mm)
        ]
    )
    # An edge that only one image has, as a tumour's before it enhances, must not pull.
    agreement = 2 * blur(fixed * moved, 1.5) / (blur(fixed**2 + moved**2, 1.5) + 1e-3)
    weighted = slopes * (np.clip(agreement, 0.1, 1) ** 3 * level.counts)
    target = (slopes * field).sum(axis=0) + fixed - moved
    terms = [*(weighted[i] * slopes[j] for i, j in zip(*_PAIRS, strict=True)), *(weighted * target)]
    window = [_window(*pair, stiffness_mm) for pair in zip(displacement.nodes_mm, level.positions_mm, strict=True)]
    sums = np.stack([near + _WIDE_SHARE * blur(near, 4) for near in (resample_axes(t, window) for t in terms)], axis=-1)
    matrices = np.empty((*sums.shape[:3], 3, 3))
    matrices[(..., *_PAIRS)] = matrices[(..., *_PAIRS[::-1])] = sums[..., :6]
    matrices += np.eye(3) * (1e-4 * sums[..., :6].max() + 1e-12)
    solved = np.linalg.solve(matrices, sums[..., 6:, None])[..., 0]
    return Displacement(displacement.nodes_mm, np.moveaxis(solved, -1, 0).astype(np.float32))


def _moved(level: Level, field_mm: Array) -> Array:
    steps = np.array([_step(at) for at in level.positions_mm], dtype=np.float32)[:, None, None, None]
    places = np.indices(level.moving.shape, dtype=np.float32) + field_mm / steps
    result = level.fixed.copy()
    result[level.counts] = ndimage.map_coordinates(level.moving, places[:, level.counts], order=1, mode="nearest")
    return result


def _window(nodes_mm: Array, positions_mm: Array, width_mm: float) -> Array:
    return np.exp(-0.5 * ((nodes_mm[:, None] - positions_mm) / width_mm) ** 2).astype(np.float32)


def _step(positions_mm: Array) -> float:
    return float(positions_mm[1] - positions_mm[0]) if len(positions_mm) > 1 else 1.0


def _shifted_tiles(windows: Array, shares: Array) -> Array:
    """Linear interpolation in `[tile, z, y, x]` windows that are a voxel longer than the tiles along each axis."""
    count, slices, rows, columns = windows.shape
    values = windows.reshape(count, slices * rows * columns).astype(np.float32)
    # In a flattened window, the next voxel along an axis is a fixed step on, and numpy's loops are long.
    for share, step in zip(shares.T, (rows * columns, columns, 1), strict=True):
        values[:, :-step] += (values[:, step:] - values[:, :-step]) * share[:, None]
    return (np.rint(values) if windows.dtype.kind in "iu" else values).reshape(windows.shape)[:, :-1, :-1, :-1]
