"""Phantoms of what is not a breast, to be given with no header. Each seed draws other proportions."""

import numpy as np
from scipy import ndimage

from sample_files import placed


def _clouds(shape, sigma, random):
    values = ndimage.gaussian_filter(random.standard_normal(shape, dtype=np.float32), sigma)
    return values / values.std()


def _dome(x, y, width, height):
    """The thickness of an ellipsoid of depth 1."""
    return np.sqrt(np.clip(1 - (x / width) ** 2 - (y / height) ** 2, 0, 1))


def _exposed(attenuation, random):
    values = attenuation + 0.008 * _clouds(attenuation.shape, 0.6, random)
    return np.uint8(255 * np.clip(values / np.percentile(values, 99.5), 0, 1) ** random.uniform(0.7, 1.3))


def chest_x_ray(seed=0, side=320):
    random = np.random.default_rng(seed)
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j] * random.uniform(0.85, 1.1)
    x = x + random.uniform(-0.08, 0.08) + random.uniform(-0.06, 0.06) * y
    width = random.uniform(0.85, 1.1)
    trunk = np.sqrt(np.clip(1 - (x / width) ** 6, 0, 1)) * (y > -0.95 + 0.25 * np.abs(x))
    diaphragm = random.uniform(0.35, 0.6) + 1.2 * (np.abs(x) - 0.4) ** 2 + 0.04 * np.sign(x)
    lungs = _dome(np.abs(x) - 0.42 * width, y - 0.15, 0.34 * width, 0.85) ** 0.6 * (y < diaphragm)
    heart = _dome(x - 0.12, y - 0.3, random.uniform(0.28, 0.42), 0.32) ** 0.5
    ribs = (np.sin(30 * (y - 0.6 * (np.abs(x) - 0.3) ** 2)) > 0.3) * (np.abs(x) < 0.8 * width)
    spine = (np.abs(x) < 0.08) * (1 + 0.2 * np.sin(50 * y))
    aerated = lungs * (1 - 0.85 * heart) * (0.6 + 0.05 * _clouds(x.shape, 2, random))
    return _exposed(ndimage.gaussian_filter(trunk * (0.75 + 0.1 * y - aerated + 0.08 * ribs + 0.12 * spine), 1), random)


def hand_x_ray(seed=0, side=320):
    random = np.random.default_rng(seed)
    y, x = np.mgrid[-1 : 1 : side * 1j, -0.8 : 0.8 : 0.8 * side * 1j]
    soft = np.maximum(_dome(x, y - 0.3, 0.38, 0.48), _dome(x, 0, 0.24, 1) * (y > 0.5))
    bone = _dome(np.abs(x) - 0.09, 0, 0.07, 1) * (y > 0.65)
    for angle, length in zip(
        np.array([-0.8, -0.27, 0, 0.23, 0.48]) * random.uniform(0.8, 1.2), (0.95, 1.4, 1.5, 1.42, 1.2), strict=True
    ):
        along, across = x * np.sin(angle) - (y - 0.6) * np.cos(angle), x * np.cos(angle) + (y - 0.6) * np.sin(angle)
        within = (along > 0) & (along < length)
        soft = np.maximum(soft, 0.6 * _dome(across, 0, 0.085, 1) * within)
        bone = np.maximum(bone, _dome(across, 0, 0.042, 1) * (within & (along % 0.3 > 0.02) & (along < length - 0.05)))
    return _exposed(0.03 + ndimage.gaussian_filter(0.4 * soft + 0.45 * bone, 0.7), random)


def photograph(seed=0, side=320):
    """Shaded discs of all sizes that hide each other, which have the statistics of natural pictures."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[: side * 3 // 4, :side]
    picture = np.full(x.shape, 0.5)
    for radius in side / 4 / np.sqrt(1 + random.uniform(0, 200, 250)):
        column, row = random.uniform(0, side, 2)
        inside = np.hypot(x - column, y - row) < radius
        picture[inside] = random.uniform(0.05, 1)
    return _exposed(ndimage.gaussian_filter(picture * (1 + 0.08 * _clouds(x.shape, 12, random)), 0.8), random)


def _scanned(signal, spacing_mm, random):
    real, imaginary = random.normal(0, 7, (2, *signal.shape))
    return placed(np.hypot(ndimage.gaussian_filter(signal, 0.5) + real, imaginary).astype(np.int16), spacing_mm)


def head_mri(seed=0):
    """With a nose, and a neck that runs out of the field."""
    random = np.random.default_rng(seed)
    z, y, x = np.ogrid[-150:106:4, -128:128:1.5, -90:90:1.5]
    radius = np.sqrt((z / 88) ** 2 + (y / random.uniform(90, 102)) ** 2 + (x / random.uniform(70, 80)) ** 2)
    face = ((z + 65) / 65) ** 2 + ((y + 45) / 58) ** 2 + (x / 55) ** 2 < 1
    nose = ((z + 50) / 25) ** 2 + ((y + 100) / 24) ** 2 + (x / 14) ** 2 < 1
    neck = (z < 0) & (np.hypot(y - 15, x) < 55 + np.maximum(-110 - z, 0) * random.uniform(0, 1.5))
    brain = 330 + 90 * np.tanh(3 * _clouds(radius.shape, 1.3, random))
    signal = np.select([radius < 0.85, radius < 0.92, radius < 1, face | nose | neck], [brain, 40, 600, brain - 80])
    return _scanned(signal.astype(float), (1.5, 1.5, 4), random)


def in_hounsfield_units(image):
    return image.with_array(np.where(image.array > 100, image.array // 10, image.array - 1010))


def abdomen_mri(seed=0):
    """With the arms beside it. For an odd seed, the field cuts through the back."""
    random = np.random.default_rng(seed)
    z, y, x = np.ogrid[-90:90:6, -150 : 80 if seed % 2 else 150 : 4, -220:220:4]
    width, depth = random.uniform((140, 95), (165, 125))
    radius = ((np.abs(x) / width) ** 2.6 + (np.abs(y) / depth) ** 2.6) ** (1 / 2.6) + z / 2000
    organs = 300 + 130 * np.tanh(2 * _clouds(radius.shape, 3, random))
    organs[_clouds(radius.shape, 2, random) > 1.6] = 10  # Gas.
    arms = np.broadcast_to(np.hypot(np.abs(x) - width - 36, y - 35) < 38, radius.shape)
    signal = np.select([radius < 0.85, radius < 1, arms], [organs, random.choice([90, 650]), 250])
    return _scanned(signal * (0.65 + 0.35 * radius.clip(0, 1) ** 2), (4, 4, 6), random)
