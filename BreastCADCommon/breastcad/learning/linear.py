"""Fitting logistic, additive and Fisher decisions to standardised features."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Additive, Linear, ramps

SPANS = 4
FISHER_RIDGE = 1e-3


def fit_logistic(
    values: Array, malignant: Mask, penalty: float, signs: Array | None = None, prior: Array | float = 0
) -> Linear:
    """The penalty shrinks the weights towards `prior`.

    `signs` holds 1 for a weight that may not be negative, -1 for one that may not be positive, else 0.
    """
    count = values.shape[1]
    signs = np.zeros(count) if signs is None else signs
    return _maximise_likelihood(values, malignant, penalty * np.eye(count), signs, prior)


def fit_additive(values: Array, malignant: Mask, penalty: float, stiffness: float, signs: Array) -> Additive:
    """A line per feature that bends at its quartiles. As `stiffness` grows, this becomes logistic regression."""
    knots = np.quantile(values, np.linspace(0, 1, SPANS + 1), axis=0).T
    bends = np.diff(np.eye(SPANS), axis=0)
    per_feature = penalty * np.eye(SPANS) / SPANS + stiffness * bends.T @ bends
    penalties = np.kron(np.eye(len(knots)), per_feature)
    fitted = _maximise_likelihood(ramps(values, knots), malignant, penalties, np.repeat(signs, SPANS))
    return Additive(knots, fitted.weights.reshape(-1, SPANS), fitted.intercept)


def fit_fisher(values: Array, malignant: Mask) -> Linear:
    """Fisher's discriminant, scaled to the log-odds of two Gaussian classes that share a covariance."""
    # A search for features fits thousands, and scikit-learn's checks would take far longer than the fits.
    benign_mean, malignant_mean = values[~malignant].mean(axis=0), values[malignant].mean(axis=0)
    centred = values - np.where(malignant[:, None], malignant_mean, benign_mean)
    covariance = centred.T @ centred / len(values) + FISHER_RIDGE * np.eye(values.shape[1])
    weights = np.linalg.solve(covariance, malignant_mean - benign_mean)
    prior = np.log(malignant.sum() / (~malignant).sum())
    return Linear(weights, float(prior - weights @ (malignant_mean + benign_mean) / 2))


def _maximise_likelihood(
    design: Array, malignant: Mask, penalties: Array, signs: Array, prior: Array | float = 0
) -> Linear:
    # scikit-learn's logistic regression takes neither bounds nor a penalty matrix.
    def cost(parameters: Array) -> tuple[float, Array]:
        weights = parameters[:-1]
        log_odds = design @ weights + parameters[-1]
        errors, pull = expit(log_odds) - malignant, penalties @ (weights - prior)
        value = np.logaddexp(0, log_odds).sum() - log_odds @ malignant + (weights - prior) @ pull / 2
        return float(value), np.append(errors @ design + pull, errors.sum())

    signs = np.append(signs, 0)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    best = minimize(cost, np.zeros(len(signs)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Linear(best[:-1], float(best[-1]))
