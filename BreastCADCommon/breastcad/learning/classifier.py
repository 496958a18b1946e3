"""A trained classifier, and the explanation of what it says."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Decision

PATH_STEPS = 4


def probability(log_odds: Array | float) -> Array:
    return 0.5 + 0.5 * np.tanh(np.divide(log_odds, 2))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each feature's mean, deviation and range among the training cases."""

    mean: Array
    deviation: Array
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, values: Array) -> "Scaling":
        lowest, highest = values.min(axis=0), values.max(axis=0)
        return cls(values.mean(axis=0), np.where(highest > lowest, values.std(axis=0), 1.0), lowest, highest)

    def __call__(self, values: Array) -> Array:
        """Standard scores. A value past the training range counts as the range's end: nothing is extrapolated."""
        return (np.clip(values, self.lowest, self.highest) - self.mean) / self.deviation

    def is_far_outside(self, values: Array, groups: Sequence[str]) -> Mask:
        """Which values lie further from the training range than the range is wide, and so rule out a score.

        Shape never does: automatic outlines are smooth, and a reader's correction may be any shape.
        """
        width = self.highest - self.lowest
        guarded = (width > 0) & (np.array(groups) != "shape")
        return guarded & ((values < self.lowest - width) | (values > self.highest + width))


@dataclass(frozen=True, eq=False)
class Classifier:
    """Its methods take a row per finding, with a column for each of `features`."""

    features: tuple[str, ...]
    scaling: Scaling
    decision: Decision

    def log_odds(self, values: Array) -> Array:
        return self.decision(self.scaling(values))

    def pushes(self, values: Array) -> Array:
        """Each feature's share of the log-odds, against a finding whose features are all average.

        The features walk from their means to their values in small steps, one after another, and each is credited with
        what its own steps change (the Aumann-Shapley value). The shares add up exactly, and for a linear or additive
        decision they are its terms. Walking in both orders keeps the order of the features from mattering.
        """
        count = len(self.features)
        moved = np.tri(count + 1, count, -1)
        shares = (np.arange(PATH_STEPS)[:, None, None, None] + np.stack([moved, moved[:, ::-1]])) / PATH_STEPS
        pushes = np.empty(values.shape)
        for row, standard in enumerate(self.scaling(values)):
            along_path = self.decision((shares * standard).reshape(-1, count)).reshape(shares.shape[:-1])
            forwards, backwards = np.diff(along_path).sum(axis=0)
            pushes[row] = (forwards + backwards[::-1]) / 2
        return pushes
