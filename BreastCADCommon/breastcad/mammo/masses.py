"""Outlining and measuring the masses of one mammogram."""

from dataclasses import dataclass, field, replace

import numpy as np

from breastcad.features.declaration import Feature
from breastcad.findings import Finding, Stroke
from breastcad.image import EMPTY_REGION, Image, Point, Region
from breastcad.mammo.features import appearance, body, margin, spiculation, visual
from breastcad.mammo.features.appearance import Appearance, FieldOfView, appearance_of
from breastcad.mammo.features.lines import Lines
from breastcad.mammo.features.mass import OutlinedMass
from breastcad.mammo.inference import weights_of
from breastcad.mammo.patch import Patch
from breastcad.mammo.refusals import NO_MASS, ONLY_TISSUE, content_problem, coverage_problem, size_problem
from breastcad.mammo.segmentation import classic, guided
from breastcad.mammo.settings import MammoSettings
from breastcad.mammo.tissue import tissue_only
from breastcad.pipeline.method import Method

CLASSIC_FEATURES = (*spiculation.FEATURES, *margin.FEATURES, *body.FEATURES)
FEATURES = (*appearance.FEATURES, *CLASSIC_FEATURES, *visual.FEATURES)
MEASUREMENTS = (
    body.DIAMETER,
    Feature("short_diameter_mm", "Short diameter", "size", "mm", "The width at right angles to the longest chord."),
    visual.AREA,
)
SEGMENTERS = {"network": 1, "polar": 1, "region-growing": 1}

WORKING_SPACING_MM = 0.2
_FILTER_REACH_MM = 2.0
_ABRUPTNESS = 10.0
"""High enough to keep most calcifications in view."""
_OTHER_SIZES = (0.88, 1.12)
"""A tighter and a looser outline, about as far apart as two clicks' are on a vague mass."""
_LEAST_MASS_LOG_ODDS = -2.0
_SPICULATED = 0.35
"""Below this likelihood the bright lines near a mass are vessels or ligaments, and are not drawn as spicules."""


@dataclass(frozen=True, eq=False)
class Masses:
    image: Image
    method: Method[MammoSettings]
    _seen: dict[FieldOfView, Appearance] = field(default_factory=dict)
    """Telling whether there is a mass and describing it take the same look."""

    def segment(self, click: Point) -> Finding:
        """The mass at a pixel; or an empty region, with the reason."""
        settings = self.method.settings
        if not settings.uses_network:
            return Finding(classic.outline_mass(self.image, click, settings), "click", click)
        found = guided.segment(self.image, click, weights_of(self.method, "segmenter"))
        if size_problem(found.region, self.image) or (
            (found.mass_log_odds + self.appearance(found.region).mass_log_odds) / 2 < _LEAST_MASS_LOG_ODDS
        ):
            return Finding(EMPTY_REGION, "click", click, problem=ONLY_TISSUE)
        return Finding(found.region, "click", click)

    def appearance(self, region: Region, size: float = 1.0) -> Appearance:
        """Of a region of one slice, or of one that is `size` times as wide."""
        square = FieldOfView.around(region, self.image).scaled(size)
        if square not in self._seen:
            self._seen[square] = appearance_of(self.image, square, weights_of(self.method, "classifier"))
        return self._seen[square]

    def measure(self, finding: Finding, detail: bool) -> Finding:
        """Only the image and the region are read, so a corrected outline is measured just as a click's is."""
        if not finding.region.voxel_count:
            return replace(finding, problem=NO_MASS if finding.click else "The outline is empty; paint the mass.")
        region = largest_slice(finding.region)
        if problem := size_problem(region, self.image):
            return replace(finding, problem=problem)
        mass = outlined_mass(self.image, region)
        if problem := coverage_problem(mass) or content_problem(mass):
            on_nothing = finding.click and problem == NO_MASS
            return replace(finding, problem=problem, region=EMPTY_REGION if on_nothing else finding.region)
        lines = Lines(mass.patch)
        finding = replace(finding, features=_features(mass, lines), measurements=_sizes(mass))
        if "classifier" in self.method.networks:
            return self._with_appearance(finding, region, mass, lines, detail)
        if not detail:
            return finding
        others = map(mass.scaled, _OTHER_SIZES)
        variants = tuple(_features(other, lines) for other in others if not coverage_problem(other))
        return replace(finding, variants=variants, evidence=_evidence(mass, lines, spiculated=True))

    def _with_appearance(
        self, finding: Finding, region: Region, mass: OutlinedMass, lines: Lines, detail: bool
    ) -> Finding:
        seen = self.appearance(region)
        finding = replace(finding, features={**seen.features, **finding.features})
        if not detail:
            return finding
        # Each look costs a run of the network, so the tighter outline stands for the looser one too.
        size = _OTHER_SIZES[0]
        tighter = self.appearance(region, size).features | {body.DIAMETER.name: size * mass.diameters_mm[0]}
        evidence = _evidence(mass, lines, spiculated=seen.features["spiculated_margin"] > _SPICULATED)
        return replace(finding, variants=(tighter,), evidence=evidence, attention=seen.attention)


def outlined_mass(image: Image, region: Region) -> OutlinedMass:
    """A region of one slice, with all the tissue that its features read."""
    centre = region.centroid
    corners = np.array([(part.start, part.stop - 1) for part in region.box[:0:-1]]).T
    reach_mm = float((np.abs(corners - centre[:2]) * image.spacing_mm[:2]).max())
    reach_mm += spiculation.SURROUNDINGS_MM + _FILTER_REACH_MM
    patch = tissue_only(Patch.cut(image, centre, reach_mm, WORKING_SPACING_MM), _ABRUPTNESS)
    return OutlinedMass(patch, patch.coverage(region))


def largest_slice(region: Region) -> Region:
    index = int(region.mask.sum(axis=(1, 2)).argmax())
    return Region.from_mask(region.mask[index], (region.corner[0] + index, *region.corner[1:]))


def _sizes(mass: OutlinedMass) -> dict[str, float]:
    return {each.name: size for each, size in zip(MEASUREMENTS, (*mass.diameters_mm, mass.area_mm2), strict=True)}


def _features(mass: OutlinedMass, lines: Lines) -> dict[str, float]:
    return (
        spiculation.spiculation_features(mass, lines)
        | margin.margin_features(mass, lines)
        | body.body_features(mass, lines)
        | visual.visual_features(mass)
    )


def _evidence(mass: OutlinedMass, lines: Lines, spiculated: bool) -> tuple[Stroke, ...]:
    return (margin.margin_stroke(mass, lines), *(spiculation.spicule_strokes(mass, lines) if spiculated else ()))
