"""The one driver of the stages, for scoring, training and the panels alike."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from breastcad.findings import Analysis, Finding, Progress, Request, no_progress, part_of
from breastcad.image import Region, Study
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality
from breastcad.pipeline.stages import Context

SAME_LESION = 0.5
"""Two outlines that share this much of the smaller one show one lesion."""
_PREPARED = 0.35
"""The share of the work that is done once the context is."""


def measure_study(modality: Modality[S], study: Study, request: Request, method: Method[S]) -> Analysis:
    context = prepare(modality, study, replace(request, progress=part_of(request.progress, 0, _PREPARED)), method)
    return examine(context, study, request)


def examine(context: Context, study: Study, request: Request) -> Analysis:
    """Unscored findings: the clicks', then the outlines', then those of a search."""
    findings = [context.segment(click) for click in request.clicks]
    findings += [Finding(outline, "outline") for outline in request.outlines]
    findings = [each if each.problem else context.measure(each, request.detail) for each in findings]
    if request.searches:
        known = [finding.region for finding in findings]
        findings += search(context, known, part_of(request.progress, _PREPARED, 1), request.detail)
    analysis = context.summarise([identified(finding, study) for finding in findings], request.detail, request.searches)
    if request.searches:
        return replace(analysis, searched=True, notes=analysis.notes + analysis.search_notes)
    return analysis


def prepare(modality: Modality[S], study: Study, request: Request, method: Method[S]) -> Context:
    for click in request.clicks:
        study.image.require_inside(click)
    return modality.prepare(*modality.confirm(study, request), method)


def search(
    context: Context, known: Sequence[Region], progress: Progress = no_progress, detail: bool = True
) -> list[Finding]:
    """The measured findings beside the `known` outlines. A candidate that cannot be measured is no finding."""
    candidates = context.detect(known, part_of(progress, 0, 0.6))
    taken = [region for region in known if region.voxel_count]
    findings = []
    for index, candidate in enumerate(candidates):
        progress(0.6 + 0.4 * index / len(candidates), "Measuring")
        region = candidate.region or context.segment(candidate.point).region
        if not region.voxel_count or (not candidate.region and any(same_lesion(region, other) for other in taken)):
            continue
        finding = context.measure(Finding(region, "search", confidence=candidate.confidence), detail)
        if finding.features:
            findings.append(finding)
            taken.append(region)
    return findings


def identified(finding: Finding, study: Study) -> Finding:
    """With an ID that the same click or outline gets in every run, whatever else is asked for beside it."""
    region = finding.region
    made_from = repr((study.side, study.view, study.image.size, finding.click, region.corner, region.mask.shape))
    return replace(finding, id=hashlib.sha256(made_from.encode() + region.mask.tobytes()).hexdigest()[:12])


def same_lesion(one: Region, other: Region) -> bool:
    return one.overlap(other) > SAME_LESION * min(one.voxel_count, other.voxel_count)
