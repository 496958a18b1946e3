"""From clicks and outlines on a mammogram to measured findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from breastcad.errors import InputError
from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding, Progress, Request
from breastcad.image import EMPTY_REGION, Image, Point, Region, Study
from breastcad.mammo.anatomy import Anatomy, anatomy_of, enclosed
from breastcad.mammo.examination import location
from breastcad.mammo.examination.location import Position
from breastcad.mammo.features import body, margin, spiculation, visual
from breastcad.mammo.features.lines import Lines
from breastcad.mammo.features.mass import Mass
from breastcad.mammo.outlining import outline_mass
from breastcad.mammo.patch import Patch
from breastcad.mammo.refusals import (
    NO_MASS,
    content_problem,
    coverage_problem,
    require_mammographic_pixels,
    size_problem,
)
from breastcad.mammo.settings import MammoSettings
from breastcad.mammo.tissue import tissue_only
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

DEFAULT_FEATURES = (*spiculation.FEATURES, *margin.FEATURES, *body.FEATURES)
FEATURES = (*DEFAULT_FEATURES, *visual.FEATURES)
MEASUREMENTS = (
    body.DIAMETER,
    Feature("short_diameter_mm", "Short diameter", "size", "mm", "The width at right angles to the longest chord."),
    visual.AREA,
)

WORKING_SPACING_MM = 0.2
_FILTER_REACH_MM = 2.0
_ABRUPTNESS = 10.0
"""High enough to keep most calcifications in view."""
_OTHER_SIZES = (0.88, 1.12)
"""A tighter and a looser outline, about as far apart as two clicks' are on a vague mass."""


@dataclass(frozen=True, eq=False)
class MammoContext:
    study: Study
    method: Method[MammoSettings]
    anatomy: Anatomy | None
    given_breast: Region | None

    @cached_property
    def breast(self) -> Region | None:
        """Without its muscle."""
        return self.given_breast or (enclosed(self.anatomy.breast_outline, self.study.image) if self.anatomy else None)

    @property
    def landmarks(self) -> dict[str, Point]:
        return self.anatomy.landmarks_on(self.study.image) if self.anatomy else {}

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        raise InputError("A mammogram needs a click on the mass, or its outline.")

    def segment(self, click: Point) -> Finding:
        return Finding(outline_mass(self.study.image, click, self.method.settings), "click", click)

    def measure(self, finding: Finding, detail: bool) -> Finding:
        study = self.study
        finding = _measured(study.image, finding, detail)
        if not finding.measurements:
            return finding
        place = location.locate(study.side, [(study.view, Position.of(finding.region, study.image, self.landmarks))])
        return replace(finding, measurements={**finding.measurements, **place})

    def summarise(self, findings: Sequence[Finding], detail: bool) -> Analysis:
        image = self.study.image
        notes = _slice_notes(image, findings)
        return Analysis(self.study, tuple(findings), image, breast=self.breast, notes=notes, landmarks=self.landmarks)


def prepare(study: Study, request: Request, method: Method[MammoSettings]) -> MammoContext:
    require_mammographic_pixels(study.image)
    return MammoContext(study, method, anatomy_of(study), request.breast)


def mass_of(image: Image, region: Region) -> Mass:
    """A region of one slice, with all the tissue that its features read."""
    centre = region.centroid
    corners = np.array([(part.start, part.stop - 1) for part in region.box[:0:-1]]).T
    reach_mm = float((np.abs(corners - centre[:2]) * image.spacing_mm[:2]).max())
    reach_mm += spiculation.SURROUNDINGS_MM + _FILTER_REACH_MM
    patch = tissue_only(Patch.cut(image, centre, reach_mm, WORKING_SPACING_MM), _ABRUPTNESS)
    return Mass(patch, patch.coverage(region))


def _measured(image: Image, finding: Finding, detail: bool) -> Finding:
    """Only the image and the region are read, so a corrected outline is measured just as a click's is."""
    if not finding.region.voxel_count:
        return replace(finding, problem=NO_MASS if finding.click else "The outline is empty; paint the mass.")
    region = _largest_slice(finding.region)
    if problem := size_problem(region, image):
        return replace(finding, problem=problem)
    mass = mass_of(image, region)
    if problem := coverage_problem(mass) or content_problem(mass):
        return replace(
            finding, problem=problem, region=EMPTY_REGION if finding.click and problem == NO_MASS else finding.region
        )
    lines = Lines(mass.patch)
    sizes = zip(MEASUREMENTS, (*mass.diameters_mm, mass.area_mm2), strict=True)
    finding = replace(finding, features=_features(mass, lines), measurements={item.name: size for item, size in sizes})
    if not detail:
        return finding
    others = map(mass.scaled, _OTHER_SIZES)
    return replace(
        finding,
        variants=tuple(_features(other, lines) for other in others if not coverage_problem(other)),
        evidence=(margin.margin_stroke(mass, lines), *spiculation.spicule_strokes(mass, lines)),
    )


def _features(mass: Mass, lines: Lines) -> dict[str, float]:
    return (
        spiculation.spiculation_features(mass, lines)
        | margin.margin_features(mass, lines)
        | body.body_features(mass, lines)
        | visual.visual_features(mass)
    )


def _largest_slice(region: Region) -> Region:
    index = int(region.mask.sum(axis=(1, 2)).argmax())
    return Region.from_mask(region.mask[index], (region.corner[0] + index, *region.corner[1:]))


def _slice_notes(image: Image, findings: Sequence[Finding]) -> tuple[str, ...]:
    if image.size[2] == 1:
        return ()
    notes = (
        f"The image is a stack of {image.size[2]} slices. Slice {_largest_slice(finding.region).corner[0]} (counted"
        f" from 0), {'which was clicked' if finding.click else 'where the outline is largest'}, was scored alone."
        for finding in findings
        if finding.region.voxel_count
    )
    return tuple(dict.fromkeys(notes))
