"""What an examination's views say together: which findings are one lesion, where it lies, and how each breast is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding
from breastcad.image import Region
from breastcad.mammo.density import density_category
from breastcad.mammo.examination import location
from breastcad.mammo.examination.location import Position, locate
from breastcad.mammo.examination.pairing import (
    Lesion,
    Sighting,
    is_one_breast,
    may_be_one_breast,
    may_be_one_examination,
    paired_by_likeness,
    paired_in_order,
)

BREAST_MEASUREMENTS = (
    Feature("breast_score", "Highest score", "breast", "", "The highest score of any finding in the breast's views."),
    Feature("breast_density", "Breast density", "breast", "", "From a, fatty, to d, extremely dense, over its views."),
    Feature("view_density", "Density of this view", "breast", "", "The estimate behind that, from about 1 to 4."),
)
NO_SIDE = "A view whose side is not known is paired with no other; give its side."
SEVERAL_EXAMINATIONS = "The views come from more than one examination, and findings are paired only within each."


def link(analyses: Sequence[Analysis]) -> Sequence[Analysis]:
    """Clicks pair in the order in which they were given, and so does one outline a view; all else by likeness."""
    views = [sightings_of(analysis) for analysis in analyses]
    outlines = [[each for each in view if each.finding.origin == "outline"] for view in views]
    if any(len(view) > 1 for view in outlines):
        # The masses of one mask come in no order that the user chose.
        clicked = paired_in_order([[each for each in view if each.finding.origin == "click"] for view in views])
        marked = paired_by_likeness(clicked, outlines, may_be_one_breast)
    else:
        marked = paired_in_order([[each for each in view if each.is_marked] for view in views])
    lesions = paired_by_likeness(marked, [[each for each in view if not each.is_marked] for view in views])
    if len(analyses) == 1 and not analyses[0].searched:
        return described(analyses)
    return described(_named(analyses, [*lesions[: len(marked)], *sorted(lesions[len(marked) :], key=_rank)]))


def link_unordered(analyses: Sequence[Analysis]) -> Sequence[Analysis]:
    """For marks whose order means nothing, as a panel's. One mark in each of two views is still one lesion."""
    views = [sightings_of(analysis) for analysis in analyses]
    used = [view for view in views if view]
    if len(used) == 2 and all(len(view) == 1 and view[0].is_marked for view in used):
        return _named(analyses, paired_in_order(used))
    return _named(analyses, paired_by_likeness([], views))


def described(analyses: Sequence[Analysis]) -> tuple[Analysis, ...]:
    """With each lesion's location and each breast's score and density, given which findings share a `lesion_id`."""
    lesions: dict[object, Lesion] = defaultdict(list)
    for sighting in (each for analysis in analyses for each in sightings_of(analysis)):
        lesions[sighting.finding.lesion_id or sighting].append(sighting)
    located = {each.finding: _located(each.finding, lesion) for lesion in lesions.values() for each in lesion}
    return tuple(
        replace(
            analysis,
            findings=tuple(located[finding] for finding in analysis.findings),
            measurements={**analysis.measurements, **_of_breast(analysis, analyses)},
            notes=_notes(analysis, analyses),
        )
        for analysis in analyses
    )


def sightings_of(analysis: Analysis) -> list[Sighting]:
    def position(region: Region) -> Position | None:
        return Position.of(region.centroid, analysis.study.image, analysis.landmarks) if region.mask.size else None

    return [Sighting(each, analysis.study, position(each.region)) for each in analysis.findings]


def _rank(lesion: Lesion) -> float:
    return -max(
        (each.finding.confidence * each.finding.score.value for each in lesion if each.finding.score), default=0
    )


def _named(analyses: Sequence[Analysis], lesions: Sequence[Lesion]) -> list[Analysis]:
    named = {
        each.finding: replace(each.finding, lesion_id=str(number), lesion=f"Lesion {number}")
        for number, lesion in enumerate(lesions, start=1)
        for each in lesion
    }
    return [replace(analysis, findings=tuple(named[each] for each in analysis.findings)) for analysis in analyses]


def _located(finding: Finding, lesion: Lesion) -> Finding:
    if not finding.measurements:
        return finding
    replaced = {each.name for each in location.MEASUREMENTS}
    kept = {name: value for name, value in finding.measurements.items() if name not in replaced}
    side = next((each.study.side for each in lesion if each.study.side), None)
    return replace(finding, measurements=kept | locate(side, [(each.study.view, each.position) for each in lesion]))


def _of_breast(analysis: Analysis, analyses: Sequence[Analysis]) -> dict[str, float | str]:
    views = [each for each in analyses if is_one_breast(analysis.study, each.study)]
    summary: dict[str, float | str] = {}
    if scores := [finding.score.value for each in views for finding in each.findings if finding.score]:
        summary["breast_score"] = max(scores)
    if densities := [float(each.measurements["view_density"]) for each in views if "view_density" in each.measurements]:
        summary["breast_density"] = density_category(fmean(densities))
    return summary


def _notes(analysis: Analysis, analyses: Sequence[Analysis]) -> tuple[str, ...]:
    notes = list(analysis.notes)
    if len(analyses) > 1 and analysis.searched and not analysis.study.side:
        notes.append(NO_SIDE)
    if not all(may_be_one_examination(analysis.study, other.study) for other in analyses):
        notes.append(SEVERAL_EXAMINATIONS)
    return tuple(dict.fromkeys(notes))
