"""An evaluation as one self-contained page. It names cases by their row, and never by patient or file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan

from breastcad.cohort.lesions import views_of
from breastcad.cohort.metrics import Agreement
from breastcad.cohort.opening import open_case
from breastcad.cohort.plots import Plot
from breastcad.cohort.predictions import Prediction, Validation
from breastcad.cohort.summary import Summary
from breastcad.model import AnyModel
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.modality import AnyModality
from breastcad.report.page import render
from breastcad.report.pictures import Picture, close_up

WORST_OF_EACH_CLASS = 4


def evaluation_html(
    modality: AnyModality, summary: Summary, validation: Validation, plots: Sequence[Plot], model: AnyModel | None
) -> str:
    return render(
        "evaluation.html",
        modality=modality,
        summary=summary,
        method=validation.method,
        model=model,
        simulated=any(case.simulated for case in validation.cases),
        plots={plot.name: plot for plot in plots},
        features={feature.name: feature for feature in modality.features},
        agreements=_agreements(summary),
        worst=[_picture(modality, validation, prediction) for prediction in _worst(validation)],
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


def _worst(validation: Validation) -> Iterator[Prediction]:
    """The lowest-scoring malignant findings, then the highest-scoring benign ones."""
    last = validation.predictions[-1].repeat
    scored = [
        view.first for view in views_of(validation.predictions) if view.first.repeat == last and not isnan(view.score)
    ]
    scored.sort(key=lambda prediction: prediction.score)
    yield from [prediction for prediction in scored if prediction.malignant][:WORST_OF_EACH_CLASS]
    yield from [prediction for prediction in reversed(scored) if not prediction.malignant][:WORST_OF_EACH_CLASS]


def _picture(modality: AnyModality, validation: Validation, prediction: Prediction) -> Picture:
    """Pixels are not kept during a run, so the case is measured again."""
    assert prediction.finding.index is not None
    analysis = measure_study(modality, *open_case(prediction.case), validation.methods[prediction.case.row])
    picture = close_up(analysis, analysis.findings[prediction.finding.index], modality.presentation)
    label = "malignant" if prediction.malignant else "benign"
    return replace(picture, caption=f"Row {prediction.case.row}: {label}, scored {prediction.score:.2f}", legend=())
