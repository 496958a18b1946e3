"""Simulated mammograms for the demo, tutorials and tests. No model that we ship learns from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.cases import SimulatedCase
from breastcad.findings import Request
from breastcad.image import Array, Image, Point, Region, Study

SPACING_MM = 0.2
_GREY_LEVELS = 4095
_NOISE = 0.004


@dataclass(frozen=True)
class PhantomMass:
    centre_mm: tuple[float, float]
    diameter_mm: float
    spiculated: bool


@dataclass(frozen=True, eq=False)
class PhantomCase:
    """One view of one mass, with its truth. Spiculated masses stand for the malignant ones."""

    study: Study
    click: Point
    outline: Region
    malignant: bool


def demo_studies() -> list[tuple[Study, Request]]:
    """The CC and MLO views of a left breast. In each, the first click is a spiculated mass, the second a smooth one."""
    views = {
        "CC": (PhantomMass((48, 62), 15, True), PhantomMass((42, 118), 13, False)),
        "MLO": (PhantomMass((54, 78), 16, True), PhantomMass((46, 128), 13, False)),
    }
    studies = []
    for seed, (view, masses) in enumerate(views.items()):
        random = np.random.default_rng(seed)
        x, y = _grid_mm(120, 180)
        density = _breast(x, y, view, random) + sum(_mass(x, y, mass, random)[0] for mass in masses)
        study = Study((_exposed(density, random),), side="L", view=view)
        studies.append((study, Request(clicks=tuple(_click(mass) for mass in masses))))
    return studies


def phantom_case(seed: int, malignant: bool, diameter_mm: float | None = None, view: str = "CC") -> PhantomCase:
    """A 64 mm square of tissue with a mass near its middle."""
    random = np.random.default_rng([seed, malignant, view == "CC"])
    x, y = _grid_mm(64, 64)
    diameter_mm = diameter_mm or np.random.default_rng(seed).uniform(10, 20)
    mass = PhantomMass((random.uniform(29, 35), random.uniform(29, 35)), diameter_mm, malignant)
    density, inside = _mass(x, y, mass, random)
    image = _exposed(0.4 + _tissue(x.shape, random) + density, random)
    return PhantomCase(Study((image,), side="L", view=view), _click(mass), Region.from_mask(inside), malignant)


def labelled_cases(count: int, seed: int = 0) -> Iterator[SimulatedCase]:
    """Both views of one mass for each of `count` patients, every second one malignant."""
    for patient in range(1, count + 1):
        for view in ("CC", "MLO"):
            case = phantom_case(seed * 100_000 + patient, patient % 2 == 0, view=view)
            yield SimulatedCase(patient, case.study, case.malignant, case.click, case.outline)


def _grid_mm(width_mm: float, height_mm: float) -> tuple[Array, ...]:
    return tuple(np.meshgrid(np.arange(0, width_mm, SPACING_MM), np.arange(0, height_mm, SPACING_MM)))


def _click(mass: PhantomMass) -> Point:
    return float(round(mass.centre_mm[0] / SPACING_MM)), float(round(mass.centre_mm[1] / SPACING_MM)), 0.0


def _exposed(density: Array, random: np.random.Generator) -> Image:
    noisy = density + _NOISE * random.standard_normal(density.shape) * (density > 0)
    image = Image.from_array(np.round(noisy.clip(0, 1) * _GREY_LEVELS).astype(np.uint16))
    return image.with_spacing(SPACING_MM, "phantom")


def _clouds(shape: tuple[int, ...], power: float, largest_mm: float, random: np.random.Generator) -> Array:
    """Noise of unit variance whose amplitude falls as frequency to the given power; 1.5 looks like breast tissue."""
    frequency = np.hypot(np.fft.fftfreq(shape[0], SPACING_MM)[:, None], np.fft.rfftfreq(shape[1], SPACING_MM))
    spectrum = np.fft.rfft2(random.standard_normal(shape)) * np.hypot(frequency, 1 / largest_mm) ** -power
    field = np.fft.irfft2(spectrum, shape)
    return (field - field.mean()) / field.std()


def _tissue(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Glandular clouds, crossed by the thin arcs of ligaments."""
    tissue = 0.024 * _clouds(shape, 1.6, 25, random)
    for _ in range(3):
        field = _clouds(shape, 4, 30, random)
        from_line_mm = field / (np.hypot(*np.gradient(field, SPACING_MM)) + 1e-6)
        tissue += 0.016 * np.exp(-((from_line_mm / 0.4) ** 2)) * (0.3 + _clouds(shape, 3, 25, random)).clip(0)
    return tissue


def _breast(x: Array, y: Array, view: str, random: np.random.Generator) -> Array:
    """The chest wall is on the left."""
    oblique = view == "MLO"
    nipple_y = 108 if oblique else 90
    height = np.where(y < nipple_y, 135, 62) if oblique else 80
    reach = np.hypot(x / 98, (y - nipple_y) / height)
    thickness = np.sqrt(1 - (1 - ((1 - reach) / 0.2).clip(0, 1)) ** 2)
    gland = np.exp(-(np.hypot((x - 58) / 36, (y - nipple_y) / 48) ** 2))
    density = thickness * (0.3 + 0.14 * gland + (0.6 + 0.7 * gland) * _tissue(x.shape, random))
    density += 0.05 * np.exp(-(((reach - 0.992) / 0.008) ** 2)) * (reach < 1)
    nipple = np.sqrt((1 - ((x - 97) / 5.5) ** 2 - ((y - nipple_y) / 5.5) ** 2).clip(0))
    density += 0.17 * nipple * (1 - thickness)
    if oblique:
        depth = 42 * (1 - (y / 115) ** 1.3) - x
        density += thickness * (0.05 * (1 + np.tanh(depth / 1.2)) + 0.003 * depth.clip(0))
    return density


def _mass(x: Array, y: Array, mass: PhantomMass, random: np.random.Generator) -> tuple[Array, Array]:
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
