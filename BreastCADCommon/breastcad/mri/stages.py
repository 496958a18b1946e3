"""The one path from a study to measured findings: phases, breast, outlines, features, location."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from breastcad.findings import Analysis, Finding, Progress, Request, part_of
from breastcad.image import EMPTY_REGION, Point, Region, Study
from breastcad.imaging.orientation import Reorientation
from breastcad.mri.body import Body, find_body
from breastcad.mri.breast import find_breast
from breastcad.mri.detection import search
from breastcad.mri.kinetics import curve_map, kinetics_notes
from breastcad.mri.landmarks import Landmarks
from breastcad.mri.lesion import LesionReader
from breastcad.mri.measurements import behind_wall_mm, location_of
from breastcad.mri.outline import is_enhancing_mass, outline_mass
from breastcad.mri.overview import breast_measurements
from breastcad.mri.parenchyma import Parenchyma
from breastcad.mri.phases import Contrast, Phases, choose_phases
from breastcad.mri.settings import MriSettings
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

IN_CHEST_MM = 20.0
"""A click this far behind the chest wall is on the heart, lung or liver, even if the wall is somewhat misplaced."""
_NOTHING_THERE = "Nothing at this point enhances more than its surroundings; click inside a lesion."
_IN_CHEST = "This point lies behind the chest wall; click in the breast, or correct the breast's outline."


@dataclass(frozen=True, eq=False)
class MriContext:
    study: Study
    request: Request
    method: Method[MriSettings]
    phases: Phases
    breast: Region | None
    landmarks: Landmarks | None
    anatomy: Landmarks | None
    """The landmarks, if the file's directions can be trusted to give a location."""
    fat_suppressed: bool
    notes: tuple[str, ...]
    search_notes: tuple[str, ...]

    @property
    def contrast(self) -> Contrast:
        return self.phases.contrast(self.study)

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        area = self.breast or Region(np.ones(self.study.image.array.shape, dtype=bool))
        found = search(self.contrast, area, self.landmarks, self._outline, known, progress)
        return [Candidate(region.centroid, confidence, region) for region, confidence in found]

    def segment(self, click: Point) -> Finding:
        return _at_click(click, self._outline(click), self.contrast, self.anatomy)

    def measure(self, finding: Finding, detail: bool) -> Finding:
        finding = LesionReader(self.study, self.phases, self.request, self.method).describe(finding, detail)
        return _located(finding, self.study, self.anatomy)

    def summarise(self, findings: Sequence[Finding], detail: bool) -> Analysis:
        study, phases = self.study, self.phases
        regions = [each.region for each in findings if "worst_curve" in each.measurements]
        return Analysis(
            study,
            tuple(findings),
            self.contrast.image,
            phases.early,
            self.breast,
            (curve_map(study, phases, regions),) if detail and regions else (),
            self.notes,
            self.search_notes,
            measurements=breast_measurements(findings, study, self._parenchyma, self.anatomy),
        )

    @cached_property
    def _parenchyma(self) -> Parenchyma | None:
        return self.breast and Parenchyma.of(self.study, self.phases, self.breast, fat_suppressed=self.fat_suppressed)

    def _outline(self, point: Point) -> Region:
        return outline_mass(self.contrast, point, self.method.settings.outliner)


def prepare(study: Study, request: Request, method: Method[MriSettings]) -> MriContext:
    study.image.require_spacing()
    phases = choose_phases(study, request.phases)
    notes = kinetics_notes(study, phases)
    if request.correct_motion and len(study.phases) > 1:
        from breastcad.mri.motion import correct_motion

        study = correct_motion(study, phases.early, part_of(request.progress, 0, 0.7))
    image = phases.contrast(study).image

    request.progress(0.7, "Finding the breast")
    body = find_body(image)
    request.progress(0.8, "Finding the chest wall")
    breast = request.breast or (body and find_breast(body, image, method.settings.chest_wall))
    breast = breast if breast and breast.voxel_count else None
    stated = Reorientation.to_patient(image)
    facing = body.orientation if body and breast else stated
    landmarks = Landmarks.of(breast, image, facing) if breast else None
    anatomy = landmarks if image.oriented else None
    if anatomy and facing != stated:
        notes.append("The breast does not face forwards as the file's directions have it, so no location is given.")
        anatomy = None
    search_notes = tuple(_search_notes(body, breast, phases))
    suppressed = body is None or body.fat_suppressed
    return MriContext(
        study, request, method, phases, breast, landmarks, anatomy, suppressed, tuple(notes), search_notes
    )


def _located(finding: Finding, study: Study, anatomy: Landmarks | None) -> Finding:
    if anatomy is None or not finding.region.voxel_count:
        return finding
    return replace(finding, measurements={**location_of(finding.region, study, anatomy), **finding.measurements})


def _at_click(click: Point, region: Region, contrast: Contrast, anatomy: Landmarks | None) -> Finding:
    if not is_enhancing_mass(region, click, contrast):
        problem = _NOTHING_THERE
    elif anatomy and behind_wall_mm(click, contrast.image, anatomy) > IN_CHEST_MM:
        problem = _IN_CHEST
    else:
        return Finding(region, "click", click)
    return Finding(EMPTY_REGION, "click", click, problem=problem)


def _search_notes(body: Body | None, breast: Region | None, phases: Phases) -> list[str]:
    if breast is None:
        return ["No breast was found against air, so the whole image was searched."]
    if body and phases.pre is None and not body.fat_suppressed:
        return ["Fat is not suppressed and there is no pre-contrast phase, so the search is likely to miss lesions."]
    return []
