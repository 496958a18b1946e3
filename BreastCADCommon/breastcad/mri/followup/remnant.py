"""What a lesion of one visit has become in another: it says where to look, and how its outline was drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from breastcad.image import EMPTY_REGION, Array, Box, Image, Mask, Region
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.regions import union
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm
from breastcad.mri.followup.alignment import Alignment
from breastcad.mri.phases import Contrast

BED_MARGIN_MM = 4.0
"""Allows for the alignment's error."""
SMALLEST_FOCUS_MM3 = 20.0
FAINTEST_REMNANT = 0.25
"""Of the lesion's former contrast with its surroundings."""
_RIM_MM = 2.0
_SURROUNDINGS_MM = 10.0


@dataclass(frozen=True, eq=False)
class Uptake:
    """One visit's enhancement, in units that its scanner's gain does not change."""

    contrast: Contrast
    breast: Region | None

    @property
    def image(self) -> Image:
        return self.contrast.image

    @cached_property
    def _unit(self) -> float:
        """The breast's usual signal, before contrast if that was scanned."""
        array, every = (self.contrast.pre or self.image).array, np.s_[::3, ::3, ::3]
        values = array[self.breast.box][every][self.breast.mask[every]] if self.breast else array[every]
        return float(np.abs(values).mean()) or 1.0

    def within(self, box: Box) -> Array:
        """Smoothed a little, so that neither noise nor the voxels' size decides an edge."""
        return ndimage.gaussian_filter(self.contrast.window(box).array / self._unit, 0.6 * steps_per_mm(self.image))


@dataclass(frozen=True, eq=False)
class _Drawn:
    """How a lesion's outline lies among its own visit's grey levels."""

    contrast: float
    edge: float
    """The level that encloses its volume, as a share of the way from its surroundings to its brightness."""
    left_out: Image
    """What enhances as brightly nearby, such as a vessel, and is no part of it."""

    @classmethod
    def of(cls, lesion: Region, uptake: Uptake) -> "_Drawn":
        box, steps = lesion.padded_box(uptake.image, 2 * _SURROUNDINGS_MM), steps_per_mm(uptake.image)
        values, mask = uptake.within(box), lesion.within(box)
        near = grown(mask, steps, _RIM_MM)
        background = np.median(values[_surroundings(mask, steps)])
        low, high = values[near].min(), values[near].max()
        for _ in range(10):
            level = (low + high) / 2
            enclosed = filled(near & (values > level), slice_axis(uptake.image))
            low, high = (level, high) if np.count_nonzero(enclosed) > lesion.voxel_count else (low, level)
        contrast = max(_brightness(values[near & (values > level)]) - background, 1e-6)
        return cls(
            contrast, (level - background) / contrast, uptake.image.crop(box).with_array(~near & (values > level))
        )


def remnant_of(lesion: Region, before: Uptake, after: Uptake, alignment: Alignment, found: Sequence[Region]) -> Region:
    """All of the lesion that enhances in `after`, in any number of pieces; empty if nothing does.

    `found` is what a search found at its place, and may reach beyond its old bed.
    """
    image, steps = after.image, steps_per_mm(after.image)
    carried, drawn = alignment.carry(lesion, before.image, image), _Drawn.of(lesion, before)
    seeds = union([carried, *found])
    if not seeds.voxel_count:
        return EMPTY_REGION
    box = seeds.padded_box(image, _SURROUNDINGS_MM)
    values, core = after.within(box), seeds.within(box)
    core &= alignment.inverse.sample(drawn.left_out, image.crop(box)) < 0.5
    if not core.any():
        return EMPTY_REGION
    around = values[_surroundings(core, steps)]
    background, gland = np.percentile(around, [50, 90])
    focus = min(round(SMALLEST_FOCUS_MM3 / image.voxel_volume_mm3), np.count_nonzero(core) - 1)
    peak = np.sort(values[core])[-1 - focus]
    if not found and peak - max(background, gland) < FAINTEST_REMNANT * drawn.contrast:
        return EMPTY_REGION
    bed, level = grown(core, steps, _RIM_MM), (peak + background) / 2
    for _ in range(4):
        level = background + drawn.edge * (_brightness(values[bed & (values >= min(level, peak))]) - background)
    pieces, _ = ndimage.label(filled(bed & (values > level), slice_axis(image)))
    kept = np.bincount(pieces[core], minlength=pieces.max() + 1) > focus
    return Region.from_mask(kept[pieces] & (pieces > 0), corner_of(box))


def _surroundings(mask: Mask, steps: Array) -> Mask:
    reach = (2 * np.round(np.array([[BED_MARGIN_MM], [_SURROUNDINGS_MM]]) * steps) + 1).astype(int)
    inner, outer = (ndimage.maximum_filter(mask, size) for size in reach)
    return outer & ~inner if (outer & ~inner).any() else ~mask | mask.all()


def _brightness(values: Array) -> float:
    return float(np.percentile(values, 75)) if values.size else 0.0
