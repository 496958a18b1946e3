"""A small 3D U-Net that says how much each voxel resembles simulated angiogenesis.

Its weights are part of the definition of `network-split` and of the resemblance features, which saved models rely on.
`training/ctlm_network.py` makes them, by running this same `forward` on PyTorch's tensors.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from breastcad.image import Array

STEP_MM = 2.0
BLOCK = 4
"""The coarsest layers see cubes of this many voxels, so each side of the input is a multiple of it."""
WEIGHTS_FILE = Path(__file__).parent / "models" / "network-1.npz"

_FINE, _COARSE = 32, 48
LAYERS = {
    "stem": (_FINE, 3, 16),
    "fine_1": (_FINE, 3, _FINE),
    "fine_2": (_FINE, 3, _FINE),
    "down": (_COARSE, 1, 8 * _FINE),
    "coarse_1": (_COARSE, 3, _COARSE),
    "coarse_2": (_COARSE, 3, _COARSE),
    "context": (_COARSE, 1, _COARSE),
    "coarse_3": (_COARSE, 3, _COARSE),
    "coarse_4": (_COARSE, 3, _COARSE),
    "up": (8 * _FINE, 1, _COARSE),
    "fine_3": (_FINE, 3, _FINE),
    "head": (8, 1, _FINE),
}
"""Each convolution's output channels, width and input channels."""

_DEEP_MM = 10

T = TypeVar("T", bound=Any)
"""An array of numpy's or a tensor of PyTorch's."""


def resemblance(excess: Array, skin_distance_mm: Array) -> Array:
    """The log-odds that each voxel is part of a lesion. All three are `[z, y, x]`, on voxels of `STEP_MM`."""
    volume = whole_blocks(channels(excess, skin_distance_mm))
    log_odds = forward(volume, _convolve, lambda array: np.maximum(array, 0))
    return log_odds[tuple(map(slice, excess.shape))]


def channels(excess: Array, skin_distance_mm: Array) -> Array:
    """`[z, y, x, channel]`: all that the network sees."""
    return np.stack([excess, np.minimum(skin_distance_mm / _DEEP_MM, 1)], axis=-1, dtype=np.float32)


def whole_blocks(volume: Array) -> Array:
    """`[z, y, x, channel]`, with air added at the far ends."""
    return np.pad(volume, [*((0, -length % BLOCK) for length in volume.shape[:3]), (0, 0)])


def forward(volume: T, convolve: Callable[[str, T], T], rectify: Callable[[T], T]) -> T:
    """From `[z, y, x, channel]` to `[z, y, x]`, by way of voxels twice and four times as wide."""

    def refine(array: T, *names: str) -> T:
        for name in names:
            array = array + rectify(convolve(name, array))
        return array

    fine = refine(rectify(convolve("stem", fold(volume))), "fine_1", "fine_2")
    coarse = refine(rectify(convolve("down", fold(fine))), "coarse_1", "coarse_2")
    # A mean over the blood tells each place how wide and how sharp this study's vessels are.
    blood = fold(fold(volume[..., :1])).mean(-1)[..., None]
    usual = (coarse * blood).sum((0, 1, 2)) / (blood.sum() + 1e-6)
    coarse = refine(coarse + convolve("context", usual[None, None, None]), "coarse_3", "coarse_4")
    fine = refine(rectify(fine + _unfold(convolve("up", coarse))), "fine_3")
    return _unfold(convolve("head", fine))[..., 0]


def fold(array: T) -> T:
    """Make each cube of eight voxels one voxel, with eight times the channels."""
    z, y, x = (length // 2 for length in array.shape[:3])
    return array.reshape(z, 2, y, 2, x, 2, -1).swapaxes(1, 2).swapaxes(2, 4).reshape(z, y, x, -1)


def _unfold(array: T) -> T:
    z, y, x = array.shape[:3]
    return array.reshape(z, y, x, 2, 2, 2, -1).swapaxes(2, 4).swapaxes(1, 2).reshape(2 * z, 2 * y, 2 * x, -1)


def _convolve(name: str, array: Array) -> Array:
    """One matrix product for each slice, which keeps the copy of its neighbourhoods in the cache."""
    matrix, bias = _weights()[name].T, _weights()[f"{name}_bias"]
    _, width, depth = LAYERS[name]
    padded = np.pad(array, [(width // 2, width // 2)] * 3 + [(0, 0)])
    neighbourhoods = sliding_window_view(padded, (width, width, width, depth))
    products = np.stack([each.reshape(-1, len(matrix)) @ matrix for each in neighbourhoods])
    return products.reshape(*array.shape[:3], -1) + bias


@cache
def _weights() -> dict[str, Array]:
    """Each layer's `[output, (z, y, x, input)]` matrix, and its bias."""
    with np.load(WEIGHTS_FILE) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
