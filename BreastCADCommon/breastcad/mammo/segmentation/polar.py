"""Outlines of a bright, star-shaped object, by dynamic programming along rays from a point inside it.

Rays are sampled at radii in geometric progression, so that an object looks alike at every size. A path is a position
on each ray, counted in those steps.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from breastcad.image import Array
from breastcad.mammo.patch import Patch
from breastcad.mammo.segmentation.closed_paths import closed_paths

REACH_MM = 48.0
RAYS = 64
ANGLES = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])

_STEP = 0.04
"""Between neighbouring radii, in natural logarithms."""
_RADII_MM = 0.8 * np.exp(_STEP * np.arange(103))
_SAMPLES_MM = np.arange(0, REACH_MM, 0.4)
_BAND = np.arange(-14, 15)
_BAND_CENTRES = np.arange(20, 97, 4)
_PROFILE = np.array([-24, -16, -10, -6, -3, 0, 3, 6, 10])
"""Where a candidate's surroundings are read, in steps from its path."""
_RANKS = [6, 19, 44]
"""Of the rays in rising order: the 10th, 30th and 70th percentiles."""


@dataclass(frozen=True, eq=False)
class Candidates:
    radii_mm: Array
    """A row per candidate, from small to large, and a column per ray."""
    descriptions: Array
    """A row per candidate, of numbers that do not depend on the grey scale. The first is the strength of its edge."""
    strain: Array
    """0 to 1: how hard each path is pressed against the limit of its band, short of the edge that draws it."""


@dataclass(frozen=True, eq=False)
class Rays:
    """A patch unwrapped about a point. Each array has a row per ray and a column per radius."""

    levels: Array
    edges: Array
    """The outward fall in grey level, less what an even slope of the background explains."""
    known: Array
    """From 0 to 1."""

    @classmethod
    def cast(cls, patch: Patch, centre_mm: Array) -> "Rays":
        points, kernel = _sampling()
        samples = patch.sample(np.stack([patch.values, patch.known]), points + centre_mm.astype(np.float32))
        levels, known = (samples[:, ::2] + samples[:, 1::2]) / 2 @ kernel
        edges = -np.gradient(levels, axis=1) * known**2
        slope = ndimage.gaussian_filter1d(2 / RAYS * DIRECTIONS.T @ edges, 8, axis=1)
        return cls(levels, edges - DIRECTIONS @ slope * known**2, known**2)

    def candidates(self) -> Candidates:
        """The path along the edges near each of twenty radii, from 2 to 37 mm."""
        edges, typical = self._bands(_BAND_CENTRES)
        # Capping the reward keeps one strong edge, such as the skin, from outweighing a faint one all round.
        paths = _BAND_CENTRES[:, None] + closed_paths(5 * np.tanh(edges / 2.5) - 0.5 * (_BAND / 12) ** 2)
        strain = np.interp(np.abs(paths.mean(axis=1) - _BAND_CENTRES), (_BAND[-4], _BAND[-1]), (0, 1))
        return Candidates(_to_radii_mm(paths), self._describe(paths, typical), strain)

    def clarity(self, radii_mm: Array) -> Array:
        """From 0 to 1 on each ray: how clear an edge an outline follows there."""
        path = np.log(radii_mm / _RADII_MM[0]) / _STEP
        _, typical = self._bands(np.rint([path.mean()]).astype(int))
        edge = _along(self.edges[None], path[None, :, None] + (-2, 0))[0, 0].max(axis=1) / typical
        return ndimage.gaussian_filter1d(np.tanh((edge.clip(0) / 3) ** 2), 2, mode="wrap")

    def _bands(self, centres: Array) -> tuple[Array, Array]:
        """The edges near each radius as `[ray, band, step]`, in units of each band's typical edge; and those units."""
        steps = (centres[:, None] + _BAND).clip(0, len(_RADII_MM) - 1)
        size, known = np.abs(self.edges).sum(axis=0), self.known.sum(axis=0)
        typical = (size[steps].sum(axis=1) + 1e-3 * size.sum() + 1e-20) / (known[steps].sum(axis=1) + 1)
        return self.edges[:, steps] / typical[:, None], typical

    def _describe(self, paths: Array, typical: Array) -> Array:
        level, edge, known = _along(np.stack([self.levels, self.edges, self.known]), paths[..., None] + _PROFILE)
        level, strength = level / typical[:, None, None], np.tanh(edge / (2.5 * typical[:, None, None]))
        weights = (known + 1e-3) / (known + 1e-3).sum(axis=1, keepdims=True)
        on = int(np.flatnonzero(_PROFILE == 0)[0])
        profile, strengths = (level * weights).sum(axis=1), (strength * weights).sum(axis=1)
        drop = np.tanh((level[..., on - 3] - level[..., on + 2]) / 10)
        weak_drop, usual_drop, strong_drop = np.sort(drop, axis=1).T[_RANKS]
        scale = np.log(typical / typical[2:10].mean())
        return np.column_stack(
            [
                np.roll(strengths, -on, axis=1),
                np.arcsinh(np.delete(profile - profile[:, [on]], on, axis=1) / 5),
                0.5 * np.log(((level - profile[:, None]) ** 2 * weights).sum(axis=1) + 0.01),
                *np.sort(strength[..., on], axis=1).T[_RANKS],
                *(weak_drop, usual_drop, strong_drop, scale),
                np.abs(np.fft.rfft(paths, axis=1))[:, :4] * _STEP / RAYS,
                np.abs(paths - np.roll(paths, 1, axis=1)).mean(axis=1),
                paths.mean(axis=1) - _BAND_CENTRES,
                _against_ring(level[..., [0, on - 3, on, on + 2]]),
                *_against_others(np.column_stack([strengths[:, on], weak_drop, usual_drop, scale])),
            ]
        )


