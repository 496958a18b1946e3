"""From a CTLM study to its measured objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from breastcad.ctlm.description import describe
from breastcad.ctlm.location import BreastAxis
from breastcad.ctlm.objects import find_objects
from breastcad.ctlm.scan import Scan, prepare
from breastcad.ctlm.settings import CtlmSettings
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import EMPTY_REGION, Image, Point, Region, Study

CLICK_REACH_MM = 4.0
SMALLEST_OUTLINE_MM3 = 30.0

_OTHER_EDGES = (0.2, 0.8)  # How full a cubic voxel must be to count as inside, in place of a half.


def measure(study: Study, request: Request, settings: CtlmSettings) -> Analysis:
    """A finding for each click and each outline and then, in a search, for every other object."""
    if len(study.phases) > 1:
        raise InputError(f"A CTLM study is one volume, and this has {len(study.phases)}; give one of them.")
    image = study.image
    for click in request.clicks:
        image.require_inside(click)
    request.progress(0, "Finding the breast")
    scan = prepare(image, request.breast, settings.working_spacing_mm)
    breast = scan.pose.to_stored(scan.breast)

    request.progress(0.3, "Separating the objects")
    found = find_objects(scan, settings) if request.searches or request.clicks else []
    objects = [scan.pose.to_stored(region) for region in found]
    findings = [_clicked(click, objects, breast, image) for click in request.clicks]
    findings += [Finding(outline, "outline") for outline in request.outlines]
    if request.searches:
        findings += [
            Finding(region, "search")
            for region in objects
            if 2 * sum(region.overlap(given.region) for given in findings) < region.voxel_count
        ]

    request.progress(0.6, "Measuring the objects")
    axis = BreastAxis.of(breast, image) if image.oriented else None
    ruler = _Ruler(study, scan, axis, settings, request.detail)
    notes = tuple(_notes(scan.skin_is_guessed and request.breast is None, axis))
    return Analysis(study, tuple(map(ruler.measured, findings)), image, breast=breast, notes=notes)


@dataclass(frozen=True, eq=False)
class _Ruler:
    study: Study
    scan: Scan
    axis: BreastAxis | None
    settings: CtlmSettings
    detail: bool

    def measured(self, finding: Finding) -> Finding:
        """Found or drawn, an outline takes this one path, so an unchanged object scores the same."""
        if finding.problem:
            return finding
        image, scan, region = self.study.image, self.scan, finding.region
        volume_mm3 = region.voxel_count * image.voxel_volume_mm3
        if volume_mm3 < SMALLEST_OUTLINE_MM3:
            return replace(
                finding, problem=f"The outline is under {SMALLEST_OUTLINE_MM3:g} mm3, too small to have a shape."
            )
        posed = scan.pose.to_posed(region)
        if 2 * posed.overlap(scan.breast) < posed.voxel_count:
            return replace(finding, problem="The outline lies mostly outside the breast.")

        coverage, corner = scan.grid.coverage(posed)
        edges = (0.5, *_OTHER_EDGES) if self.detail else (0.5,)
        # Raising the edge a little keeps rounding from deciding a voxel that is exactly half full.
        outlines = [Region.from_mask(coverage > (edge + 1e-3) * coverage.max(), corner) for edge in edges]
        features, *variants = (describe(scan, outline, self.settings) for outline in outlines)

        skin_mm = scan.skin_distance_mm[outlines[0].box][outlines[0].mask].min() - scan.grid.step_mm / 2
        measurements: dict[str, float | str] = {"volume_mm3": volume_mm3, "skin_distance_mm": max(float(skin_mm), 0.0)}
        if self.study.side:
            measurements["side"] = self.study.side
        if self.axis:
            measurements |= self.axis.locate(image.to_physical(region.centroid), self.study.side)
        return replace(finding, features=features, variants=tuple(variants), measurements=measurements)


def _clicked(click: Point, objects: Sequence[Region], breast: Region, image: Image) -> Finding:
    """The nearest object, if the click is on it, just beside it, or at its centre, as in the hole of a ring."""
    gaps_mm = []
    for region in objects:
        points = np.vstack([region.points, region.centroid])
        gaps_mm.append(
            -1 if region.contains(click) else np.linalg.norm((points - click) * image.spacing_mm, axis=1).min()
        )
    if gaps_mm and min(gaps_mm) <= CLICK_REACH_MM:
        return Finding(objects[int(np.argmin(gaps_mm))], "click", click)
    where = "on no blood-rich object" if breast.contains(click) else "outside the breast"
    return Finding(
        EMPTY_REGION, "click", click, problem=f"The click is {where}; click on something bright, or outline it."
    )


def _notes(skin_is_guessed: bool, axis: BreastAxis | None) -> Iterator[str]:
    if skin_is_guessed:
        yield (
            "The tissue is as dark as the air, so the skin was guessed from the vessels and positions are rough."
            " Normal lobules may be flagged; if you can, export the study with a window that shows the tissue."
        )
    if axis is None:
        yield "The image does not say which way it faces, so there are no clock positions or depth thirds."
    elif not axis.widens_backwards:
        yield "The breast narrows towards the chest wall; check the slice order, on which the depth thirds rest."
