"""From one outline to its features and its read. A click's outline and a corrected one both come this way."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from breastcad.findings import Finding, Request, Stroke
from breastcad.image import Array, Region, Study
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.appearance import mass_features, paper_features
from breastcad.mri.functional_volume import functional_volume, lesion_box, released_ftv_mm3
from breastcad.mri.interior import Interior
from breastcad.mri.kinetics import curve_words, enhancement_curve, kinetic_features
from breastcad.mri.mass_signs import margin_roughness_mm, pattern_features
from breastcad.mri.measurements import size_of
from breastcad.mri.phases import Contrast, Phases
from breastcad.mri.section import Sections
from breastcad.mri.settings import MriSettings
from breastcad.mri.standard_curves import standard_features
from breastcad.mri.terms import NON_MASS, final_terms, suggested_terms
from breastcad.pipeline.method import Method

SMALLEST_AREA_MM2 = 6.0
LEAST_PE_PERCENT = 15.0
_VARIANT_SHIFT = 0.1
"""How far a variant moves the outline's grey level, as a share of the lesion's contrast."""
_EMPTY = "The outline is empty; paint the lesion, or click on it."


@dataclass(frozen=True, eq=False)
class LesionReader:
    """Measures the outlines of one study."""

    study: Study
    phases: Phases
    request: Request
    method: Method[MriSettings]

    def describe(self, finding: Finding, detail: bool) -> Finding:
        """The finding with its features, kinetics, size and terms, and the reason if it is not to be scored."""
        region, spacing_mm = finding.region, self.method.settings.working_spacing_mm
        if not region.voxel_count:
            return replace(finding, problem=finding.problem or _EMPTY)
        kinetics, size = self._kinetics(region), size_of(region, self.study.image)
        volume, of_volume = self._functional_volume(region) if "ser" in kinetics else ({}, {})
        measurements = size | curve_words(kinetics) | of_volume
        finding = replace(finding, measurements=measurements, curve=enhancement_curve(self.study, self.phases, region))

        visible = self._contrast.showing(region)
        sections = Sections.of(visible, region, spacing_mm)
        if problem := _problem(sections):
            # A remnant that is too small or faint to score still has kinetics to follow.
            return replace(finding, measurements={**measurements, **kinetics, **volume}, problem=problem)
        features = self._features(sections, region, kinetics) | volume
        suggested = suggested_terms(self._contrast, region, features, float(size["diameter_mm"]))
        terms = final_terms(suggested, finding.terms)
        finding = replace(finding, features=features, measurements=measurements | terms)
        if self.method.settings.masses_only and (problem := _unlike_a_mass(finding)):
            return replace(finding, problem=problem)
        if not detail:
            return finding
        others = [(other, Sections.of(visible, other, spacing_mm)) for other in _variants(visible, region, sections)]
        variants = (self._features(cut, other, self._kinetics(other)) for other, cut in others if not _problem(cut))
        return replace(finding, variants=tuple(variants), evidence=(_margin(sections),))

    @property
    def _contrast(self) -> Contrast:
        return self.phases.contrast(self.study)

    def _kinetics(self, region: Region) -> dict[str, float]:
        return kinetic_features(self.study, self.phases, region)

    def _features(self, sections: Sections, region: Region, kinetics: dict[str, float]) -> dict[str, float]:
        image = self.study.image
        pixel_mm = np.delete(voxel_mm(image), slice_axis(image)).max()
        return {
            **mass_features(sections, region, image),
            "margin_roughness_mm": margin_roughness_mm(sections, pixel_mm),
            **pattern_features(self._contrast, Interior(region, image)),
            **paper_features(sections, self.method.settings.grey_levels),
            **kinetics,
            **(standard_features(self.study, self.phases, region) if "ser" in kinetics else {}),
        }

    def _functional_volume(self, region: Region) -> tuple[dict[str, float], dict[str, float | str]]:
        """The feature, and the measurements that go with it. A single slice has neither."""
        if min(self.study.image.size) == 1:
            return {}, {}
        if self.method.version("ftv_mm3") == 1 and "ftv_mm3" in self.method.recipe.columns:
            return {"ftv_mm3": released_ftv_mm3(self.study, self.phases, region)}, {}
        box = lesion_box(region, self.study.image, self.request.boxes)
        found = functional_volume(self.study, self.phases, box, self.method.settings, self.request.omitted)
        shape = {} if found.sphericity is None else {"ftv_sphericity": found.sphericity}
        return {"ftv_mm3": found.volume_mm3}, {**shape, "ftv_rule": self._ftv_rule(box)}

    def _ftv_rule(self, box: Region) -> str:
        settings, request = self.method.settings, self.request
        words = [f"PE {settings.ftv_pe_percent:g}%", f"background {settings.ftv_background_percent:g}%"]
        if box in request.boxes:
            words.append("the reader's box")
        if any(box.overlap(region) for region in request.omitted):
            words.append("parts omitted")
        return ", ".join(words)


def _problem(sections: Sections) -> str:
    if sections.inside.sum(axis=(1, 2)).max() * sections.spacing_mm**2 < SMALLEST_AREA_MM2:
        return "The outline is under 3 mm across, which is too small to measure; outline the whole lesion."
    if sections.bright <= 0 or sections.contrast <= 0.08 * sections.bright:
        return "The outline is no brighter than its surroundings; outline an enhancing lesion on a post-contrast phase."
    return ""


def _unlike_a_mass(finding: Finding) -> str:
    # A flat curve would read as a plateau, which counts towards malignant.
    if finding.curve and max(finding.curve) < LEAST_PE_PERCENT:
        return f"This enhances by under {LEAST_PE_PERCENT:g}% in every phase, so it is measured but not scored."
    if finding.measurements["lesion_type"] == NON_MASS:
        return "This is non-mass enhancement, which is measured but not scored, since the model knows masses only."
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
