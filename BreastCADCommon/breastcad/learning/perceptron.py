"""A one-layer perceptron, trained by Levenberg-Marquardt with early stopping."""

import numpy as np
from scipy.special import expit

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Perceptron

MAX_RESTARTS = 50
GOOD_ENOUGH_ERROR = 0.05
MAX_EPOCHS = 100
PATIENCE = 6
FIRST_DAMPING, MAX_DAMPING, MIN_DAMPING = 1.0, 1e10, 1e-6

Labelled = tuple[Array, Mask]


def fit_perceptron(training: Labelled, validation: Labelled, hidden_units: int, seed: int) -> Perceptron:
    """Restart from new weights until under 5% of the training cases are wrong; failing that, keep the best attempt."""
    values, malignant = training
    random = np.random.default_rng(seed)
    attempts = []
    for _ in range(MAX_RESTARTS):
        hidden = random.normal(scale=values.shape[1] ** -0.5, size=(values.shape[1] + 1, hidden_units))
        start = Perceptron(hidden, random.normal(scale=hidden_units**-0.5, size=hidden_units + 1))
        attempts.append(_descend(start, training, validation))
        if np.mean((attempts[-1](values) > 0) != malignant) < GOOD_ENOUGH_ERROR:
            return attempts[-1]
    return min(attempts, key=lambda network: _squared_error(network, validation))


def jacobian(network: Perceptron, values: Array) -> Array:
    """The derivative of each case's score by each weight, in the order that `moved` takes them."""
    activations, score = network.activations(values), expit(network(values))
    slope, ones = (score * (1 - score))[:, None], np.ones((len(values), 1))
    into_hidden = slope * network.output[:-1] * (1 - activations**2)
    by_hidden = np.hstack([values, ones])[:, :, None] * into_hidden[:, None, :]
    return np.hstack([by_hidden.reshape(len(values), -1), slope * activations, slope])


def moved(network: Perceptron, step: Array) -> Perceptron:
    hidden, output = np.split(step, [network.hidden.size])
    return Perceptron(network.hidden + hidden.reshape(network.hidden.shape), network.output + output)


def _descend(network: Perceptron, training: Labelled, validation: Labelled) -> Perceptron:
    """The weights that did best on the validation cases, before they stopped improving."""
    best, best_error, stale, damping = network, np.inf, 0, FIRST_DAMPING
    for _ in range(MAX_EPOCHS):
        network, damping = _step(network, training, damping)
        error = _squared_error(network, validation)
        best, best_error, stale = (network, error, 0) if error < best_error else (best, best_error, stale + 1)
        if stale == PATIENCE or damping > MAX_DAMPING:
            break
    return best


def _step(network: Perceptron, training: Labelled, damping: float) -> tuple[Perceptron, float]:
    """One Gauss-Newton step, damped more and more until it lowers the training error."""
    values, malignant = training
    derivatives, errors = jacobian(network, values), np.subtract(malignant, expit(network(values)))
    curvature, gradient = derivatives.T @ derivatives, errors @ derivatives
    while damping <= MAX_DAMPING:
        trial = moved(network, np.linalg.solve(curvature + damping * np.eye(len(gradient)), gradient))
        if _squared_error(trial, training) < np.mean(errors**2):
            return trial, max(damping / 10, MIN_DAMPING)
        damping *= 10
    return network, damping


def _squared_error(network: Perceptron, cases: Labelled) -> float:
    values, malignant = cases
    return float(np.mean((malignant - expit(network(values))) ** 2))
