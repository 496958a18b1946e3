"""Several readers of the same cases, by the method of Obuchowski and Rockette with Hillis's degrees of freedom.

Readers and patients are both random, so an interval holds for other readers of other patients. With two conditions,
the method's analysis of variance is the analysis of one condition, applied to each reader's difference. Covariances
are DeLong's. `ratings` are indexed `[reader, case]`; with one reader, only the patients are random.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from breastcad.image import Array, Mask
from breastcad.learning.statistics.estimate import Estimate, patient_numbers
from breastcad.learning.statistics.roc import AucComparison, auc, both_classes, placements, standard_error


def mean_reader_auc(malignant: ArrayLike, ratings: ArrayLike, patients: ArrayLike | None = None) -> Estimate:
    truth, rated = both_classes(malignant), np.atleast_2d(np.asarray(ratings, dtype=float))
    mean, _ = _mean(truth, _placements(truth, rated), patient_numbers(patients, truth.size))
    if len(rated) == 1 or mean.standard_error == 0:
        # Faultless readers show no spread, which does not make their AUC certain.
        return auc(truth, rated[0], patients)
    return replace(mean, low=max(mean.low, 0.0), high=min(mean.high, 1.0))


def compare_readers(
    malignant: ArrayLike, first: ArrayLike, second: ArrayLike, patients: ArrayLike | None = None
) -> AucComparison:
    """The readers' mean AUC in the first condition less that in the second. Either may be one model's scores."""
    truth = both_classes(malignant)
    gains = _placements(truth, first) - _placements(truth, second)
    difference, freedom = _mean(truth, gains, patient_numbers(patients, truth.size))
    if difference.standard_error == 0:
        return AucComparison(difference, float(difference.value == 0))
    return AucComparison(difference, float(2 * stdtr(freedom, -abs(difference.value) / difference.standard_error)))


def _placements(truth: Mask, ratings: ArrayLike) -> Array:
    return np.array([placements(truth, each) for each in np.atleast_2d(np.asarray(ratings, dtype=float))])


def _mean(truth: Mask, shares: Array, patients: Array) -> tuple[Estimate, float]:
    """The mean over readers, and its degrees of freedom."""
    readers, areas = len(shares), shares[:, truth].mean(axis=1)
    variance, freedom = standard_error(truth, shares.sum(axis=0), patients) ** 2, np.inf
    if readers > 1:
        # The variance of the sum is that of each reader, and the covariance of each pair.
        own = sum(standard_error(truth, each, patients) ** 2 for each in shares)
        between = areas.var(ddof=1) / readers
        variance = between + max((variance - own) / (readers * (readers - 1)), 0)
        freedom = (readers - 1) * (variance / between) ** 2 if between > 0 else np.inf
    mean, error = float(areas.mean()), float(np.sqrt(variance))
    margin = float(stdtrit(freedom, 0.975)) * error
    return Estimate(mean, mean - margin, mean + margin, error), freedom
