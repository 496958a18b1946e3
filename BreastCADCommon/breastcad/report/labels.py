"""Placing labels so that none overprints another."""

import numpy as np

from breastcad.image import Array

_STEPS = np.array(sorted(np.ndindex(9, 9), key=lambda step: np.hypot(step[0] - 4, step[1] - 4))) - 4


def spread_out(wanted: Array, sizes: Array, frame: float = np.inf) -> Array:
    """The centre of each label in turn: as near to its wanted `(x, y)` as the earlier ones and the frame allow."""
    placed = np.empty((0, 2))
    for centre, size in zip(wanted, sizes, strict=True):
        options = np.clip(centre + _STEPS * size * 0.55, size / 2, frame - size / 2)
        clashes = (np.abs(options[:, None] - placed) < (size + sizes[: len(placed)]) / 2).all(axis=2).any(axis=1)
        placed = np.vstack([placed, options[clashes.argmin()]])
    return placed
