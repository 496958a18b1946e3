"""The slow part of analysing a volume. It touches no node, so it can run on a thread."""

from dataclasses import dataclass, replace

from breastcad.findings import Analysis, Finding, Progress, Request, no_progress
from breastcad.image import EMPTY_REGION, Region, Study
from breastcad.model import AnyModel
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import score_finding


def measure_in_order(modality: AnyModality, study: Study, request: Request, model: AnyModel) -> Analysis:
    """Scored but not ranked: the clicks come first, then the outlines, then what a search has found."""
    analysis = measure_study(modality, study, request, model.method)
    return replace(analysis, findings=tuple(score_finding(finding, model) for finding in analysis.findings))


def measure_outlines(
    modality: AnyModality, study: Study, request: Request, model: AnyModel, regions: tuple[Region, ...]
) -> Analysis:
    """Just these outlines, even if there are none, which would otherwise ask for a search."""
    asked = replace(request, clicks=(), outlines=regions or (EMPTY_REGION,), search=False, progress=no_progress)
    analysis = measure_in_order(modality, study, asked, model)
    return replace(analysis, findings=analysis.findings[: len(regions)])


@dataclass(frozen=True, eq=False)
class Outcome:
    job: "Job"
    findings: tuple[Finding, ...]
    """In the order of `measure_in_order`."""
    breast: Region
    notes: tuple[str, ...]
    """Those that hold for any outline in this study."""
    search_notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Job:
    modality: AnyModality
    study: Study
    request: Request
    model: AnyModel
    keys: tuple[str, ...] = ()
    """The segment of each click and then each outline of the request. Without them, all are new."""

    def run(self, progress: Progress = no_progress) -> Outcome:
        analysis = measure_in_order(self.modality, self.study, replace(self.request, progress=progress), self.model)
        breast = self.request.breast or analysis.breast or EMPTY_REGION
        # This also prepares whatever the modality keeps for a breast, so the first correction is as quick as the rest.
        notes = measure_outlines(self.modality, self.study, replace(self.request, breast=breast), self.model, ()).notes
        return Outcome(self, analysis.findings, breast, notes, tuple(n for n in analysis.notes if n not in notes))