def outline_level(patch: Patch, centre_mm: Array, radii_mm: Array) -> Array:
    """How far each pixel of the patch lies inside an outline, along its ray."""
    x, y = patch.offsets_mm - centre_mm[0], patch.offsets_mm[:, None] - centre_mm[1]
    return np.interp(np.arctan2(y, x), ANGLES, radii_mm, period=2 * np.pi) - np.hypot(x, y)


def centroid_mm(radii_mm: Array) -> Array:
    """The centroid of the area within each outline, from the rays' origin."""
    return 2 / 3 * (radii_mm**3 @ DIRECTIONS) / (radii_mm**2).sum(axis=-1, keepdims=True)


def _to_radii_mm(paths: Array) -> Array:
    return _RADII_MM[0] * np.exp(_STEP * paths)


@cache
def _sampling() -> tuple[Array, Array]:
    """Where to sample, on twice as many rays, and the matrix that smooths a ray down to the geometric radii."""
    angles = (np.arange(2 * RAYS) + 0.5) * np.pi / RAYS
    points = np.column_stack([np.cos(angles), np.sin(angles)])[:, None] * _SAMPLES_MM[:, None]
    kernel = np.exp(-0.5 * ((_SAMPLES_MM[:, None] - _RADII_MM) / np.hypot(0.3, 0.04 * _RADII_MM)) ** 2)
    return points.astype(np.float32), kernel / kernel.sum(axis=0)


def _along(planes: Array, steps: Array) -> Array:
    """Interpolate `planes[:, ray, step]` at `steps[candidate, ray, :]`."""
    part, whole = np.modf(steps.clip(0, len(_RADII_MM) - 1.001))
    flat, below = planes.reshape(len(planes), -1), np.arange(RAYS)[:, None] * len(_RADII_MM) + whole.astype(int)
    return flat.take(below, axis=1) * (1 - part) + flat.take(below + 1, axis=1) * part


def _against_ring(levels: Array) -> Array:
    """The darkest to brightest rays just inside, on and outside each path, on a scale from its ring to its core.

    `levels` holds the core and those three. A path that runs out to the skin shows here as a few very dark rays.
    """
    ring = np.median(levels[..., -1], axis=1)[:, None, None]
    contrast = np.abs(levels[..., :1].mean(axis=1, keepdims=True) - ring) + 3
    return np.sort(np.arcsinh((levels[..., 1:] - ring) / contrast), axis=1)[:, [2, *_RANKS]].reshape(len(levels), -1)


def _against_others(merits: Array) -> list[Array]:
    """How each candidate compares with the best smaller one, the best larger one, and its neighbours."""
    others = [np.maximum.accumulate(merits), np.maximum.accumulate(merits[::-1])[::-1]]
    others += [merits.take(np.arange(len(merits)) + shift, axis=0, mode="clip") for shift in (-4, -2, 2, 4)]
    return [other - merits for other in others]
