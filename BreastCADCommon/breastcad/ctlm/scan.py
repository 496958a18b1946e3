"""All that is worked out once for a study, and that each of its objects is then measured against."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from breastcad.ctlm import network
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

    @cached_property
    def resemblance(self) -> Array:
        """On `grid`: the network's log-odds of angiogenesis. It sees voxels of its own size, whatever the grid's."""
        shape, step_mm = self.values.shape, self.grid.step_mm
        own = Grid.whole(shape, (step_mm,) * 3, network.STEP_MM)
        return own.restore(network.resemblance(own.sample(self.relief.excess), own.sample(self.skin_distance_mm)))


_last: dict[object, Scan] = {}
"""By the content of its input, because a caller may change an array in place."""


def prepare(image: Image, breast: Region | None, step_mm: float) -> Scan:
    """`Scan.of`, with the last one kept so that a corrected outline is rescored at once."""
    image.require_spacing()
    study = image.spacing_mm, step_mm, _digest(image.array)

    def key(region: Region | None) -> object:
        return study, region and (region.corner, _digest(region.mask))

    asked = key(breast)
    if (scan := _last.get(asked)) is None:
        scan = Scan.of(image, breast, step_mm)
        _last.clear()
        _last[asked] = scan
        if breast is None:
            # A correction comes back with the breast that was found.
            _last[key(scan.pose.to_stored(scan.breast))] = scan
    return scan


def _digest(array: Array) -> object:
    return array.shape, array.dtype, hashlib.sha256(np.ascontiguousarray(array).data).digest()


def _require_volume(image: Image) -> None:
    if min(image.size) < 3:
        raise InputError(f"A CTLM study is a stack of slices, and this image has {min(image.size)}; give them all.")
    field_mm = max(np.multiply(image.size, image.spacing_mm))
    if not _MIN_BREAST_MM <= field_mm <= _MAX_FIELD_MM:
        raise InputError(f"The image would be {field_mm:.4g} mm across, which no breast is; check its spacing.")
    require_usable(image, "The image")
