"""What a lesion of one visit has become in another: it says where to look, and how its outline was drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from breastcad.image import EMPTY_REGION, Array, Box, Image, Mask, Region
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.regions import filling, union
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm
from breastcad.mri.followup.alignment import Alignment
from breastcad.mri.phases import Contrast

BED_MARGIN_MM = 4.0
"""Allows for the alignment's error."""
SMALLEST_FOCUS_MM3 = 20.0
FAINTEST_REMNANT = 0.25
"""Of the lesion's former contrast with its surroundings."""
_RISE = 0.4
"""What enhances by this much more of a lesion's contrast than it did is new."""
_SAME = 0.05
"""What enhances to within this share of a lesion's contrast has not changed."""
_INNER_EDGE = 0.42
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

    @classmethod
    def of(cls, lesion: Region, uptake: Uptake) -> "_Drawn":
        box, steps = lesion.padded_box(uptake.image, _SURROUNDINGS_MM), steps_per_mm(uptake.image)
        values, mask = uptake.within(box), lesion.within(box)
        near = grown(mask, steps, _RIM_MM)
        background = np.median(values[_surroundings(mask, steps)])
        low, high = values[near].min(), values[near].max()
        for _ in range(10):
            level = (low + high) / 2
            enclosed = filled(near & (values > level), slice_axis(uptake.image))
            low, high = (level, high) if np.count_nonzero(enclosed) > lesion.voxel_count else (low, level)
        contrast = max(_brightness(values[near & (values > level)]) - background, 1e-6)
        return cls(contrast, max((level - background) / contrast, 0.1))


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
    values, old = after.within(box), carried.within(box)
    # Beyond the old outline, only what did not enhance before is growth. The rest is gland or vessel.
    core = old | (seeds.within(box) & (values - _as_before(box, before, after, alignment) > _RISE * drawn.contrast))
    if not core.any():
        return EMPTY_REGION
    around = values[_surroundings(core, steps)]
    background, gland = np.percentile(around, [50, 90])
    focus = min(round(SMALLEST_FOCUS_MM3 / image.voxel_volume_mm3), int(np.count_nonzero(core)) - 1)
    peak = np.sort(values[core])[-1 - focus]
    if peak - max(background, gland) < FAINTEST_REMNANT * drawn.contrast:
        return EMPTY_REGION
    bed, level = grown(core, steps, _RIM_MM), (peak + background) / 2
    # Each lower level takes in dimmer tissue, which lowers the next; this stops it short of the gland.
    lowest = min(
        max(gland, background + drawn.edge * FAINTEST_REMNANT * drawn.contrast),
        background + drawn.edge * drawn.contrast,
    )
    for _ in range(4):
        brightness = _brightness(values[bed & (values >= min(level, peak))])
        level = max(background + drawn.edge * (brightness - background), lowest)
    # The old outline held its dimmer inner parts too, whatever the level at its edge.
    inner = ~grown(~old, steps, _RIM_MM) & (
        values > background + (level - background) * min(_INNER_EDGE / drawn.edge, 1)
    )
    pieces, _ = ndimage.label(filled((bed & (values > level)) | inner, slice_axis(image)))
    kept = np.bincount(pieces[core], minlength=pieces.max() + 1) > focus
    return Region.from_mask(kept[pieces] & (pieces > 0), corner_of(box))


def is_unchanged(carried: Region, before: Uptake, after: Uptake, alignment: Alignment) -> bool:
    """Whether a lesion, carried to `after`, and its rim enhance as they did."""
    box = carried.padded_box(after.image, 2 * BED_MARGIN_MM)
    bed = grown(carried.within(box), steps_per_mm(after.image), BED_MARGIN_MM)
    values = after.within(box)[bed]
    return bool(np.abs(values - _as_before(box, before, after, alignment)[bed]).max() < _SAME * np.ptp(values))


def is_new(lesion: Region, before: Uptake, after: Uptake, alignment: Alignment) -> bool:
    """Whether a lesion of `after` is where nothing enhanced so much before."""
    box = lesion.padded_box(after.image, _RIM_MM)
    mask = lesion.within(box)
    earlier = ndimage.maximum_filter(_as_before(box, before, after, alignment), 3)  # Allows for the alignment's error.
    return bool(np.median((after.within(box) - earlier)[mask]) > _RISE * _Drawn.of(lesion, after).contrast)


def _as_before(box: Box, before: Uptake, after: Uptake, alignment: Alignment) -> Array:
    """The uptake of `before` at the voxels of a box of `after`."""
    source = alignment.inverse.box_of(filling(box), after.image, before.image, margin_mm=_RIM_MM)
    if any(part.start == part.stop for part in source):
        return np.zeros(after.image.array[box].shape)
    return alignment.inverse.sample(before.image.crop(source).with_array(before.within(source)), after.image.crop(box))


def _surroundings(mask: Mask, steps: Array) -> Mask:
    reach = (2 * np.round(np.array([[BED_MARGIN_MM], [_SURROUNDINGS_MM]]) * steps) + 1).astype(int)
    inner, outer = (ndimage.maximum_filter(mask, size) for size in reach)
    return outer & ~inner if (outer & ~inner).any() else ~mask | mask.all()


def _brightness(values: Array) -> float:
    return float(np.percentile(values, 75)) if values.size else 0.0
