"""Labelled tables of numbers whose right answer is known."""

import numpy as np

from breastcad.learning.samples import Samples


def make_samples(values, malignant, groups=None, **columns):
    names = tuple(f"f{column}" for column in range(values.shape[1]))
    rows = np.arange(len(values))
    defaults = {"patients": rows, "studies": rows, "views": np.full(len(values), "")}
    return Samples(names, tuple(groups or names), values, np.asarray(malignant), **(defaults | columns))


def shifted_classes(shifts, count=200, share=0.5, seed=0, **options):
    """Unit Gaussians, with each feature of the malignant cases moved by its shift."""
    random = np.random.default_rng(seed)
    malignant = np.arange(count) < share * count
    return make_samples(random.normal(size=(count, len(shifts))) + np.outer(malignant, shifts), malignant, **options)


def ring_around_disc(count=200, seed=0):
    """Classes that no straight line parts."""
    values = np.random.default_rng(seed).normal(size=(count, 2))
    return make_samples(values, np.hypot(*values.T) > 1.18)
