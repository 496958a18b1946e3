"""Right and wrong calls at a threshold."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from numpy.typing import ArrayLike

from breastcad.errors import InputError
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


@dataclass(frozen=True)
class PredictiveValues:
    prevalence: float
    positive: Estimate | None
    """The share of suspicious calls that are malignant. None if no call was suspicious."""
    negative: Estimate | None
    """The share of the other calls that are benign."""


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


def predictive_values(calls: Confusion, prevalence: float) -> PredictiveValues:
    """What the calls would mean where this share of lesions is malignant, by Bayes' rule."""
    require_prevalence(prevalence)
    if not calls.sensitivity or not calls.specificity:
        return PredictiveValues(prevalence, None, None)
    return PredictiveValues(
        prevalence,
        positive=_predictive_value(prevalence, calls.sensitivity, _complement(calls.specificity)),
        negative=_predictive_value(1 - prevalence, calls.specificity, _complement(calls.sensitivity)),
    )


def require_prevalence(prevalence: float) -> None:
    if not 0 < prevalence < 1:
        raise InputError(f"A prevalence is a share between 0 and 1, such as 0.05, not {prevalence:g}.")


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low, share.standard_error)


def _predictive_value(prior: float, right: Estimate, wrong: Estimate) -> Estimate | None:
    """`right` and `wrong` are how often the call is made in its own class, and in the other."""
    called = prior * right.value + (1 - prior) * wrong.value
    if called == 0:
        return None
    least, inverse_of_most = _least_ratio(right, wrong), _least_ratio(wrong, right)
    spread = hypot(wrong.value * right.standard_error, right.value * wrong.standard_error)
    return Estimate(
        value=prior * right.value / called,
        low=prior * least / (prior * least + 1 - prior),
        high=prior / (prior + (1 - prior) * inverse_of_most),
        standard_error=prior * (1 - prior) * spread / called**2,
    )


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    """The ratio r at which the lower limit of top - r bottom is 0, with their own margins added in quadrature.

    Unlike an interval on the log scale, this holds when either share is 0.
    """
    product = top.value * bottom.value
    above, below = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    return above / (product + sqrt(max(product**2 - above * below, 0))) if top.value else 0.0
