"""Fitted functions from standardised features to log-odds. They need numpy alone, and are saved as plain numbers."""

import numpy as np
from msgspec import Struct

from breastcad.image import Array


class _Decision(Struct, frozen=True, eq=False, tag_field="kind", tag=str.lower):
    pass


class Linear(_Decision, frozen=True):
    weights: Array
    intercept: float

    def __call__(self, values: Array) -> Array:
        return values @ self.weights + self.intercept


class Additive(_Decision, frozen=True):
    """A sum of bent lines: feature `f` has slope `slopes[f, k]` from `knots[f, k]` to `knots[f, k + 1]`."""

    knots: Array
    slopes: Array
    intercept: float

    def __call__(self, values: Array) -> Array:
        return ramps(values, self.knots) @ self.slopes.ravel() + self.intercept


class Kernel(_Decision, frozen=True):
    """A support vector machine with a Gaussian kernel."""

    support: Array
    weights: Array
    intercept: float
    gamma: float

    def __call__(self, values: Array) -> Array:
        squared = (values**2).sum(axis=1)[:, None] - 2 * values @ self.support.T + (self.support**2).sum(axis=1)
        return np.exp(-self.gamma * squared) @ self.weights + self.intercept


class Perceptron(_Decision, frozen=True):
    """One hidden layer of tanh units. The last row of each weight array is the bias."""

    hidden: Array
    output: Array

    def activations(self, values: Array) -> Array:
        return np.tanh(values @ self.hidden[:-1] + self.hidden[-1])

    def __call__(self, values: Array) -> Array:
        return self.activations(values) @ self.output[:-1] + self.output[-1]


Decision = Linear | Additive | Kernel | Perceptron


def ramps(values: Array, knots: Array) -> Array:
    """How far each value reaches, from zero, into each span between its feature's knots."""
    starts, stops = knots[:, :-1], knots[:, 1:]
    reach = np.clip(values[:, :, None], starts, stops) - np.clip(0, starts, stops)
    return reach.reshape(len(values), starts.size)
