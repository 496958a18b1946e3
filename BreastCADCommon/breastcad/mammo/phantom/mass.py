"""A simulated mass."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Point
from breastcad.mammo.phantom.texture import SPACING_MM


@dataclass(frozen=True)
class PhantomMass:
    centre_mm: tuple[float, float]
    diameter_mm: float
    spiculated: bool

    @property
    def click(self) -> Point:
        return float(round(self.centre_mm[0] / SPACING_MM)), float(round(self.centre_mm[1] / SPACING_MM)), 0.0


def mass_density(x: Array, y: Array, mass: PhantomMass, random: np.random.Generator) -> tuple[Array, Array]:
    """Its density, and where its body is."""
    offset = (x - mass.centre_mm[0]) + 1j * (y - mass.centre_mm[1])
    radius, angle = np.abs(offset), np.angle(offset)
    lobes = {2: 0.08, 3: 0.07, 5: 0.05, 7: 0.04} if mass.spiculated else {2: 0.12, 3: 0.02}
    wobble = sum(size * np.cos(count * angle + random.uniform(0, 2 * np.pi)) for count, size in lobes.items())
    reach = radius / (mass.diameter_mm / 2 * (1 + wobble))
    body = 0.07 * (reach < 1) + 0.11 * np.sqrt((1 - reach**2).clip(0))
    density = ndimage.gaussian_filter(body, (0.9 if mass.spiculated else 0.25) / SPACING_MM)
    if mass.spiculated:
        near = radius < 2 * mass.diameter_mm
        density[near] += _spicules(offset[near], mass.diameter_mm / 2, random)
    return density, reach < 1


def _spicules(offset: Array, radius_mm: float, random: np.random.Generator, count: int = 26) -> Array:
    density = np.zeros(offset.shape)
    for angle in (np.arange(count) + random.uniform(-0.5, 0.5, count)) * 2 * np.pi / count:
        turned = offset * np.exp(-1j * angle) / radius_mm
        aside_mm = (turned.imag - random.normal(0, 0.05) * turned.real**2) * radius_mm
        fading = np.interp(turned.real, [0.5, 1.1, random.uniform(1.8, 3.0)], [0, 1, 0])
        density += random.uniform(0.025, 0.065) * fading * np.exp(-0.5 * (aside_mm / random.uniform(0.2, 0.4)) ** 2)
    return density
