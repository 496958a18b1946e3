"""How well a search finds the lesions that a table locates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan

from breastcad.cohort.lesions import pieces_of, views_of
from breastcad.cohort.predictions import Prediction, Validation
from breastcad.cohort.sharing import is_located, is_searched, study_key
from breastcad.learning import statistics
from breastcad.learning.statistics import Estimate, Froc

FALSE_MARK_RATES = (0.25, 0.5, 1.0, 2.0, 4.0)

Marks = Sequence[tuple[str, float]]
"""Each one's person, and the figure by which it ranks."""


@dataclass(frozen=True)
class OperatingPoint:
    false_marks_per_study: float
    sensitivity: Estimate


@dataclass(frozen=True)
class Search:
    """Lesions found, whatever their score. Marks rank by confidence, and one on a benign lesion is not false."""

    froc: Froc
    operating_points: list[OperatingPoint]
    malignant_operating_points: list[OperatingPoint]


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
    operating_points: list[OperatingPoint]
    """Of `froc`."""
    search: Search | None
    """None if the search gives no confidence."""


def detection(validation: Validation) -> Detection | None:
    """None unless the pipeline had to find malignant lesions by itself. A study that failed has only misses."""
    study_of = {case.row: study_key(case) for case in validation.cases if is_searched(case)}
    predictions = [each for each in validation.predictions if each.case.row in study_of]
    views = views_of(predictions)
    cancers = [view for view in views if view.first.malignant]
    studies = {
        (repeat, study): validation.people[row]
        for repeat in {each.repeat for each in predictions}
        for row, study in study_of.items()
        if not validation.observations[row].failed
    }
    if not cancers or not studies:
        return None
    others = [view for view in views if not view.first.malignant and not isnan(view.score)]
    normal = studies.keys() - {(view.first.repeat, study_of[view.first.case.row]) for view in cancers}
    marked = {(view.first.repeat, study_of[view.first.case.row]) for view in others if view.suspicious}
    hits, false_marks = ([(v.first.person, v.score * v.confidence) for v in group] for group in (cancers, others))
    return Detection(
        studies=len(studies),
        froc=_curve(hits, false_marks, len(studies)),
        false_marks_per_study=sum(view.suspicious for view in others) / len(studies),
        normal_studies=len(normal),
        normal_studies_clear=len(normal - marked) / len(normal) if normal else None,
        operating_points=_operating_points(hits, false_marks, [*studies.values()]),
        search=_search(predictions, [*studies.values()]),
    )


def _search(predictions: Sequence[Prediction], studies: Sequence[str]) -> Search | None:
    if all(each.finding.confidence == 1 for each in predictions):
        return None
    lesions, cancers, false_marks = [], [], []
    for pieces in pieces_of(predictions).values():
        first = pieces[0]
        mark = first.person, nan if first.finding.index is None else max(each.finding.confidence for each in pieces)
        if not first.finding.marked:
            false_marks.append(mark)
        elif is_located(first.case) or first.malignant:
            lesions.append(mark)
            cancers += [mark] * first.malignant
    return Search(
        _curve(lesions, false_marks, len(studies)),
        _operating_points(lesions, false_marks, studies),
        _operating_points(cancers, false_marks, studies),
    )


def _curve(lesions: Marks, false_marks: Marks, studies: int) -> Froc:
    return statistics.froc([rank for _, rank in lesions], [rank for _, rank in false_marks], studies)


def _operating_points(lesions: Marks, false_marks: Marks, studies: Sequence[str]) -> list[OperatingPoint]:
    estimates = statistics.froc_intervals(lesions, false_marks, studies, FALSE_MARK_RATES)
    return list(map(OperatingPoint, FALSE_MARK_RATES, estimates))
