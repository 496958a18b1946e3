"""A pendant breast, and all that absorbs light in it besides vessels and lesions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.variation import Range, Variation
from breastcad.image import Array
from breastcad.imaging.resampling import linear_weights, resample_axes

Axes = tuple[Array, ...]
"""The z, y and x of a grid in millimetres, shaped to broadcast against each other."""


@dataclass(frozen=True)
class Breast:
    radius_mm: float
    length_mm: float
    squash: float
    """Its height over its width."""
    fullness: float
    taper: float
    """A slice's radius is (1 - (z / length)^fullness)^taper of the base's: from a near cone to a near cylinder."""

    @classmethod
    def draw(cls, rng: Generator, variation: Variation) -> Self:
        radius, length = rng.uniform(*variation.breast_radius_mm), rng.uniform(*variation.breast_length_mm)
        return cls(radius, length, rng.uniform(0.8, 1), rng.uniform(1.4, 3), rng.uniform(0.4, 0.65))

    def radius_at(self, z: Array) -> Array:
        return self.radius_mm * (1 - np.clip(z / self.length_mm, 0, 1) ** self.fullness) ** self.taper

    def place(self, z: Array, angle: Array, reach: Array) -> Array:
        """The points at these heights and angles, `reach` of the way from the axis to the skin."""
        radius = reach * self.radius_at(z)
        return np.stack([z, radius * np.sin(angle) * self.squash, radius * np.cos(angle)], axis=-1)

    def depth_mm(self, z: Array, y: Array, x: Array) -> Array:
        """Roughly how far below the skin; negative in air."""
        slope = (self.radius_at(z - 4) - self.radius_at(z + 4)) / 8
        sideways = (self.radius_at(z) - np.hypot(y / self.squash, x)) / np.hypot(1, slope)
        return np.minimum(sideways, self.length_mm - z)


def smooth_noise(rng: Generator, axes: Axes, scale_mm: float) -> Array:
    """A random field of unit variance whose patches are about `scale_mm` wide."""
    knots = [np.arange(axis.min(), axis.max() + scale_mm, scale_mm) for axis in axes]
    matrices = [linear_weights(axis.ravel(), at, 1.5 * scale_mm) for axis, at in zip(axes, knots, strict=True)]
    field = resample_axes(rng.standard_normal([len(at) for at in knots]), matrices)
    return (field - field.mean()) / field.std()


def background(
    rng: Generator, variation: Variation, irregularities: Irregularities, breast: Breast, axes: Axes
) -> Array:
    """Uneven tissue and lobular supply; in some studies also a bright skin, areola or chest wall."""
    z, y, x = axes
    level, unevenness = rng.uniform(*variation.tissue_brightness), rng.uniform(*variation.unevenness)
    tissue = level * np.maximum(1 + unevenness * smooth_noise(rng, axes, rng.uniform(10, 35)), 0.4)
    skin, areola, chest_wall = rng.uniform(0, [0.35, 0.8, 0.3]) * (rng.random(3) < 0.3)
    tissue += skin * np.exp(-np.abs(breast.depth_mm(z, y, x)) / 3) + chest_wall * np.exp(-z / 10)
    tissue += areola * np.exp(-((z - breast.length_mm + 4) ** 2 + y**2 + x**2) / rng.uniform(5, 12) ** 2)
    tissue = tissue + _wedges(rng, rng.uniform(*variation.wedge_brightness), (0.15, 0.6), 1, breast, axes)
    if irregularities.bright_wedges:
        tissue += _wedges(rng, irregularities.bright_wedges, (0.09, 0.35), rng.uniform(0.2, 1) ** 3, breast, axes)
    if irregularities.cones:
        tissue += irregularities.cones * _cones(rng, breast, axes)
    if irregularities.mottle:
        tissue = np.maximum(tissue + irregularities.mottle * smooth_noise(rng, axes, rng.uniform(5, 12)), 0.5 * tissue)
    return tissue


def _wedges(
    rng: Generator, brightness: float, half_lengths: Range, softness: float, breast: Breast, axes: Axes
) -> Array:
    """Lobular supply: sectors that are broad at the skin and point to the centre.

    Lengths are shares of the breast's, and a `softness` near 0 gives sharp edges.
    """
    z, y, x = axes
    angles = np.arctan2(y, x)
    reach = np.hypot(y / breast.squash, x) / (breast.radius_at(z) + 1)
    supply = np.zeros_like(reach)
    for _ in range(rng.integers(1, 7)):
        off_centre = np.abs((angles - rng.uniform(0, 2 * np.pi)) % (2 * np.pi) - np.pi)
        sector = expit((rng.uniform(0.12, 0.45) - off_centre) / (softness * rng.uniform(0.01, 0.1)))
        middle, half_length = rng.uniform([0.1, half_lengths[0]], [0.7, half_lengths[1]]) * breast.length_mm
        within_mm = half_length - np.abs(z - middle)
        extent = rng.uniform(0.5, 1) * brightness * expit(within_mm / (softness * rng.uniform(1, 6)))
        supply = np.maximum(supply, sector * extent)
    return supply * np.clip((reach - rng.uniform(0, 0.5)) / (softness * rng.uniform(0.05, 0.6)), 0, 1)


def _cones(rng: Generator, breast: Breast, axes: Axes) -> Array:
    """Lobes that fan out from behind the nipple."""
    apex = np.array([breast.length_mm * rng.uniform(0.8, 1), 0, 0])
    z, y, x = (axis - np.float32(at) for axis, at in zip(axes, apex, strict=True))
    distance = np.sqrt(z**2 + y**2 + x**2) + 1e-3
    supply = np.zeros_like(distance)
    for _ in range(rng.integers(2, 7)):
        aim = breast.place(*rng.uniform([0, 0, 0.2], [0.4 * breast.length_mm, 2 * np.pi, 0.9])) - apex
        up, down, across = (aim / np.linalg.norm(aim)).tolist()
        off_axis = np.arccos(np.clip((z * up + y * down + x * across) / distance, -1, 1))
        within = np.minimum((rng.uniform(0.1, 0.3) - off_axis) * distance, rng.uniform(45, 130) - distance)
        supply = np.maximum(supply, rng.uniform(0.5, 1) * expit(within / rng.uniform(0.5, 4)))
    return supply
