"""The pectoral muscle of an oblique or lateral view, on an overview whose chest wall is at the left."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Mask

_TILTS = np.radians(np.arange(6, 56, 2))
"""Of the muscle's edge, from the chest wall."""
_BOWS = np.array([-0.03, 0.0, 0.03, 0.06])
"""How far the edge stands out from its chord, as a share of its height."""
_SAMPLES = 40
_SKIN_MM, _WALL_MM = 5.0, 6.0
"""Edges this near to the skin or to the chest wall are the breast's own, or the film's."""
_STRAY_MM = 8
"""How far the traced edge may leave the smooth curve."""


@dataclass(frozen=True, eq=False)
class Muscle:
    edge: Array
    """The column of its edge in each row, from the top down to where it meets the chest wall."""
    evidence: float
    """The length in millimetres of a perfectly clear edge that would be as convincing."""

    @property
    def tilt(self) -> float:
        """Of its edge from the picture's, in radians."""
        return float(np.arctan(-np.polyfit(np.arange(len(self.edge)), self.edge, 1)[0]))

    def mask(self, shape: tuple[int, ...]) -> Mask:
        edge = np.pad(self.edge, (0, shape[0] - len(self.edge)), constant_values=-1)
        return np.arange(shape[1]) <= edge[:, None]


def find_muscle(levels: Array, body: Mask) -> Muscle:
    """The best of all gently bowed curves from the top edge to the chest wall, then traced along the pixels."""
    falls = _falls(levels, body)
    height, top_width = body.shape[0], int(body[: body.shape[0] // 8 + 1].sum(axis=1).max())
    widths, tilts, bows = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.arange(8.0, 1.1 * top_width + 10, 1.5), _TILTS, _BOWS)
    )
    heights = widths / np.tan(tilts)
    plausible = ((heights > 0.15 * height) & (heights < 1.1 * height))[:, 0]
    if not plausible.any():
        return Muscle(np.zeros(0), 0.0)
    widths, heights, bows = widths[plausible], heights[plausible], bows[plausible]

    along = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    columns = _curve(along, widths, heights, bows)
    normals = np.arctan2(widths - 4 * bows * heights * (1 - 2 * along), heights)
    support = _support(falls, along * heights, columns, normals)
    # The square root favours a long edge over a short one, yet not a long vague one over a clear one.
    merits = support.mean(axis=1) * np.sqrt(np.hypot(widths, heights)[:, 0])
    best = int(merits.argmax())
    rows = np.arange(min(int(heights[best, 0]), height))
    curve = _curve(rows / heights[best], widths[best], heights[best], bows[best])
    return Muscle(_traced(falls, curve), float(max(merits[best], 0) ** 2))


def _curve(along: Array, width: Array, height: Array, bow: Array) -> Array:
    return width * (1 - along) + 4 * bow * height * along * (1 - along)


def _falls(levels: Array, body: Mask) -> Array:
    """Which way the brightness falls, as a complex number whose length nears 1 at a clear edge.

    The breast's thinning towards the skin is a fall too, and a larger one, so the local trend is taken out.
    """
    inner = ndimage.distance_transform_edt(body) > _SKIN_MM
    down, across = np.gradient(ndimage.gaussian_filter(levels, 1.2))
    falls = -(across + 1j * down) * inner
    falls -= 0.7 * ndimage.uniform_filter(falls, (9, 17)) * inner
    strength = np.abs(falls)
    return falls / (strength + 1.5 * np.median(strength[inner]) + 1e-9) if inner.any() else falls


def _support(falls: Array, rows: Array, columns: Array, normals: Array) -> Array:
    """How clearly the brightness falls across a curve with these normals; a fall along it counts against it."""
    height, width = falls.shape
    seen = (rows < height - 1) & (columns > _WALL_MM) & (columns < width - 1)
    across = falls[(rows + 0.5).astype(int) * seen, (columns + 0.5).astype(int) * seen] * np.exp(-1j * normals)
    return (across.real - 0.5 * np.abs(across.imag)) * seen


def _traced(falls: Array, curve: Array) -> Array:
    """The path of most support near the curve, by dynamic programming."""
    offsets = np.arange(-_STRAY_MM, _STRAY_MM + 1)
    normals = np.arctan(-np.gradient(curve))[:, None]
    reward = _support(falls, np.arange(len(curve))[:, None], curve[:, None] + offsets, normals) - 0.01 * np.abs(offsets)
    step_costs = 0.6 * (offsets[:, None] - offsets) ** 2
    total, sources = reward[0], []
    for row in reward[1:]:
        options = total - step_costs
        sources.append(options.argmax(axis=1))
        total = row + options.max(axis=1)
    path = [int(total.argmax())]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return curve + ndimage.gaussian_filter1d(offsets[path[::-1]].astype(float), 4, mode="nearest")
