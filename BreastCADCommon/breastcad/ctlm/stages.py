"""From a CTLM study to its measured objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from breastcad.ctlm import network
from breastcad.ctlm.description import describe
from breastcad.ctlm.detection import confidence_without_tissue
from breastcad.ctlm.location import BreastAxis
from breastcad.ctlm.objects import find_objects
from breastcad.ctlm.settings import CtlmSettings
from breastcad.ctlm.volume import Volume
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Progress, Request
from breastcad.image import EMPTY_REGION, Point, Region, Study
from breastcad.pipeline.method import Method
from breastcad.pipeline.stages import Candidate

CLICK_REACH_MM = 4.0
SMALLEST_OUTLINE_MM3 = 30.0

_OTHER_EDGES = (0.2, 0.8)  # How full a cubic voxel must be to count as inside, in place of a half.


@dataclass(frozen=True, eq=False)
class CtlmContext:
    study: Study
    method: Method[CtlmSettings]
    volume: Volume
    breast: Region
    axis: BreastAxis | None

    @cached_property
    def objects(self) -> list[Region]:
        return [self.volume.to_stored(region) for region in find_objects(self.volume, self.method)]

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        """Every object is a candidate: it is the score that tells angiogenesis from a vessel."""
        progress(0, "Separating the objects")
        others = (region for region in self.objects if 2 * sum(map(region.overlap, known)) < region.voxel_count)
        return [Candidate(region.centroid, self._confidence(region), region) for region in others]

    def segment(self, click: Point) -> Finding:
        """The nearest object, if the click is on it, just beside it, or at its centre, as in the hole of a ring."""
        gaps_mm = [self._gap_mm(click, region) for region in self.objects]
        if gaps_mm and min(gaps_mm) <= CLICK_REACH_MM:
            return Finding(self.objects[int(np.argmin(gaps_mm))], "click", click)
        where = "on no blood-rich object" if self.breast.contains(click) else "outside the breast"
        problem = f"The click is {where}; click on something bright, or outline it."
        return Finding(EMPTY_REGION, "click", click, problem=problem)

    def measure(self, finding: Finding, detail: bool) -> Finding:
        image, volume, region = self.study.image, self.volume, finding.region
        volume_mm3 = region.voxel_count * image.voxel_volume_mm3
        if volume_mm3 < SMALLEST_OUTLINE_MM3:
            problem = f"The outline is under {SMALLEST_OUTLINE_MM3:g} mm3, too small to have a shape."
            return replace(finding, problem=problem)
        if 2 * region.overlap(self.breast) < region.voxel_count:
            return replace(finding, problem="The outline lies mostly outside the breast.")

        coverage, corner = volume.grid.coverage(volume.orientation.region(region, image))
        edges = (0.5, *_OTHER_EDGES) if detail else (0.5,)
        # Raising the edge a little keeps rounding from deciding a voxel that is exactly half full.
        outlines = [Region.from_mask(coverage > (edge + 1e-3) * coverage.max(), corner) for edge in edges]
        features, *variants = (describe(volume, outline, self.method.settings) for outline in outlines)

        skin_mm = volume.skin_distance_mm[outlines[0].box][outlines[0].mask].min() - volume.grid.step_mm / 2
        measurements: dict[str, float | str] = {"volume_mm3": volume_mm3, "skin_distance_mm": max(float(skin_mm), 0.0)}
        if self.study.side:
            measurements["side"] = self.study.side
        if self.axis:
            measurements |= self.axis.locate(image.to_physical(region.centroid), self.study.side)
        return replace(finding, features=features, variants=tuple(variants), measurements=measurements)

    def summarise(self, findings: Sequence[Finding], detail: bool, searched: bool = False) -> Analysis:
        return Analysis(self.study, tuple(findings), self.study.image, breast=self.breast, notes=tuple(self._notes()))

    def _confidence(self, region: Region) -> float:
        volume = self.volume
        if not (volume.blacked_out and self.method.recipe.least_confidence):
            return 1.0
        coverage, corner = volume.grid.coverage(volume.orientation.region(region, self.study.image))
        inside = Region.from_mask(coverage > 0.5 * coverage.max(), corner)
        return confidence_without_tissue(volume.log_odds[inside.box][inside.mask])

    def _gap_mm(self, click: Point, region: Region) -> float:
        offsets_mm = (np.vstack([region.points, region.centroid]) - click) * self.study.image.spacing_mm
        return -1 if region.contains(click) else float(np.linalg.norm(offsets_mm, axis=1).min())

    def _notes(self) -> Iterator[str]:
        if self.volume.blacked_out:
            yield "The window blacks out the tissue, so a faint lesion may not be flagged."
        if self.volume.skin_is_guessed:
            yield "The skin was guessed from the vessels, so positions are rough."
        if self.axis is None:
            yield "The image does not say which way it faces, so there are no clock positions or depth thirds."
        elif not self.axis.widens_backwards:
            yield "The breast narrows towards the chest wall; check the slice order, on which the depth thirds rest."


def prepare(study: Study, request: Request, method: Method[CtlmSettings]) -> CtlmContext:
    if len(study.phases) > 1:
        raise InputError(f"A CTLM study is one volume, and this has {len(study.phases)}; give one of them.")
    request.progress(0, "Finding the breast")
    image, weights = study.image, method.networks.get(network.ROLE, network.FIRST_WEIGHTS)
    volume = Volume.of(image, request.breast, method.settings.working_spacing_mm, weights)
    breast = volume.to_stored(volume.breast)
    return CtlmContext(study, method, volume, breast, BreastAxis.of(breast, image) if image.oriented else None)
