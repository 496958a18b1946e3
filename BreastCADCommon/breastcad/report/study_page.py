"""report.html of one study."""

from collections.abc import Sequence
from dataclasses import dataclass

from breastcad.features.declaration import Feature
from breastcad.pipeline.modality import Presentation
from breastcad.report.curve import enhancement_curve
from breastcad.report.page import render
from breastcad.report.pictures import Picture, finding_pictures, projections
from breastcad.report.record import settings_of
from breastcad.report.rows import Entry, entries, outlined, readings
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
    modality, look = result.modality, result.modality.presentation
    listed = entries(result)
    shown = [entry for entry in listed if _is_shown(entry)]
    return render(
        "study.html",
        result=result,
        entries=listed,
        sections=[Section(entry, _pictures(entry, look), readings(modality, entry.finding)) for entry in shown],
        projections=[p for analysis in result.analyses for p in projections(analysis, outlined(shown, analysis), look)],
        fused=_fused_lesions(result, listed),
        declared={feature.name: feature for feature in modality.features},
        summary=model_summary(modality, result.model),
        settings=settings_of(result),
        notes=notes,
    )


def _is_shown(entry: Entry) -> bool:
    finding = entry.finding
    suspicious = finding.score is not None and finding.score.suspicious
    return finding.origin != "search" or entry.rank <= (MOST_SHOWN if suspicious else ALWAYS_SHOWN)


def _pictures(entry: Entry, look: Presentation) -> list[Picture]:
    pictures = finding_pictures(entry.analysis, entry.finding, look)
    if len(entry.finding.curve) > 1:
        pictures.append(enhancement_curve(entry.analysis.study, entry.finding))
    return pictures


def _fused_lesions(result: Result, listed: Sequence[Entry]) -> dict[str, tuple[float, int]]:
    """The fused score and the number of scored views of each lesion that shows in several."""
    return {
        entry.name: (entry.fused_score, sum(view.score is not None for view in views))
        for entry in listed
        if entry.fused_score is not None and len(views := result.views_of(entry.finding)) > 1
    }
