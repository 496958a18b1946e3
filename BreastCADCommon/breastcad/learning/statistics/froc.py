"""The free-response curve of a detector: sensitivity against false marks per study."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning.statistics.estimate import Estimate, proportion

RESAMPLES = 1000
_NO_LESION = "A free-response curve needs at least one study with a true lesion."


@dataclass(frozen=True)
class Froc:
    false_marks_per_study: tuple[float, ...]
    sensitivity: tuple[float, ...]
    """With `false_marks_per_study`, the curve from (0, 0) as the threshold falls past each mark."""
    lesions: int
    missed: int
    """Lesions that no mark hits at any threshold. They keep the curve below 1."""

    def sensitivity_at(self, false_marks_per_study: float) -> float:
        """The best sensitivity of any threshold that makes no more false marks than this."""
        return self.sensitivity[bisect_right(self.false_marks_per_study, false_marks_per_study) - 1]


def froc(lesion_scores: ArrayLike, false_mark_scores: ArrayLike, study_count: int) -> Froc:
    """`lesion_scores` holds each true lesion's best mark, NaN if it has none. Studies with no mark count too."""
    lesions, false_marks = np.asarray(lesion_scores, dtype=float), np.asarray(false_mark_scores, dtype=float)
    if lesions.size == 0 or study_count < 1:
        raise InputError(_NO_LESION)
    hits, false_marks = (np.sort(marks[~np.isnan(marks)]) for marks in (lesions, false_marks))
    thresholds = np.union1d(hits, false_marks)[::-1]
    found, wrong = (np.append(0, marks.size - np.searchsorted(marks, thresholds)) for marks in (hits, false_marks))
    return Froc(
        false_marks_per_study=tuple((wrong / study_count).tolist()),
        sensitivity=tuple((found / lesions.size).tolist()),
        lesions=lesions.size,
        missed=lesions.size - hits.size,
    )


def froc_intervals(
    lesions: Sequence[tuple[object, float]],
    false_marks: Sequence[tuple[object, float]],
    studies: Sequence[object],
    rates: Sequence[float],
) -> list[Estimate]:
    """The sensitivity at each rate of false marks, with an interval from a seeded bootstrap of patients.

    A lesion or false mark is its patient and score, and a study is its patient. No interval is narrower than Wilson's
    at the curve's own threshold, since resampling shows no spread where every lesion was found.
    """
    if not lesions:
        raise InputError(_NO_LESION)
    patients = [*studies, *(patient for patient, _ in (*lesions, *false_marks))]
    numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
    marks = sorted((mark for mark in false_marks if not np.isnan(mark[1])), key=lambda mark: -mark[1])
    of_lesion, of_mark = (np.array([numbers[patient] for patient, _ in each], dtype=int) for each in (lesions, marks))
    of_study = np.array([numbers[patient] for patient in studies], dtype=int)
    scores, bars = np.array([score for _, score in lesions]), np.array([*(score for _, score in marks), -np.inf])

    def found(weights: Array) -> Mask:
        """For each rate, the lesions that outscore the first false mark too many."""
        allowed = np.searchsorted(weights[of_mark].cumsum(), np.multiply(rates, weights[of_study].sum()), side="right")
        return scores > bars[allowed, None]

    random = np.random.default_rng(0)
    resampled: list[Array] = []
    while len(resampled) < RESAMPLES:
        weights = np.bincount(random.integers(len(numbers), size=len(numbers)), minlength=len(numbers))
        if total := weights[of_lesion].sum():
            resampled.append(found(weights) @ weights[of_lesion] / total)
    estimates = []
    for hits, shares in zip(found(np.ones(len(numbers))), np.transpose(resampled), strict=True):
        wilson, (low, high) = proportion(hits, of_lesion), np.percentile(shares, [2.5, 97.5]).tolist()
        assert wilson
        estimates.append(Estimate(wilson.value, min(low, wilson.low), max(high, wilson.high), float(shares.std())))
    return estimates
