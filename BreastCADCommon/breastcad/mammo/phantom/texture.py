"""The grid, the texture and the exposure of a simulated mammogram."""

import numpy as np

from breastcad.image import Array, Image

SPACING_MM = 0.2
_GREY_LEVELS = 4095
_NOISE = 0.004


def grid_mm(width_mm: float, height_mm: float, spacing_mm: float = SPACING_MM) -> tuple[Array, ...]:
    return tuple(np.meshgrid(np.arange(0, width_mm, spacing_mm), np.arange(0, height_mm, spacing_mm)))


def exposed(density: Array, random: np.random.Generator) -> Image:
    noisy = density + _NOISE * random.standard_normal(density.shape) * (density > 0)
    image = Image.from_array(np.round(noisy.clip(0, 1) * _GREY_LEVELS).astype(np.uint16))
    return image.with_spacing(SPACING_MM, "phantom")


def clouds(
    shape: tuple[int, ...], power: float, largest_mm: float, random: np.random.Generator, spacing_mm: float
) -> Array:
    """Noise of unit variance whose amplitude falls as frequency to the given power; 1.5 looks like breast tissue."""
    frequency = np.hypot(np.fft.fftfreq(shape[0], spacing_mm)[:, None], np.fft.rfftfreq(shape[1], spacing_mm))
    spectrum = np.fft.rfft2(random.standard_normal(shape)) * np.hypot(frequency, 1 / largest_mm) ** -power
    field = np.fft.irfft2(spectrum, shape)
    return (field - field.mean()) / field.std()


def parenchyma(shape: tuple[int, ...], random: np.random.Generator, spacing_mm: float = SPACING_MM) -> Array:
    """Glandular clouds, crossed by the thin arcs of ligaments."""
    tissue = 0.024 * clouds(shape, 1.6, 25, random, spacing_mm)
    for _ in range(3):
        field = clouds(shape, 4, 30, random, spacing_mm)
        from_line_mm = field / (np.hypot(*np.gradient(field, spacing_mm)) + 1e-6)
        tissue += (
            0.016 * np.exp(-((from_line_mm / 0.4) ** 2)) * (0.3 + clouds(shape, 3, 25, random, spacing_mm)).clip(0)
        )
    return tissue
