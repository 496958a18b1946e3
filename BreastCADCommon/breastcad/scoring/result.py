"""The result of one examination: its images' analyses, with the views of each lesion fused."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from statistics import fmean
from typing import Literal

from breastcad.errors import InputError, naming
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Study
from breastcad.learning.recipe import FALLBACK
from breastcad.model import AnyModel, Model
from breastcad.pipeline.driver import examine, measure_study, prepare
from breastcad.pipeline.method import S
from breastcad.pipeline.modality import AnyModality, Modality
from breastcad.pipeline.stages import Context
from breastcad.scoring.findings import in_rank_order, score_analysis, with_scores
from breastcad.threads import side_by_side

Fusion = Literal["mean", "minimum", "maximum"]
FUSIONS: dict[Fusion, Callable[[list[float]], float]] = {"mean": fmean, "minimum": min, "maximum": max}


@dataclass(frozen=True)
class Reading:
    """What the user says of an examination, for its exports. None of it comes from a header."""

    case: str = ""
    reader: str = ""
    comment: str = ""
    assessment: str = ""
    """The reader's own, such as a BI-RADS category."""
    day: date = field(default_factory=date.today)


@dataclass(frozen=True, eq=False)
class Result:
    """All that is reported for one examination: one analysis, or one for each view or visit."""

    modality: AnyModality
    model: AnyModel
    analyses: tuple[Analysis, ...]
    fusion: Fusion = "mean"
    reading: Reading = field(default_factory=Reading)

    def views_of(self, finding: Finding) -> tuple[Finding, ...]:
        """The findings, this one among them, that show the same lesion."""
        if not finding.lesion_id:
            return (finding,)
        findings = (each for analysis in self.analyses for each in analysis.findings)
        return tuple(each for each in findings if each.lesion_id == finding.lesion_id)

    def fused_score(self, finding: Finding) -> float | None:
        return fuse((each.score.value for each in self.views_of(finding) if each.score), self.fusion)


def analyse_views(
    modality: Modality[S], views: Sequence[tuple[Study, Request]], model: Model[S], fusion: Fusion = "mean"
) -> Result:
    """Analyse one study, or the views of one examination and which of their findings are one lesion."""

    def measure(index: int) -> Analysis:
        with naming(f"Image {index + 1}" if len(views) > 1 else ""):
            return measure_study(modality, *views[index], model.method)

    measured = side_by_side(measure, range(len(views)))
    analyses: Sequence[Analysis] = [with_scores(analysis, model) for analysis in measured]
    if modality.link:
        analyses = modality.link(analyses)
    return Result(modality, model, tuple(map(in_rank_order, analyses)), fusion)


def analyse_visits(modality: Modality[S], visits: Sequence[tuple[Study, Request]], model: Model[S]) -> Result:
    """Follow lesions through one patient's visits, given oldest first. The result has the latest first.

    Every visit is searched, beside any clicks and outlines, since a new lesion decides the response.
    """
    if modality.follow_up is None:
        raise InputError(f"{modality.title} has no follow-up; give no earlier visit.")
    require_one_patient_in_order([study for study, _ in visits])

    def measure(index: int) -> tuple[Context, Analysis]:
        study, request = visits[index]
        with naming(f"Visit {index + 1}"):
            context = prepare(modality, study, request, model.method)
            return context, examine(context, study, replace(request, search=True))

    contexts, analyses = zip(*side_by_side(measure, range(len(visits))), strict=True)
    tracked = modality.follow_up.track(contexts, analyses)
    compared = modality.follow_up.compare([score_analysis(analysis, model) for analysis in tracked])
    return Result(modality, model, tuple(map(in_rank_order, compared[::-1])))


def require_one_patient_in_order(visits: Sequence[Study]) -> None:
    if len({study.patient_key for study in visits} - {""}) > 1:
        raise InputError("The visits' headers name different patients; give the studies of one.")
    dates = [study.study_date for study in visits if study.study_date]
    if dates != sorted(dates):
        raise InputError("By their headers the visits are out of order; give the earlier ones as priors, oldest first.")


def analyse(modality: Modality[S], study: Study, request: Request, model: Model[S]) -> Analysis:
    return analyse_views(modality, [(study, request)], model).analyses[0]


def fuse(scores: Iterable[float], fusion: Fusion = "mean") -> float | None:
    """One score from those of a lesion's scored views."""
    values = list(scores)
    return FUSIONS[fusion](values) if values else None


def model_summary(modality: AnyModality, model: AnyModel) -> str:
    """What every score is shown with: what its model was trained on, and what it ignores."""
    card = model.card
    used = {group for view in model.views.values() for group in view.groups}
    unused = [feature for feature in modality.features if feature.group not in used]
    sees_all = any(feature.remainder and feature.group in used for feature in modality.features)
    ignored = [] if sees_all else list(dict.fromkeys(feature.group for feature in unused if not feature.remainder))
    people = "simulated studies" if card.simulated else "patients"
    summary = f"Trained on {card.findings:,} findings from {card.patients:,} {people}: {card.data}."
    if ignored:
        summary += f" This score ignores {', '.join(ignored)}."
    usual = {group for key, view in model.views.items() if key != FALLBACK for group in view.groups}
    if spare := sorted(used - usual):
        summary += f" It uses the groups {' and '.join(spare)} only where it falls back on morphology."
    return summary
