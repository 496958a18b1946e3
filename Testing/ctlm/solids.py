"""A breast of plain solids, with known answers. Points are `(x, y, z)` in mm from the base's centre."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.ctlm.phantom import TRAINING
from breastcad.image import Image

SPACING_MM = (1.25, 1.25, 2.5)
Z, Y, X = np.ix_(np.arange(32) * 2.5, np.arange(-48, 49) * 1.25, np.arange(-48, 49) * 1.25)
BREAST = (X**2 + Y**2) / 52**2 + Z**2 / 75**2 < 1
SMALL = replace(TRAINING, breast_radius_mm=(42, 42), breast_length_mm=(55, 55), pixel_mm=(1.3, 1.3))
"""Simulated studies that are quick to analyse."""


def ball(x, y, z, radius):
    return (X - x) ** 2 + (Y - y) ** 2 + (Z - z) ** 2 < radius**2


def ring(x, y, z, radius, wall):
    """Upright, so that it crosses the slices."""
    return np.hypot(np.hypot(X - x, Z - z) - radius, Y - y) < wall


def vessel(x, y):
    return np.hypot(X - x, Y - y) < 3 - Z / 60


VESSELS = vessel(20, 0) | vessel(-22, 8) | vessel(-5, -24) | vessel(4, 26)


def scan_of(blood, tissue=0.25):
    """Lesions are exactly as bright as vessels."""
    signal = ndimage.gaussian_filter((float(tissue) + blood) * BREAST, 1.3 / np.array(SPACING_MM[::-1]))
    signal += np.random.default_rng(0).normal(0, 0.01, signal.shape)
    return Image.from_array(np.clip(signal * 180, 0, 255).astype(np.uint8), SPACING_MM)


def voxel(x, y, z):
    return x / 1.25 + 48, y / 1.25 + 48, z / 2.5
