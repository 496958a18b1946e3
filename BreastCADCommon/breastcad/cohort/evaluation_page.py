"""An evaluation as one self-contained page. It names cases by their row, and never by patient or file."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from breastcad.cohort.lesions import lesions_of, views_of
from breastcad.cohort.measuring import open_case
from breastcad.cohort.metrics import Agreement, outlined
from breastcad.cohort.plots import main_plots, spearman_plot
from breastcad.cohort.summary import Summary
from breastcad.cohort.validation import Outcome, Validation
from breastcad.model import AnyModel
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.modality import AnyModality
from breastcad.report.page import render
from breastcad.report.pictures import Picture, close_up

WORST_OF_EACH_CLASS = 4


def evaluation_html(modality: AnyModality, summary: Summary, validation: Validation, model: AnyModel | None) -> str:
    sizes = [each.finding.sizes for each in outlined(validation.outcomes) if each.finding.sizes]
    return render(
        "evaluation.html",
        modality=modality,
        summary=summary,
        method=validation.method,
        model=model,
        simulated=any(case.simulated for case in validation.cases),
        plots=main_plots(summary, lesions_of(validation.outcomes, summary.fusion), sizes),
        spearman=spearman_plot(summary.feature_tables) if summary.feature_tables else None,
        features={feature.name: feature for feature in modality.features},
        agreements=_agreements(summary),
        worst=[_picture(modality, validation, outcome) for outcome in _worst(validation)],
        problems=summary.problems,
    )


def _agreements(summary: Summary) -> list[tuple[str, Agreement]]:
    """One row for each way of outlining: methods that differ only in what follows agree alike."""
    rivals = [(each.performance.name, each.agreement) for rows in summary.comparisons.values() for each in rows]
    first_names: dict[Agreement, str] = {}
    for name, figures in [(summary.method, summary.agreement), *rivals]:
        if figures:
            first_names.setdefault(figures, name)
    return [(name, figures) for figures, name in first_names.items()]


def _worst(validation: Validation) -> Iterator[Outcome]:
    """The lowest-scoring malignant findings, then the highest-scoring benign ones."""
    last = validation.outcomes[-1].repeat
    scored = [
        view.first for view in views_of(validation.outcomes) if view.first.repeat == last and not isnan(view.score)
    ]
    scored.sort(key=lambda outcome: outcome.score)
    yield from [outcome for outcome in scored if outcome.malignant][:WORST_OF_EACH_CLASS]
    yield from [outcome for outcome in reversed(scored) if not outcome.malignant][:WORST_OF_EACH_CLASS]


def _picture(modality: AnyModality, validation: Validation, outcome: Outcome) -> Picture:
    """Pixels are not kept during a run, so the case is measured again."""
    assert outcome.finding.index is not None
    analysis = measure_study(
        modality, *open_case(outcome.case), replace(validation.method, settings=validation.settings[outcome.case.row])
    )
    picture = close_up(analysis, analysis.findings[outcome.finding.index], modality.presentation)
    label = "malignant" if outcome.malignant else "benign"
    return replace(picture, caption=f"Row {outcome.case.row}: {label}, scored {outcome.score:.2f}", legend=())
