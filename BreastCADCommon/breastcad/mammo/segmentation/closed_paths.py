"""Dynamic programming for a path that runs once round an object."""

import numpy as np

from breastcad.image import Array


def closed_paths(reward: Array) -> Array:
    """For each band of `reward[ray, band, step]`, a path's step on each ray, counted from the band's middle.

    The result is the mean of all closed paths, each weighted by exp(its reward less the cost of its bends): the
    forward-backward form of dynamic programming. Unlike the single best path, it does not jump when the image changes a
    little. A first lap in each direction makes the starting ray immaterial.
    """
    rays, bands, width = reward.shape
    steps = np.arange(width) - (width - 1) / 2
    bends = np.exp(-0.6 * np.abs(steps[:, None] - steps) ** 1.5)
    gains = np.exp(np.concatenate([reward, reward[::-1]], axis=1), dtype=float)
    arriving = np.ones_like(gains)
    state = arriving[0]
    for ray in [*range(rays)] * 2:
        if ray % 8 == 0:  # Often enough to stay far from overflow.
            state = state / state.sum(axis=1, keepdims=True)
        arriving[ray] = state
        state = (state * gains[ray]) @ bends
    weight = arriving[:, :bands] * gains[:, :bands] * arriving[::-1, bands:]
    return (weight @ steps / weight.sum(axis=-1)).T
