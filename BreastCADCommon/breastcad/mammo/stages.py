"""The stages on one mammographic view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Progress, Request
from breastcad.image import Image, Point, Region, Study
from breastcad.mammo.anatomy import Anatomy, anatomy_of, enclosed
from breastcad.mammo.density import density_category
from breastcad.mammo.detection import Scan, find_masses, scan_breast
from breastcad.mammo.examination import location
from breastcad.mammo.examination.location import Position
from breastcad.mammo.masses import Masses, largest_slice
from breastcad.mammo.refusals import require_mammographic_pixels
from breastcad.mammo.settings import MammoSettings
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

ONLY_MASSES = "Calcifications are not searched for, and no mark does not mean no cancer."
NO_WHOLE_BREAST = "The image is not of one whole breast, so all of it was searched, with no location or density."
_NIPPLE_RADIUS_MM, _NIPPLE_DEPTH_MM = 9.0, 4.0
"""What is centred this near to the nipple's base, and no deeper, is the nipple."""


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

    @cached_property
    def masses(self) -> Masses:
        return Masses(self.study.image, self.method)

    @cached_property
    def scan(self) -> Scan:
        return scan_breast(self.study.image, self.anatomy, self.method)

    @property
    def landmarks(self) -> dict[str, Point]:
        return self.anatomy.landmarks_on(self.study.image) if self.anatomy else {}

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        if self.study.image.size[2] > 1:
            raise InputError("A stack of slices cannot be searched; click the mass, or give its outline.")
        return [each for each in find_masses(self.masses, self.scan, known, progress) if self._may_be_mass(each.point)]

    def segment(self, click: Point) -> Finding:
        return self.masses.segment(click)

    def measure(self, finding: Finding, detail: bool) -> Finding:
        study = self.study
        finding = self.masses.measure(finding, detail)
        if not finding.measurements:
            return finding
        place = location.locate(
            study.side, [(study.view, Position.of(finding.region.centroid, study.image, self.landmarks))]
        )
        return replace(finding, measurements={**finding.measurements, **place})

    def summarise(self, findings: Sequence[Finding], detail: bool, searched: bool = False) -> Analysis:
        image, measurements = self.study.image, dict[str, float | str]()
        if self.anatomy and searched:  # Density takes a run of the detector, which a click alone is spared.
            measurements = {"breast_density": density_category(self.scan.density), "view_density": self.scan.density}
        return Analysis(
            self.study,
            tuple(findings),
            image,
            breast=self.breast,
            notes=_slice_notes(image, findings),
            search_notes=(ONLY_MASSES,) if self.anatomy else (NO_WHOLE_BREAST, ONLY_MASSES),
            measurements=measurements,
            landmarks=self.landmarks,
        )

    def _may_be_mass(self, point: Point) -> bool:
        if self.given_breast and not self.given_breast.contains(point):
            return False
        at = Position.of(point, self.study.image, self.landmarks)
        return not at or at.nipple_distance_mm > _NIPPLE_RADIUS_MM or at.depth_mm > _NIPPLE_DEPTH_MM


def prepare(study: Study, request: Request, method: Method[MammoSettings]) -> MammoContext:
    require_mammographic_pixels(study.image)
    return MammoContext(study, method, anatomy_of(study), request.breast)


def _slice_notes(image: Image, findings: Sequence[Finding]) -> tuple[str, ...]:
    if image.size[2] == 1:
        return ()
    notes = (
        f"The image is a stack of {image.size[2]} slices. Slice {largest_slice(finding.region).corner[0]} (counted"
        f" from 0), {'which was clicked' if finding.click else 'where the outline is largest'}, was scored alone."
        for finding in findings
        if finding.region.voxel_count
    )
    return tuple(dict.fromkeys(notes))
