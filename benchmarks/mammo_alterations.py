"""Ways to alter a mammogram that should leave its score alone. Each takes and returns an image with a box on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image as Picture
from scipy import ndimage

from breastcad.image import Array


@dataclass(frozen=True, eq=False)
class View:
    pixels: Array
    spacing_mm: Array
    """`(x, y)`."""
    points: Array
    """Three `(x, y)` rows: the true box's first and last corners, and the click."""


Alteration = Callable[[View, np.random.Generator], View]


def off_centre(view: View, random: np.random.Generator) -> View:
    """The click anywhere within a quarter of the radius of the box's centre, the radius being half its mean side."""
    box = view.points[:2]
    distance = np.diff(box, axis=0).mean() / 8 * np.sqrt(random.uniform())
    angle = random.uniform(0, 2 * np.pi)
    click = box.mean(axis=0) + distance * np.array([np.cos(angle), np.sin(angle)])
    return replace(view, points=np.vstack([box, click]))


def recropped(view: View, random: np.random.Generator) -> View:
    """Each side cut 10 to 30 mm from the box, where there is that much, and then given 0 to 30 mm of black."""
    margins = random.uniform(10, 30, (2, 2)) / view.spacing_mm
    first, stop = (view.points[0] - margins[0]).clip(0).astype(int), (view.points[1] + margins[1]).astype(int)
    padding = (random.uniform(0, 30, (2, 2)) / view.spacing_mm[:, None]).astype(int)
    pixels = np.pad(view.pixels[first[1] : stop[1], first[0] : stop[0]], padding[::-1])
    return replace(view, pixels=pixels, points=view.points - first + padding[:, 0])


def mirrored(view: View, random: np.random.Generator) -> View:
    points = (view.points * (-1, 1) + (view.pixels.shape[1] - 1, 0))[[1, 0, 2]]
    points[:2] = np.sort(points[:2], axis=0)
    return replace(view, pixels=view.pixels[:, ::-1], points=points)


def rescaled(view: View, random: np.random.Generator) -> View:
    return replace(view, pixels=view.pixels * random.uniform(4, 60) + random.uniform(-1000, 1000))


def resampled(view: View, random: np.random.Generator) -> View:
    """To pixels of 0.07 to 0.2 mm, drawn apart for rows and columns, by cubic interpolation."""
    size = np.array(view.pixels.shape[::-1])
    new_size = np.rint(size * view.spacing_mm / random.uniform(0.07, 0.2, 2)).astype(int)
    pixels = Picture.fromarray(view.pixels).resize(tuple(new_size), Picture.Resampling.BICUBIC)
    return View(np.asarray(pixels), view.spacing_mm * size / new_size, (view.points + 0.5) * new_size / size - 0.5)


def processed(view: View, random: np.random.Generator) -> View:
    """A rough likeness of a digital detector's processing: a steeper curve, edge enhancement at two scales, noise."""
    pixels = 255 * (view.pixels / 255) ** 1.5
    fine, coarse = (ndimage.gaussian_filter(pixels, sigma_mm / view.spacing_mm[::-1]) for sigma_mm in (0.4, 3))
    noise = random.normal(0, 1.2, pixels.shape) * (pixels > 2)
    return replace(view, pixels=pixels + 0.7 * (pixels - fine) + 0.6 * (pixels - coarse) + noise)
