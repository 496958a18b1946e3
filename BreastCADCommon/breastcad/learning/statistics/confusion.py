"""Right and wrong calls at a threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from breastcad.learning.statistics.estimate import Estimate, patient_numbers, proportion


@dataclass(frozen=True)
class Confusion:
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    sensitivity: Estimate | None
    specificity: Estimate | None
    accuracy: Estimate | None


def confusion(malignant: ArrayLike, suspicious: ArrayLike, patients: ArrayLike | None = None) -> Confusion:
    """It takes calls, not scores, since each fold of a cross-validation has a threshold of its own."""
    truth, called = np.asarray(malignant, dtype=bool), np.asarray(suspicious, dtype=bool)
    owners, right = patient_numbers(patients, truth.size), truth == called
    return Confusion(
        true_positives=int(np.sum(truth & called)),
        false_negatives=int(np.sum(truth & ~called)),
        false_positives=int(np.sum(~truth & called)),
        true_negatives=int(np.sum(~truth & ~called)),
        sensitivity=proportion(right[truth], owners[truth]),
        specificity=proportion(right[~truth], owners[~truth]),
        accuracy=proportion(right, owners),
    )
