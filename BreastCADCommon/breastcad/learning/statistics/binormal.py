"""The binormal ROC curve by maximum likelihood (Dorfman and Alf), for ratings and for continuous scores.

On a latent scale benign cases are N(0, 1) and malignant ones N(a / b, 1 / b^2), so that
sensitivity = Phi(a + b Phi^-1(false positive rate)). Only the order of the scores matters.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from breastcad.image import Array
from breastcad.learning.statistics.roc import counts_by_score

MOST_CATEGORIES = 50


@dataclass(frozen=True)
class BinormalRoc:
    a: float
    b: float
    auc: float
    """Phi(a / sqrt(1 + b^2)), often written Az."""
    log_likelihood: float

    def sensitivity_at(self, false_positive_rate: ArrayLike) -> Array:
        return ndtr(self.a + self.b * ndtri(false_positive_rate))


def binormal_roc(malignant: ArrayLike, scores: ArrayLike) -> BinormalRoc | None:
    """None for degenerate data, such as classes that do not overlap, whose likelihood has no maximum."""
    counts = _categories(np.array(counts_by_score(malignant, scores)))
    if _is_degenerate(counts):
        return None
    benign_cuts, malignant_cuts = ndtri(_shares_below(counts + 0.5 / counts.shape[1]))
    start = [np.mean(benign_cuts - malignant_cuts), 0, benign_cuts[0], *np.log(np.diff(benign_cuts))]
    fit = minimize(_cost, start, args=(counts,), jac=True, method="BFGS")
    a, b = float(fit.x[0]), float(np.exp(fit.x[1]))
    return BinormalRoc(a, b, float(ndtr(a / np.hypot(1, b))), -float(fit.fun))


def _categories(counts: Array) -> Array:
    """Join each run of one class, which loses nothing (as LABROC does), then thin the cuts evenly along the curve."""
    present = counts > 0
    same_run = (present[:, 1:] == present[:, :-1]).all(axis=0) & ~present[:, 1:].all(axis=0)
    counts = np.add.reduceat(counts, np.flatnonzero([True, *~same_run]), axis=1)
    if counts.shape[1] <= MOST_CATEGORIES:
        return counts
    stretch = np.floor(MOST_CATEGORIES * np.append(0, _shares_below(counts).mean(axis=0)))
    return np.add.reduceat(counts, np.unique(stretch, return_index=True)[1], axis=1)


def _shares_below(counts: Array) -> Array:
    """Each class's share of cases below each cut."""
    return np.cumsum(counts, axis=1)[:, :-1] / counts.sum(axis=1, keepdims=True)


def _is_degenerate(counts: Array) -> bool:
    """Whether one horizontal or vertical step (b = 0 or infinity) passes through every operating point."""
    shares = _shares_below(counts)
    return any(np.unique(other[(one > 0) & (one < 1)]).size < 2 for one, other in (shares, shares[::-1]))


def _cost(parameters: Array, counts: Array) -> tuple[float, Array]:
    """The negative log-likelihood and its gradient in a, log b, the first cut and the logs of the gaps between cuts."""
    a, b, gaps = parameters[0], np.exp(parameters[1]), np.exp(parameters[3:])
    cuts = np.cumsum([parameters[2], *gaps])
    deviates = np.array([cuts, b * cuts - a])
    chances = np.maximum(np.diff(ndtr(deviates), prepend=0, append=1), 1e-100)
    by_benign, by_malignant = np.diff(counts / chances) * np.exp(-(deviates**2) / 2) / np.sqrt(2 * np.pi)
    by_later_cuts = np.cumsum((by_benign + b * by_malignant)[::-1])[::-1]
    gradient = [-by_malignant.sum(), b * by_malignant @ cuts, *by_later_cuts * [1, *gaps]]
    return -float(np.sum(counts * np.log(chances))), np.array(gradient)
