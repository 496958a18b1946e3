"""The empirical ROC curve, its area, and the paired comparison of two areas.

Variances are those of DeLong, DeLong and Clarke-Pearson (1988), as Obuchowski (1997) extended them to several cases a
patient. With one case a patient the two are the same.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning.statistics.estimate import Z_95, Estimate, patient_numbers, variance_of_sum


@dataclass(frozen=True)
class Roc:
    auc: Estimate
    false_positive_rate: tuple[float, ...]
    sensitivity: tuple[float, ...]
    """With `false_positive_rate`, the curve from (0, 0) to (1, 1)."""


@dataclass(frozen=True)
class AucComparison:
    difference: Estimate
    """The first method's AUC less the second's."""
    p_value: float
    """Two-sided."""


def roc(malignant: ArrayLike, scores: ArrayLike, patients: ArrayLike | None = None) -> Roc:
    rates = (np.cumsum([0, *counts[::-1]]) / counts.sum() for counts in counts_by_score(malignant, scores))
    return Roc(auc(malignant, scores, patients), *(tuple(rate.tolist()) for rate in rates))


def auc(malignant: ArrayLike, scores: ArrayLike, patients: ArrayLike | None = None) -> Estimate:
    """The chance that a malignant case outscores a benign one, with a tie counting half.

    The interval is taken on the logit scale, so it stays within 0 and 1. Where the classes do not overlap the variance
    is zero, and the interval is instead the exact one for as many independent pairs as the patients make.
    """
    truth = both_classes(malignant)
    owners = patient_numbers(patients, truth.size)
    shares = placements(truth, scores)
    area, error = float(shares[truth].mean()), standard_error(truth, shares, owners)
    if 0 < area < 1:
        margin = Z_95 * error / (area * (1 - area))
        return Estimate(area, float(expit(logit(area) - margin)), float(expit(logit(area) + margin)), error)
    bound = 0.025 ** (1 / min(np.unique(owners[truth]).size, np.unique(owners[~truth]).size))
    return Estimate(area, bound, 1.0, error) if area == 1 else Estimate(area, 0.0, 1 - bound, error)


def plain_auc(malignant: ArrayLike, scores: ArrayLike) -> float:
    """The AUC without its interval, for inner loops."""
    truth = both_classes(malignant)
    return float(placements(truth, scores)[truth].mean())


def compare_aucs(
    malignant: ArrayLike, first: ArrayLike, second: ArrayLike, patients: ArrayLike | None = None
) -> AucComparison:
    """Test whether two methods' scores of the same cases have the same AUC."""
    truth = both_classes(malignant)
    gains = placements(truth, first) - placements(truth, second)
    difference = float(gains[truth].mean())
    error = standard_error(truth, gains, patient_numbers(patients, truth.size))
    p_value = 2 * ndtr(-abs(difference) / error) if error > 0 else difference == 0
    return AucComparison(Estimate.normal(difference, error), float(p_value))


def counts_by_score(malignant: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """How many benign and how many malignant cases have each distinct score, from the lowest up."""
    truth, levels = both_classes(malignant), _levels(scores)
    return np.bincount(levels, ~truth), np.bincount(levels, truth)


def both_classes(malignant: ArrayLike) -> Mask:
    truth = np.asarray(malignant, dtype=bool)
    if truth.all() or not truth.any():
        raise InputError(f"An ROC curve needs both classes, and {truth.sum()} of these {truth.size} are malignant.")
    return truth


def _levels(scores: ArrayLike) -> Array:
    """Each score's place among the distinct scores. A case with no score lies below all others."""
    values = np.asarray(scores, dtype=float)
    return np.unique(np.where(np.isnan(values), -np.inf, values), return_inverse=True)[1]


def placements(truth: Mask, scores: ArrayLike) -> Array:
    """For each case, the share of the other class that it is rightly ordered against."""
    levels = _levels(scores)
    benign, malignant = np.bincount(levels, ~truth), np.bincount(levels, truth)
    benign_below = (np.cumsum(benign) - benign / 2) / benign.sum()
    malignant_above = 1 - (np.cumsum(malignant) - malignant / 2) / malignant.sum()
    return np.where(truth, benign_below[levels], malignant_above[levels])


def standard_error(truth: Mask, shares: Array, patients: Array) -> float:
    """Of an AUC from its placements, or of a difference of AUCs from the difference of theirs."""
    residuals = (shares - shares[truth].mean()) / np.where(truth, truth.sum(), (~truth).sum())
    within_classes = sum(variance_of_sum(residuals[cases], patients[cases]) for cases in (truth, ~truth))
    malignant, benign = (np.bincount(patients, residuals * cases) for cases in (truth, ~truth))
    between_classes = float(malignant @ benign) * benign.size / max(benign.size - 1, 1)
    return float(np.sqrt(max(within_classes + 2 * between_classes, 0.0)))
