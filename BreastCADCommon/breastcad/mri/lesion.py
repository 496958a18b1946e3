"""From one outline to its features. A click's outline and a corrected one both come this way."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.findings import Finding, Stroke
from breastcad.image import Array, Region, Study
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm
from breastcad.mri.appearance import mass_features, paper_features
from breastcad.mri.kinetics import curve_words, enhancement_curve, kinetic_features
from breastcad.mri.measurements import size_of
from breastcad.mri.phases import Contrast, Phases
from breastcad.mri.section import Sections
from breastcad.mri.settings import MriSettings

SMALLEST_AREA_MM2 = 6.0
_VARIANT_SHIFT = 0.1
"""How far a variant moves the outline's grey level, as a share of the lesion's contrast."""


def describe(finding: Finding, study: Study, phases: Phases, settings: MriSettings, detail: bool) -> Finding:
    """The finding with its features, kinetics and size, or with the reason why it has no features."""
    region = finding.region
    if not region.voxel_count:
        return replace(finding, problem=finding.problem or "The outline is empty; paint the lesion, or click on it.")
    kinetics = kinetic_features(study, phases, region)
    measurements = size_of(region, study.image) | curve_words(kinetics)
    finding = replace(finding, measurements=measurements, curve=enhancement_curve(study, phases, region))

    contrast = phases.contrast(study).showing(region)
    sections = Sections.of(contrast, region, settings.working_spacing_mm)
    if problem := _problem(sections):
        return replace(finding, problem=problem)
    finding = replace(finding, features=_features(sections, region, study, settings) | kinetics)
    if not detail:
        return finding
    others = [
        (other, Sections.of(contrast, other, settings.working_spacing_mm))
        for other in _variants(contrast, region, sections)
    ]
    variants = tuple(
        _features(cut, other, study, settings) | kinetic_features(study, phases, other)
        for other, cut in others
        if not _problem(cut)
    )
    return replace(finding, variants=variants, evidence=(_margin(sections),))


def _features(sections: Sections, region: Region, study: Study, settings: MriSettings) -> dict[str, float]:
    return mass_features(sections, region, study.image) | paper_features(sections, settings.grey_levels)


def _problem(sections: Sections) -> str:
    if sections.inside.sum(axis=(1, 2)).max() * sections.spacing_mm**2 < SMALLEST_AREA_MM2:
        return "The outline is under 3 mm across, which is too small to measure; outline the whole lesion."
    if sections.bright <= 0 or sections.contrast <= 0.08 * sections.bright:
        return "The outline is no brighter than its surroundings; outline an enhancing lesion on a post-contrast phase."
    return ""


def _variants(contrast: Contrast, region: Region, sections: Sections) -> list[Region]:
    """The outline drawn tighter and looser, by about a voxel at most: it moves most where the margin is least clear."""
    box = region.padded_box(contrast.image, 2)
    mask, values = region.within(box), contrast.window(box).array
    steps = (steps_per_mm(contrast.image) > 0).astype(float)
    middle, shift = sections.bright - sections.contrast / 2, _VARIANT_SHIFT * sections.contrast
    tighter = ~grown(~mask, steps, 1.5) | (mask & (values > middle + shift))
    looser = mask | (grown(mask, steps, 1.5) & (values > middle - shift))
    regions = (Region.from_mask(filled(each, slice_axis(contrast.image)), corner_of(box)) for each in (tighter, looser))
    return [each for each in regions if each.voxel_count]


def _margin(sections: Sections) -> Stroke:
    """The outline on the largest slice; full strength where the whole contrast is lost within about 2 mm."""
    contour: Array = sections.contour[[*range(0, len(sections.contour), 2), 0]]
    slope = np.hypot(*np.gradient(sections.values[sections.largest], sections.spacing_mm)) / sections.contrast
    strength = np.clip(ndimage.map_coordinates(slope, contour.T, order=1, mode="nearest") / 0.45, 0, 1)
    places = np.column_stack([np.full(len(contour), sections.largest), contour, np.ones(len(contour))])
    return Stroke("margin", places @ sections.to_image.T, strength)
