"""A small 3D U-Net that gives each voxel's log-odds of being simulated angiogenesis."""

import numpy as np

from breastcad import networks
from breastcad.image import Array

ROLE = "detector"
FIRST_WEIGHTS = "7e406c753dae7e5ff47eea4d40e241b70be79240c5e2f82bfc4d26b36045a9ef"
"""A method that names no weights means these, which 0.2.0's models rely on."""
STEP_MM = 2.0
BLOCK = 4
"""The coarsest layers see cubes of this many voxels, so each side of the input is a multiple of it."""

_DEEP_MM = 10


def lesion_log_odds(weights: str, excess: Array, skin_distance_mm: Array) -> Array:
    """All three arrays are `[z, y, x]`, on voxels of `STEP_MM`."""
    log_odds = networks.run(weights, volume=whole_blocks(channels(excess, skin_distance_mm)))["log_odds"]
    return log_odds[tuple(map(slice, excess.shape))]


def channels(excess: Array, skin_distance_mm: Array) -> Array:
    """`[z, y, x, channel]`: all that the network sees."""
    return np.stack([excess, np.minimum(skin_distance_mm / _DEEP_MM, 1)], axis=-1, dtype=np.float32)


def whole_blocks(volume: Array) -> Array:
    """`[z, y, x, channel]`, with air added at the far ends."""
    return np.pad(volume, [*((0, -length % BLOCK) for length in volume.shape[:3]), (0, 0)])
