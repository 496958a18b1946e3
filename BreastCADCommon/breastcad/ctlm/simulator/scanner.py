"""How the scanner and its workstation turn the breast into pixels."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from breastcad.ctlm.simulator.breast import Axes, Breast, smooth_noise
from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.variation import Variation
from breastcad.image import Array
from breastcad.imaging.resampling import resample_axes

_HALO_WIDTHS = 3


class Optics:
    """From the canvas to the scan: the blur of diffuse light, and the thickness of a slice."""

    def __init__(
        self, rng: Generator, variation: Variation, irregularities: Irregularities, canvas: Axes, scan: Axes
    ) -> None:
        blur_mm, slice_mm = rng.uniform(*variation.blur_mm), scan[0].flat[1] - scan[0].flat[0]
        widths_mm = (np.hypot(blur_mm, slice_mm * rng.uniform(0.1, 0.6)), blur_mm, blur_mm)
        self._parts = [
            (share, list(map(_blurring, scan, canvas, (spread * width for width in widths_mm))))
            for share, spread in ((1 - irregularities.halo, 1), (irregularities.halo, _HALO_WIDTHS))
            if share
        ]

    def __call__(self, canvas: Array) -> Array:
        return np.sum([share * resample_axes(canvas, matrices) for share, matrices in self._parts], axis=0)


def record(
    rng: Generator, variation: Variation, irregularities: Irregularities, signal: Array, breast: Breast, scan: Axes
) -> Array:
    """As a workstation would export it: noisy, windowed to 8 bits, and with the air blanked or not."""
    noise, depth_mm = rng.uniform(*variation.noise), breast.depth_mm(*scan)
    signal = signal * (1 + rng.uniform(0, 0.03) * rng.standard_normal((len(signal), 1, 1))).astype(np.float32)
    if irregularities.shading:
        by_depth = rng.uniform(-2, 1) * np.clip(depth_mm / 35, 0, 1)
        signal *= np.exp(irregularities.shading * (by_depth + 0.6 * smooth_noise(rng, scan, 40)))
    if irregularities.ripples:
        waves = np.sin(np.hypot(scan[1], scan[2]) * 2 * np.pi / rng.uniform(5, 20))
        signal += irregularities.ripples * waves * np.minimum(4 * signal, 1)
    signal += noise * _grain(rng, irregularities, scan)
    signal += noise * rng.uniform(0, 0.4) * smooth_noise(rng, scan, rng.uniform(3, 6)) + rng.uniform(0, 0.05)
    if rng.random() < 0.5:
        signal *= depth_mm > 0
    black, white = irregularities.blackout * signal.max(), signal.max() * rng.uniform(0.75, 1.2)
    shown = np.clip((signal - black) / (white - black), 0, 1)
    return np.rint(255 * shown ** rng.uniform(0.85, 1.2)).astype(np.uint8)


def _blurring(targets_mm: Array, sources_mm: Array, width_mm: float) -> Array:
    gaps = np.clip(targets_mm.ravel(), sources_mm.min(), sources_mm.max())[:, None] - sources_mm.ravel()
    weights = np.exp(-0.5 * (gaps / width_mm) ** 2) * (np.abs(gaps) < 4 * width_mm)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _grain(rng: Generator, irregularities: Irregularities, scan: Axes) -> Array:
    grain = rng.standard_normal([axis.size for axis in scan], dtype=np.float32)
    if irregularities.grain_mm:
        grain = ndimage.gaussian_filter(
            grain, irregularities.grain_mm / (scan[1].flat[1] - scan[1].flat[0]), axes=(1, 2)
        )
        grain /= np.sqrt(grain.std())  # Smoothing lowers it, but not so far that it no longer shows.
    return grain
