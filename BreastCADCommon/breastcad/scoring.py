"""From a study to ranked, scored findings, and the fusion of several views."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Study
from breastcad.method import S
from breastcad.modality import AnyModality, Modality
from breastcad.model import AnyModel, Model, UnscorableError

Fusion = Literal["mean", "minimum", "maximum"]
FUSIONS: dict[Fusion, Callable[[list[float]], float]] = {"mean": fmean, "minimum": min, "maximum": max}


def analyse(modality: Modality[S], study: Study, request: Request, model: Model[S]) -> Analysis:
    return score_analysis(modality.measure(study, request, model.method.settings), model)


def score_analysis(analysis: Analysis, model: AnyModel) -> Analysis:
    """Score every finding, and put the most suspicious first."""
    scored = [score_finding(finding, model, analysis.study.view) for finding in analysis.findings]
    return replace(analysis, findings=ranked(scored))


def score_finding(finding: Finding, model: AnyModel, view: str | None = None) -> Finding:
    """The finding with its score, or with the reason why it has none."""
    if not finding.features:
        return finding
    try:
        return replace(finding, score=model.score(finding.features, view, finding.variants), problem="")
    except UnscorableError as error:
        return replace(finding, score=None, problem=str(error))


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """By confidence times score, with unscored findings last."""
    return tuple(sorted(findings, key=lambda each: -each.confidence * each.score.value if each.score else 1.0))


def fuse(scores: Iterable[float], fusion: Fusion = "mean") -> float | None:
    """One score from those of a lesion's scored views."""
    values = list(scores)
    return FUSIONS[fusion](values) if values else None


def model_summary(modality: AnyModality, model: AnyModel) -> str:
    """What every score is shown with: what its model was trained on, and what it ignores."""
    card = model.card
    used = {group for view in model.views.values() for group in view.groups}
    ignored = [group for group in dict.fromkeys(feature.group for feature in modality.features) if group not in used]
    people = "simulated studies" if card.simulated else "patients"
    summary = f"Trained on {card.findings:,} findings from {card.patients:,} {people}: {card.data}."
    return f"{summary} This score ignores {', '.join(ignored)}." if ignored else summary


@dataclass(frozen=True, eq=False)
class Result:
    """All that is reported for one patient's study: one analysis, or one for each mammographic view."""

    modality: AnyModality
    model: AnyModel
    analyses: tuple[Analysis, ...]
    fusion: Fusion = "mean"

    def views_of(self, finding: Finding) -> tuple[Finding, ...]:
        """The findings, this one among them, that show the same lesion."""
        if not finding.lesion:
            return (finding,)
        return tuple(each for analysis in self.analyses for each in analysis.findings if each.lesion == finding.lesion)

    def fused_score(self, finding: Finding) -> float | None:
        return fuse((each.score.value for each in self.views_of(finding) if each.score), self.fusion)


def analyse_views(
    modality: Modality[S], views: Sequence[tuple[Study, Request]], model: Model[S], fusion: Fusion = "mean"
) -> Result:
    """Analyse one study, or several views in which the first click or outline of each is one lesion, and so on."""
    analyses = [modality.measure(study, request, model.method.settings) for study, request in views]
    if len(analyses) > 1:
        analyses = [replace(analysis, findings=_named_in_order(analysis.findings)) for analysis in analyses]
    return Result(modality, model, tuple(score_analysis(analysis, model) for analysis in analyses), fusion)


def _named_in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(replace(finding, lesion=f"Lesion {number}") for number, finding in enumerate(findings, start=1))
