"""One case, measured and set against what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from breastcad.cases import Case, Source, Truth
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Image, Point, Region, as_point
from breastcad.io import read_mask
from breastcad.learning.statistics import Overlap, box_iou, overlap, region_box
from breastcad.pipeline.modality import AnyModality

SMALLEST_SHARED_PART = 0.25
"""Of a finding or of the reference, whichever is smaller. A vessel that only touches a lesion is not the lesion."""
POSITION_TOLERANCE_MM = 5.0
MISSED = "The search missed the lesion."


@dataclass(frozen=True, slots=True)
class Observed:
    """A finding without its pixels. One with no `values` stands for a lesion that was missed, or a failed case."""

    marked: bool
    """Whether this is the lesion that the case's label speaks of, rather than something else that a search found."""
    values: tuple[float | None, ...] = ()
    """One for each of the modality's features."""
    problem: str = ""
    index: int | None = None
    """Its place among the analysis's findings, before they are ranked."""
    confidence: float = 1.0
    centroid: Point | None = None
    box_iou: float | None = None
    overlap: Overlap | None = None
    sizes: tuple[float, float] | None = None
    """The area or volume of the outline and of the reference, in mm2 or mm3."""
    searched: bool = False
    """Whether a search found or missed it. That it has no score is then a result, and no fault of its case."""

    @property
    def missed(self) -> bool:
        return self.searched and self.index is None


@dataclass(frozen=True, slots=True)
class Observation:
    findings: tuple[Observed, ...]
    view: str = ""
    searched: bool = False
    failed: bool = False
    images: tuple[str, ...] = ()
    """The digest of each of the study's phases."""

    @classmethod
    def failure(cls, case: Case, problem: str) -> "Observation":
        return cls((Observed(marked=True, problem=problem),), case.source.view or "", failed=True)


def observe(
    modality: AnyModality, analysis: Analysis, request: Request, cases: Sequence[Case], pointed: Sequence[Case] = ()
) -> list[Observation]:
    """An observation for each of the rows that share a study. Findings that no row marks go to the first row.

    `pointed` are other rows, with a click or a mask on the same image. A search leaves their lesions to them.
    """
    image, view = analysis.study.image, analysis.study.view or ""
    # Data sets give a study with no lesion an empty mask.
    references = [each if (each := read_reference(case, image)) and each.voxel_count else None for case in cases]
    located = [
        bool(case.truth.position or case.truth.box or reference)
        for case, reference in zip(cases, references, strict=True)
    ]
    marks = [
        _marked(analysis.findings, image, case.truth, reference)
        if request.searches
        else [*range(len(analysis.findings))]
        for case, reference in zip(cases, references, strict=True)
    ]
    if request.searches and any(case.truth.malignant and not known for case, known in zip(cases, located, strict=True)):
        problem = (
            "It is malignant, but nothing says where; give its lesion_x, lesion_y, lesion_z, box or reference_mask."
        )
        return [Observation.failure(case, problem) for case in cases]

    observed = [_observed(modality, finding, index) for index, finding in enumerate(analysis.findings)]
    taken = [*marks, *(_pointed_at(analysis.findings, image, case.source) for case in pointed)]
    unmarked = [each for each in observed if not any(each.index in indices for indices in taken)]
    observations: list[Observation] = []
    for case, reference, known, indices in zip(cases, references, located, marks, strict=True):
        own = [_compared(observed[at], analysis.findings[at].region, image, case.truth, reference) for at in indices]
        if not own and known:
            own = [Observed(marked=True, problem=MISSED, searched=True)]
        observations.append(Observation((*own, *(() if observations else unmarked)), view, request.searches))
    return observations


def read_reference(case: Case, image: Image) -> Region | None:
    """A row's segment is that of its mask or, if it has none, of its reference."""
    path, source = case.truth.reference_mask, case.source
    return read_mask(path, image, None if source.mask else source.segment, source=source) if path else None


def is_the_lesion(region: Region, reference: Region) -> bool:
    return region.overlap(reference) >= SMALLEST_SHARED_PART * max(min(region.voxel_count, reference.voxel_count), 1)


def _pointed_at(findings: Sequence[Finding], image: Image, source: Source) -> list[int]:
    outline = read_mask(source.mask, image, source.segment, source=source) if source.mask else None
    return _marked(findings, image, Truth(position=as_point(source.click) if source.click else None), outline)


def _marked(findings: Sequence[Finding], image: Image, truth: Truth, reference: Region | None) -> list[int]:
    """Which findings are the true lesion."""
    regions = {index: finding.region for index, finding in enumerate(findings) if finding.region.voxel_count}
    boxed = [index for index, region in regions.items() if truth.box and _holds(truth.box, region.centroid)]
    if reference:
        return [index for index, region in regions.items() if index in boxed or is_the_lesion(region, reference)]
    if boxed or truth.position is None:
        return boxed
    image.require_inside(truth.position)
    distances = {index: _distance_mm(truth.position, region, image) for index, region in regions.items()}
    near = [index for index in regions if distances[index] <= POSITION_TOLERANCE_MM]
    return [min(near, key=distances.__getitem__)] if near else []


def _holds(box: Sequence[float], point: Point) -> bool:
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def _distance_mm(point: Point, region: Region, image: Image) -> float:
    """A point may lie in the hole of a ring, but not outside a finding's box."""
    if not all(part.start - 1 <= value <= part.stop for part, value in zip(region.box, point[::-1], strict=True)):
        return np.inf
    offsets = region.points - point
    return float(np.linalg.norm(offsets * image.spacing_mm, axis=1).min())


def _observed(modality: AnyModality, finding: Finding, index: int) -> Observed:
    scorable = modality.features if finding.features and not finding.problem else ()
    values = (finding.features.get(feature.name) for feature in scorable)
    return Observed(
        marked=False,
        values=tuple(None if value is None else float(value) for value in values),
        problem=finding.problem,
        index=index,
        searched=finding.origin == "search",
        confidence=float(finding.confidence),
        centroid=finding.region.centroid if finding.region.voxel_count else None,
    )


def _compared(observed: Observed, region: Region, image: Image, truth: Truth, reference: Region | None) -> Observed:
    observed = replace(observed, marked=True, box_iou=box_iou(region_box(region), truth.box) if truth.box else None)
    if not reference:
        return observed
    unit = image.voxel_volume_mm3 / (image.spacing_mm[2] if image.size[2] == 1 else 1)
    sizes = (region.voxel_count * unit, reference.voxel_count * unit)
    return replace(observed, overlap=overlap(region, reference), sizes=sizes)
