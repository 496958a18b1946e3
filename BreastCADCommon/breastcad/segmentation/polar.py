"""Candidate outlines of a bright, star-shaped object, by dynamic programming along rays from its centre.

Rays are sampled at radii in geometric progression, so that an object looks alike at every size. One closed path is
found near each of many radii, and described by numbers that do not depend on the grey scale.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from breastcad.image import Array
from breastcad.segmentation.patch import Patch

REACH_MM = 48.0
RAYS = 64
ANGLES = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])

_STEP = 0.04
"""Between neighbouring radii, in natural logarithms."""
_RADII_MM = 0.8 * np.exp(_STEP * np.arange(103))
_SAMPLES_MM = np.arange(0, REACH_MM, 0.4)
_BAND = np.arange(-14, 15)
_BAND_CENTRES = np.arange(20, 93, 4)
_EDGE_WEIGHT = 2.5
_BEND_STEPS = 0.9
_PULL_STEPS = 9.0
_PROFILE_STEPS = np.array([-24, -16, -10, -6, -3, 0, 3, 6, 10])


@dataclass(frozen=True, eq=False)
class Candidates:
    radii_mm: Array
    """A row per candidate and a column per ray."""
    descriptions: Array
    """A row per candidate. The first column is the strength of its edge."""


def find_candidates(patch: Patch, centre_mm: Array) -> Candidates:
    levels, edges, known = _unwrap(patch, centre_mm)
    bands = (_BAND_CENTRES[:, None] + _BAND).clip(0, len(_RADII_MM) - 1)
    banded, seen = edges[:, bands], known[:, bands]
    typical = (np.abs(banded).sum(axis=(0, 2)) + 1e-3 * np.abs(edges).sum() + 1e-20) / (seen.sum(axis=(0, 2)) + 1)
    # Capping the reward keeps one strong edge, such as the skin, from outweighing a faint one all round.
    reward = _EDGE_WEIGHT * np.tanh(banded / (2.5 * typical[:, None])) - 0.5 * (_BAND / _PULL_STEPS) ** 2
    paths = _closed_paths(reward) + _BAND[0] + _BAND_CENTRES[:, None]
    return Candidates(_RADII_MM[0] * np.exp(_STEP * paths), _describe(paths, levels, edges, known, typical))


def outline_level(patch: Patch, centre_mm: Array, radii_mm: Array) -> Array:
    """How far each pixel of the patch lies inside an outline, along its ray."""
    x, y = patch.offsets_mm - centre_mm[0], patch.offsets_mm[:, None] - centre_mm[1]
    return np.interp(np.arctan2(y, x), ANGLES, radii_mm, period=2 * np.pi) - np.hypot(x, y)


def centroid_mm(radii_mm: Array) -> Array:
    """The centroid of the area within each outline, from the rays' origin."""
    return 2 / 3 * (radii_mm**3 @ DIRECTIONS) / (radii_mm**2).sum(axis=-1, keepdims=True)


@cache
def _sampling() -> tuple[Array, Array]:
    """Where to sample, on twice as many rays, and the matrix that smooths a ray down to the geometric radii."""
    angles = (np.arange(2 * RAYS) + 0.5) * np.pi / RAYS
    points = np.column_stack([np.cos(angles), np.sin(angles)])[:, None] * _SAMPLES_MM[:, None]
    kernel = np.exp(-0.5 * ((_SAMPLES_MM[:, None] - _RADII_MM) / np.hypot(0.3, 0.04 * _RADII_MM)) ** 2)
    return points, kernel / kernel.sum(axis=0)


def _unwrap(patch: Patch, centre_mm: Array) -> tuple[Array, Array, Array]:
    """By ray and radius: the grey level, its outward fall, and how far it is known."""
    points, kernel = _sampling()
    levels, known = (
        patch.sample(plane, points + centre_mm).reshape(RAYS, 2, -1).mean(axis=1) @ kernel
        for plane in (patch.values, patch.known.astype(np.float32))
    )
    # What lies behind a gap in the image is no part of the object.
    known = np.minimum.accumulate(known, axis=1) ** 2
    return levels, -np.gradient(levels, axis=1) * known, known


def _closed_paths(reward: Array) -> Array:
    """The mean of all closed paths through `reward[ray, band, step]`, each weighted by exp(its reward less its bends).

    This is the forward-backward form of dynamic programming. Unlike the single best path, it does not jump when the
    image changes a little. A first lap in each direction makes the starting ray immaterial.
    """
    bend = np.exp(-(np.abs(_BAND[:, None] - _BAND) ** 1.5) / (2 * _BEND_STEPS**1.5))
    gains = np.exp(np.stack([reward, reward[::-1]], axis=1))
    arriving = np.ones_like(gains)
    state = arriving[0]
    for step in range(2 * RAYS):
        arriving[step % RAYS] = state
        state = (state * gains[step % RAYS]) @ bend
        state /= state.sum(axis=-1, keepdims=True)
    weight = arriving[:, 0] * gains[:, 0] * arriving[::-1, 1]
    return (weight @ np.arange(len(_BAND)) / weight.sum(axis=-1)).T


def _describe(paths: Array, levels: Array, edges: Array, known: Array, typical: Array) -> Array:
    rays = np.broadcast_to(np.arange(RAYS)[:, None], (len(paths), RAYS, len(_PROFILE_STEPS)))
    where = [rays, paths[..., None] + _PROFILE_STEPS]
    level, edge, seen = (ndimage.map_coordinates(p, where, order=1, mode="nearest") for p in (levels, edges, known))
    seen = seen + 1e-3
    scale = typical[:, None, None]
    on = int(np.flatnonzero(_PROFILE_STEPS == 0)[0])

    def mean(values: Array) -> Array:
        return (values * seen).sum(axis=1) / seen.sum(axis=1)

    strength = np.tanh(edge / (2.5 * scale))
    profile = mean(level)
    spread = np.sqrt(mean((level - profile[:, None]) ** 2)) / scale[:, 0]
    drop = np.tanh((level[..., 2] - level[..., -2]) / (10 * typical[:, None]))
    log_radius = _STEP * paths
    harmonics = np.abs(np.fft.rfft(log_radius, axis=1)) / RAYS
    return np.column_stack(
        [
            np.roll(mean(strength), -on, axis=1),
            np.arcsinh((profile - profile[:, [on]]) / scale[:, 0] / 5),
            np.log(spread + 0.1),
            np.percentile(strength[..., on], [10, 30, 70], axis=1).T,
            np.percentile(drop, [10, 30, 70], axis=1).T,
            harmonics[:, :4],
            np.abs(log_radius - np.roll(log_radius, 1, axis=1)).mean(axis=1),
            paths.mean(axis=1) - _BAND_CENTRES,
            np.log(typical / typical[2:10].mean()),
        ]
    )
