"""Whether a mammogram is a positive or a negative, from what differs between the two.

Air is flat and dark, ducts and vessels are bright lines, and masses and calcifications are bright spots. Each cue
changes sign when the grey levels are inverted, so a negative's log-odds are exactly the opposite of its positive's.
"""

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image
from breastcad.mammo.anatomy.silhouette import exposed_box

WEIGHTS = (
    *(1.312, -4.388, -6.098, -10.53, 0.3336, 7.773, 3.843),
    *(-19.84, 17.68, 364.4, -260.8, 22.27),
    *(-28.31, -99.89, 127.3, -121.1, -6.54),
    *(-20.25, -30.37, 26.97, 29.37, -5.832),
    *(-6.012, 14.7, 4.668, 10.32, 1.889),
)
"""Of a logistic regression on the cues, as training/polarity.py prints them."""

_FINEST_MM = 0.35
_MOST_PIXELS = 256
_SCALES = (1.0, 2.0, 4.0, 8.0)


def positive_log_odds(overview: Array) -> float:
    return float(polarity_cues(overview) @ WEIGHTS)


def polarity_cues(values: Array) -> Array:
    low, high = np.percentile(values, (1, 99))
    if min(values.shape) < 16 or low == high:
        return np.zeros(len(WEIGHTS))
    levels = np.clip(2 * (values - low) / (high - low) - 1, -1.5, 1.5).astype(np.float32)
    smooth = ndimage.gaussian_filter(levels, 1.0)
    roughness = ndimage.uniform_filter(np.abs(levels - smooth), 7)
    typical = np.percentile(roughness, 75) + 1e-6
    flatness = np.exp(-roughness / (0.25 * typical))
    tissue = (1 - flatness) ** 2 / (1 + (roughness / (3 * typical)) ** 4)
    centred = smooth - smooth.mean()
    rows, columns = (np.hanning(length) for length in levels.shape)
    cues = [
        levels.mean(),
        np.mean(levels**3),
        np.mean(flatness * smooth),
        np.mean(flatness**3 * smooth),
        np.mean(centred * np.log(roughness / typical + 0.1)),
        np.average(centred, weights=np.outer(rows, columns)),
        np.average(centred, weights=np.outer(rows, columns) ** 4),
    ]
    for scale in _SCALES:
        cues += _shape_cues(ndimage.gaussian_filter(levels, scale), levels, tissue)
    return np.array(cues, dtype=float)


def _shape_cues(smooth: Array, levels: Array, tissue: Array) -> list[float]:
    """How much more often tissue curves as a bright spot or line does than as a dark one."""
    dy, dx = np.gradient(smooth)
    (dyy, dyx), dxx = np.gradient(dy), np.gradient(dx, axis=1)
    peak, elongation, slope = -(dxx + dyy), np.hypot(dxx - dyy, 2 * dyx), np.hypot(dx, dy)
    unit = np.average(np.abs(peak), weights=tissue) + 1e-9
    bend = peak / (np.abs(peak) + elongation + 1e-9)
    maps = (
        np.tanh(peak / unit),
        np.tanh((peak / (3 * unit)) ** 3),
        bend * np.tanh(elongation / (2 * unit)),
        bend * np.tanh(slope / (np.average(slope, weights=tissue) + 1e-9)),
        np.tanh(peak / unit)
        * np.tanh(np.abs(levels - smooth) / (np.average(np.abs(levels - smooth), weights=tissue) + 1e-9)),
    )
    return [float(np.average(each, weights=tissue)) for each in maps]


def grey_overview(image: Image) -> Array:
    """The middle slice without a frame that contrasts with it, averaged to about square pixels."""
    plane = image.array[len(image.array) // 2]
    spacing_mm = np.array(image.spacing_mm[1::-1])
    size_mm = max(_FINEST_MM, max(plane.shape * spacing_mm) / _MOST_PIXELS)
    steps = np.clip(np.round(size_mm / spacing_mm), 1, plane.shape).astype(int)
    rows, columns = plane.shape // steps
    plane = plane[: rows * steps[0], : columns * steps[1]]
    values = plane.reshape(rows, steps[0], -1).mean(axis=1, dtype=np.float32).reshape(rows, columns, -1).mean(axis=2)
    return _unframed(values)


def _unframed(values: Array) -> Array:
    """Even air would be cut off too, but it goes on inside, where a frame ends in a step."""
    rows, columns = exposed_box(values)
    for lines, part in ((values[:, columns], rows), (values[rows].T, columns)):
        for outer, inner in ((0, part.start), (-1, part.stop - 1)):
            if np.mean(np.abs(lines[inner] - lines[outer]) > 0.1 * np.ptp(values)) > 0.9:
                return values[rows, columns]
    return values
