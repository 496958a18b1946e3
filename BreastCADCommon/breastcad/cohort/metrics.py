"""The figures of a validation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from statistics import fmean

import numpy as np

from breastcad.cohort.lesions import Lesion, as_arrays, lesions_of, views_of
from breastcad.cohort.sharing import study_key
from breastcad.cohort.validation import Outcome, Validation
from breastcad.learning import statistics
from breastcad.learning.statistics import AreaAgreement, Confusion, Estimate, Froc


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
class Detection:
    studies: int
    froc: Froc
    """Of the malignant lesions, with findings ordered as they are ranked: by confidence times score."""
    false_marks_per_study: float
    """At the threshold."""
    normal_studies: int
    normal_studies_clear: float | None
    """The share of studies with no malignant lesion in which nothing is suspicious."""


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


def performance(name: str, lesions: Sequence[Lesion]) -> Performance:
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


def detection(validation: Validation) -> Detection | None:
    """None unless the pipeline had to find malignant lesions by itself."""
    searched = {row for row, observation in validation.observations.items() if observation.searched}
    if not searched:
        return None
    failed = {row for row, observation in validation.observations.items() if observation.failed}
    views = [view for view in views_of(validation.outcomes) if view.first.case.row in searched | failed]
    cancers = [view for view in views if view.first.malignant]
    if not cancers:
        return None
    others = [view for view in views if not view.first.malignant and not isnan(view.score)]
    study_of = {case.row: study_key(case) for case in validation.cases}
    repeats = 1 + max(outcome.repeat for outcome in validation.outcomes)
    studies = {(repeat, study_of[row]) for row in searched for repeat in range(repeats)}
    normal = studies - {(view.first.repeat, study_of[view.first.case.row]) for view in cancers}
    marked = {(view.first.repeat, study_of[view.first.case.row]) for view in others if view.suspicious}
    ranks = [[view.score * view.first.finding.confidence for view in group] for group in (cancers, others)]
    return Detection(
        studies=len(studies),
        froc=statistics.froc(ranks[0], ranks[1], len(studies)),
        false_marks_per_study=sum(view.suspicious for view in others) / len(studies),
        normal_studies=len(normal),
        normal_studies_clear=len(normal - marked) / len(normal) if normal else None,
    )


def outlined(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """For each case with a marked lesion, the finding that overlaps it best."""
    by_case = defaultdict(list)
    for outcome in outcomes:
        if outcome.finding.marked:
            by_case[outcome.repeat, outcome.case.row].append(outcome)
    return [
        max(group, key=lambda each: each.finding.overlap.dice if each.finding.overlap else 0)
        for group in by_case.values()
    ]


def agreement(outcomes: Sequence[Outcome]) -> Agreement | None:
    """None if the table holds no true outline or box."""
    best = outlined(outcomes)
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
    views, lesions = views_of(validation.outcomes), lesions_of(validation.outcomes)
    overall, found, outlines = performance("", lesions), detection(validation), agreement(validation.outcomes)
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
