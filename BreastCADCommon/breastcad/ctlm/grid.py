"""Ways between a study's own grid and the one that it is analysed on. Everything here is in `[z, y, x]` order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from breastcad.image import Array, Box, Region


@dataclass(frozen=True)
class Pose:
    """The flips and swaps of axes that lay a volume out in one way, however it was stored.

    It is chosen from the voxels alone, so that no score depends on an orientation that the user may not know.
    """

    shape: tuple[int, ...]
    flipped: tuple[int, ...]
    order: tuple[int, ...]
    """Coronal slices come first: the axis along which the breast is cut off or, failing that, the coarsest."""

    @classmethod
    def of(cls, array: Array, spacing_mm: Sequence[float]) -> Self:
        flipped, keys = [], []
        rows = array.mean(axis=2, dtype=float)
        for axis, profile in enumerate((rows.mean(axis=1), rows.mean(axis=0), array.mean(axis=(0, 1), dtype=float))):
            profile = profile - profile.min()
            if (profile - profile.mean()) @ np.linspace(-1, 1, len(profile)) > 0:
                flipped.append(axis)
            cut = np.abs(np.diff(profile, prepend=0, append=0)).max() / (profile.max() or 1)
            keys.append((cut < 0.6, -round(spacing_mm[axis], 2), -cut))
        return cls(array.shape, tuple(flipped), tuple(sorted(range(3), key=keys.__getitem__)))

    def apply(self, array: Array) -> Array:
        return np.flip(array, self.flipped).transpose(self.order)

    def to_posed(self, region: Region) -> Region:
        z, y, x = self._mirror(region.corner, region.mask.shape)[list(self.order)].tolist()
        return Region(self.apply(region.mask), (z, y, x))

    def to_stored(self, region: Region) -> Region:
        back = np.argsort(self.order)
        mask = np.flip(region.mask.transpose(back), self.flipped)
        z, y, x = self._mirror(np.array(region.corner)[back], mask.shape).tolist()
        return Region(np.ascontiguousarray(mask), (z, y, x))

    def _mirror(self, corner: Sequence[int] | Array, size: Sequence[int]) -> Array:
        return np.where([axis in self.flipped for axis in range(3)], np.subtract(self.shape, size) - corner, corner)


def blending(targets_mm: Array, sources_mm: Array, reach_mm: float) -> Array:
    """`[target, source]` weights that fall to 0 at `reach_mm`: linear interpolation, or a wider average."""
    gaps = np.abs(np.clip(targets_mm, sources_mm[0], sources_mm[-1])[:, None] - sources_mm)
    weights = np.maximum(reach_mm - gaps, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def transform(array: Array, matrices: Sequence[Array]) -> Array:
    """Apply one `[target, source]` matrix along each axis, which is far quicker than interpolating point by point."""
    along_z, along_y, along_x = matrices
    planes = along_y @ (np.ascontiguousarray(array, dtype=np.float32) @ along_x.T)
    return np.tensordot(along_z, planes, axes=1)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cubic voxels laid over a box of a scan's own voxels."""

    step_mm: float
    inward: tuple[Array, ...]
    outward: tuple[Array, ...]
    """Each axis's matrix from the scan to this grid, and back. They span the whole scan, and are 0 outside the box."""

    @classmethod
    def over(cls, box: Box, shape: Sequence[int], spacing_mm: Sequence[float], step_mm: float) -> Self:
        inward, outward = [], []
        for part, length, spacing in zip(box, shape, spacing_mm, strict=True):
            own = np.arange(part.start, part.stop) * spacing
            count = max(int(len(own) * spacing / step_mm + 0.501), 1)
            cubic = own.mean() + (np.arange(count) - (count - 1) / 2) * step_mm
            margins = (part.start, length - part.stop)
            inward.append(np.pad(blending(cubic, own, max(spacing, step_mm)), ((0, 0), margins)))
            outward.append(np.pad(blending(own, cubic, step_mm), (margins, (0, 0))))
        return cls(step_mm, tuple(inward), tuple(outward))

    @classmethod
    def whole(cls, shape: Sequence[int], spacing_mm: Sequence[float], step_mm: float) -> Self:
        return cls.over(tuple(slice(0, length) for length in shape), shape, spacing_mm, step_mm)

    def sample(self, array: Array) -> Array:
        """A whole scan on this grid."""
        return transform(array, self.inward)

    def restore(self, array: Array) -> Array:
        """A whole array of this grid on the scan's."""
        return transform(array, self.outward)

    def coverage(self, region: Region) -> tuple[Array, tuple[int, ...]]:
        """How much of each cubic voxel near a region of the scan it fills, and the corner of those voxels."""
        return _transform_part(region, self.inward)

    def restore_region(self, region: Region) -> Region:
        coverage, corner = _transform_part(region, self.outward)
        return Region.from_mask(coverage > 0.5, corner)


def _transform_part(region: Region, matrices: Sequence[Array]) -> tuple[Array, tuple[int, ...]]:
    parts, corner = [], []
    for matrix, sources in zip(matrices, region.box, strict=True):
        reached = np.flatnonzero(matrix[:, sources].any(axis=1))
        start, stop = (int(reached[0]), int(reached[-1]) + 1) if reached.size else (0, 1)
        parts.append(matrix[start:stop, sources])
        corner.append(start)
    return transform(region.mask, parts), tuple(corner)
