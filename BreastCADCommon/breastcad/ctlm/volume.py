"""All that is worked out once for a study, and that each of its objects is then measured against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from breastcad.ctlm import network
from breastcad.ctlm.blood import Blood
from breastcad.ctlm.breast import find_breast, nipple_is_last, skin_distance_mm
from breastcad.ctlm.rings import Ring, find_rings
from breastcad.errors import InputError
from breastcad.image import Array, Image, Region
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import CubicGrid
from breastcad.io import require_usable

_MIN_BREAST_MM, _MAX_FIELD_MM = 10, 500


@dataclass(frozen=True, eq=False)
class Volume:
    orientation: Reorientation
    spacing_mm: tuple[float, ...]
    slices: Array
    breast: Region
    """These three are the study's own voxels, reoriented: `[z, y, x]`, with grey levels from 0 to 1."""
    grid: CubicGrid
    values: Array
    skin_distance_mm: Array
    """These two are on `grid`."""
    blacked_out: bool
    """Whether the window shows the tissue as dark as the air."""
    skin_is_guessed: bool
    weights: str

    @classmethod
    def of(cls, image: Image, breast: Region | None, step_mm: float, weights: str = network.FIRST_WEIGHTS) -> Self:
        image.require_spacing()
        require_volume(image)
        orientation = _canonical_orientation(image)
        spacing_mm = tuple(round(image.spacing_mm[::-1][axis], 6) for axis in orientation.order)
        slices = np.array(orientation.array(image.array), dtype=np.float32, order="C")
        slices -= slices.min()
        slices /= slices.max()
        found, blacked_out = find_breast(slices, spacing_mm)
        guessed = blacked_out and breast is None
        breast = found if breast is None else orientation.region(breast, image)
        if min(np.multiply(breast.mask.shape, spacing_mm)) < _MIN_BREAST_MM:
            raise InputError(f"No breast at least {_MIN_BREAST_MM} mm across was found; check the image's spacing.")
        grid = CubicGrid.over(breast.box, slices.shape, spacing_mm, step_mm)
        inside = grid.coverage(breast)[0]
        depth_mm = skin_distance_mm(inside >= min(0.5, inside.max()), step_mm)
        return cls(
            orientation, spacing_mm, slices, breast, grid, grid.sample(slices), depth_mm, blacked_out, guessed, weights
        )

    def to_stored(self, region: Region) -> Region:
        """A region of `slices`, on the grid of the study's image."""
        return self.orientation.inverse.region(region, Image.from_array(self.slices))

    @cached_property
    def nipple(self) -> Array:
        """`[z, y, x]` on `grid`: the middle of the breast's tip."""
        voxels = np.argwhere(self.skin_distance_mm > 0)
        tip = voxels[-1 if nipple_is_last(self.skin_distance_mm > 0) else 0, 0]
        return voxels[np.abs(voxels[:, 0] - tip) <= 1].mean(axis=0)

    @cached_property
    def blood(self) -> Blood:
        return Blood.of(self.values, self.skin_distance_mm, self.grid.step_mm)

    @cached_property
    def rings(self) -> list[Ring]:
        return find_rings(self.blood)

    @cached_property
    def log_odds(self) -> Array:
        """On `grid`: the network's log-odds of angiogenesis. It sees voxels of its own size, whatever the grid's."""
        shape, step_mm = self.values.shape, self.grid.step_mm
        own = CubicGrid.whole(shape, (step_mm,) * 3, network.STEP_MM)
        return own.restore(
            network.lesion_log_odds(self.weights, own.sample(self.blood.excess), own.sample(self.skin_distance_mm))
        )


def _canonical_orientation(image: Image) -> Reorientation:
    """One layout however the volume was stored, from its voxels alone, since the user may not know how it faces.

    Coronal slices come first: the axis along which the breast is cut off or, failing that, the coarsest.
    """
    array, rising, keys = image.array, [], []
    rows = array.mean(axis=2, dtype=float)
    for axis, profile in enumerate((rows.mean(axis=1), rows.mean(axis=0), array.mean(axis=(0, 1), dtype=float))):
        profile = profile - profile.min()
        rising.append((profile - profile.mean()) @ np.linspace(-1, 1, len(profile)) > 0)
        cut = np.abs(np.diff(profile, prepend=0, append=0)).max() / (profile.max() or 1)
        keys.append((cut < 0.6, -round(image.spacing_mm[2 - axis], 2), -cut))
    order = tuple(sorted(range(3), key=keys.__getitem__))
    return Reorientation(order, tuple(new for new, old in enumerate(order) if rising[old]))


def require_volume(image: Image) -> None:
    if min(image.size) < 3:
        raise InputError(f"A CTLM study is a stack of slices, and this image has {min(image.size)}; give them all.")
    field_mm = max(np.multiply(image.size, image.spacing_mm))
    if not _MIN_BREAST_MM <= field_mm <= _MAX_FIELD_MM:
        raise InputError(f"The image would be {field_mm:.4g} mm across, which no breast is; check its spacing.")
    require_usable(image, "The image")
