"""The free-response curve of a detector: sensitivity against false marks per study."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from breastcad.errors import InputError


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
        raise InputError("A free-response curve needs at least one study with a true lesion.")
    hits, false_marks = (np.sort(marks[~np.isnan(marks)]) for marks in (lesions, false_marks))
    thresholds = np.union1d(hits, false_marks)[::-1]
    found, wrong = (np.append(0, marks.size - np.searchsorted(marks, thresholds)) for marks in (hits, false_marks))
    return Froc(
        false_marks_per_study=tuple((wrong / study_count).tolist()),
        sensitivity=tuple((found / lesions.size).tolist()),
        lesions=lesions.size,
        missed=lesions.size - hits.size,
    )
