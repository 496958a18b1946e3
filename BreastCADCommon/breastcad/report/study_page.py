"""report.html of one examination."""

from collections.abc import Sequence
from dataclasses import dataclass

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis
from breastcad.report.backgrounds import Overview
from breastcad.report.curve import enhancement_curve
from breastcad.report.diagram import lesion_diagram
from breastcad.report.dictation import impressions
from breastcad.report.page import render
from breastcad.report.pictures import Picture, finding_pictures, marked_image, overview_at, projections
from breastcad.report.record import settings_of
from breastcad.report.rows import Entry, breast_readings, entries, notes_of, outlined, readings
from breastcad.scoring import Result, model_summary

ALWAYS_SHOWN = 3
"""A search can find dozens of vessels. Beyond this rank, only what is suspicious or the user's own gets a section."""
MOST_SHOWN = 12


@dataclass(frozen=True)
class Section:
    entry: Entry
    pictures: Sequence[Picture]
    readings: Sequence[tuple[Feature, float | str]]


def study_html(result: Result, notes: Sequence[str] = ()) -> str:
    modality, look, listed = result.modality, result.modality.presentation, entries(result)
    lesions = [each for each in impressions(result, listed) if any(map(_is_shown, each.views))]
    shown = [entry for lesion in lesions for entry in lesion.views]
    hung = sorted(result.analyses, key=_hanging) if look.as_stored else result.analyses
    flats = {each: overview_at(each, 0, look) for each in hung if each.shown.size[2] == 1}
    overviews = [marked_image(flat, each, _placed(shown, each), look) for each, flat in flats.items()]
    follow_up = modality.follow_up
    return render(
        "study.html",
        result=result,
        entries=listed,
        lesions=lesions,
        diagram=lesion_diagram(lesions),
        breasts=breast_readings(result),
        overviews=overviews + [p for each in hung for p in projections(each, outlined(shown, each), look)],
        sections=[_section(result, entry, flats.get(entry.analysis)) for entry in shown],
        declared={feature.name: feature for feature in modality.features},
        followed=[
            item for item in (*modality.measurements, *modality.features) if follow_up and item.name in follow_up.shown
        ],
        summary=model_summary(modality, result.model),
        settings=settings_of(result),
        notes=notes,
        notes_of=notes_of,
    )


def _is_shown(entry: Entry) -> bool:
    return entry.finding.origin != "search" or entry.rank <= (MOST_SHOWN if entry.is_suspicious else ALWAYS_SHOWN)


def _hanging(analysis: Analysis) -> tuple[str, bool]:
    """Like views side by side, with the right breast on the left."""
    return analysis.study.view or "", analysis.study.side != "R"


def _placed(shown: Sequence[Entry], analysis: Analysis) -> list[Entry]:
    return [e for e in shown if e.analysis is analysis and (e.finding.region.voxel_count or e.finding.click)]


def _section(result: Result, entry: Entry, flat: Overview | None) -> Section:
    pictures = finding_pictures(entry.analysis, entry.finding, result.modality.presentation, flat)
    if len(entry.finding.curve) > 1:
        pictures.append(enhancement_curve(entry.analysis.study, entry.finding))
    return Section(entry, pictures, readings(result.modality, entry.finding))
