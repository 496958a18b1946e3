"""The figures of a validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from statistics import fmean

import numpy as np

from breastcad.cohort.detection import detection
from breastcad.cohort.lesions import ScoredLesion, as_arrays, lesions_of, pieces_of, views_of
from breastcad.cohort.predictions import Prediction, Validation
from breastcad.learning import statistics
from breastcad.learning.statistics import AreaAgreement, Confusion, Estimate


@dataclass(frozen=True)
class Performance:
    """How well some lesions were told apart. With repeated splits, each lesion counts once in each repeat."""

    name: str
    lesions: int
    malignant: int
    unscored_malignant: int
    """Missed, failed or refused. They rank lowest, and count as false negatives."""
    unscored_benign: int
    """Left out of every figure."""
    auc: Estimate | None
    confusion: Confusion


@dataclass(frozen=True)
class Agreement:
    """Means over the lesions with a true box, and over those with a reference outline. A miss overlaps by 0."""

    boxes: int
    box_iou: float | None
    references: int
    dice: float | None
    jaccard: float | None
    reference_covered: float | None
    sizes: AreaAgreement | None


def performance(name: str, lesions: Sequence[ScoredLesion]) -> Performance:
    malignant, scores, patients = as_arrays(lesions)
    return Performance(
        name=name,
        lesions=len(lesions),
        malignant=int(malignant.sum()),
        unscored_malignant=int(np.isnan(scores).sum()),
        unscored_benign=len(lesions) - len(scores),
        auc=statistics.auc(malignant, scores, patients) if 0 < malignant.sum() < len(malignant) else None,
        confusion=statistics.confusion(malignant, [each.suspicious for each in lesions if each.counts], patients),
    )


def outlined(predictions: Sequence[Prediction]) -> list[Prediction]:
    """For each case with a marked lesion, the finding that overlaps it best."""
    marked = (pieces for pieces in pieces_of(predictions).values() if pieces[0].finding.marked)
    return [max(pieces, key=lambda each: each.finding.overlap.dice if each.finding.overlap else 0) for pieces in marked]


def agreement(predictions: Sequence[Prediction]) -> Agreement | None:
    """None if the table holds no true outline or box."""
    best = outlined(predictions)
    boxes = [each.finding.box_iou or 0.0 for each in best if each.case.truth.box]
    references = [each.finding for each in best if each.case.truth.reference_mask]
    if not boxes and not references:
        return None
    sizes = np.array([finding.sizes for finding in references if finding.sizes])
    overlaps = {
        name: fmean(getattr(each.overlap, name, 0.0) for each in references) if references else None
        for name in ("dice", "jaccard", "reference_covered")
    }
    return Agreement(
        boxes=len(boxes),
        box_iou=fmean(boxes) if boxes else None,
        references=len(references),
        sizes=statistics.area_agreement(*sizes.T) if len(sizes) else None,
        **overlaps,
    )


def card_figures(validation: Validation) -> dict[str, float]:
    """The few figures that go on a model's card."""
    views, lesions = views_of(validation.predictions), lesions_of(validation.predictions)
    overall, found, outlines = performance("", lesions), detection(validation), agreement(validation.predictions)
    estimates = {
        "auc": overall.auc,
        "auc_per_view": performance("", views).auc if len(views) > len(lesions) else None,
        "sensitivity": overall.confusion.sensitivity,
        "specificity": overall.confusion.specificity,
    }
    figures = {name: estimate.value for name, estimate in estimates.items() if estimate} | {
        "auc_low": overall.auc.low if overall.auc else None,
        "auc_high": overall.auc.high if overall.auc else None,
        "scored": fmean(not isnan(view.score) for view in views),
        "normal_studies_clear": found.normal_studies_clear if found else None,
        "box_iou": outlines.box_iou if outlines else None,
        "dice": outlines.dice if outlines else None,
    }
    return {name: round(value, 4) for name, value in figures.items() if value is not None}
