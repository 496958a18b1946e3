"""The one path from a study to measured findings: phases, breast, outlines, features, location."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from breastcad.findings import Analysis, Finding, Progress, Request, part_of
from breastcad.image import EMPTY_REGION, Image, Point, Region, Study
from breastcad.imaging.orientation import Reorientation
from breastcad.mri.breast import Breasts, breasts_by_chest_wall, breasts_by_network
from breastcad.mri.detection import detect
from breastcad.mri.kinetics import curve_map, kinetics_notes
from breastcad.mri.landmarks import Landmarks
from breastcad.mri.lesion import LesionReader
from breastcad.mri.measurements import behind_wall_mm, location_of
from breastcad.mri.methods import NETWORKS
from breastcad.mri.motion import correct_motion
from breastcad.mri.outline import is_enhancing_mass, outline_mass
from breastcad.mri.overview import breast_measurements
from breastcad.mri.parenchyma import Parenchyma
from breastcad.mri.phases import Contrast, Phases, choose_phases
from breastcad.mri.search import outlined
from breastcad.mri.settings import MriSettings
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

IN_CHEST_MM = 20.0
"""A click this far behind the chest wall is on the heart, lung or liver, even if the wall is somewhat misplaced."""
_NOTHING_THERE = "Nothing at this point enhances more than its surroundings; click inside a lesion."
_NO_BREAST = "No breast was found against air, so the whole image was searched."
_BRIGHT_FAT = "Fat is not suppressed and there is no pre-contrast phase, so the search is likely to miss lesions."
_IN_CHEST = "This point lies behind the chest wall; click in the breast, or correct the breast's outline."


@dataclass(frozen=True, eq=False)
class MriContext:
    study: Study
    request: Request
    method: Method[MriSettings]
    phases: Phases
    breasts: Breasts | None
    landmarks: Landmarks | None
    """None unless the file's directions can be trusted to give a location."""
    notes: tuple[str, ...]

    @property
    def contrast(self) -> Contrast:
        return self.phases.contrast(self.study)

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        progress(0, "Looking for enhancing lesions")
        detections = detect(self.contrast, self.breasts, _weights(self.method, "detector"))
        return outlined(detections, self.contrast, self.method.settings.outliner, known, part_of(progress, 0.6, 1))

    def segment(self, click: Point) -> Finding:
        region = outline_mass(self.contrast, click, self.method.settings.outliner)
        return _at_click(click, region, self.contrast, self.landmarks)

    def measure(self, finding: Finding, detail: bool) -> Finding:
        finding = LesionReader(self.study, self.phases, self.request, self.method).describe(finding, detail)
        return _located(finding, self.study, self.landmarks)

    def summarise(self, findings: Sequence[Finding], detail: bool, searched: bool = False) -> Analysis:
        study, phases = self.study, self.phases
        regions = [each.region for each in findings if "worst_curve" in each.measurements]
        return Analysis(
            study,
            tuple(findings),
            self.contrast.image,
            phases.early,
            self.breasts.region if self.breasts else None,
            (curve_map(study, phases, regions),) if detail and regions else (),
            self.notes,
            self._search_notes,
            measurements=breast_measurements(findings, study, self._parenchyma, self.landmarks),
        )

    @property
    def _search_notes(self) -> tuple[str, ...]:
        if self.breasts is None:
            return (_NO_BREAST,)
        if self.phases.pre is None and not self.breasts.fat_suppressed:
            return (_BRIGHT_FAT,)
        return ()

    @cached_property
    def _parenchyma(self) -> Parenchyma | None:
        if self.breasts is None:
            return None
        return Parenchyma.of(self.study, self.phases, self.breasts.region, fat_suppressed=self.breasts.fat_suppressed)


def prepare(study: Study, request: Request, method: Method[MriSettings]) -> MriContext:
    study.image.require_spacing()
    phases = choose_phases(study, request.phases)
    image = phases.contrast(study).image
    request.progress(0, "Finding the breast")
    breasts = _breasts(image, request.breast, method)
    breast = breasts.region if breasts else None
    request.progress(0.5, "Finding the nipples and the chest wall")
    landmarks = Landmarks.of(breasts.region, image, breasts.facing) if breasts and image.oriented else None
    notes = kinetics_notes(study, phases)
    if landmarks and breasts and breasts.facing != Reorientation.to_patient(image):
        notes.append("The breast does not face forwards as the file's directions have it, so no location is given.")
        landmarks = None
    if request.correct_motion:
        study = correct_motion(study, phases.early, part_of(request.progress, 0.6, 1), breast)
    return MriContext(study, request, method, phases, breasts, landmarks, tuple(notes))


def _breasts(image: Image, drawn: Region | None, method: Method[MriSettings]) -> Breasts | None:
    """As the method finds them, but with the outline that the user has drawn. An empty one says that there is none."""
    if drawn and not drawn.voxel_count:
        return None
    if method.settings.chest_wall == "network":
        found = breasts_by_network(image, _weights(method, "breast"))
    else:
        found = breasts_by_chest_wall(image, method.settings.chest_wall)
    if drawn is None:
        return found
    return replace(found, region=drawn) if found else Breasts(drawn, Reorientation.to_patient(image), True)


def _weights(method: Method[MriSettings], role: str) -> str:
    """The papers' methods and older models name no networks, and use the shipped ones."""
    return (NETWORKS | method.networks)[role]


def _located(finding: Finding, study: Study, landmarks: Landmarks | None) -> Finding:
    if landmarks is None or not finding.region.voxel_count:
        return finding
    return replace(finding, measurements={**location_of(finding.region, study, landmarks), **finding.measurements})


def _at_click(click: Point, region: Region, contrast: Contrast, landmarks: Landmarks | None) -> Finding:
    if not is_enhancing_mass(region, click, contrast):
        problem = _NOTHING_THERE
    elif landmarks and behind_wall_mm(click, contrast.image, landmarks) > IN_CHEST_MM:
        problem = _IN_CHEST
    else:
        return Finding(region, "click", click)
    return Finding(EMPTY_REGION, "click", click, problem=problem)
