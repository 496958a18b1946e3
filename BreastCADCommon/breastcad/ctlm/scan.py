"""All that is worked out once for a study, and that each of its objects is then measured against."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from breastcad.ctlm.breast import find_breast, nipple_is_last, skin_distance_mm
from breastcad.ctlm.grid import Grid, Pose
from breastcad.ctlm.relief import Relief
from breastcad.ctlm.rings import Ring, find_rings
from breastcad.errors import InputError
from breastcad.image import Array, Image, Region
from breastcad.io import require_usable

_MIN_BREAST_MM, _MAX_FIELD_MM = 10, 500


@dataclass(frozen=True, eq=False)
class Scan:
    pose: Pose
    spacing_mm: tuple[float, ...]
    slices: Array
    breast: Region
    """These three are the study's own voxels, posed: `[z, y, x]`, with grey levels from 0 to 1."""
    grid: Grid
    values: Array
    skin_distance_mm: Array
    """These two are on `grid`."""
    skin_is_guessed: bool

    @classmethod
    def of(cls, image: Image, breast: Region | None, step_mm: float) -> Self:
        _require_volume(image)
        pose = Pose.of(image.array, image.spacing_mm[::-1])
        spacing_mm = tuple(round(image.spacing_mm[::-1][axis], 6) for axis in pose.order)
        slices = np.array(pose.apply(image.array), dtype=np.float32, order="C")
        slices -= slices.min()
        slices /= slices.max()
        breast, guessed = find_breast(slices, spacing_mm) if breast is None else (pose.to_posed(breast), False)
        if min(np.multiply(breast.mask.shape, spacing_mm)) < _MIN_BREAST_MM:
            raise InputError(f"No breast at least {_MIN_BREAST_MM} mm across was found; check the image's spacing.")
        grid = Grid.over(breast.box, slices.shape, spacing_mm, step_mm)
        inside = grid.coverage(breast)[0]
        depth_mm = skin_distance_mm(inside >= min(0.5, inside.max()), step_mm)
        return cls(pose, spacing_mm, slices, breast, grid, grid.sample(slices), depth_mm, guessed)

    @cached_property
    def nipple(self) -> Array:
        """`[z, y, x]` on `grid`: the middle of the breast's tip."""
        voxels = np.argwhere(self.skin_distance_mm > 0)
        tip = voxels[-1 if nipple_is_last(self.skin_distance_mm > 0) else 0, 0]
        return voxels[np.abs(voxels[:, 0] - tip) <= 1].mean(axis=0)

    @cached_property
    def relief(self) -> Relief:
        return Relief.of(self.values, self.skin_distance_mm, self.grid.step_mm)

    @cached_property
    def rings(self) -> list[Ring]:
        return find_rings(self.relief)


def prepare(image: Image, breast: Region | None, step_mm: float) -> Scan:
    """`Scan.of`, with the last one kept so that a corrected outline is rescored at once."""
    image.require_spacing()
    arrays = [image.array, *([breast.mask, np.array(breast.corner)] if breast else [])]
    digests = [(each.shape, each.dtype, hashlib.sha256(np.ascontiguousarray(each).data).digest()) for each in arrays]
    return _prepare(_Input((image.spacing_mm, *digests), step_mm, image, breast))


@dataclass(frozen=True)
class _Input:
    """Compared by content, because a caller may change an array in place."""

    content: tuple[object, ...]
    step_mm: float
    image: Image = field(compare=False)
    breast: Region | None = field(compare=False)


@lru_cache(maxsize=1)
def _prepare(given: _Input) -> Scan:
    return Scan.of(given.image, given.breast, given.step_mm)


def _require_volume(image: Image) -> None:
    if min(image.size) < 3:
        raise InputError(f"A CTLM study is a stack of slices, and this image has {min(image.size)}; give them all.")
    field_mm = max(np.multiply(image.size, image.spacing_mm))
    if not _MIN_BREAST_MM <= field_mm <= _MAX_FIELD_MM:
        raise InputError(f"The image would be {field_mm:.4g} mm across, which no breast is; check its spacing.")
    require_usable(image, "The image")
