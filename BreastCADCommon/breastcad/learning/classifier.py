"""A trained classifier, and the explanation of what it says."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Decision
from breastcad.learning.recipe import ANY_VIEW, FALLBACK

PATH_STEPS = 4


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


@dataclass(frozen=True, eq=False)
class Classifier:
    """Its methods take a row per finding, with a column for each of `features`."""

    features: tuple[str, ...]
    scaling: Scaling
    decision: Decision
    unguarded: tuple[str, ...] = ()

    def refuses(self, values: Array) -> Mask:
        """Which values rule out a score: missing ones, and those further from the training range than it is wide."""
        lowest, highest = self.scaling.lowest, self.scaling.highest
        width = highest - lowest
        guarded = (width > 0) & ~np.isin(self.features, self.unguarded)
        return ~np.isfinite(values) | (guarded & ((values < lowest - width) | (values > highest + width)))

    def log_odds(self, values: Array) -> Array:
        return self.decision(self.scaling(values))

    def contributions(self, values: Array) -> Array:
        """Each feature's share of the log-odds, against a finding whose features are all average.

        The features walk from their means to their values in small steps, one after another, and each is credited with
        what its own steps change (the Aumann-Shapley value). The shares add up exactly, and for a linear or additive
        decision they are its terms. Walking in both orders keeps the order of the features from mattering.
        """
        count = len(self.features)
        moved = np.tri(count + 1, count, -1)
        shares = (np.arange(PATH_STEPS)[:, None, None, None] + np.stack([moved, moved[:, ::-1]])) / PATH_STEPS
        parts = np.empty(values.shape)
        for row, standard in enumerate(self.scaling(values)):
            along_path = self.decision((shares * standard).reshape(-1, count)).reshape(shares.shape[:-1])
            forwards, backwards = np.diff(along_path).sum(axis=0)
            parts[row] = (forwards + backwards[::-1]) / 2
        return parts


def classifier_key(classifiers: Mapping[str, Classifier], view: str | None, measured: Container[str]) -> str:
    """Which classifier scores a finding of this view that has these features."""
    key = view if view is not None and view in classifiers else ANY_VIEW
    lacking = any(name not in measured for name in classifiers[key].features)
    return FALLBACK if lacking and FALLBACK in classifiers else key
