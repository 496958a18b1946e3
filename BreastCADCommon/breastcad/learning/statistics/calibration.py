"""Whether a score of 0.3 goes with 30% of such cases being malignant."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, logit

from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning.statistics.estimate import Estimate, patient_numbers, variance_of_sum

_SCORE_LIMIT = 1e-6


@dataclass(frozen=True)
class CalibrationBin:
    count: int
    mean_score: float
    malignant_share: float


@dataclass(frozen=True)
class Calibration:
    bins: tuple[CalibrationBin, ...]
    """Of equal width in score; empty ones are left out."""
    expected_error: float
    """The mean over cases of |malignant share - mean score| in the case's bin."""
    brier_score: float
    slope: Estimate | None
    """Of a logistic regression on the score's log-odds: 1 is right, and less is overconfident."""
    intercept: Estimate | None
    """Of the same regression with its slope held at 1: 0 is right, and less means that scores are too high."""


def calibration(
    malignant: ArrayLike, scores: ArrayLike, patients: ArrayLike | None = None, *, bin_count: int = 10
) -> Calibration:
    """Cases with no score are left out. The slope is None where the classes do not overlap."""
    values = np.asarray(scores, dtype=float)
    scored = ~np.isnan(values)
    if not scored.any():
        raise InputError("Calibration needs scores, and none of these cases has one.")
    truth, owners = np.asarray(malignant, dtype=bool)[scored], patient_numbers(patients, values.size)[scored]
    values = values[scored]
    places = np.minimum(np.floor(values * bin_count), bin_count - 1)
    members = (places == place for place in np.unique(places))
    bins = tuple(CalibrationBin(int(m.sum()), float(values[m].mean()), float(truth[m].mean())) for m in members)

    odds, ones = logit(np.clip(values, _SCORE_LIMIT, 1 - _SCORE_LIMIT)), np.ones(values.size)
    both = truth.any() and not truth.all()
    overlapping = both and odds[truth].min() < odds[~truth].max() and odds[~truth].min() < odds[truth].max()
    return Calibration(
        bins=bins,
        expected_error=sum(b.count * abs(b.malignant_share - b.mean_score) for b in bins) / values.size,
        brier_score=float(np.mean((values - truth) ** 2)),
        slope=_last_coefficient(truth, np.column_stack([ones, odds]), 0.0, owners) if overlapping else None,
        intercept=_last_coefficient(truth, ones[:, None], odds, owners) if both else None,
    )


def _last_coefficient(truth: Mask, design: Array, offset: Array | float, patients: Array) -> Estimate:
    """Logistic regression with an offset, which scikit-learn lacks, and a sandwich variance over patients."""

    def cost(weights: Array) -> tuple[float, Array]:
        odds = design @ weights + offset
        return np.sum(np.logaddexp(0, odds) - truth * odds), (expit(odds) - truth) @ design

    weights = minimize(cost, np.zeros(design.shape[1]), jac=True, method="BFGS").x
    fitted = expit(design @ weights + offset)
    information = design.T * (fitted * (1 - fitted)) @ design
    influence = (truth - fitted) * (design @ np.linalg.pinv(information)[-1])
    return Estimate.normal(weights[-1], variance_of_sum(influence, patients) ** 0.5)
