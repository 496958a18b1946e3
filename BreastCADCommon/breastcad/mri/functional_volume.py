"""The functional tumour volume (FTV) of I-SPY. S0, S1 and S2 are the pre-contrast, early and late signals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.features.compactness import surface_area_mm2
from breastcad.image import Array, Image, Mask, Region, Study
from breastcad.imaging.regions import filling
from breastcad.mri.phases import Phases
from breastcad.mri.settings import MriSettings

MARGIN_MM = 3.0
"""Between a lesion and the box that is placed for it."""
FEWEST_NEIGHBOURS = 4
BRIGHT_FAT_RATIO = 1.4
"""Tissue that does not enhance, and is this much brighter than the tumour before contrast, is unsuppressed fat."""
_FAT_PE_PERCENT = 20.0


@dataclass(frozen=True, eq=False)
class FunctionalVolume:
    region: Region
    volume_mm3: float
    sphericity: float | None
    """The area of a ball of equal volume over the region's own; None if the region is empty."""


def functional_volume(
    study: Study, phases: Phases, box: Region, settings: MriSettings, omitted: Sequence[Region] = ()
) -> FunctionalVolume:
    """The voxels of `box`, less those of `omitted`, that pass the thresholds. Both may have any shape.

    With no late phase, the rule that SER be at least 0 is left out.
    """
    assert phases.pre is not None
    counted = box.mask.copy()
    for region in omitted:
        counted &= ~region.within(box.box)
    pre, early = (study.phases[index].array[box.box].astype(np.float32) for index in (phases.pre, phases.early))
    mask = without_specks(enhancing(pre, early, box.mask, settings) & counted)
    if phases.late is not None:
        mask &= study.phases[phases.late].array[box.box] >= pre
    region = Region.from_mask(mask, box.corner)
    volume_mm3 = region.voxel_count * study.image.voxel_volume_mm3
    return FunctionalVolume(region, volume_mm3, _sphericity(region, study.image) if volume_mm3 else None)


def lesion_box(region: Region, image: Image, boxes: Sequence[Region] = ()) -> Region:
    """The first of the reader's boxes that holds the lesion's centre, or else its own box with a margin."""
    for box in boxes:
        if box.contains(region.centroid):
            return box
    return filling(region.padded_box(image, MARGIN_MM))


def enhancing(pre: Array, early: Array, within: Mask, settings: MriSettings) -> Mask:
    """The voxels of `within` that pass the PE threshold and the background threshold."""
    passing = within & (pre > 0) & (100 * (early - pre) >= settings.ftv_pe_percent * pre)
    if not passing.any():
        return passing
    reference = _background_reference(pre[within], early[within], passing[within])
    return passing & (100 * pre >= settings.ftv_background_percent * reference)


def without_specks(passing: Mask) -> Mask:
    """The voxels of which at least 4 of the 26 neighbours pass too."""
    in_cube = np.pad(passing, 1).astype(np.uint8)
    for _ in range(3):
        in_cube = np.moveaxis(in_cube[:-2] + in_cube[1:-1] + in_cube[2:], 0, -1)
    return passing & (in_cube - passing >= FEWEST_NEIGHBOURS)


def released_ftv_mm3(study: Study, phases: Phases, region: Region) -> float:
    """Version 1 of the feature, for the models that learned from it: fixed thresholds, which bright fat can set."""
    box = region.padded_box(study.image, MARGIN_MM)
    pre, early, late = (study.phases[i or 0].array[box].astype(float) for i in (phases.pre, phases.early, phases.late))
    passing = (pre >= 0.6 * np.percentile(pre, 95)) & (pre > 0) & (100 * (early - pre) >= 70 * pre)
    return np.count_nonzero(without_specks(passing) & (late >= pre)) * study.image.voxel_volume_mm3


def _background_reference(pre: Array, early: Array, passing: Mask) -> float:
    """The 95th percentile of S0. If bright fat sets that, it would shut out the tumour, whose own is taken instead."""
    reference, rise = np.percentile(pre, 95), early - pre
    tumour = pre[passing & (rise >= np.percentile(rise[passing], 99) / 2)]
    brightest = pre >= reference
    is_fat = np.median(100 * rise[brightest] - _FAT_PE_PERCENT * pre[brightest]) < 0
    if is_fat and reference > BRIGHT_FAT_RATIO * np.median(tumour):
        return float(np.percentile(tumour, 95))
    return float(reference)


def _sphericity(region: Region, image: Image) -> float:
    ball_mm2 = (36 * np.pi * (region.voxel_count * image.voxel_volume_mm3) ** 2) ** (1 / 3)
    return min(float(ball_mm2 / surface_area_mm2(region.mask, image.spacing_mm)), 1.0)
