"""Giving each lesion one finding, under one `lesion_id`, in every visit that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding
from breastcad.image import EMPTY_REGION, Region
from breastcad.imaging.morphology import grown
from breastcad.imaging.regions import union
from breastcad.imaging.voxels import corner_of, steps_per_mm
from breastcad.mri.followup.alignment import Alignment, align, centre_in
from breastcad.mri.followup.remnant import BED_MARGIN_MM, Uptake, is_new, is_unchanged, remnant_of
from breastcad.mri.followup.response import gone
from breastcad.mri.stages import MriContext
from breastcad.pipeline.driver import identified
from breastcad.pipeline.stages import Context

LEAST_OVERLAP = 0.3
"""The share of a finding that must lie in a lesion's bed, or of the lesion that it must cover."""
_NOT_SCANNED = "The place of this lesion lies outside this visit's images."


@dataclass(eq=False)
class _Visit:
    context: MriContext
    analysis: Analysis
    uptake: Uptake
    tracked: list[Finding]
    unmatched: list[Finding]

    @classmethod
    def of(cls, context: Context, analysis: Analysis) -> "_Visit":
        assert isinstance(context, MriContext)
        outlined = [each for each in analysis.findings if each.region.voxel_count]
        failed = [each for each in analysis.findings if not each.region.voxel_count]
        return cls(context, analysis, Uptake(context.contrast, analysis.breast), failed, outlined)


def track(contexts: Sequence[Context], analyses: Sequence[Analysis], detail: bool = True) -> list[Analysis]:
    """The visits, oldest first, with measured and unscored findings. An outline of the user's own is kept as it is."""
    _require_one_breast(analyses)
    visits = list(map(_Visit.of, contexts, analyses))
    alignments = [align(*pair) for pair in pairwise(analyses)]
    for (before, after), alignment in zip(pairwise(visits), alignments, strict=True):
        _carry_boxes(before, after, alignment, detail)
    for first, visit in enumerate(visits):
        backwards = [each.inverse for each in alignments[:first][::-1]]
        while visit.unmatched:
            found = visit.unmatched.pop(0)
            lesion = replace(found, lesion_id=f"{first + 1}-{found.id}")
            missed_before = _follow(lesion, visits[first::-1], backwards, detail, forwards=False)
            if missed_before or not first or _appeared(found, visits[first - 1], visit, alignments[first - 1]):
                visit.tracked.append(lesion)
                _follow(lesion, visits[first:], alignments[first:], detail, forwards=True)
            else:
                visit.tracked.append(found)  # It enhanced before, but could not be told from what lay round it.
    return [replace(visit.analysis, findings=tuple(visit.tracked)) for visit in visits]


def _require_one_breast(analyses: Sequence[Analysis]) -> None:
    if len({each.study.side for each in analyses} - {None}) > 1:
        raise InputError("One visit shows the left breast and another the right; give visits of the same breast.")
    if len({each.study.image.oriented for each in analyses}) > 1:
        raise InputError("Only some of the visits say which way they face; give the axes, or the scanner's files.")
    if any(min(each.study.image.size) == 1 for each in analyses):
        raise InputError("A single slice cannot be followed from visit to visit; give whole studies.")


def _carry_boxes(before: _Visit, after: _Visit, alignment: Alignment, detail: bool) -> None:
    """The reader's boxes for the functional tumour volume hold until they draw others."""
    old, new = before.context.request, after.context.request
    if (old.boxes or old.omitted) and not (new.boxes or new.omitted):
        boxes, omitted = (
            tuple(alignment.carry(region, before.uptake.image, after.uptake.image) for region in regions)
            for regions in (old.boxes, old.omitted)
        )
        after.context = replace(after.context, request=replace(new, boxes=boxes, omitted=omitted))
        after.unmatched = [after.context.measure(replace(each, problem=""), detail) for each in after.unmatched]


def _appeared(finding: Finding, before: _Visit, after: _Visit, alignment: Alignment) -> bool:
    return finding.origin != "search" or is_new(finding.region, before.uptake, after.uptake, alignment)


def _follow(
    lesion: Finding, visits: Sequence[_Visit], alignments: Sequence[Alignment], detail: bool, *, forwards: bool
) -> bool:
    """From the first of `visits` through the others, and whether any shows it. Forwards, a gone lesion is watched."""
    seen, seen_in, path = lesion, visits[0], []
    for visit, alignment in zip(visits[1:], alignments, strict=True):
        path.append(alignment)
        found = _in_visit(seen, seen_in, visit, Alignment.chained(path), detail)
        if found.region.voxel_count:
            seen, seen_in, path = found, visit, []
        elif not forwards:
            break
        visit.tracked.append(replace(found, lesion_id=lesion.lesion_id))
    return seen is not lesion


def _in_visit(lesion: Finding, before: _Visit, after: _Visit, alignment: Alignment, detail: bool) -> Finding:
    source, image = before.uptake.image, after.uptake.image
    carried = alignment.carry(lesion.region, source, image)
    if not carried.voxel_count:
        return Finding(EMPTY_REGION, "search", confidence=lesion.confidence, problem=_NOT_SCANNED)
    box = carried.padded_box(image, BED_MARGIN_MM)
    bed = Region.from_mask(grown(carried.within(box), steps_per_mm(image), BED_MARGIN_MM), corner_of(box))
    pieces = [each for each in after.unmatched if _shows(each.region, carried, bed)]
    after.unmatched = [each for each in after.unmatched if each not in pieces]
    if own := [each for each in pieces if each.origin != "search"]:
        if len(own) == 1:
            return own[0]
        finding = Finding(union(each.region for each in own), "outline")
    elif is_unchanged(carried, before.uptake, after.uptake, alignment):
        finding = Finding(carried, "search", confidence=lesion.confidence)
    else:
        region = remnant_of(lesion.region, before.uptake, after.uptake, alignment, [each.region for each in pieces])
        for other in after.tracked:
            region = Region.from_mask(region.mask & ~other.region.within(region.box), region.corner)
        if not region.voxel_count:
            return replace(gone(lesion), click=centre_in(alignment, lesion.region, source, image))
        finding = Finding(region, "search", confidence=max(each.confidence for each in (lesion, *pieces)))
    return identified(after.context.measure(finding, detail), after.analysis.study)


def _shows(region: Region, carried: Region, bed: Region) -> bool:
    return max(region.overlap(bed) / region.voxel_count, region.overlap(carried) / carried.voxel_count) >= LEAST_OVERLAP
